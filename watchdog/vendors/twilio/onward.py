"""What became of an inbound call that left the agent, or never reached it."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, timedelta
from typing import Any

from twilio.rest import Client

from watchdog.core.call import Call, Onward
from watchdog.vendors.hosts import platform_at
from watchdog.vendors.twilio.calls import read_log_entry

SCREENING = timedelta(seconds=15)
SLACK = timedelta(minutes=1)
MOST_LEGS = 1000


def trace(sdk: Client, call: Call, destinations: Collection[str | None]) -> Call:
    """`destinations` are those of the agent's transfers, with None for one that it did not name."""
    children = sdk.calls.list(parent_call_sid=call.vendor_id, limit=MOST_LEGS)
    legs = [leg for leg in children if leg.parent_call_sid == call.vendor_id and not _is_to_a_platform(leg)]
    for destination in destinations:
        legs += _placed_beside(sdk, call, destination)
    onward = max(map(_outcome, legs), key=list(Onward).index, default=Onward.NOWHERE)
    traced = Call(call.vendor_id, onward=onward)
    if destinations:
        return traced
    recordings = sdk.recordings.list(call_sid=call.vendor_id, limit=20)
    left = (each for each in recordings if each.source == "RecordVerb" and each.duration != "0")
    return replace(traced, voicemail_id=next((each.sid for each in left), None))


def _is_to_a_platform(leg: Any) -> bool:
    return platform_at(str(leg.to).partition("@")[2].partition(";")[0]) is not None


def _placed_beside(sdk: Client, call: Call, destination: str | None) -> list[Any]:
    """A warm transfer is a call of its own, with no parent."""
    if call.began_at is None:
        return []
    start, end = call.began_at.astimezone(UTC), (call.began_at + call.duration + SLACK).astimezone(UTC)
    ends = {"to": destination} if destination else {"from_": call.business_number}
    before = end + timedelta(days=1)  # Twilio may take it for a date, and leave out that whole day
    listed = sdk.calls.list(**ends, start_time_after=start, start_time_before=before, limit=MOST_LEGS)
    return [
        leg
        for leg in listed
        if not leg.parent_call_sid and start <= (read_log_entry(leg).began_at or start - SLACK) <= end
    ]


def _outcome(leg: Any) -> Onward:
    if leg.status == "in-progress":
        return Onward.ANSWERED
    if leg.status != "completed":
        return Onward.UNANSWERED
    return Onward.ANSWERED if read_log_entry(leg).duration > SCREENING else Onward.BRIEFLY
