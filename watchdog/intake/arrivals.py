"""Webhooks as they arrive: check, store and answer. They are read afterwards."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session

from watchdog.config.settings import Relay
from watchdog.intake.webhooks import next_reading_at, read_ahead
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.outbox.post import Letter
from watchdog.store import events
from watchdog.vendors.skim import skimmed
from watchdog.vendors.source import Delivery

log = logging.getLogger(__name__)


class NotAuthentic(Exception):
    """The signature is missing, stale or wrong."""


@dataclass(frozen=True)
class Arrival:
    account: str
    body: bytes
    signing: str | None = None
    tells_of_a_fault: bool = False


@dataclass(frozen=True)
class Question:
    """A live call is waiting for the automation's answer."""

    relay: Relay
    letter: Letter


def receive(context: Context, account: str, delivery: Delivery) -> Arrival | Question | None:
    """Raises NotAuthentic or MalformedEvent. None for a live call's question that nobody is there for."""
    source, settings = context.vendors.sources[account], context.settings
    if not source.is_authentic(delivery, context.clock.now()):
        raise NotAuthentic
    gist = skimmed(delivery.body)
    call, platform = source.read_event(gist), context.vendors.platforms.get(account)
    signing = platform.signing_of(delivery) if platform else None
    may_be_live = platform and platform.live_events and account in settings.relaying_accounts
    if platform and may_be_live and platform.open(gist).is_live:
        event = platform.open(delivery.body)
        line = settings.line_of(account, event.call)
        relay = settings.relay_for(account, line.id if line else None)
        return Question(relay, Letter(account, delivery.body, event.key, signing)) if relay else None
    body = platform.without_credentials(delivery.body) if platform else delivery.body
    return Arrival(account, body, signing, tells_of_a_fault=bool(call and call.ending.layer))


def store(context: Context, arrivals: Sequence[Arrival]) -> None:
    """When this returns, they are on disk."""
    with context.db.write() as tx:
        keep(tx, context, arrivals)
    faults = [each for each in arrivals if each.tells_of_a_fault]
    for account in {each.account for each in faults}:
        try:
            read_ahead(context, account, [each.body for each in faults if each.account == account])
        except Exception:
            log.exception("An event for account %s will have to wait its turn.", account)


def keep(tx: Session, context: Context, arrivals: Sequence[Arrival]) -> None:
    now = context.clock.now()
    events.keep(tx, [(each.account, each.body, each.signing) for each in arrivals], now)
    for account in {each.account for each in arrivals}:
        # The reader asks again, but in a flood it would be woken by every commit only to wait.
        enqueue(tx, Kind.READ_EVENTS, account, next_reading_at(tx, account, now))
