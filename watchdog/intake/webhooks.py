"""Webhooks: check, store and answer; read afterwards."""

from datetime import datetime

from watchdog.core.call import Call
from watchdog.intake.details import fetch_missing
from watchdog.intake.record import record_calls
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import events
from watchdog.vendors.source import CallSource, Delivery, MalformedEvent

BATCH = 100


class NotAuthentic(Exception):
    """The signature is missing, stale or wrong."""


def receive(context: Context, account: str, delivery: Delivery) -> None:
    """When this returns, the event is on disk. Raises NotAuthentic or MalformedEvent."""
    source, now = context.vendors.sources[account], context.clock.now()
    if not source.is_authentic(delivery, now):
        raise NotAuthentic
    source.read_event(delivery.body)
    with context.db.write() as tx:
        events.keep(tx, account, delivery.body, now)
        enqueue(tx, Kind.READ_EVENTS, account, now)


def read_events(context: Context, account: str) -> datetime | None:
    if (source := context.vendors.sources.get(account)) is None:
        return None
    with context.db.read() as tx:
        reports = {event.id: _read(source, event.body) for event in events.unread(tx, account, BATCH)}
    with context.db.write() as tx:
        now = context.clock.now()
        rows = record_calls(
            tx, context.settings, account, list(filter(None, reports.values())), now, by_webhook=True
        )
        events.mark_read(
            tx, {event_id: rows[call.vendor_id].id if call else None for event_id, call in reports.items()}
        )
        fetch_missing(tx, rows.values(), now, patient=True)
    return now if len(reports) == BATCH else None


def _read(source: CallSource, body: bytes) -> Call | None:
    try:
        return source.read_event(body)
    except MalformedEvent:  # the account has changed its provider since; the rest must not wait for this one
        return None
