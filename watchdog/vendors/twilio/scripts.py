"""Where a TwiML document or a Studio flow sends a call."""

import re
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, ParseError, fromstring

from watchdog.core.flow import Kind, On
from watchdog.core.route import Act, Does, Script
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.twilio.studio import LEAVES_THE_FILE, Wiring
from watchdog.vendors.twilio.widgets import Widget

MAX_TWIML_BYTES = 64_000  # Twilio's own limit
_DOES = {"Dial": Does.DIAL, "Connect": Does.STREAM, "Record": Does.RECORD, "Enqueue": Does.QUEUE}
_VARIABLE = re.compile(r"\{\{\s*flow\.variables\.(\w+)\s*\}\}")


class NotTwiml(Exception):
    """Twilio could not run it either."""


def read_twiml(document: bytes, url: str) -> Script:
    # Entities would let a small document stand for a huge one. The NULs are UTF-16's.
    if len(document) > MAX_TWIML_BYTES or b"<!ENTITY" in document.replace(b"\0", b""):
        raise NotTwiml
    try:
        if (root := fromstring(document.strip())).tag != "Response":
            raise NotTwiml
        acts: dict[str, Act] = {}
        has_rung = False
        for position, verb in enumerate(root):
            following = (str(position + 1),) if position + 1 < len(root) and not _is_endless(verb) else ()
            acts |= _verb(str(position), verb, following, url, has_rung=has_rung)
            has_rung |= verb.tag == "Dial"
    except (ParseError, ValueError, LookupError):
        raise NotTwiml from None
    return Script(acts, ("0",) if acts else ())


def read_studio(definition: object) -> Script:
    wiring = Wiring(Cursor(definition, ""))
    acts = {key: _widget(wiring, widget) for key, widget in wiring.widgets.items()}
    return Script(acts, tuple(wiring.calls()))


def _is_endless(verb: Element) -> bool:
    return any(each.tag in ("Say", "Play") and each.get("loop") == "0" for each in verb.iter())


def _verb(key: str, verb: Element, following: tuple[str, ...], url: str, *, has_rung: bool) -> dict[str, Act]:
    method = _method(verb.get("method", ""))
    if verb.tag in ("Hangup", "Reject"):
        return {}
    if verb.tag == "Redirect":
        return {key: Act(Does.FETCH, (urljoin(url, (verb.text or "").strip()),), method=method)}
    does, targets = _DOES.get(verb.tag, Does.NOTHING), _targets(verb)
    if does in (Does.DIAL, Does.STREAM) and not targets:
        does = Does.QUEUE if does is Does.DIAL and len(verb) else Does.UNSEEN if len(verb) else Does.NOTHING
    action = verb.get("action")
    if does is Does.RECORD:  # what follows it is of no more use to the caller
        return {key: Act(does, if_fails=(), rings_again=has_rung and not action)}
    if not action:
        return {key: Act(does, targets, following, if_fails=following)}
    # An action replaces the rest of the document. Only a Gather that hears nothing falls through.
    falls_through = verb.tag == "Gather" and verb.get("actionOnEmptyResult") != "true"
    then = (f"{key} action", *(following if falls_through else ()))
    return {
        key: Act(does, targets, then, then),
        then[0]: Act(Does.FETCH, (urljoin(url, action),), method=method),
    }


def _method(written: str) -> str:
    """Twilio knows only these two, and we must send no other on a document's word."""
    return "GET" if written.strip().upper() == "GET" else "POST"


def _targets(verb: Element) -> tuple[str, ...]:
    if verb.tag == "Connect":
        return tuple(url for noun in verb if (url := noun.get("url")))
    nouns = [verb, *(noun for noun in verb if noun.tag in ("Number", "Sip"))] if verb.tag == "Dial" else []
    return tuple(text for noun in nouns if (text := (noun.text or "").strip()))


def _values_of(written: str, wiring: Wiring) -> list[str]:
    """Of a flow's variable, all that any widget sets it to."""
    if not (variable := _VARIABLE.fullmatch(written)):
        return [written]
    set_to = (widget.value_given(variable[1]) for widget in wiring.widgets.values())
    return [value for value in set_to if value] or [written]


def _widget(wiring: Wiring, widget: Widget) -> Act:
    exits = [widget.exit(transition, to) for transition, to in wiring.live_wires(widget)]
    then = tuple(way.to for way in exits)
    if_fails = tuple(way.to for way in exits if way.on in (On.FAILURE, On.ANY))
    url = widget.properties.whole("url")
    if transfer := widget.transfer():
        written = (each.dials for each in transfer.destinations if each.is_number)
        numbers = tuple(number for each in written for number in _values_of(each, wiring))
        return Act(Does.DIAL if numbers else Does.QUEUE, numbers, then, if_fails)
    if widget.type == "add-twiml-redirect" and url:
        return Act(Does.FETCH, (url,), then, if_fails, _method(widget.properties.text("method")))
    if widget.type == "run-conversation-relay" and url:
        return Act(Does.STREAM, (url,), then, if_fails)
    if widget.kind is Kind.VOICEMAIL:
        return Act(Does.RECORD)
    return Act(Does.UNSEEN if widget.type in LEAVES_THE_FILE else Does.NOTHING, (), then, if_fails)
