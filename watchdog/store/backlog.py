"""Callers to ring back. An entry is one person on one line; a miss is one of their calls."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Index, delete, exists, func, update
from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.core.backlog import Grievance, Particulars
from watchdog.store.columns import json_column, partial_index
from watchdog.store.row import Row


class Entry(Row, table=True):
    __tablename__ = "backlog"
    __table_args__ = (
        partial_index("ix_backlog_open", "line", "number", where="closed_at IS NULL"),
        {"sqlite_autoincrement": True},  # people quote these ids, so none may come to mean another caller
    )

    line: str
    number: str | None  # the caller ID, unless it is withheld or the line's own
    opened_at: datetime
    told_at: datetime | None = None
    closed_at: datetime | None = Field(default=None, index=True)
    closed_by: str | None = None
    note: str | None = None


class Miss(SQLModel, table=True):
    __tablename__ = "backlog_calls"

    call_id: int = Field(primary_key=True, foreign_key="calls.id", ondelete="CASCADE")
    entry_id: int = Field(default=None, index=True, foreign_key="backlog.id", ondelete="CASCADE")
    at: datetime
    grievances: tuple[Grievance, ...] = json_column(tuple[Grievance, ...])
    particulars: Particulars = json_column(Particulars)
    messages: int  # how many it left, voicemail included
    settled: bool  # false while staff may yet take the call
    voicemail_id: int | None = Field(default=None, foreign_key="voicemails.id", ondelete="SET NULL")


class Notice(Row, table=True):
    """One message to a backlog owner. Like a page, it gets its words when it is sent."""

    __tablename__ = "notices"
    __table_args__ = (Index("ix_notices_line", "line", "owed_at"),)

    line: str
    destination: int  # a place in the owner's `notify` list
    entry_ids: tuple[int, ...] = json_column(tuple[int, ...])
    is_reminder: bool
    owed_at: datetime
    sent_at: datetime | None = None


_OPEN = col(Entry.closed_at).is_(None)


def open_for(tx: Session, line: str, number: str) -> Entry | None:
    return tx.exec(select(Entry).where(_OPEN, Entry.line == line, Entry.number == number)).first()


def entries(
    tx: Session,
    *,
    line: str | None = None,
    ids: Collection[int] | None = None,
    closed_too: bool = False,
    told: bool | None = None,
) -> Sequence[Entry]:
    query = select(Entry).order_by(col(Entry.id))
    query = query if closed_too else query.where(_OPEN)
    query = query if told is None else query.where(col(Entry.told_at).is_not(None) == told)
    query = query if ids is None else query.where(col(Entry.id).in_(ids))
    return tx.exec(query.where(Entry.line == line) if line else query).all()


def waiting(tx: Session, lines: Collection[str] | None, *, skip: int, limit: int) -> Sequence[Entry]:
    """By their first call. Of every line, if none is given."""
    first_call = select(func.min(Miss.at)).where(Miss.entry_id == Entry.id).scalar_subquery()
    query = select(Entry).where(_OPEN).order_by(first_call, col(Entry.id)).offset(skip).limit(limit)
    return tx.exec(query if lines is None else query.where(col(Entry.line).in_(lines))).all()


def last_closed(tx: Session, lines: Collection[str] | None, since: datetime, limit: int) -> Sequence[Entry]:
    query = select(Entry).where(col(Entry.closed_at) >= since).order_by(col(Entry.closed_at).desc())
    query = query if lines is None else query.where(col(Entry.line).in_(lines))
    return tx.exec(query.limit(limit)).all()


def misses(tx: Session, call_ids: Sequence[int]) -> Sequence[Miss]:
    return tx.exec(select(Miss).where(col(Miss.call_id).in_(call_ids))).all()


def misses_of(tx: Session, owners: Sequence[Entry]) -> dict[int, list[Miss]]:
    """By entry, oldest first."""
    found = defaultdict(list)
    for start in range(0, len(owners), 5000):
        query = select(Miss).where(col(Miss.entry_id).in_([each.id for each in owners[start : start + 5000]]))
        for miss in tx.exec(query.order_by(col(Miss.at), col(Miss.call_id))):
            found[miss.entry_id].append(miss)
    return found


def withdraw(tx: Session, call_ids: Sequence[int]) -> None:
    """Take calls off the backlog, and with them any entry that has no other."""
    listed = misses(tx, call_ids)
    for miss in listed:
        tx.delete(miss)
    drop_if_empty(tx, {miss.entry_id for miss in listed})


def drop_if_empty(tx: Session, entry_ids: Collection[int]) -> None:
    if not entry_ids:
        return
    tx.flush()
    is_empty = ~exists().where(col(Miss.entry_id) == Entry.id)
    tx.exec(delete(Entry).where(col(Entry.id).in_(entry_ids), is_empty))


def oldest_told_at(tx: Session, line: str) -> datetime | None:
    return tx.exec(select(func.min(Entry.told_at)).where(_OPEN, Entry.line == line)).one()


def follow_rename(tx: Session, old: str, new: str) -> None:
    for table in (Entry, Notice):
        tx.exec(update(table).where(col(table.line) == old).values(line=new))


def count_open(tx: Session) -> dict[str, int]:
    return dict(tx.exec(select(Entry.line, func.count()).where(_OPEN).group_by(Entry.line)).all())


def notices_since(tx: Session, line: str, after: datetime) -> Sequence[Notice]:
    """Of new entries, oldest first, and each once however many addresses it went to."""
    query = select(Notice).where(
        Notice.line == line, Notice.owed_at > after, ~col(Notice.is_reminder), Notice.destination == 0
    )
    return tx.exec(query.order_by(col(Notice.owed_at))).all()
