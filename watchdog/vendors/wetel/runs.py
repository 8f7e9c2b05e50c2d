"""A workflow's run record. Wetel publishes no schema, so several spellings of each field are read."""

from collections.abc import Iterator
from dataclasses import replace

from watchdog.core.error_log import Mishap, Path, step_name
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json, at, mappings, text
from watchdog.vendors.pushed import Pushed, Reported
from watchdog.vendors.source import MalformedEvent

_PAUSED = ("AWAITING_INPUT", "INTERRUPTED")
_UNDER_WAY = ("RUNNING", "PENDING")
_WORKED = ("COMPLETED", "SUCCEEDED", "SUCCESS", "OK")
_HANDLED = "FAILED_HANDLED"
_FAILED = ("FAILED", "ERROR", "BUDGET_EXCEEDED", "TIMED_OUT")
_STATUSES = (*_PAUSED, *_WORKED, _HANDLED, *_FAILED, *_UNDER_WAY, "CANCELLED")


def is_run(event: Json) -> bool:
    return "nodeTrace" in event or _status(event) in _STATUSES


def read_run(run: Json) -> Pushed:
    status, trace = _status(run), mappings(run, "nodeTrace")
    if status not in _STATUSES:
        raise MalformedEvent(f"status must be one of {', '.join(_STATUSES)}.")
    names = [
        _first(run, f"workflow{key.title()}") or _first(run.get("workflow"), key) for key in ("id", "name")
    ]
    whole, run_id = step_name(names[1] or names[0] or "workflow"), _first(run, "id", "runId")
    steps = [step_name(_first(each, "nodeId", "nodeName", "node", "name", "id") or whole) for each in trace]
    found = list(_mishaps(run, steps, whole))
    if status in _PAUSED:
        found = [(place, replace(mishap, path=Path.PAUSED)) for place, mishap in found]
    elif status in _UNDER_WAY:  # a failure that is not yet handled may still be retried, or end the run
        found = [
            (place, replace(mishap, path=Path.PAUSED) if mishap.path is Path.CARRIED_ON else mishap)
            for place, mishap in found
        ]
    last = {step: _status(entry) for step, entry in zip(steps, trace, strict=True)} | {whole: status}
    failed = {mishap.step for _, mishap in found if mishap.path is not Path.RETRIED}
    return Pushed(
        workflow=tuple(filter(None, names)),
        at=payloads.iso_time(_first(run, "finishedAt", "completedAt", "endedAt", "updatedAt")),
        call_id=_first(run, "callId", "sessionId"),
        errors=tuple(Reported(mishap, run_id and f"run {run_id} {place}") for place, mishap in found),
        worked=tuple(step for step, ended in last.items() if ended in _WORKED and step not in failed),
    )


def _mishaps(run: Json, steps: list[str], whole: str) -> Iterator[tuple[int, Mishap]]:
    """Each with its place in the trace, which only grows."""
    status, trace = _status(run), mappings(run, "nodeTrace")
    last_worked = {steps[place]: place for place, entry in enumerate(trace) if _status(entry) in _WORKED}
    paths = set()
    for place, entry in enumerate(trace):
        if (ended := _status(entry)) in (_HANDLED, *_FAILED):
            path = (
                Path.FALLBACK if ended == _HANDLED else Path.ENDED if status in _FAILED else Path.CARRIED_ON
            )
            paths.add(path := Path.RETRIED if last_worked.get(steps[place], -1) > place else path)
            yield place, Mishap(steps[place], _told(entry) or _told(run) or ended, path)
    if status in _FAILED and Path.ENDED not in paths:
        yield -1, Mishap(whole, _told(run) or status, Path.ENDED)
    elif status == _HANDLED and not paths & {Path.FALLBACK, Path.RETRIED}:
        yield -1, Mishap(whole, _told(run) or status, Path.FALLBACK)


def _status(record: Json) -> str:
    return (text(record, "status") or "").upper()


def _told(record: Json) -> str | None:
    return text(record, "error", "message") or _first(record, "error", "errorMessage")


def _first(record: object, *keys: str) -> str | None:
    return next(filter(None, (payloads.as_text(at(record, key)) for key in keys)), None)
