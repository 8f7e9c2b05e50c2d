"""When a watchdog was at work. The gaps between runs are time that nobody saw."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import func
from sqlmodel import Field, Session, col, select

from watchdog.store.row import Row

SEEN_WITHIN = timedelta(seconds=45)  # three pulses


class Run(Row, table=True):
    __tablename__ = "runs"

    began_at: datetime
    seen_at: datetime = Field(index=True)
    is_daemon: bool  # rather than one round from cron
    has_stopped: bool = False


def latest(tx: Session, limit: int) -> Sequence[Run]:
    return tx.exec(select(Run).order_by(col(Run.seen_at).desc(), col(Run.id).desc()).limit(limit)).all()


def at_work(tx: Session, now: datetime) -> Sequence[Run]:
    """Those that run now, or were killed a moment ago."""
    return tx.exec(select(Run).where(~col(Run.has_stopped), Run.seen_at > now - SEEN_WITHIN)).all()


def last_start(tx: Session) -> int | None:
    """The same for every copy, and different after any of them starts."""
    return tx.exec(select(func.max(Run.id))).one()
