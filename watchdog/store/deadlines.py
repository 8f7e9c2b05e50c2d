"""What each line's traffic last said about when to probe it and when silence would page."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Field, Session, SQLModel, col, select


class LineDeadlines(SQLModel, table=True):
    __tablename__ = "deadlines"

    line: str = Field(primary_key=True)
    next_probe_at: datetime | None = None
    silence_page_at: datetime | None = Field(default=None, index=True)
    learning: bool = True
    planned_probe_at: datetime | None = None  # the next probe of any kind, as `status` shows it
    probe_held: bool = False  # a probe is due but may not be placed, so silence must not wait for it


def of_line(tx: Session, line: str) -> LineDeadlines:
    if (row := tx.get(LineDeadlines, line)) is None:
        tx.add(row := LineDeadlines(line=line))
    return row


def silent_lines(tx: Session, now: datetime) -> Sequence[str]:
    return tx.exec(select(LineDeadlines.line).where(col(LineDeadlines.silence_page_at) <= now)).all()
