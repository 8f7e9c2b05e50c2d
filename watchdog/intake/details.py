"""Fetch by itself each call that a list or an early event gave only in part."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.call import Call
from watchdog.core.errors import OutsideError
from watchdog.core.observation import Cause, Check, passed, unknown
from watchdog.incidents.observe import observe
from watchdog.intake.record import interpret, record_calls
from watchdog.intake.vitals import learn_from_earlier_calls
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import backlog, calls, errors, parcels, polls
from watchdog.store.calls import StoredCall
from watchdog.store.polls import Poll

SETTLES_WITHIN = timedelta(minutes=2)
STILL_NEWS = timedelta(days=1)
LONGEST_CALL = timedelta(hours=6)
BATCH = 200


def fetch_missing(tx: Session, rows: Iterable[StoredCall], now: datetime, *, patient: bool = False) -> None:
    """`patient` gives a further webhook time to bring what is missing."""
    for row in rows:
        if row.lacks_details:
            kind = Kind.FETCH_OLD_CALL if row.backfilled else Kind.FETCH_CALL
            enqueue(tx, kind, row.id, now + SETTLES_WITHIN if patient else now, peer=row.account)


def fetch_call(context: Context, call_id: str) -> datetime | None:
    with context.db.read() as tx:
        row = tx.get(StoredCall, int(call_id))
    if row is None or row.facts.detailed or row.account not in context.vendors.sources:
        return None
    account, now = row.account, context.clock.now()
    try:
        call = context.vendors.sources[account].fetch_call(row.vendor_id, now)
    except OutsideError as error:
        if error.status != 404:
            with context.db.write() as tx:
                _report_fetching(tx, context, account, error)
            # Even a refusal is tried again, so that it is seen to last: until then the line cannot be judged.
            raise OutsideError(str(error), temporary=True, pause=error.pause) from None
        # The vendor has not kept it, so what we have is all there is; unless it has not got it yet.
        call = Call(row.vendor_id, detailed=now - row.ended_at >= SETTLES_WITHIN)
    with context.db.write() as tx:
        row = tx.get_one(StoredCall, row.id)
        row.fetched, row.unfetched = True, False
        record_calls(
            tx, context.settings, account, [call], now, history_before=polls.watching_since(tx, account)
        )
        _report_fetching(tx, context, account, None)
    return None if call.detailed or now - row.at > LONGEST_CALL else now + SETTLES_WITHIN


def rematch(context: Context, after_id: str) -> datetime | None:
    """Give calls that belong to no line another chance, since the config may have changed.

    Then, with every call on its line, learn from those that an earlier release stored.
    """
    with context.db.write() as tx:
        now, settings = context.clock.now(), context.settings
        if rows := calls.outside(tx, list(settings.lines), int(after_id), BATCH):
            _adopt(tx, settings, rows, now)
            interpret(tx, settings, rows, now)
            fetch_missing(tx, [row for row in rows if row.line], now)
            enqueue(tx, Kind.REMATCH, rows[-1].id, now)
            return None
        return now if learn_from_earlier_calls(tx, settings, now, BATCH) else None


def _adopt(tx: Session, settings: Settings, rows: Iterable[StoredCall], now: datetime) -> None:
    renamed = {}
    for row in rows:
        if (line := settings.line_of(row.account, row.facts)) and row.line:
            renamed[row.line] = line.id
        elif line:  # it has just been added, so its past is history, and its automation has had that
            row.is_listable, row.is_relayed = row.is_listable and now - row.at <= STILL_NEWS, True
    for old, new in renamed.items():
        backlog.follow_rename(tx, old, new)
        parcels.follow_rename(tx, old, new)
        errors.follow_rename(tx, old, new)
        enqueue(tx, Kind.TELL_OWNER, new, now)


def report_reading(
    tx: Session, context: Context, account: str, check: Check, error: OutsideError | None
) -> None:
    """A log that cannot be read is never zero calls, and never healthy."""
    seen = passed(check, context.clock.now(), f"The calls of account {account} can be read.")
    if error:
        seen = unknown(check, seen.at, f"Account {account}: {error}", Cause.CANNOT_READ_CALLS)
    for line in context.settings.lines_on(account):
        observe(tx, context, line, seen)


def _report_fetching(tx: Session, context: Context, account: str, error: OutsideError | None) -> None:
    state = tx.get(Poll, account)
    # While the list fails as well, that says it all.
    if state and (not state.failing if error else state.fetch_failing):
        state.fetch_failing = error is not None
        report_reading(tx, context, account, Check.CALL_DETAILS, error)
