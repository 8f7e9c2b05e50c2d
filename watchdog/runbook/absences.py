"""When no watchdog was at work, as far as the record of runs shows."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low

from sqlalchemy import func
from sqlmodel import Session, col, select

from watchdog.config.settings import Line
from watchdog.reports.status import POLL_MAY_LAG, PROOF_LASTS
from watchdog.runbook.periods import Period, gaps
from watchdog.store import probes
from watchdog.store.runs import SEEN_WITHIN, Run

LONGEST_WAIT = timedelta(minutes=90)  # for the next round from cron


def absences(tx: Session, line: Line, around: Period, now: datetime) -> list[Period]:
    query = select(Run.began_at, Run.seen_at, Run.is_daemon, Run.has_stopped).order_by(col(Run.began_at))
    runs = tx.exec(query.where(Run.seen_at >= around[0] - LONGEST_WAIT, Run.began_at < around[1])).all()
    wait = _wait_between([began_at for began_at, _, is_daemon, _ in runs if not is_daemon])
    at_work = list(_before_the_record(tx, line, around))
    for began_at, seen_at, is_daemon, has_stopped in runs:
        if is_daemon:
            is_alive = not has_stopped and now - seen_at <= SEEN_WITHIN
            at_work.append((began_at, now if is_alive else seen_at))
        else:
            at_work.append((began_at, seen_at + wait))
    return list(gaps(at_work, around))


def _wait_between(rounds: Sequence[datetime]) -> timedelta:
    """A round reads all that happened since the last, so it covers the usual wait, with room to be late."""
    usual = median_low([later - earlier for earlier, later in pairwise(rounds)] or [timedelta()])
    return max(1.5 * usual, POLL_MAY_LAG) if 1.5 * usual <= LONGEST_WAIT else POLL_MAY_LAG


def _before_the_record(tx: Session, line: Line, around: Period) -> Iterator[Period]:
    """A database can be older than its record of runs. Only a running watchdog places routine probes."""
    first_run = tx.exec(select(func.min(Run.began_at))).one()
    placed = probes.routine_times(
        tx, line.id, around[0] - PROOF_LASTS, min(first_run or around[1], around[1])
    )
    signs = sorted(filter(None, (*placed, first_run)))
    return ((one, other) for one, other in pairwise(signs) if other - one <= PROOF_LASTS)
