"""What n8n's Error Trigger hands to an error workflow."""

from watchdog.core.error_log import Mishap, Path, step_name
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json, at, mapping, number, text
from watchdog.vendors.pushed import Pushed, Reported


def is_error_trigger(event: Json) -> bool:
    """A plain JavaScript error has no fields that JSON keeps, so it comes as `{}`."""
    return any("error" in mapping(event, key) for key in ("execution", "trigger"))


def read_error_trigger(event: Json) -> Pushed:
    """A failure of the trigger node itself comes under `trigger`, and has no execution."""
    run = mapping(event, "execution") or mapping(event, "trigger")
    error = mapping(run, "error")
    workflow_id, name = (payloads.as_text(at(event, "workflow", key)) for key in ("id", "name"))
    node = text(run, "lastNodeExecuted") or text(error, "node", "name")
    step = step_name(" / ".join(filter(None, (name or workflow_id or "n8n", node))))
    # Running a failed execution again by hand is no new error.
    execution = payloads.as_text(run.get("retryOf") or run.get("id"))
    mishap = Mishap(step, text(run, "error") or _explanation(error), Path.ENDED)
    return Pushed(
        workflow=tuple(filter(None, (workflow_id, name))),
        at=payloads.epoch(number(error, "timestamp"), 1000),
        errors=(Reported(mishap, execution and f"n8n {workflow_id} {execution}"),),
    )


def _explanation(error: Json) -> str:
    """n8n's own message is often a stock phrase. What the service said is in the description or the cause."""
    code = payloads.as_text(error.get("httpCode") or at(error, "cause", "httpCode"))
    parts = (text(error, "message"), text(error, "description"), text(error, "cause", "message"))
    told = (
        " ".join(dict.fromkeys(filter(None, parts)))
        or text(error, "name")
        or "It failed, and gave no reason."
    )
    return f"{'HTTP ' * code.isdigit()}{code}: {told}" if code else told
