"""Times for which a person asked not to be paged about a line."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Index, bindparam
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


_UNENDED = select(Mute).where(Mute.ends_at > bindparam("at")).order_by(col(Mute.ends_at))
_REACHING = _UNENDED.where(Mute.line == bindparam("line"))


def reaching(tx: Session, line: str, start: datetime) -> Sequence[Mute]:
    """Those that ended after then, or have not."""
    return tx.exec(_REACHING, params={"line": line, "at": start}).all()


def in_force(tx: Session, now: datetime) -> dict[str, Mute]:
    """By line."""
    return {row.line: row for row in tx.exec(_UNENDED, params={"at": now})}
