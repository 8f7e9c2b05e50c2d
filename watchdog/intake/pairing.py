"""Find the entry of Twilio's log that is the same call as a platform's record."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import PUSHED, AnsweredBy, Direction
from watchdog.store import callers, calls
from watchdog.store.calls import StoredCall

LONGEST_HOLD = timedelta(minutes=10)  # at Twilio, in a menu or a queue, before the agent gets the call
LONGEST_RING = timedelta(seconds=60)  # how far apart two starts may be when no id ties them
AT_ONCE = timedelta(seconds=10)


def pair(tx: Session, line: Line, start: datetime, end: datetime) -> list[StoredCall]:
    """Pair a period afresh, best matches first, so that a guess gives way when a better match arrives.

    Returns the legs whose partner has changed.
    """
    records = calls.between(
        tx, line.id, start - LONGEST_HOLD, end + LONGEST_HOLD, line.agent.account or PUSHED
    )
    if not records:
        return []
    legs = calls.between(tx, line.id, start - 2 * LONGEST_HOLD, end + 2 * LONGEST_HOLD, line.telephony)
    unpaired = {
        row.id for row in records if row.facts.direction is not Direction.OUTBOUND and not row.facts.on_web
    }
    legs = [leg for leg in legs if leg.part_of is None or leg.part_of in unpaired]
    numbers = callers.numbers(tx, [*unpaired, *(leg.id for leg in legs)])
    partners: dict[int, int] = {}
    matches = _matches([row for row in records if row.id in unpaired], legs, numbers)
    for *_, record_id, leg_id in sorted(matches):
        if record_id in unpaired and leg_id not in partners:
            unpaired.remove(record_id)
            partners[leg_id] = record_id
    moved = [leg for leg in legs if leg.part_of != partners.get(leg.id)]
    for leg in moved:
        leg.part_of = partners.get(leg.id)
    return moved


def _matches(
    records: Sequence[StoredCall], legs: Sequence[StoredCall], numbers: Mapping[int, str | None]
) -> Iterator[tuple[int, timedelta, str, str, int, int]]:
    """Possible pairs, each led by how weak it is. The vendors' ids break ties, whatever came first."""
    by_sid, times = {leg.vendor_id: leg for leg in legs}, [leg.at for leg in legs]
    for record in records:
        if leg := by_sid.get(record.facts.twilio_sid or ""):
            yield 0, timedelta(0), record.vendor_id, leg.vendor_id, record.id, leg.id
            continue
        if record.facts.business_number is None:
            continue  # it is on this line only by its agent, and may yet turn out to be another's
        first, last = (
            bisect_left(times, record.at - LONGEST_RING),
            bisect_right(times, record.at + LONGEST_RING),
        )
        for leg in legs[first:last]:
            both = numbers.get(record.id), numbers.get(leg.id)
            were_paired = record.erased and leg.part_of == record.id
            if were_paired or (_could_be(record, leg) if None in both else both[0] == both[1]):
                weakness = 1 if both[0] == both[1] else 2
                yield weakness, abs(leg.at - record.at), record.vendor_id, leg.vendor_id, record.id, leg.id


def _could_be(record: StoredCall, leg: StoredCall) -> bool:
    """With no number to go by, a wrong guess would hide a caller who never got through."""
    if record.facts.answered_by is AnsweredBy.AGENT and leg.facts.answered_by is AnsweredBy.NOBODY:
        return False
    return not (record.erased or leg.erased) or abs(leg.at - record.at) <= AT_ONCE
