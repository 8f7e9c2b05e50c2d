"""Webhook bodies, byte for byte."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from secrets import token_hex

from sqlalchemy import Index, UniqueConstraint, bindparam, delete, update
from sqlalchemy.dialects.sqlite import insert
from sqlmodel import Field, Session, col, select

from watchdog.store.row import Row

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


_KEEP = insert(RawEvent).on_conflict_do_nothing()
_MARK_READ = (
    update(RawEvent)
    .where(col(RawEvent.id) == bindparam("event"))
    .values(read=True, call_id=bindparam("call"))
)


def keep(tx: Session, account: str, body: bytes, now: datetime, signing: str | None = None) -> str | None:
    """Store a body and return its digest, unless the very same one is there."""
    digest = sha256(body).hexdigest()
    row = {"account": account, "digest": digest, "received_at": now, "body": body, "signing": signing}
    return digest if tx.connection().execute(_KEEP, row).rowcount else None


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


def unread(tx: Session, account: str, limit: int) -> Sequence[RawEvent]:
    query = select(RawEvent).where(RawEvent.account == account, col(RawEvent.read).is_(False))
    return tx.exec(query.order_by(col(RawEvent.id)).limit(limit)).all()


def mark_read(tx: Session, call_ids: Mapping[int, int | None]) -> None:
    """`call_ids` holds, by event, the call that it reported on."""
    if rows := [{"event": event_id, "call": call_id} for event_id, call_id in call_ids.items()]:
        tx.connection().execute(_MARK_READ, rows)
