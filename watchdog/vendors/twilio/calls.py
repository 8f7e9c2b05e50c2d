"""Entries of Twilio's call log, and the status callbacks that report on them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from watchdog.core.call import AnsweredBy, Call, Caller, Direction, End, Ending
from watchdog.core.phones import reported_number
from watchdog.core.probe import Pickup
from watchdog.vendors import payloads

PICKUPS = {
    "completed": Pickup.ANSWERED,
    "no-answer": Pickup.RANG_OUT,
    "busy": Pickup.BUSY,
    "failed": Pickup.FAILED,
    "canceled": Pickup.CANCELLED,
}
_ENDINGS = {"completed": Ending.NORMAL, "failed": Ending.TELEPHONY_FAILED, "busy": Ending.TELEPHONY_FAILED}
# On a trunk, "originating" is seen from the carrier's side: it is a customer ringing in.
_INBOUND = ("inbound", "trunking-originating")


def read_log_entry(entry: Any) -> Call:
    call = _read(entry.sid, entry.direction, entry._from, entry.to, entry.status, entry.duration)
    return replace(
        call, created_at=_time(entry.date_created), started_at=_time(entry.start_time), detailed=call.finished
    )


def read_callback(form: Mapping[str, str]) -> Call:
    fields = (form.get(name) for name in ("Direction", "From", "To", "CallStatus", "CallDuration"))
    call = _read(payloads.required(form, "CallSid"), *fields)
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
    if status not in PICKUPS:
        return call
    return replace(
        call,
        finished=True,
        duration_ms=payloads.millis(int(str(seconds)[:9]), 1000) if str(seconds).isdecimal() else None,
        answered_by=AnsweredBy.SOMEONE if status == "completed" else AnsweredBy.NOBODY,
        end=End(status, _ENDINGS.get(status, Ending.GAVE_UP)),
    )


def _time(parsed: object) -> datetime | None:
    """The SDK hands back the text of a date that it could not parse."""
    return parsed.astimezone(UTC) if isinstance(parsed, datetime) else None
