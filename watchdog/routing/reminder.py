"""A bypass that is forgotten costs the business its agent."""

from datetime import datetime, timedelta

from watchdog.config.settings import Line
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, failed
from watchdog.core.words import local_time
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context, per_line
from watchdog.store import bypasses
from watchdog.store.bypasses import Stage

EVERY = timedelta(days=1)
LONGEST_FLIP = timedelta(minutes=5)


@per_line
def remind_of_bypass(context: Context, line: Line) -> datetime | None:
    with context.db.write() as tx:
        now = context.clock.now()
        if (bypass := bypasses.open_on(tx, line.id)) is None:
            return None
        is_whole = bypass.stage is Stage.ON
        first = bypass.began_at + EVERY if is_whole else bypass.touched_at + LONGEST_FLIP
        if now < first:
            return first
        # Dated by when it fell due, so that a restart does not repeat it.
        due = first + (now - first) // EVERY * EVERY
        evidence = (
            f"{bypass.began_by} bypassed the agent at {local_time(bypass.began_at, line.timezone, now=now)}."
        )
        cause = Cause.STILL_BYPASSED if is_whole else Cause.HALF_SWITCHED
        observe(tx, context, line, failed(Check.BYPASS, due, evidence, cause, Layer.TELEPHONY))
    return due + EVERY
