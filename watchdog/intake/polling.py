"""Polling, which is the truth: webhooks only make it fast. Each run of a job reads one page."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.core.call import HISTORY, Call
from watchdog.core.errors import OutsideError
from watchdog.core.incident import STORM_OF
from watchdog.core.observation import Check
from watchdog.intake.details import fetch_missing, report_reading
from watchdog.intake.record import record_calls
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, enqueue_each, request_poll
from watchdog.store import deadlines
from watchdog.store.polls import Poll
from watchdog.vendors.paging import Pass
from watchdog.vendors.source import Listing

OVERLAP = timedelta(minutes=10)  # vendors list calls late, and change them afterwards
LOOKS_BACK = timedelta(days=3)  # at most, for the last call that was listed: a weekend


def begin(tx: Session, account: str, now: datetime) -> None:
    if (state := tx.get(Poll, account)) is None:
        tx.add(state := Poll(account=account, watching_since=now))
    request_poll(tx, account, now)
    if not state.history_done:
        enqueue(tx, Kind.BACKFILL, account, now, peer=account)


def poll(context: Context, account: str) -> datetime | None:
    if (state := _state(context, account)) is None:
        return None
    check = Check.TWILIO_LOG if account in context.vendors.twilios else Check.PLATFORM_LOG
    began_at = state.pass_began_at or context.clock.now()
    # Reaching back to the last call costs little, and finds those that an empty reply once left out.
    horizon = began_at - min(LOOKS_BACK, context.settings.keep_details)
    last_call_at = max(state.newest_listed_at or state.watching_since, horizon) - timedelta(seconds=1)
    since = min(min(state.synced_at or state.watching_since, began_at) - OVERLAP, last_call_at)
    way = _pass_of(context, f"{Kind.POLL}/{account}", began_at, state.cursor)
    try:
        listing = _read_page(context, account, since, state.cursor, way)
        is_empty = not (state.cursor or listing.cursor or listing.calls)
        if is_empty and state.newest_listed_id and (state.newest_listed_at or horizon) > horizon:
            _expect_deleted(context, account, state.newest_listed_id)
    except OutsideError as error:
        with context.db.write() as tx:
            state = tx.get_one(Poll, account)
            state.failing = True
            if not error.temporary:  # the cursor may be what is wrong
                state.cursor = state.pass_began_at = None
            report_reading(tx, context, account, check, error)
            if check is Check.PLATFORM_LOG:  # its calls may be failing too
                sample = [line.id for line in context.settings.lines_on(account)[:STORM_OF]]
                enqueue_each(tx, Kind.PLAN_PROBE, sample, context.clock.now())
        raise

    with context.db.write() as tx:
        state = _store(tx, context, account, listing.calls)
        state.cursor, state.pass_began_at = listing.cursor, began_at
        if listing.cursor:
            return context.clock.now()
        if state.failing or state.synced_at is None:
            report_reading(tx, context, account, check, None)
        state.synced_at, state.pass_began_at, state.failing = began_at, None, False
        if way.newest:
            state.newest_listed_at, state.newest_listed_id = min(way.newest[0], began_at), way.newest[1]
        elif is_empty:
            state.newest_listed_id = None
        _judge_silence(tx, context, account, deadlines.silent_lines(tx, began_at))
    return began_at + context.settings.accounts[account].poll_every


def backfill(context: Context, account: str) -> datetime | None:
    if (state := _state(context, account)) is None or state.history_done:
        return None
    way = _pass_of(context, f"{Kind.BACKFILL}/{account}", state.watching_since, state.history_cursor)
    try:
        listing = _read_page(context, account, state.watching_since - HISTORY, state.history_cursor, way)
    except OutsideError as error:
        if not error.temporary:
            with context.db.write() as tx:
                tx.get_one(Poll, account).history_cursor = None
        raise
    with context.db.write() as tx:
        state = _store(tx, context, account, listing.calls)
        state.history_cursor, state.history_done = listing.cursor, listing.cursor is None
        if state.history_done:
            _judge_silence(tx, context, account, list(context.settings.lines))
    return context.clock.now() if listing.cursor else None


def _state(context: Context, account: str) -> Poll | None:
    with context.db.read() as tx:
        return tx.get(Poll, account) if account in context.settings.polled_accounts else None


def _pass_of(context: Context, name: str, began_at: datetime, cursor: str | None) -> Pass:
    passes = context.vendors.passes
    if not (cursor and name in passes and passes[name].began_at == began_at):
        passes[name] = Pass(began_at)
    return passes[name]


def _read_page(context: Context, account: str, since: datetime, cursor: str | None, way: Pass) -> Listing:
    listing = context.vendors.sources[account].list_calls(since, cursor, context.clock.now())
    way.turn(cursor, listing)
    return listing


def _expect_deleted(context: Context, account: str, vendor_id: str) -> None:
    """A list that lacks a call which the vendor still has is no sign of a quiet line."""
    try:
        context.vendors.sources[account].fetch_call(vendor_id, context.clock.now())
    except OutsideError as error:
        if error.status != 404:
            raise
    else:
        raise OutsideError("The vendor lists no calls, although it has some.", temporary=True)


def _store(tx: Session, context: Context, account: str, calls: Sequence[Call]) -> Poll:
    now, state = context.clock.now(), tx.get_one(Poll, account)
    if calls:
        rows = record_calls(tx, context.settings, account, calls, now, history_before=state.watching_since)
        fetch_missing(tx, rows.values(), now)
    return state


def _judge_silence(tx: Session, context: Context, account: str, line_ids: Sequence[str]) -> None:
    """Wake those of the lines that were waiting for this account's log to catch up."""
    lines = filter(None, map(context.settings.lines.get, line_ids))
    waiting = [line.id for line in lines if line.call_log == account]
    enqueue_each(tx, Kind.JUDGE_SILENCE, waiting, context.clock.now())
