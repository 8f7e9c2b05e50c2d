"""Times for which a person asked not to be paged about a line."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Index
from sqlmodel import Session, col, select

from watchdog.store.row import Row


class Mute(Row, table=True):
    __tablename__ = "mutes"
    __table_args__ = (Index("ix_mutes_line", "line", "ends_at"),)

    line: str
    began_at: datetime
    ends_at: datetime
    by: str
    reason: str = ""


def reaching(tx: Session, line: str, start: datetime) -> Sequence[Mute]:
    """Those that ended after then, or have not."""
    return tx.exec(
        select(Mute).where(Mute.line == line, Mute.ends_at > start).order_by(col(Mute.ends_at))
    ).all()


def in_force(tx: Session, now: datetime) -> dict[str, Mute]:
    """By line."""
    return {
        row.line: row
        for row in tx.exec(select(Mute).where(col(Mute.ends_at) > now).order_by(col(Mute.ends_at)))
    }
