"""While a line is down, keep an eye on its vendors' status pages. No page waits for them."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Provider, Settings
from watchdog.core.errors import OutsideError
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import incidents
from watchdog.vendors.status_pages import trouble_at

SOON, EVERY = timedelta(seconds=5), timedelta(minutes=10)


def look_at_status_pages(tx: Session, settings: Settings, line: Line, now: datetime) -> None:
    for provider in _providers(settings, line):
        enqueue(tx, Kind.ASK_STATUS_PAGE, provider, now + SOON, peer=f"/status/{provider}")


def ask_status_page(context: Context, provider: str) -> datetime | None:
    settings = context.settings
    try:
        trouble = trouble_at(Provider(provider), context.clock.now())
    except OutsideError:
        trouble = ""
    with context.db.write() as tx:
        now, faults = context.clock.now(), [each for each in incidents.all_open(tx) if each.is_fault]
        theirs = [each for each in faults if provider in _providers(settings, settings.lines.get(each.line))]
        for incident in theirs:
            if trouble not in incident.vendors_say:
                incident.vendors_say = f"{trouble} {incident.vendors_say}".strip()
                incidents.note(tx, incident.id, now, trouble)
    return now + EVERY if theirs else None


def _providers(settings: Settings, line: Line | None) -> set[Provider]:
    """An account with a base_url may not be at the vendor at all."""
    accounts = (settings.accounts[name] for name in (line.accounts if line else ()))
    return {account.provider for account in accounts if not account.base_url}
