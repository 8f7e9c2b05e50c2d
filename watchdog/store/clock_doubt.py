"""Whether the clock has leapt ahead with nobody to vouch for it. That outlasts a restart."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.store import told

LAPSES_AFTER = timedelta(days=7)
_TOPIC = "clock-doubt"


def begin(tx: Session, now: datetime) -> None:
    told.exchange(tx, _TOPIC, {now.isoformat()})


def end(tx: Session) -> None:
    told.exchange(tx, _TOPIC, set())


def holds(tx: Session, now: datetime) -> bool:
    row = tx.get(told.Told, _TOPIC)
    return any(now - datetime.fromisoformat(since) < LAPSES_AFTER for since in (row.items if row else ()))
