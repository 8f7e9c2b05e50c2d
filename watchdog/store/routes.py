"""Each line's latest route proof, what it needs of the agent, and the changes seen in either."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Index, func, update
from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.core.route import Proof, Signpost
from watchdog.store.columns import json_column
from watchdog.store.row import Row


class StoredProof(SQLModel, table=True):
    __tablename__ = "routes"

    line: str = Field(primary_key=True)
    proved_at: datetime
    proof: Proof = json_column(Proof)
    known: dict[str, str] = json_column(dict[str, str])  # the last value read of each setting
    listing: str = ""  # a digest of what its accounts' lists said of it


class StoredAgent(SQLModel, table=True):
    __tablename__ = "agents"

    line: str = Field(primary_key=True)
    signposts: tuple[Signpost, ...] = json_column(tuple[Signpost, ...])
    outline: dict[str, str] = json_column(dict[str, str])  # of the live agent; empty for exports


class Change(Row, table=True):
    __tablename__ = "changes"
    __table_args__ = (Index("ix_changes_line", "line", "at"),)

    line: str
    at: datetime
    text: str  # continues "At 09:00, "


def proof_of(tx: Session, line: str) -> Proof | None:
    row = tx.get(StoredProof, line)
    return row.proof if row else None


def clear_listings(tx: Session, lines: Sequence[str]) -> None:
    tx.exec(update(StoredProof).where(col(StoredProof.line).in_(lines)).values(listing=""))


def last_change_at(tx: Session, line: str) -> datetime | None:
    return tx.exec(select(func.max(Change.at)).where(Change.line == line)).one()


def changes_since(tx: Session, line: str, start: datetime, *, limit: int) -> Sequence[Change]:
    """The latest, oldest first."""
    query = select(Change).where(Change.line == line, Change.at >= start)
    return tx.exec(query.order_by(col(Change.id).desc()).limit(limit)).all()[::-1]
