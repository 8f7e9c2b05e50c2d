"""From when to when each line was in the config of a running watchdog."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import insert, update
from sqlmodel import Field, Session, col, select

from watchdog.store.row import Row


class Watch(Row, table=True):
    __tablename__ = "watches"

    line: str = Field(index=True)
    began_at: datetime
    ended_at: datetime | None = None


def follow(tx: Session, lines: Collection[str], now: datetime) -> None:
    """These are now all the lines that are watched."""
    is_open = col(Watch.ended_at).is_(None)
    watched = set(tx.exec(select(Watch.line).where(is_open)))
    if gone := watched.difference(lines):
        tx.exec(update(Watch).where(is_open, col(Watch.line).in_(gone)).values(ended_at=now))
    if fresh := [{"line": line, "began_at": now} for line in lines if line not in watched]:
        tx.exec(insert(Watch), params=fresh)


def of_line(tx: Session, line: str) -> Sequence[Watch]:
    return tx.exec(select(Watch).where(Watch.line == line).order_by(col(Watch.began_at))).all()
