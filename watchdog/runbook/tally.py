"""A month's calls and callers, counted. Nothing here depends on details that expire."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import HISTORY, AnsweredBy, Call, Direction, FellBack, Onward, Origin
from watchdog.runbook.periods import Period, overlap
from watchdog.store import bypasses, calls, polls, ring_backs
from watchdog.store.calls import StoredCall


class Went(StrEnum):
    AGENT = "agent"
    STAFF = "staff"
    VOICEMAIL = "voicemail"
    FAILED = "failed"
    OTHER = "other"


@dataclass(frozen=True)
class Calls:
    total: int
    went: dict[Went, int]
    by_day: dict[str, int]
    # The part of the month for which the call log has been read. None where there is no such part.
    known_from: datetime | None
    known_until: datetime | None


@dataclass(frozen=True)
class Callers:
    """Those who were put on the list to ring back, as the list stands now."""

    listed: int
    recovered: int
    waiting: int
    untraceable: int  # they left neither a number nor a message


def count_calls(tx: Session, line: Line, days: list[date], whole: Period) -> Calls:
    rows = calls.between(tx, line.id, *whole)
    legs = {row.part_of: row.facts for row in rows if row.part_of}
    records = [row for row in rows if row.at < whole[1] and _is_a_customers(row)]
    flips = [(each.began_at, each.ended_at or whole[1]) for each in bypasses.reaching(tx, line.id, whole[0])]
    went = Counter(_went(line, row, legs.get(row.id, row.facts), flips) for row in records)
    by_day = Counter(row.at.astimezone(line.timezone).date() for row in records)
    return Calls(
        len(records),
        {each: went[each] for each in Went},
        {day.isoformat(): by_day[day] for day in days},
        *(_known(tx, line, whole) or (None, None)),
    )


def count_callers(tx: Session, line: Line, whole: Period) -> Callers:
    listed = ring_backs.between(tx, line.id, *whole)
    traceable = [each for each in listed if each.left_a_trace]
    waiting = sum(each.closed_at is None for each in traceable)
    return Callers(len(listed), len(traceable) - waiting, waiting, len(listed) - len(traceable))


def _is_a_customers(row: StoredCall) -> bool:
    rang_in = row.origin is Origin.CUSTOMER and row.facts.direction is not Direction.OUTBOUND
    return rang_in and row.part_of is None and row.is_at_its_vendor


def _went(line: Line, row: StoredCall, leg: Call, flips: list[Period]) -> Went:
    # Twilio's log says only that somebody answered, so it speaks for the agent where nothing else can.
    is_twilios = row.account == line.telephony
    is_switched = any(start <= row.at < end for start, end in flips)
    if row.proves_life and not (is_twilios and (line.agent.account or is_switched)):
        return Went.AGENT
    if leg.fell_back is FellBack.STAFF or (not leg.fell_back and leg.onward is Onward.ANSWERED):
        return Went.STAFF
    if leg.voicemail_id or leg.fell_back is FellBack.VOICEMAIL:
        return Went.VOICEMAIL
    call = row.facts
    was_let_down = call.ending.layer or call.ended_in_dead_air(line.caller_patience) or leg.fell_back
    return Went.FAILED if was_let_down or call.answered_by is AnsweredBy.NOBODY else Went.OTHER


def _known(tx: Session, line: Line, whole: Period) -> Period | None:
    if not (account := line.call_log):
        return None
    since, until = polls.watching_since(tx, account), polls.synced_at(tx, account)
    if not (since and until):
        return None
    read = since - HISTORY if polls.has_history(tx, account, since - HISTORY) else since, until
    return (max(read[0], whole[0]), min(read[1], whole[1])) if overlap(read, whole) else None
