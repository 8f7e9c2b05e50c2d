"""A little after each change of the config, see that nothing was left without an owner."""

from datetime import datetime, timedelta

from watchdog.core.incident import Bulletin
from watchdog.incidents.retire import retire_checks
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.outbox.owed import announce
from watchdog.reports.leftovers import leftovers
from watchdog.store import jobs, told


def tidy_up(context: Context, _: str) -> datetime | None:
    settings = context.settings
    with context.db.write() as tx:
        if jobs.any_of(tx, Kind.REMATCH):  # a line that seems to have left may only have been renamed
            return context.clock.now() + timedelta(seconds=10)
        retire_checks(tx, context)  # again, for jobs that were still running on the old config
        left = leftovers(tx, settings)
        if set(left) - told.exchange(tx, "leftovers", set(left)):
            # No line is named, since the operators may be several clients' people.
            body = "It still has callers to ring back, or is still bypassed. `watchdog status` says which."
            bulletin = Bulletin("WATCHDOG: a removed line has unfinished business", body)
            announce(tx, settings, settings.operators, bulletin, context.clock.now())
    return None
