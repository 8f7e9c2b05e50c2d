"""Events that the user's automation is owed, and what became of each."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Index, UniqueConstraint, func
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
        Index("ix_parcels_name", "account", "name"),
        Index("ix_parcels_state", "state", "account", "line", "tried_at"),
        {"sqlite_autoincrement": True},
    )

    key: str  # the same for every copy of one event
    account: str
    line: str | None  # whose relay_to it goes to; None for the account's
    vendor_id: str  # of its call, or empty
    name: str  # the vendor's, for the kind of event
    event_id: int | None = Field(default=None, index=True, foreign_key="raw_events.id", ondelete="CASCADE")
    rebuilt: bool = False  # so it has no event until the first try
    state: State = word_column(State)
    owed_at: datetime
    tried_at: datetime | None = None
    failed_at: datetime | None = None  # for the first time
    error: str | None = None


STUCK = (State.PARKED, State.TIMED_OUT)
UNDELIVERED = (State.OWED, *STUCK)


def with_key(tx: Session, account: str, key: str) -> Parcel | None:
    return tx.exec(select(Parcel).where(Parcel.account == account, Parcel.key == key)).first()


def of_call(tx: Session, account: str, vendor_id: str) -> Sequence[Parcel]:
    return tx.exec(select(Parcel).where(Parcel.account == account, Parcel.vendor_id == vendor_id)).all()


def has_come(tx: Session, account: str, name: str) -> bool:
    """Whether the platform itself sends events of this kind."""
    query = select(Parcel.id).where(Parcel.account == account, Parcel.name == name, ~col(Parcel.rebuilt))
    return tx.exec(query.limit(1)).first() is not None


def stuck(tx: Session, line: str | None = None) -> Sequence[Parcel]:
    query = select(Parcel).where(col(Parcel.state).in_(STUCK)).order_by(col(Parcel.id))
    return tx.exec(query.where(Parcel.line == line) if line else query).all()


def count(tx: Session, *states: State) -> int:
    return tx.exec(select(func.count()).where(col(Parcel.state).in_(states))).one()


def last_delivered_at(tx: Session, account: str, line: str | None) -> datetime | None:
    mine = (Parcel.state == State.DELIVERED, Parcel.account == account, Parcel.line == line)
    return tx.exec(select(func.max(Parcel.tried_at)).where(*mine)).one()


class Failure(NamedTuple):
    first_at: datetime
    error: str
    is_parked: bool


def failures(tx: Session, account: str, line: str | None) -> list[Failure]:
    """Of the events that have been tried in vain, oldest first."""
    query = select(Parcel.failed_at, Parcel.error, Parcel.state).where(
        col(Parcel.state).in_(UNDELIVERED), Parcel.account == account, Parcel.line == line
    )
    return sorted(Failure(at, why, state in STUCK) for at, why, state in tx.exec(query) if at and why)
