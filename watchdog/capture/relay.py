"""See that the user's automation hears of every call, and that a person hears when it cannot."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, failed, passed
from watchdog.core.words import clock_time, count
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.outbox.parcels import owe_rebuilt
from watchdog.store import parcels
from watchdog.store.calls import StoredCall
from watchdog.store.parcels import Failure
from watchdog.vendors.platform import Platform

EVENTS_COME_WITHIN = timedelta(minutes=3)  # of a call's end
DOWN_AFTER = timedelta(minutes=10)


def expect_events(tx: Session, context: Context, row: StoredCall) -> None:
    if _lacking(tx, context, row):
        enqueue(tx, Kind.REBUILD_EVENTS, row.id, row.ended_at + EVENTS_COME_WITHIN)


def rebuild_events(context: Context, call_id: str) -> None:
    with context.db.write() as tx:
        row = tx.get_one(StoredCall, int(call_id))
        if relay := context.settings.relay_for(row.account, row.line):
            for name in _lacking(tx, context, row):
                owe_rebuilt(tx, context, row, relay, name)


def usual_events(tx: Session, platform: Platform, line: str) -> list[str]:
    """The closing events that a line's automation is used to."""
    return [name for name in platform.closing_events if parcels.has_come(tx, line, name)]


def _lacking(tx: Session, context: Context, row: StoredCall) -> list[str]:
    """The events that should have followed the last one that came. Notes on the row when there are none."""
    relay = context.settings.relay_for(row.account, row.line)
    platform = context.vendors.platforms.get(row.account)
    if not (relay and platform and row.line and row.may_be_relayed) or row.is_relayed:
        return []
    order = platform.closing_events
    came = {each.name for each in parcels.of_call(tx, row.account, row.vendor_id)}
    if order[-1] in came:
        row.is_relayed = True  # which outlasts the parcels
        return []
    following = order[max((order.index(name) + 1 for name in came if name in order), default=0) :]
    # A line with no relay_to of its own may still send its events straight to its automation.
    usual = usual_events(tx, platform, row.line) or ([order[-1]] if relay.line else [])
    return [name for name in usual if name in following]


def watch_relay(context: Context, destination: str) -> datetime | None:
    """An account's own relay is reported on its first line."""
    settings, (account, _, line_id) = context.settings, destination.partition("/")
    relay = settings.own_relay(account, line_id or None)
    line = settings.lines.get(line_id) or next(iter(settings.lines_on(account)), None)
    if not (line and relay and account in context.vendors.platforms):
        return None
    check, whose = (
        (Check.RELAY, "the line's") if relay.line else (Check.ACCOUNT_RELAY, f"account {account}'s")
    )
    with context.db.write() as tx:
        worked = parcels.last_deliveries(tx, account, relay.line)
        failures = parcels.failures(tx, account, relay.line)
        if lasting := _unanswered(failures, worked, context.vendors.platforms[account].closing_events):
            if context.clock.now() < (down_at := lasting[0].first_at + DOWN_AFTER):
                return down_at
            since, why = clock_time(lasting[0].first_at, line.timezone), lasting[-1].error
            evidence = f"Events for {whose} relay_to have failed since {since}. {why} Every one is kept."
            seen = failed(check, max([down_at, *worked.values()]), evidence, Cause.RELAY_DOWN, Layer.TOOLS)
            observe(tx, context, line, seen)
        elif worked_at := max(worked.values(), default=None):
            evidence = f"An event got through at {clock_time(worked_at, line.timezone)}."
            if parked := sum(each.is_parked for each in failures):
                evidence += f" Run `watchdog backlog replay` to send {count(parked, 'parked event')}."
            observe(tx, context, line, passed(check, worked_at, evidence))
    return None


def _unanswered(
    failures: list[Failure], worked: dict[str, datetime], closing: Collection[str]
) -> list[Failure]:
    """Failures with no success since. A workflow may take every event but the closing one that it acts on."""

    def worked_since(failure: Failure) -> bool:
        alike = (at for name, at in worked.items() if name == failure.name or failure.name not in closing)
        return any(at >= failure.first_at for at in alike)

    return [each for each in failures if not worked_since(each)]
