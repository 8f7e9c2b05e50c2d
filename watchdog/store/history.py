"""The times of calls that were imported from a log, and nothing else about them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Index, bindparam, delete, func, insert
from sqlmodel import Field, Session, col, select

from watchdog.core.call import HISTORY
from watchdog.store.calls import StoredCall, count_proofs, proof_times
from watchdog.store.row import Row

SAME_CALL = timedelta(seconds=90)  # logs drop the seconds, and each vendor starts its clock at its own moment
AROUND = timedelta(days=4)  # reaches across a long weekend
IN_USE = 0.15  # of the imported calls: more than somebody trying the agent out


class Import(Row, table=True):
    """The time that one log covers. Nothing is known of the time between two."""

    __tablename__ = "imports"

    line: str = Field(index=True)
    first_at: datetime
    last_at: datetime
    calls: int
    imported_at: datetime


class ImportedCall(Row, table=True):
    __tablename__ = "imported_calls"
    __table_args__ = (Index("ix_imported_calls_line", "line", "at"),)

    line: str
    at: datetime


_IMPORTS = select(Import).where(Import.line == bindparam("line")).order_by(col(Import.first_at))
_IMPORTED = (
    select(ImportedCall.at)
    .where(
        ImportedCall.line == bindparam("line"),
        col(ImportedCall.at).between(bindparam("start"), bindparam("end")),
    )
    .order_by(col(ImportedCall.at))
)


def add(tx: Session, line: str, times: Sequence[datetime], now: datetime) -> None:
    """The times, which are in order, replace what was imported for the same period."""
    at = col(ImportedCall.at)
    outdated = at.between(times[0] - SAME_CALL, times[-1] + SAME_CALL) | (at < now - 2 * HISTORY)
    tx.exec(delete(ImportedCall).where(col(ImportedCall.line) == line, outdated))
    tx.exec(insert(ImportedCall), params=[{"line": line, "at": time} for time in times])
    tx.add(Import(line=line, first_at=times[0], last_at=times[-1], calls=len(times), imported_at=now))


def imports(tx: Session, line: str) -> Sequence[Import]:
    return tx.exec(_IMPORTS, params={"line": line}).all()


def next_call_at(tx: Session, line: str, account: str, after: datetime) -> datetime | None:
    """Imported or polled."""
    imported = select(func.min(ImportedCall.at)).where(ImportedCall.line == line, ImportedCall.at > after)
    polled = select(func.min(StoredCall.at)).where(
        StoredCall.line == line,
        StoredCall.account == account,
        col(StoredCall.proves_life).is_(True),
        StoredCall.at > after + SAME_CALL,
    )
    return min(filter(None, (tx.exec(imported).one(), tx.exec(polled).one())), default=None)


def count_calls(tx: Session, line: str, account: str, start: datetime, end: datetime) -> int:
    """By whichever of the imports and the account's log has more."""
    imported = select(func.count()).where(ImportedCall.line == line, col(ImportedCall.at).between(start, end))
    return max(tx.exec(imported).one(), count_proofs(tx, line, account, start, end))


def unpolled(tx: Session, line: str, account: str, start: datetime, end: datetime) -> list[datetime]:
    """Imported calls that the account's log lacks. Where it has one, it knows better what that call was."""
    period = {"line": line, "start": start - AROUND, "end": end + AROUND}
    if not (times := tx.exec(_IMPORTED, params=period).all()):
        return []
    first, last = times[0] - SAME_CALL, times[-1] + SAME_CALL
    near = select(StoredCall.at).where(
        StoredCall.line == line, StoredCall.account == account, col(StoredCall.at).between(first, last)
    )
    answered = proof_times(tx, line, account, first, last)
    return [
        time
        for time in _unmatched(times, tx.exec(near).all())
        if start <= time < end and not _is_covered(time, times, answered)
    ]


def _unmatched(imported: Sequence[datetime], polled: Sequence[datetime]) -> Iterator[datetime]:
    waiting = sorted(polled, reverse=True)
    for time in imported:
        while waiting and waiting[-1] < time - SAME_CALL:
            waiting.pop()
        if waiting and waiting[-1] <= time + SAME_CALL:
            waiting.pop()
        else:
            yield time


def _is_covered(time: datetime, imported: Sequence[datetime], answered: Sequence[datetime]) -> bool:
    """Whether the account's log shows the line in use on both sides of that time.

    A row that it lacks is then in another time zone, or a call that staff took before the agent could.
    """

    def is_in_use(start: datetime, end: datetime) -> bool:
        seen, listed = (
            bisect_right(times, end) - bisect_left(times, start) for times in (answered, imported)
        )
        return seen >= IN_USE * listed

    day = timedelta(days=1)  # that each side holds at least, even at an end of the log
    was_in_use = is_in_use(time - AROUND, max(time, imported[0] + day))
    return was_in_use and is_in_use(min(time, imported[-1] - day), time + AROUND)
