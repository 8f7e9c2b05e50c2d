"""Which errors are worth a page."""

from datetime import datetime

from watchdog.jobs.context import Context


def review_errors(context: Context, subject: str) -> datetime | None:
    return None
