"""Webhook bodies, byte for byte. A row that has been read may be deleted without harm to the rest."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from hashlib import sha256

from sqlalchemy import Index, UniqueConstraint, bindparam, update
from sqlalchemy.dialects.sqlite import insert
from sqlmodel import Field, Session, col, select

from watchdog.store.row import Row


class RawEvent(Row, table=True):
    __tablename__ = "raw_events"
    __table_args__ = (UniqueConstraint("account", "digest"), Index("ix_raw_events_unread", "account", "read"))

    account: str
    digest: str
    received_at: datetime
    read: bool = False
    call_id: int | None = Field(default=None, index=True, foreign_key="calls.id", ondelete="CASCADE")
    body: bytes


_KEEP = insert(RawEvent).on_conflict_do_nothing()
_MARK_READ = (
    update(RawEvent)
    .where(col(RawEvent.id) == bindparam("event"))
    .values(read=True, call_id=bindparam("call"))
)


def keep(tx: Session, account: str, body: bytes, now: datetime) -> None:
    """Store a body, unless the very same one is there."""
    row = {"account": account, "digest": sha256(body).hexdigest(), "received_at": now, "body": body}
    tx.connection().execute(_KEEP, row)


def unread(tx: Session, account: str, limit: int) -> Sequence[RawEvent]:
    query = select(RawEvent).where(RawEvent.account == account, col(RawEvent.read).is_(False))
    return tx.exec(query.order_by(col(RawEvent.id)).limit(limit)).all()


def mark_read(tx: Session, call_ids: Mapping[int, int | None]) -> None:
    """`call_ids` holds, by event, the call that it reported on."""
    if rows := [{"event": event_id, "call": call_id} for event_id, call_id in call_ids.items()]:
        tx.connection().execute(_MARK_READ, rows)
