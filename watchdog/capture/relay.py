"""See that the user's automation hears of every call, and that a person hears when it cannot."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import Origin
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, failed, passed
from watchdog.core.words import clock_time, count
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.outbox.parcels import new_parcel, owe
from watchdog.store import parcels
from watchdog.store.calls import StoredCall
from watchdog.vendors.platform import Platform

EVENTS_COME_WITHIN = timedelta(minutes=3)  # of a call's end
DOWN_AFTER = timedelta(minutes=10)


def expect_events(tx: Session, context: Context, line: Line, row: StoredCall) -> None:
    if line.relay_to and _lacking(tx, context, row):
        enqueue(tx, Kind.REBUILD_EVENTS, row.id, row.at + row.facts.duration + EVENTS_COME_WITHIN)


def rebuild_events(context: Context, call_id: str) -> None:
    with context.db.write() as tx:
        row, now = tx.get_one(StoredCall, int(call_id)), context.clock.now()
        relay = context.settings.relay_for(row.account, row.line)
        if relay and relay.line and now - row.at < context.settings.keep_details:
            for name in _lacking(tx, context, row):
                key = context.vendors.platforms[row.account].event_key(name, row.vendor_id)
                parcel = new_parcel(row.account, relay, name, row.vendor_id, key, now)
                parcel.rebuilt = True
                owe(tx, parcel, now)


def usual_events(tx: Session, platform: Platform, account: str) -> list[str]:
    """The closing events that this account's automation is used to. The last says most."""
    names = platform.closing_events
    return [name for name in names if parcels.has_come(tx, account, name)] or [names[-1]]


def _lacking(tx: Session, context: Context, row: StoredCall) -> list[str]:
    """The events that should have followed the last one that came."""
    platform = context.vendors.platforms.get(row.account)
    if (
        not (platform and row.is_at_its_vendor and row.facts.finished)
        or row.origin is Origin.PROBE
        or row.erased
    ):
        return []
    order, came = (
        platform.closing_events,
        {each.name for each in parcels.of_call(tx, row.account, row.vendor_id)},
    )
    following = order[max((order.index(name) + 1 for name in came if name in order), default=0) :]
    return (
        [name for name in usual_events(tx, platform, row.account) if name in following] if following else []
    )


def watch_relay(context: Context, destination: str) -> datetime | None:
    """An account's own relay is reported on its first line."""
    account, _, line_id = destination.partition("/")
    relay, now = context.settings.relay_for(account, line_id), context.clock.now()
    line = context.settings.lines.get(line_id) or next(iter(context.settings.lines_on(account)), None)
    if not (line and relay and relay.line == (line_id or None)):
        return None
    check, whose = (
        (Check.RELAY, "the line's") if relay.line else (Check.ACCOUNT_RELAY, f"account {account}'s")
    )
    with context.db.write() as tx:
        worked_at = parcels.last_delivered_at(tx, account, relay.line)
        failures = parcels.failures(tx, account, relay.line)
        # One event that is refused again and again, while the rest get through, is no outage.
        if fresh := [each for each in failures if worked_at is None or each.first_at > worked_at]:
            if now < (down_at := fresh[0].first_at + DOWN_AFTER):
                return down_at
            since, why = clock_time(fresh[0].first_at, line.timezone), fresh[-1].error
            evidence = (
                f"Nothing has got through to {whose} relay_to since {since}. {why} Every event is kept."
            )
            observe(tx, context, line, failed(check, down_at, evidence, Cause.RELAY_DOWN, Layer.TOOLS))
        elif worked_at:
            evidence = f"An event got through at {clock_time(worked_at, line.timezone)}."
            if parked := sum(each.is_parked for each in failures):
                evidence += f" Run `watchdog backlog replay` to send {count(parked, 'parked event')}."
            observe(tx, context, line, passed(check, worked_at, evidence))
    return None
