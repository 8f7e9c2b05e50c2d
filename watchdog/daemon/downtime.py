"""Keep a record of when we were watching, and own up to the gaps."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.core.incident import Bulletin
from watchdog.core.words import local_time, span
from watchdog.jobs.context import Context
from watchdog.outbox.owed import announce
from watchdog.store import runs
from watchdog.store.runs import Run

log = logging.getLogger(__name__)

WORTH_TELLING = timedelta(minutes=5)


def begin_run(tx: Session, context: Context) -> int:
    settings, now = context.settings, context.clock.now()
    if not runs.at_work(tx, now) and (earlier := runs.latest(tx, 2)) and _was_missed(earlier, now):
        seen_at, zone = earlier[0].seen_at, settings.zone_of(None)
        gap = span(timedelta(seconds=round((now - seen_at).total_seconds())))
        since = f"{local_time(seen_at, zone, now=now)} {seen_at.astimezone(zone):%Z}"
        log.warning("Nothing was watched for %s, from %s.", gap, since)
        body = (
            f"No line was watched from {since} until now. The watchdog is catching up on the calls of that"
            " time, and will page for anything that is still wrong."
        )
        if now - seen_at >= WORTH_TELLING:
            announce(
                tx,
                settings,
                settings.operators,
                Bulletin(f"WATCHDOG: back after being blind for {gap}", body),
                now,
            )
    run = Run(began_at=now, seen_at=now, is_daemon=context.serving)
    run.insert(tx)
    return run.id


def mark_seen(context: Context, run_id: int, *, stopping: bool = False) -> None:
    with context.db.write() as tx:
        run = tx.get_one(Run, run_id)
        run.seen_at, run.has_stopped = context.clock.now(), stopping


def _was_missed(earlier: Sequence[Run], now: datetime) -> bool:
    """Between rounds from cron a gap is normal, unless it is far longer than the one before."""
    last, *before = earlier
    if last.is_daemon:
        return now > last.seen_at
    return bool(before) and now - last.began_at > max(3 * (last.began_at - before[0].began_at), WORTH_TELLING)
