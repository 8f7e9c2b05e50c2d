"""Webhook bodies, byte for byte."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from secrets import token_hex

from sqlalchemy import Index, UniqueConstraint, bindparam, delete, false, update
from sqlmodel import Field, Session, col, select

from watchdog.store.row import Row, upsert

_REBUILT = "rebuilt:"


class RawEvent(Row, table=True):
    __tablename__ = "raw_events"
    __table_args__ = (UniqueConstraint("account", "digest"), Index("ix_raw_events_unread", "account", "read"))

    account: str
    digest: str
    received_at: datetime
    read: bool = False
    call_id: int | None = Field(default=None, index=True, foreign_key="calls.id", ondelete="CASCADE")
    body: bytes
    signing: str | None = None  # where the vendor has several ways, so that a relay can use the same

    @property
    def is_rebuilt(self) -> bool:
        return self.digest.startswith(_REBUILT)


_KEEP = upsert(RawEvent).on_conflict_do_nothing()
_UNREAD = (col(RawEvent.account) == bindparam("account"), col(RawEvent.read) == false())
_OLDEST_UNREAD = (
    select(RawEvent.id, RawEvent.body).where(*_UNREAD).order_by(col(RawEvent.id)).limit(bindparam("limit"))
)
_UNREAD_SINCE = select(RawEvent.received_at).where(*_UNREAD).order_by(col(RawEvent.id)).limit(1)
_CAME_AT = select(RawEvent.received_at).order_by(col(RawEvent.id).desc()).offset(bindparam("back")).limit(1)
_MARK_READ = (
    update(RawEvent)
    .where(col(RawEvent.id) == bindparam("event"))
    .values(read=True, call_id=bindparam("call"))
)


def keep(tx: Session, arrivals: Iterable[tuple[str, bytes, str | None]], now: datetime) -> None:
    """Each is an account, a body and its signing. The very same body is kept once."""
    rows = [
        {
            "account": account,
            "digest": sha256(body).hexdigest(),
            "received_at": now,
            "body": body,
            "signing": signing,
        }
        for account, body, signing in arrivals
    ]
    tx.connection().execute(_KEEP, rows)


def keep_rebuilt(tx: Session, account: str, body: bytes, now: datetime, call_id: int) -> int:
    event = RawEvent(
        account=account, digest=_REBUILT + token_hex(), received_at=now, read=True, call_id=call_id, body=body
    )
    event.insert(tx)
    return event.id


def of_call(tx: Session, call_id: int) -> Sequence[RawEvent]:
    return tx.exec(select(RawEvent).where(RawEvent.call_id == call_id).order_by(col(RawEvent.id))).all()


def usual_signing(tx: Session, account: str) -> str | None:
    """That of the latest event that the platform itself sent."""
    query = select(RawEvent.signing).where(
        RawEvent.account == account, col(RawEvent.read).is_(True), ~col(RawEvent.digest).startswith(_REBUILT)
    )
    return tx.exec(query.order_by(col(RawEvent.id).desc()).limit(1)).first()


def discard(tx: Session, ids: Sequence[int]) -> None:
    if ids:
        tx.exec(delete(RawEvent).where(col(RawEvent.id).in_(ids)))


def unread(tx: Session, account: str, limit: int) -> dict[int, bytes]:
    """The oldest bodies, by id."""
    return dict(tx.connection().execute(_OLDEST_UNREAD, {"account": account, "limit": limit}).all())


def unread_since(tx: Session, account: str) -> datetime | None:
    return tx.connection().execute(_UNREAD_SINCE, {"account": account}).scalar()


def came_at(tx: Session, *, back: int) -> datetime | None:
    """When the event came that so many others have followed."""
    return tx.connection().execute(_CAME_AT, {"back": back}).scalar()


def mark_read(tx: Session, call_ids: Mapping[int, int | None]) -> None:
    """`call_ids` holds, by event, the call that it reported on."""
    if rows := [{"event": event_id, "call": call_id} for event_id, call_id in call_ids.items()]:
        tx.connection().execute(_MARK_READ, rows)
