"""Webhooks: check, store and answer; read afterwards."""

from collections import defaultdict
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
MOST_AT_HAND = 1000
# Reading a long call is much of a webhook's cost, so what `receive` read waits here, by account and digest.
_at_hand: defaultdict[str, dict[str, Call]] = defaultdict(dict)


class NotAuthentic(Exception):
    """The signature is missing, stale or wrong."""


def receive(context: Context, account: str, delivery: Delivery) -> tuple[Relay, Letter] | None:
    """When this returns, the event is on disk. Raises NotAuthentic or MalformedEvent.

    But where a live call is waiting for the automation's answer, it returns whom to ask, and what.
    """
    source, now = context.vendors.sources[account], context.clock.now()
    if not source.is_authentic(delivery, now):
        raise NotAuthentic
    call = source.read_event(delivery.body)
    platform, settings = context.vendors.platforms.get(account), context.settings
    signing = platform.signing_of(delivery) if platform else None
    may_be_live = platform and platform.live_events and account in settings.relaying_accounts
    if platform and may_be_live and (event := platform.open(delivery.body)).is_live:
        line = settings.line_of(account, event.call)
        relay = settings.relay_for(account, line.id if line else None)
        return (relay, Letter(account, delivery.body, event.key, signing)) if relay else None
    with context.db.write() as tx:
        keep_event(tx, context, account, delivery.body, signing, call)
    return None


def keep_event(
    tx: Session,
    context: Context,
    account: str,
    body: bytes,
    signing: str | None = None,
    call: Call | None = None,
) -> None:
    digest = events.keep(tx, account, body, now := context.clock.now(), signing)
    enqueue(tx, Kind.READ_EVENTS, account, now)
    if call and digest and len(_at_hand[account]) < MOST_AT_HAND:
        _at_hand[account][digest] = call


def read_events(context: Context, account: str) -> datetime | None:
    if (source := context.vendors.sources.get(account)) is None:
        return None
    relays = account in context.settings.relaying_accounts
    with context.db.read() as tx:
        unread = events.unread(tx, account, BATCH)
        bodies, digests = {each.id: each.body for each in unread}, {each.id: each.digest for each in unread}
    # The last batch takes all, so that nothing stays in memory for an event that was erased unread.
    at_hand = _at_hand[account] if len(bodies) == BATCH else _at_hand.pop(account, {})
    reports = {key: at_hand.pop(digests[key], None) or _read(source, body) for key, body in bodies.items()}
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
