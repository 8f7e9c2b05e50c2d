"""Polling, which is the truth: webhooks only make it fast. Each run of a job reads one page."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.core.errors import OutsideError
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.incidents.observe import observe
from watchdog.intake.record import interpret, record_calls
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, enqueue_each, request_poll
from watchdog.store import calls, deadlines, polls
from watchdog.store.calls import StoredCall
from watchdog.store.polls import Poll
from watchdog.vendors.source import Listing

HISTORY = timedelta(weeks=8)
OVERLAP = timedelta(minutes=10)  # vendors list calls late, and change them afterwards
LAST_EVENT_WITHIN = timedelta(minutes=2)
LONGEST_CALL = timedelta(hours=6)


def begin(tx: Session, account: str, now: datetime) -> None:
    if (state := tx.get(Poll, account)) is None:
        tx.add(state := Poll(account=account, watching_since=now))
    request_poll(tx, account, now)
    if not state.history_done:
        enqueue(tx, Kind.BACKFILL, account, now, peer=account)


def poll(context: Context, account: str) -> datetime | None:
    if (state := _state(context, account)) is None:
        return None
    began_at = state.pass_began_at or context.clock.now()
    since = min(state.synced_at or state.watching_since, began_at) - OVERLAP
    try:
        listing = _read_page(context, account, since, state.cursor)
    except OutsideError as error:
        with context.db.write() as tx:
            state = tx.get_one(Poll, account)
            state.failing = True
            if not error.temporary:  # the cursor may be what is wrong
                state.cursor = state.pass_began_at = None
            _report(tx, context, account, error)
        raise

    with context.db.write() as tx:
        state = _store(tx, context, account, listing)
        state.cursor, state.pass_began_at = listing.cursor, began_at
        if listing.cursor:
            return context.clock.now()
        if state.failing or state.synced_at is None:
            _report(tx, context, account, None)
        state.synced_at, state.pass_began_at, state.failing = began_at, None, False
        now, lines = context.clock.now(), context.settings.lines
        waiting = (lines.get(line_id) for line_id in deadlines.silent_lines(tx, began_at))
        enqueue_each(
            tx, Kind.JUDGE_SILENCE, [line.id for line in waiting if line and line.call_log == account], now
        )
    return began_at + context.settings.accounts[account].poll_every


def backfill(context: Context, account: str) -> datetime | None:
    if (state := _state(context, account)) is None or state.history_done:
        return None
    try:
        listing = _read_page(context, account, state.watching_since - HISTORY, state.history_cursor)
    except OutsideError as error:
        if not error.temporary:
            with context.db.write() as tx:
                tx.get_one(Poll, account).history_cursor = None
        raise
    with context.db.write() as tx:
        now, state = context.clock.now(), _store(tx, context, account, listing)
        state.history_cursor, state.history_done = listing.cursor, listing.cursor is None
        if state.history_done:
            enqueue_each(
                tx, Kind.JUDGE_SILENCE, [line.id for line in context.settings.lines_on(account)], now
            )
    return now if listing.cursor else None


def fetch_missing(tx: Session, rows: Iterable[StoredCall], now: datetime, *, patient: bool = False) -> None:
    """Lists leave out transcripts and tools. `patient` gives a further webhook time to bring them."""
    for row in rows:
        someone_elses = row.line is None and row.facts.business_number is not None
        if not row.facts.detailed and not someone_elses:
            kind = Kind.FETCH_OLD_CALL if row.backfilled else Kind.FETCH_CALL
            enqueue(tx, kind, row.id, now + LAST_EVENT_WITHIN if patient else now, peer=row.account)


def fetch_call(context: Context, call_id: str) -> datetime | None:
    with context.db.read() as tx:
        row = tx.get(StoredCall, int(call_id))
    if row is None or row.facts.detailed or row.account not in context.vendors.sources:
        return None
    try:
        call = context.vendors.sources[row.account].fetch_call(row.vendor_id, context.clock.now())
    except OutsideError as error:
        if error.status == 404:  # the vendor has not kept it, so what we have is all there is
            return None
        raise
    with context.db.write() as tx:
        now, history_before = context.clock.now(), polls.watching_since(tx, row.account)
        record_calls(tx, context.settings, row.account, [call], now, history_before=history_before)
    return None if call.detailed or now - row.at > LONGEST_CALL else now + LAST_EVENT_WITHIN


def rematch(context: Context, after_id: str) -> None:
    """Give calls that belong to no line another chance, since the config may have changed."""
    with context.db.write() as tx:
        now, settings = context.clock.now(), context.settings
        if rows := calls.outside(tx, list(settings.lines), int(after_id), limit=200):
            interpret(tx, settings, rows, now)
            fetch_missing(tx, [row for row in rows if row.line], now)
            enqueue(tx, Kind.REMATCH, rows[-1].id, now)


def _state(context: Context, account: str) -> Poll | None:
    with context.db.read() as tx:
        return tx.get(Poll, account) if account in context.settings.polled_accounts else None


def _read_page(context: Context, account: str, since: datetime, cursor: str | None) -> Listing:
    listing = context.vendors.sources[account].list_calls(since, cursor, context.clock.now())
    if cursor and listing.cursor == cursor:
        raise OutsideError("The vendor keeps sending the same page of calls.", temporary=False)
    return listing


def _store(tx: Session, context: Context, account: str, listing: Listing) -> Poll:
    now, state = context.clock.now(), tx.get_one(Poll, account)
    if listing.calls:
        rows = record_calls(
            tx, context.settings, account, listing.calls, now, history_before=state.watching_since
        )
        fetch_missing(tx, rows.values(), now)
    return state


def _report(tx: Session, context: Context, account: str, error: OutsideError | None) -> None:
    """A failed poll is never zero calls, and never healthy."""
    check, now = (
        Check.TWILIO_LOG if account in context.vendors.twilios else Check.PLATFORM_LOG,
        context.clock.now(),
    )
    seen = Observation(check, Outcome.PASS, now, f"The calls of account {account} can be read.")
    if error:
        seen = Observation(
            check, Outcome.UNKNOWN, now, f"Account {account}: {error}", Cause.CANNOT_READ_CALLS
        )
    for line in context.settings.lines_on(account):
        observe(tx, context.settings, line, seen, now)
