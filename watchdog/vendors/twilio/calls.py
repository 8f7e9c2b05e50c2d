"""Entries of Twilio's call log, and the status callbacks that report on them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from watchdog.core.call import AnsweredBy, Call, Caller, Direction, End, Ending, FellBack
from watchdog.core.phones import reported_number
from watchdog.core.probe import Pickup
from watchdog.core.words import printable
from watchdog.vendors import loose, payloads

FALLBACK_FIELD = "WatchdogFallback"  # what our own fallback adds to a report before it stores it
_PICKUPS = {
    "completed": Pickup.ANSWERED,
    "no-answer": Pickup.RANG_OUT,
    "busy": Pickup.BUSY,
    "failed": Pickup.FAILED,
    "canceled": Pickup.CANCELLED,
}
_ENDINGS = {"completed": Ending.NORMAL, "failed": Ending.TELEPHONY_FAILED, "busy": Ending.TELEPHONY_FAILED}
# On a trunk, "originating" is seen from the carrier's side: it is a customer ringing in.
_INBOUND = ("inbound", "trunking-originating")


@dataclass(frozen=True)
class PlacedCall:
    sid: str
    pickup: Pickup | None  # None while it goes on
    seconds: int | None
    ended_at: datetime | None


def read_placed_call(entry: Any) -> PlacedCall:
    if not isinstance(entry.sid, str):
        raise ValueError("no call in the reply")
    return PlacedCall(entry.sid, _PICKUPS.get(entry.status), _seconds(entry.duration), _time(entry.end_time))


def read_log_entry(entry: Any) -> Call:
    """The SDK passes on whatever type it was sent."""
    direction, source, target, status = map(
        loose.text, (entry.direction, entry._from, entry.to, entry.status)
    )
    call = _read(printable(entry.sid), direction, source, target, status, entry.duration)
    return replace(
        call, created_at=_time(entry.date_created), started_at=_time(entry.start_time), detailed=call.finished
    )


def read_callback(form: Mapping[str, str]) -> Call:
    fields = (form.get(name) for name in ("Direction", "From", "To", "CallStatus", "CallDuration"))
    call = _read(payloads.required(form, "CallSid"), *fields)
    if (reached := form.get(FALLBACK_FIELD, "")) in list(FellBack):
        length = payloads.millis(_seconds(form.get("RecordingDuration")), 1000)
        call = replace(
            call, fell_back=FellBack(reached), voicemail_id=form.get("RecordingSid"), voicemail_ms=length
        )
    try:
        sent_at = payloads.epoch(parsedate_to_datetime(form.get("Timestamp", "")).timestamp())
    except (ValueError, OverflowError):
        return call
    return replace(call, created_at=sent_at and sent_at - call.duration)


def _read(
    sid: str,
    direction: str | None,
    source: str | None,
    target: str | None,
    status: str | None,
    seconds: object,
) -> Call:
    inbound = direction in _INBOUND
    theirs, ours = (source, target) if inbound else (target, source)
    call = Call(
        vendor_id=sid,
        twilio_sid=sid,
        direction=Direction.INBOUND if inbound else Direction.OUTBOUND,
        business_number=reported_number(ours),
        caller=Caller(number=reported_number(theirs)),
    )
    if status not in _PICKUPS:
        return call
    return replace(
        call,
        finished=True,
        duration_ms=payloads.millis(_seconds(seconds), 1000),
        answered_by=AnsweredBy.SOMEONE if status == "completed" else AnsweredBy.NOBODY,
        end=End(status, _ENDINGS.get(status, Ending.GAVE_UP)),
    )


def _seconds(duration: object) -> int | None:
    """Durations come as text, which is empty for a call that is live or was never answered."""
    return int(str(duration)[:9]) if str(duration).isdecimal() else None


def _time(parsed: object) -> datetime | None:
    """The SDK hands back the text of a date that it could not parse."""
    return payloads.iso_time(parsed.isoformat()) if isinstance(parsed, datetime) else None
