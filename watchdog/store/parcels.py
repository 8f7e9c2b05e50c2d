"""Events that the user's automation is owed, and what became of each."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Index, UniqueConstraint, bindparam, func, update
from sqlmodel import Field, Session, col, select

from watchdog.store.columns import word_column
from watchdog.store.row import Row


class State(StrEnum):
    OWED = "owed"
    DELIVERED = "delivered"
    PARKED = "parked"
    TIMED_OUT = "timed-out"  # parked too, but it may have got there


class Parcel(Row, table=True):
    __tablename__ = "parcels"
    __table_args__ = (
        UniqueConstraint("account", "key"),
        Index("ix_parcels_call", "account", "vendor_id"),
        Index("ix_parcels_name", "call_line", "name"),
        Index("ix_parcels_state", "state", "account", "line", "name", "tried_at"),
        {"sqlite_autoincrement": True},
    )

    key: str  # the same for every copy of one event
    account: str
    line: str | None  # whose relay_to it goes to; None for the account's
    call_line: str | None
    vendor_id: str  # of its call, or empty
    name: str  # the vendor's, for the kind of event
    event_id: int | None = Field(default=None, index=True, foreign_key="raw_events.id", ondelete="CASCADE")
    rebuilt: bool = False  # so it has no event until the first try
    state: State = word_column(State, default_factory=lambda: State.OWED)
    owed_at: datetime
    tried_at: datetime | None = None
    failed_at: datetime | None = None  # for the first time
    error: str | None = None


STUCK = (State.PARKED, State.TIMED_OUT)
UNDELIVERED = (State.OWED, *STUCK)
_OF_ACCOUNT = select(Parcel).where(Parcel.account == bindparam("account"))
_WITH_KEY = _OF_ACCOUNT.where(Parcel.key == bindparam("key"))
_OF_CALL = _OF_ACCOUNT.where(Parcel.vendor_id == bindparam("vendor_id"))


def with_key(tx: Session, account: str, key: str) -> Parcel | None:
    return tx.exec(_WITH_KEY, params={"account": account, "key": key}).first()


def of_call(tx: Session, account: str, vendor_id: str) -> Sequence[Parcel]:
    return tx.exec(_OF_CALL, params={"account": account, "vendor_id": vendor_id}).all()


def has_come(tx: Session, line: str, name: str) -> bool:
    """Whether the platform itself sends events of this kind for the line."""
    query = select(Parcel.id).where(Parcel.call_line == line, Parcel.name == name, ~col(Parcel.rebuilt))
    return tx.exec(query.limit(1)).first() is not None


def stuck(tx: Session, line: str | None = None) -> Sequence[Parcel]:
    query = select(Parcel).where(col(Parcel.state).in_(STUCK)).order_by(col(Parcel.id))
    return tx.exec(query.where(Parcel.line == line) if line else query).all()


def count(tx: Session, *states: State) -> int:
    return tx.exec(select(func.count()).where(col(Parcel.state).in_(states))).one()


def last_deliveries(tx: Session, account: str, line: str | None) -> dict[str, datetime]:
    """By the kind of event."""
    mine = (Parcel.state == State.DELIVERED, Parcel.account == account, Parcel.line == line)
    query = select(Parcel.name, func.max(Parcel.tried_at)).where(*mine).group_by(Parcel.name)
    return {name: at for name, at in tx.exec(query) if at}


class Failure(NamedTuple):
    first_at: datetime
    name: str
    error: str
    is_parked: bool


def failures(tx: Session, account: str, line: str | None) -> list[Failure]:
    """Of the events that have been tried in vain, oldest first."""
    query = select(Parcel.failed_at, Parcel.name, Parcel.error, Parcel.state).where(
        col(Parcel.state).in_(UNDELIVERED), Parcel.account == account, Parcel.line == line
    )
    tried = tx.exec(query.where(col(Parcel.event_id).is_not(None)))  # the others are the platform's trouble
    return sorted(Failure(at, name, why, state in STUCK) for at, name, why, state in tried if at and why)


def follow_rename(tx: Session, old: str, new: str) -> None:
    for name in ("line", "call_line"):
        tx.exec(update(Parcel).where(getattr(Parcel, name) == old).values({name: new}))
