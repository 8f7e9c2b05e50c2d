"""One entry for each person: how calls join it, and how it closes."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session

from watchdog.capture.grievances import tools_that_worked
from watchdog.config.settings import Line
from watchdog.core.backlog import Why
from watchdog.core.errors import UserError
from watchdog.core.prose.claims import may_book
from watchdog.core.words import printable
from watchdog.store import backlog, callers
from watchdog.store.backlog import Entry, Miss

WATCHDOG = "the watchdog"
_NOTHING_SAID = {Why.HUNG_UP, Why.NEVER_ARRIVED, Why.MISSED_AT_FALLBACK}
_ONLY_FOR_A_PERSON = {Why.VOICEMAIL, Why.BOOKED_TWICE}
_MET_BY_A_BOOKING = {Why.MESSAGE, Why.NOT_BOOKED, Why.TRANSFER_FAILED}


def enter(
    tx: Session, line: Line, number: str | None, miss: Miss, *, replaces: list[int], now: datetime
) -> None:
    """`replaces` holds every record of the call, since Twilio's may have been entered first."""
    earlier = backlog.misses(tx, replaces)
    holders = [tx.get_one(Entry, entry_id) for entry_id in sorted({each.entry_id for each in earlier})]
    says_more = miss.messages > sum(each.messages for each in earlier)
    had_a_number = any(each.number for each in holders) or any(
        each.particulars.given_number for each in earlier
    )
    is_news = says_more or (not had_a_number and bool(number or miss.particulars.given_number))

    # Whoever closed an entry had not heard the news.
    entry = _entry_for(tx, line, number, [each for each in holders if not (each.closed_at and is_news)], now)
    entry.told_at = None if is_news else entry.told_at
    miss.entry_id = entry.id
    for other in (each for each in earlier if each.call_id != miss.call_id):
        tx.delete(other)
    tx.merge(miss)
    backlog.drop_if_empty(tx, [each.id for each in holders if each is not entry])


def _entry_for(tx: Session, line: Line, number: str | None, holders: list[Entry], now: datetime) -> Entry:
    if closed := [each for each in holders if each.closed_at]:
        return closed[0]
    if number and (theirs := backlog.open_for(tx, line.id, number)):
        return theirs
    misses = backlog.misses_of(tx, holders)
    if alone := [each for each in holders if len(misses[each.id]) == 1]:
        entry = max(alone, key=lambda each: each.told_at is not None)
        entry.line, entry.number = line.id, number
        return entry
    entry = Entry(line=line.id, number=number, opened_at=now)
    entry.insert(tx)
    return entry


def close_if_put_right(tx: Session, line: Line, number: str, now: datetime) -> None:
    """Only when nothing else in it still needs a person."""
    if (entry := backlog.open_for(tx, line.id, number)) is None:
        return
    misses = backlog.misses_of(tx, [entry])[entry.id]
    failed = {each.tool: miss.at for miss in misses for each in miss.grievances if each.tool}
    others = [miss for miss in misses if Why.TOOL_FAILED not in _whys([miss])]
    if not failed or not _whys(others) <= _NOTHING_SAID or _whys(misses) & _ONLY_FOR_A_PERSON:
        return
    if _whys(misses) & _MET_BY_A_BOOKING and not any(map(may_book, failed)):
        return  # a look-up that works again does not get them what they rang for
    later = callers.calls_from(tx, number, line.id, after=misses[0].at)
    worked = {
        tool: row.at for row in sorted(later, key=lambda row: row.at) for tool in tools_that_worked(row.facts)
    }
    if all(worked.get(tool, at) > at for tool, at in failed.items()) and misses[-1].at < max(worked.values()):
        names = ", ".join(printable(tool, 60) for tool in failed)
        entry.closed_at, entry.closed_by, entry.note = now, WATCHDOG, f"{names} succeeded on a later call."


def close(tx: Session, ids: Sequence[int], *, by: str, note: str | None, now: datetime) -> list[Entry]:
    """All of them or none. Returns them; one that was already closed keeps its record."""
    found = list(backlog.entries(tx, ids=ids, closed_too=True))
    if missing := sorted(set(ids) - {entry.id for entry in found}):
        raise UserError(
            f"There is no entry {missing[0]}, so nothing was closed.", fix="`watchdog backlog` lists them."
        )
    for entry in found:
        if not entry.closed_at:
            entry.closed_at, entry.closed_by, entry.note = now, by, note and printable(note, 500)
    return found


def _whys(misses: Sequence[Miss]) -> set[Why]:
    return {each.why for miss in misses for each in miss.grievances}
