"""How far each account's call log has been read."""

from datetime import datetime

from sqlalchemy import func, update
from sqlmodel import Field, Session, SQLModel, col, select


class Poll(SQLModel, table=True):
    __tablename__ = "polls"

    account: str = Field(primary_key=True)
    watching_since: datetime  # calls before this are history
    synced_at: datetime | None = None  # every call begun by then is stored
    pass_began_at: datetime | None = None
    cursor: str | None = None
    history_cursor: str | None = None
    history_done: bool = False
    failing: bool = False
    fetch_failing: bool = False
    newest_listed_at: datetime | None = None  # of the finished calls that the vendor has listed
    newest_listed_id: str | None = None


def synced_at(tx: Session, account: str) -> datetime | None:
    poll = tx.get(Poll, account)
    return poll.synced_at if poll else None


def watching_since(tx: Session, account: str) -> datetime | None:
    poll = tx.get(Poll, account)
    return poll.watching_since if poll else None


def newest_listed_at(tx: Session) -> datetime | None:
    return tx.exec(select(func.max(Poll.newest_listed_at))).one()


def begin_afresh_if_unread(tx: Session, now: datetime) -> None:
    """Or, after a first start in the distant past, every call ever made would be news."""
    tx.exec(update(Poll).where(col(Poll.synced_at).is_(None)).values(watching_since=now))


def is_failing(tx: Session, account: str) -> bool:
    poll = tx.get(Poll, account)
    return poll is not None and poll.failing


def has_history(tx: Session, account: str, or_tried_since: datetime) -> bool:
    poll = tx.get(Poll, account)
    return poll is not None and (poll.history_done or poll.watching_since <= or_tried_since)
