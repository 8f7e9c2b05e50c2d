"""Send events again, on a person's command."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from watchdog.capture.relay import usual_events
from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError
from watchdog.jobs.context import Context
from watchdog.outbox.parcels import letter_for, note_try
from watchdog.outbox.post import Letter, post
from watchdog.store import calls, events, parcels
from watchdog.store.calls import StoredCall
from watchdog.store.parcels import Parcel

GIVE_UP_AFTER = 5  # failures running at one address


@dataclass(frozen=True)
class Sent:
    call: str  # the platform's id
    error: str | None


def send_parked(context: Context, parked: Sequence[Parcel], url: str | None) -> Iterator[Sent]:
    """Each to its own relay_to, unless `url` is given."""
    sender = _Sender(context)
    for parcel in parked:
        relay = context.settings.own_relay(parcel.account, parcel.line)
        try:
            if not (to := url or (relay and relay.url)):
                raise OutsideError("Its relay_to is no longer in the config. Give --to.", temporary=False)
            sender.send(to, parcel.vendor_id, letter_for(context, parcel))
        except _HeldBack as error:
            yield Sent(parcel.vendor_id, str(error))
        except OutsideError as error:
            note_try(context, parcel, error)
            yield Sent(parcel.vendor_id, str(error))
        else:
            note_try(context, parcel, None)
            yield Sent(parcel.vendor_id, None)


def calls_to_replay(context: Context, line: Line, start: datetime, end: datetime) -> list[StoredCall]:
    with context.db.read() as tx:
        rows = calls.between(tx, line.id, start, end, line.agent.account) if line.agent.account else ()
    return [row for row in rows if row.may_be_relayed and row.at < end]


def send_calls(context: Context, rows: Sequence[StoredCall], url: str) -> Iterator[Sent]:
    sender = _Sender(context)
    for row in rows:
        try:
            keys = []
            for letter in _closing_letters(context, row):
                sender.send(url, row.vendor_id, letter)
                keys.append(letter.key)
            if (relay := context.settings.relay_for(row.account, row.line)) and relay.url == url:
                _owe_no_more(context, row, keys)
        except (OutsideError, _HeldBack) as error:
            yield Sent(row.vendor_id, str(error))
        else:
            yield Sent(row.vendor_id, None)


def _owe_no_more(context: Context, row: StoredCall, keys: Sequence[str]) -> None:
    with context.db.write() as tx:
        tx.get_one(StoredCall, row.id).is_relayed = True
        sent = [each for each in parcels.of_call(tx, row.account, row.vendor_id) if each.key in keys]
    for parcel in sent:
        note_try(context, parcel, None)


def _closing_letters(context: Context, row: StoredCall) -> Iterator[Letter]:
    """As they came, and rebuilt where they did not come or have expired."""
    platform = context.vendors.platforms[row.account]
    with context.db.read() as tx:
        stored = {platform.open(each.body).name: each for each in events.of_call(tx, row.id)}
        usual = usual_events(tx, platform, row.line or "") or platform.closing_events[-1:]
        signing = events.usual_signing(tx, row.account)
    for name in platform.closing_events:
        key = platform.event_key(name, row.vendor_id)
        if event := stored.get(name):
            yield Letter(row.account, event.body, key, event.signing or signing, rebuilt=event.is_rebuilt)
        elif name in usual:
            body = platform.rebuild(name, row.vendor_id, context.clock.now())
            yield Letter(row.account, body, key, signing, rebuilt=True)


class _HeldBack(Exception):
    """It was not even tried."""


class _Sender:
    """Keeps each call's events in order, and does not wait out a dead address a thousand times."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._failures: dict[str, int] = {}
        self._broken_calls: set[str] = set()

    def send(self, url: str, call: str, letter: Letter) -> None:
        if call and call in self._broken_calls:
            raise _HeldBack("An earlier event of the same call did not get through.")
        if self._failures.get(url, 0) >= GIVE_UP_AFTER:
            raise _HeldBack(f"Not tried, after {GIVE_UP_AFTER} failures running.")
        try:
            post(self._context, url, replace(letter, replayed=True))
        except OutsideError as error:
            self._failures[url] = self._failures.get(url, 0) + 1 if error.pause else 0
            self._broken_calls.add(call)
            raise
        self._failures[url] = 0
