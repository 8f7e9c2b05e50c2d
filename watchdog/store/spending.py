"""How many test calls have been paid for."""

from datetime import datetime

from sqlalchemy import func
from sqlmodel import Session, col, select

from watchdog.core.probe import Placed
from watchdog.store.probes import Probe


def probes_placed(tx: Session, line: str | None = None, since: datetime | None = None) -> list[Placed]:
    query = select(Probe.greeting_only, Probe.scripted, func.count()).where(
        col(Probe.dialled_at).is_not(None)
    )
    query = query.where(Probe.line == line) if line else query
    query = query.where(col(Probe.dialled_at) >= since) if since else query
    return [Placed(*row) for row in tx.exec(query.group_by(col(Probe.greeting_only), col(Probe.scripted)))]
