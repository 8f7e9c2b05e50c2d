"""Read-only requests to the services behind an agent."""

from datetime import datetime

from sqlmodel import Session

from watchdog.jobs.context import Context


def try_requests(context: Context, subject: str) -> datetime | None:
    return None


def ask_for_requests(tx: Session, context: Context) -> None:
    return
