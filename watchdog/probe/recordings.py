"""A probe's recording."""

from datetime import datetime

from watchdog.jobs.context import Context


def hear_probe(context: Context, subject: str) -> datetime | None:
    return None


def delete_recording(context: Context, subject: str) -> datetime | None:
    return None
