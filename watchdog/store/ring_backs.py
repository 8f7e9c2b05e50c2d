"""What became of each entry in the backlog, with nothing that tells who it was. It outlives the entry."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Index
from sqlmodel import Session, col, select

from watchdog.store import backlog
from watchdog.store.backlog import Entry, Miss
from watchdog.store.row import Row


class RingBack(Row, table=True):
    __tablename__ = "ring_backs"
    __table_args__ = (Index("ix_ring_backs_line", "line", "at"),)

    line: str
    at: datetime  # of the first call
    left_a_trace: bool  # a number or a message
    closed_at: datetime | None = None


def keep_count(tx: Session, *, closed_before: datetime) -> None:
    """In the transaction that deletes those entries."""
    tx.add_all(_of(tx, tx.exec(select(Entry).where(col(Entry.closed_at) < closed_before)).all()))
    tx.flush()


def between(tx: Session, line: str, start: datetime, end: datetime) -> list[RingBack]:
    """Of callers whose first call was in that time, whether or not their entries have expired."""
    rang = select(Miss.entry_id).where(Miss.at >= start, Miss.at < end)
    listed = tx.exec(select(Entry).where(Entry.line == line, col(Entry.id).in_(rang))).all()
    expired = select(RingBack).where(RingBack.line == line, RingBack.at >= start, RingBack.at < end)
    return [*tx.exec(expired), *(each for each in _of(tx, listed) if each.at >= start)]


def _of(tx: Session, entries: Sequence[Entry]) -> list[RingBack]:
    misses = backlog.misses_of(tx, entries)
    return [
        RingBack(
            line=entry.line,
            at=calls[0].at,
            left_a_trace=bool(entry.number)
            or any(each.particulars.given_number or each.messages for each in calls),
            closed_at=entry.closed_at,
        )
        for entry in entries
        if (calls := misses[entry.id])
    ]
