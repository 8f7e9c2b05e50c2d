"""One entry for each person: how calls join it, and how it closes."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session

from watchdog.capture.grievances import tools_that_worked
from watchdog.config.settings import Line
from watchdog.core.backlog import Why
from watchdog.core.errors import UserError
from watchdog.core.words import printable
from watchdog.store import backlog, callers
from watchdog.store.backlog import Entry, Miss

WATCHDOG = "the watchdog"
_WORDS_LEFT = {Why.VOICEMAIL, Why.MESSAGE}
_NOTHING_SAID = {Why.HUNG_UP, Why.NEVER_ARRIVED, Why.MISSED_AT_FALLBACK}


def enter(
    tx: Session, line: Line, number: str | None, miss: Miss, *, replaces: list[int], now: datetime
) -> None:
    """`replaces` holds every record of the call, since Twilio's may have been entered first."""
    earlier = backlog.misses(tx, replaces)
    held_by, left_words = {each.entry_id for each in earlier}, _whys([miss]) & _WORDS_LEFT - _whys(earlier)
    entry = max((tx.get_one(Entry, each) for each in sorted(held_by)), key=_is_dealt_with, default=None)
    if entry and entry.closed_at and left_words:
        entry = None  # whoever closed it had not heard this
    if entry and not entry.closed_at and (entry.number, entry.line) != (number, line.id):
        is_alone = len(backlog.misses_of(tx, [entry])[entry.id]) == 1
        if is_alone and not (number and backlog.open_for(tx, line.id, number)):
            entry.number, entry.line = number, line.id
        else:
            entry = None
    entry = entry or (backlog.open_for(tx, line.id, number) if number else None)
    if entry is None:
        entry = Entry(line=line.id, number=number, opened_at=now)
        entry.insert(tx)
    if left_words:
        entry.told_at = None
    miss.entry_id = entry.id
    tx.merge(miss)
    _remove(tx, [each for each in earlier if each.call_id != miss.call_id])
    if left := held_by - {entry.id}:
        backlog.drop_if_empty(tx, left)


def withdraw(tx: Session, call_ids: list[int]) -> None:
    """Later news may show that nothing went wrong, as when staff take a call at the fallback."""
    _remove(tx, backlog.misses(tx, call_ids))


def close_if_put_right(tx: Session, line: Line, number: str, now: datetime) -> None:
    """Only when nothing else in it still needs a person."""
    if (entry := backlog.open_for(tx, line.id, number)) is None:
        return
    misses = backlog.misses_of(tx, [entry])[entry.id]
    failed = {each.tool: miss.at for miss in misses for each in miss.grievances if each.tool}
    others = [miss for miss in misses if Why.TOOL_FAILED not in _whys([miss])]
    if not failed or not _whys(others) <= _NOTHING_SAID or Why.BOOKED_TWICE in _whys(misses):
        return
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


def _is_dealt_with(entry: Entry) -> tuple[bool, bool]:
    return entry.closed_at is not None, entry.told_at is not None


def _whys(misses: Sequence[Miss]) -> set[Why]:
    return {each.why for miss in misses for each in miss.grievances}


def _remove(tx: Session, misses: Sequence[Miss]) -> None:
    for miss in misses:
        tx.delete(miss)
    if misses:
        backlog.drop_if_empty(tx, {miss.entry_id for miss in misses})
