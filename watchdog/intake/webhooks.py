"""Webhooks: check, store and answer; read afterwards."""

from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Relay
from watchdog.core.call import Call
from watchdog.intake.details import fetch_missing
from watchdog.intake.record import record_calls
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.outbox import parcels
from watchdog.outbox.post import Letter
from watchdog.store import events
from watchdog.vendors.source import CallSource, Delivery, MalformedEvent

BATCH = 100


class NotAuthentic(Exception):
    """The signature is missing, stale or wrong."""


def receive(context: Context, account: str, delivery: Delivery) -> tuple[Relay, Letter] | None:
    """When this returns, the event is on disk. Raises NotAuthentic or MalformedEvent.

    But where a live call is waiting for the automation's answer, it returns whom to ask, and what.
    """
    source, now = context.vendors.sources[account], context.clock.now()
    if not source.is_authentic(delivery, now):
        raise NotAuthentic
    source.read_event(delivery.body)
    platform, settings = context.vendors.platforms.get(account), context.settings
    signing = platform.signing_of(delivery) if platform else None
    may_be_live = platform and platform.live_events and account in settings.relaying_accounts
    if platform and may_be_live and (event := platform.open(delivery.body)).is_live:
        line = settings.line_of(account, event.call)
        relay = settings.relay_for(account, line.id if line else None)
        return (relay, Letter(account, delivery.body, event.key, signing)) if relay else None
    with context.db.write() as tx:
        keep_event(tx, context, account, delivery.body, signing)
    return None


def keep_event(tx: Session, context: Context, account: str, body: bytes, signing: str | None = None) -> None:
    events.keep(tx, account, body, now := context.clock.now(), signing)
    enqueue(tx, Kind.READ_EVENTS, account, now)


def read_events(context: Context, account: str) -> datetime | None:
    if (source := context.vendors.sources.get(account)) is None:
        return None
    relays = account in context.settings.relaying_accounts
    with context.db.read() as tx:
        bodies = {event.id: event.body for event in events.unread(tx, account, BATCH)}
    reports = {event_id: _read(source, body) for event_id, body in bodies.items()}
    opened = {key: context.vendors.platforms[account].open(body) for key, body in bodies.items() if relays}
    with context.db.write() as tx:
        now = context.clock.now()
        rows = record_calls(
            tx, context.settings, account, list(filter(None, reports.values())), now, by_webhook=True
        )
        about = {event_id: rows[call.vendor_id] for event_id, call in reports.items() if call}
        relayed = parcels.owe_events(tx, context, account, opened)
        wanted = relayed | {event_id for event_id, row in about.items() if not row.erased}
        events.mark_read(tx, {key: about[key].id if key in about else None for key in wanted})
        events.discard(tx, [event_id for event_id in bodies if event_id not in wanted])
        fetch_missing(tx, rows.values(), now, patient=True)
    return now if len(reports) == BATCH else None


def _read(source: CallSource, body: bytes) -> Call | None:
    try:
        return source.read_event(body)
    except MalformedEvent:  # the account has changed its provider since; the rest must not wait for this one
        return None
