"""When a watchdog was at work. The gaps between runs are time that nobody saw."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Field, Session, col, select

from watchdog.store.row import Row


class Run(Row, table=True):
    __tablename__ = "runs"

    began_at: datetime
    seen_at: datetime = Field(index=True)
    is_daemon: bool  # rather than one round from cron
    has_stopped: bool = False


def latest(tx: Session, limit: int) -> Sequence[Run]:
    return tx.exec(select(Run).order_by(col(Run.seen_at).desc(), col(Run.id).desc()).limit(limit)).all()
