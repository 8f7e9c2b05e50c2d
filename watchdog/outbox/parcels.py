"""A relayed event, from being owed to being delivered or parked."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import OnTimeout, Relay
from watchdog.core.call import Origin
from watchdog.core.errors import OutsideError
from watchdog.jobs import receipts
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, key
from watchdog.outbox.post import Letter, post
from watchdog.store import calls, events, parcels
from watchdog.store.calls import StoredCall
from watchdog.store.events import RawEvent
from watchdog.store.parcels import Parcel, State
from watchdog.vendors.source import Event

RETRY_FOR = timedelta(days=1)
GATHER_FOR = timedelta(seconds=10)  # so that a burst of deliveries costs each relay one look


def owe_events(tx: Session, context: Context, account: str, opened: Mapping[int, Event]) -> set[int]:
    """Returns the ids of those that will be passed on."""
    settings, now, owed = context.settings, context.clock.now(), set()
    rows = (
        calls.by_vendor_id(tx, account, [event.call.vendor_id for event in opened.values()]) if opened else {}
    )
    for event_id, event in opened.items():
        row = rows.get(event.call.vendor_id)
        line = settings.line_of(account, row.facts if row else event.call)
        is_ours = row.origin is Origin.PROBE if row else event.call.caller.number in settings.probers.values()
        relay = settings.relay_for(account, line.id if line else None)
        if relay is None or is_ours or event.is_live or (row and row.erased):
            continue
        parcel = parcels.with_key(tx, account, event.key)
        if parcel is None:
            parcel = Parcel(
                key=event.key,
                account=account,
                line=relay.line,
                call_line=line.id if line else None,
                vendor_id=event.call.vendor_id,
                name=event.name,
                owed_at=now,
            )
        elif parcel.event_id is not None:
            continue  # a copy, or the original of one that we have already made up for
        parcel.event_id, parcel.rebuilt = event_id, False
        owe(tx, parcel, now)
        owed.add(event_id)
    return owed


def owe_rebuilt(tx: Session, context: Context, row: StoredCall, relay: Relay, name: str) -> None:
    now = context.clock.now()
    parcel = Parcel(
        key=context.vendors.platforms[row.account].event_key(name, row.vendor_id),
        account=row.account,
        line=relay.line,
        call_line=row.line,
        vendor_id=row.vendor_id,
        name=name,
        rebuilt=True,
        owed_at=now,
    )
    owe(tx, parcel, now)


def owe(tx: Session, parcel: Parcel, now: datetime) -> None:
    parcel.state = State.OWED
    parcel.insert(tx)
    lane = f"relay/{parcel.account}/{parcel.vendor_id}" if parcel.vendor_id else None
    enqueue(tx, Kind.RELAY, parcel.id, now, peer=f"relay/{destination_of(parcel)}", lane=lane)


def destination_of(parcel: Parcel) -> str:
    return f"{parcel.account}/{parcel.line or ''}"


def send_parcel(context: Context, parcel_id: str) -> None:
    receipts.catch_up(context, key(Kind.RELAY, parcel_id))
    with context.db.read() as tx:
        parcel = tx.get(Parcel, int(parcel_id))
    if parcel is None or parcel.state is not State.OWED:
        return
    relay = context.settings.own_relay(parcel.account, parcel.line)
    try:
        if relay is None:
            raise OutsideError("Its relay_to is no longer in the config.", temporary=False)
        post(context, relay.url, letter_for(context, parcel))
    except OutsideError as error:
        may_repeat = not error.timed_out or (relay and relay.timeouts is OnTimeout.RETRY)
        patient = context.clock.now() - (parcel.failed_at or context.clock.now()) < RETRY_FOR
        retried = bool(error.temporary and may_repeat and patient)
        note_try(context, parcel, error, retried=retried)
        if retried:
            raise
    else:
        note_try(context, parcel, None)


def letter_for(context: Context, parcel: Parcel) -> Letter:
    with context.db.read() as tx:
        event = tx.get(RawEvent, parcel.event_id) if parcel.event_id else None
        signing = event.signing if event and not parcel.rebuilt else events.usual_signing(tx, parcel.account)
    body = event.body if event else _rebuild(context, parcel)
    return Letter(parcel.account, body, parcel.key, signing, parcel.rebuilt)


def note_try(context: Context, tried: Parcel, error: OutsideError | None, *, retried: bool = False) -> None:
    def receipt(tx: Session) -> None:
        if (parcel := tx.get(Parcel, tried.id)) is None:  # its caller has been erased meanwhile
            return
        now = parcel.tried_at = context.clock.now()
        if error is None:
            parcel.state, parcel.error = State.DELIVERED, None
        else:
            is_doubtful = error.timed_out or parcel.state is State.TIMED_OUT
            parcel.state = State.OWED if retried else State.TIMED_OUT if is_doubtful else State.PARKED
            parcel.failed_at, parcel.error = parcel.failed_at or now, str(error)
        enqueue(tx, Kind.WATCH_RELAY, destination_of(parcel), now + GATHER_FOR)

    receipts.record(context, key(Kind.RELAY, tried.id), receipt)


def _rebuild(context: Context, parcel: Parcel) -> bytes:
    """Stored, so that every try sends the same bytes."""
    platform = context.vendors.platforms.get(parcel.account)
    if platform is None:
        raise OutsideError(f"Account {parcel.account} is no longer in the config.", temporary=False)
    try:
        body = platform.rebuild(parcel.name, parcel.vendor_id, context.clock.now())
    except OutsideError as error:  # nothing has been sent, and the automation is not to blame
        raise OutsideError(f"An event could not be rebuilt. {error}", temporary=error.status != 404) from None
    with context.db.write() as tx:
        row = calls.by_vendor_id(tx, parcel.account, [parcel.vendor_id])[parcel.vendor_id]
        if (stored := tx.get(Parcel, parcel.id)) and stored.event_id is None:
            stored.event_id = events.keep_rebuilt(tx, parcel.account, body, context.clock.now(), row.id)
    return body
