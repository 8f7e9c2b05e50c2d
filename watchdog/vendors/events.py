"""Read the body of a push: one event or a list, in any of the formats."""

from dataclasses import replace

from watchdog.vendors import payloads, plain_events
from watchdog.vendors.loose import MAX_DEPTH, at, parse_shallow, text
from watchdog.vendors.n8n.events import is_error_trigger, read_error_trigger
from watchdog.vendors.pushed import Pushed
from watchdog.vendors.source import MalformedEvent
from watchdog.vendors.wetel.runs import is_run, read_run

MOST_EVENTS = 100
MOST_STEPS = 1000  # that failed or worked, in all of them


class TooMany(MalformedEvent):
    """The push is over a limit, and has to be split."""


def read_push(body: bytes) -> list[Pushed]:
    try:
        sent = parse_shallow(body)
    except RecursionError:
        raise MalformedEvent(f"The body is nested over {MAX_DEPTH} levels deep.") from None
    except ValueError:
        raise MalformedEvent("The body is not JSON.") from None
    # A reply to Wetel's query for runs can be passed on as it is.
    for wrapper in (("data", "workflowRuns"), ("workflowRuns",)):
        if (runs := at(sent, *wrapper)) is not None:
            sent = runs
    if not isinstance(sent, list):
        sent = [sent]
    if len(sent) > MOST_EVENTS:
        raise TooMany(f"There are {len(sent)} events. Send at most {MOST_EVENTS} at a time.")
    found = []
    for place, event in enumerate(sent, start=1):
        try:
            found.append(replace(_read(event), line=payloads.as_text(at(event, "line"))))
        except MalformedEvent as error:
            raise MalformedEvent(f"Event {place}: {error}") from None
    if sum(len(each.errors) + len(each.worked) for each in found) > MOST_STEPS:
        raise TooMany(f"The events tell of over {MOST_STEPS} steps. Send fewer at a time.")
    return found


def _read(event: object) -> Pushed:
    if not isinstance(event, dict):
        raise MalformedEvent("It is not a JSON object.")
    if event.get(plain_events.ERROR_FLOW_REASON):
        return plain_events.read_error_flow(event)
    if (kind := text(event, "type")) in plain_events.TYPES:
        return plain_events.read_plain(kind, event)
    if is_error_trigger(event):
        return read_error_trigger(event)
    if is_run(event):
        return read_run(event)
    if plain_events.ERROR_FLOW_REASON in event:  # left empty, it yields to whatever else the event is
        return plain_events.read_error_flow(event)
    raise MalformedEvent(
        "It needs a type of error, success or call. Or send n8n's Error Trigger output, a run record with a"
        f" known status, or an {plain_events.ERROR_FLOW_REASON}."
    )
