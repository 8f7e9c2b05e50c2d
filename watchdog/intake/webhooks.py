"""Read stored webhooks in the order in which they came, without holding up those that are still coming."""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TypeVar

from sqlmodel import Session

from watchdog.intake.details import fetch_missing
from watchdog.intake.record import GATHER_FOR, record_calls
from watchdog.jobs.context import Context
from watchdog.outbox import parcels
from watchdog.store import events
from watchdog.vendors.source import MalformedEvent

log = logging.getLogger(__name__)

BATCH = 50
FLOOD, SECOND = 50, timedelta(seconds=1)  # more events than this in a second, for all accounts, is a flood
LONGEST_WAIT = timedelta(minutes=1)  # for a flood to pass; a poll would have found the call by then
Read = TypeVar("Read")


def next_reading_at(tx: Session, account: str, now: datetime) -> datetime:
    """In a flood, storing comes first: a vendor gives up on a slow answer, but a stored event can wait."""
    recent = events.came_at(tx, back=FLOOD)
    is_flood = recent is not None and now - SECOND < recent <= now
    if not is_flood:
        return now
    oldest = events.unread_since(tx, account)
    return now + SECOND if oldest and now - oldest < LONGEST_WAIT else now


def read_ahead(context: Context, account: str, bodies: Sequence[bytes]) -> None:
    """Record calls whose news cannot wait. Their events stay unread, to be relayed in their turn."""
    reports = list(filter(None, map(context.vendors.sources[account].read_event, bodies)))
    with context.db.write() as tx:
        record_calls(tx, context.settings, account, reports, context.clock.now(), by_webhook=True)


def read_events(context: Context, account: str) -> datetime | None:
    if (source := context.vendors.sources.get(account)) is None:
        return None
    with context.db.read() as tx:
        now = context.clock.now()
        if (later := next_reading_at(tx, account, now)) > now:
            return later
        bodies = events.unread(tx, account, BATCH)
    is_behind, relays = len(bodies) == BATCH, account in context.settings.relaying_accounts
    reports = _each_alone(source.read_event, bodies)
    opened = _each_alone(context.vendors.platforms[account].open, bodies) if relays else {}
    with context.db.write() as tx:
        now = context.clock.now()
        rows = record_calls(
            tx,
            context.settings,
            account,
            list(filter(None, reports.values())),
            now,
            by_webhook=True,
            triage_at=now + GATHER_FOR if is_behind else now,
        )
        about = {event_id: rows[call.vendor_id] for event_id, call in reports.items() if call}
        relayed = parcels.owe_events(tx, context, account, opened)
        unreadable = bodies.keys() - reports.keys()
        wanted = relayed | unreadable | {event_id for event_id, row in about.items() if not row.erased}
        events.mark_read(tx, {key: about[key].id if key in about else None for key in wanted})
        events.discard(tx, [event_id for event_id in bodies if event_id not in wanted])
        fetch_missing(tx, rows.values(), now, patient=True)
        return now if is_behind else None


def _each_alone(read: Callable[[bytes], Read], bodies: Mapping[int, bytes]) -> dict[int, Read]:
    """One that cannot be read is left out, so that the rest need not wait for it."""
    found = {}
    for event_id, body in bodies.items():
        try:
            found[event_id] = read(body)
        except Exception as error:
            log.warning(
                "Event %d could not be read.", event_id, exc_info=not isinstance(error, MalformedEvent)
            )
    return found
