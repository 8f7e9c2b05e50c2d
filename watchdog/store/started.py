"""When each line was last looked at afresh, and under which settings."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import bindparam, delete
from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.store.row import upsert


class StartedLine(SQLModel, table=True):
    __tablename__ = "started_lines"

    line: str = Field(primary_key=True)
    digest: str
    at: datetime


def digests(tx: Session) -> dict[str, str]:
    """By line, beginning with those that have waited longest."""
    return dict(tx.exec(select(StartedLine.line, StartedLine.digest).order_by(col(StartedLine.at))).all())


def note(tx: Session, by_line: Mapping[str, str], now: datetime) -> None:
    new = upsert(StartedLine)
    statement = new.on_conflict_do_update(
        index_elements=["line"], set_={"digest": new.excluded.digest, "at": new.excluded.at}
    )
    if rows := [{"line": line, "digest": digest, "at": now} for line, digest in by_line.items()]:
        tx.connection().execute(statement, rows)


def forget(tx: Session, lines: Collection[str]) -> None:
    if rows := [{"gone": line} for line in lines]:
        tx.connection().execute(delete(StartedLine).where(col(StartedLine.line) == bindparam("gone")), rows)
