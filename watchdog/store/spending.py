"""How many test calls have been paid for."""

from typing import NamedTuple

from sqlalchemy import func
from sqlmodel import Session, col, select

from watchdog.store.probes import Probe


class Placed(NamedTuple):
    greeting_only: bool
    scripted: bool
    calls: int


def probes_placed(tx: Session) -> list[Placed]:
    query = select(Probe.greeting_only, Probe.scripted, func.count()).where(
        col(Probe.dialled_at).is_not(None)
    )
    return [Placed(*row) for row in tx.exec(query.group_by(col(Probe.greeting_only), col(Probe.scripted)))]
