"""What n8n's Error Trigger hands to an error workflow."""

from watchdog.core.error_log import Mishap, Path, step_name
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json, at, mapping, number, text
from watchdog.vendors.pushed import Pushed, Reported


def is_error_trigger(event: Json) -> bool:
    return bool(mapping(event, "execution", "error") or mapping(event, "trigger", "error"))


def read_error_trigger(event: Json) -> Pushed:
    """A failure of the trigger node itself comes under `trigger`, and has no execution."""
    run = mapping(event, "execution") or mapping(event, "trigger")
    error, workflow = (
        mapping(run, "error"),
        [payloads.as_text(at(event, "workflow", key)) for key in ("id", "name")],
    )
    node = text(run, "lastNodeExecuted") or text(error, "node", "name")
    message = text(error, "message") or text(error, "cause", "message") or text(error, "name")
    status = payloads.as_text(error.get("httpCode"))
    told = (
        status and f"HTTP {status}:",
        message or "It failed, and gave no reason.",
        text(error, "description"),
    )
    step = step_name(" / ".join(filter(None, (workflow[1] or workflow[0] or "n8n", node))))
    # Running a failed execution again by hand is no new error.
    execution = payloads.as_text(run.get("retryOf") or run.get("id"))
    mishap = Mishap(step, " ".join(filter(None, told)), Path.ENDED)
    return Pushed(
        workflow=tuple(filter(None, workflow)),
        at=payloads.epoch(number(error, "timestamp"), 1000),
        errors=(Reported(mishap, execution and f"n8n {workflow[0]} {execution}"),),
    )
