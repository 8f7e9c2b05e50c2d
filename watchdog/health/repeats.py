"""Whether an error has come more often in a day than is usual for it."""

from datetime import datetime

from sqlmodel import Session

from watchdog.health.chance import too_often
from watchdog.health.past import DAY, LEARNT_FROM
from watchdog.store import errors
from watchdog.store.errors import LoggedError


def limit_for(tx: Session, error: LoggedError, watched_since: datetime | None, now: datetime) -> int:
    counts = errors.daily_counts(tx, error, now - LEARNT_FROM, now - DAY)
    days = ((now - DAY).date() - (watched_since or now).date()).days + 1
    return too_often([*counts, *[0] * (days - len(counts))])
