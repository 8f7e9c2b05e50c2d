"""Tell an outside monitor that the watchdog works. It is a job, so it also stops when jobs do."""

from contextlib import closing
from datetime import datetime, timedelta

from watchdog.core.errors import OutsideError
from watchdog.daemon.vitals import stalls
from watchdog.jobs.context import Context
from watchdog.vendors.http import Http

EVERY = timedelta(minutes=1)


def send_heartbeat(context: Context, _: str) -> datetime | None:
    if context.settings.heartbeat is None:
        return None
    if troubles := stalls(context):
        raise OutsideError(f"The heartbeat is held back. {' '.join(troubles)}", temporary=False)
    with closing(Http("The heartbeat's address", context.settings.heartbeat.get_secret_value())) as http:
        http.send("GET", "")
    return context.clock.now() + EVERY
