"""Errors, successes and calls that workflows push. A push is stored whole or not at all."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.call import PUSHED
from watchdog.core.error_log import Mishap, Path
from watchdog.core.prose.wording import name_words
from watchdog.core.words import printable
from watchdog.intake.details import STILL_NEWS
from watchdog.intake.record import GATHER_FOR, record_calls
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue_each
from watchdog.store import calls, errors, forgetting
from watchdog.store.errors import LoggedError
from watchdog.vendors.events import read_push
from watchdog.vendors.pushed import Pushed, Reported
from watchdog.vendors.source import Delivery

RESENT_WITHIN = timedelta(minutes=1)  # for an error that has no id, no time and no call


class WrongLine(Exception):
    """An event belongs to no line, or to one that cannot take it."""


@dataclass(frozen=True)
class Receipt:
    events: int
    new_errors: int
    lines: list[str]


class _Key(NamedTuple):
    digest: str
    is_lasting: bool  # or only the text tells a repeat, and the same text may well come again


@dataclass
class _Keys:
    """What makes each error of one push the same when it is sent again."""

    sent_as: str | None  # the push's own id
    seen: Counter[str] = field(default_factory=Counter)

    def next_for(self, line: Line, event: Pushed, reported: Reported) -> _Key:
        alike = ascii((line.id, reported.mishap.step, reported.mishap.text, event.call_id, event.at))
        self.seen[alike] += 1  # five alike in one body are five errors
        given = reported.key or (self.sent_as and f"sent {self.sent_as} {self.seen.total()}")
        marks = given or f"{alike} {self.seen[alike]}"
        digest = sha256(marks.encode(errors="replace")).hexdigest()[:32]
        return _Key(digest, is_lasting=bool(given or event.call_id or event.at))


def push(context: Context, delivery: Delivery, line_id: str | None) -> Receipt:
    """When this returns, the events are on disk. Raises MalformedEvent or WrongLine."""
    settings = context.settings
    events = [(_line_for(settings, event, line_id), event) for event in read_push(delivery.body)]
    with context.db.write() as tx:
        now = context.clock.now()
        # Two lines' platforms may number their calls alike.
        made = [
            replace(
                event.call, vendor_id=_call_key(line, event.call.vendor_id), business_number=line.agent_number
            )
            for line, event in events
            if event.call
        ]
        if made:
            record_calls(tx, settings, PUSHED, made, now, history_before=now - STILL_NEWS, by_webhook=True)
        new, to_review, keys = 0, set(), _Keys(delivery.headers.get("idempotency-key"))
        for line, event in events:  # in order, since a success says nothing of an error that follows it
            for reported in event.errors:
                new += _log(tx, line, event, reported.mishap, keys.next_for(line, event, reported), now)
            if _note_successes(tx, line, event, now) or event.errors:
                to_review.add(line.id)
        enqueue_each(tx, Kind.REVIEW_ERRORS, to_review, now + GATHER_FOR)
    return Receipt(len(events), new, sorted({line.id for line, _ in events}))


def _line_for(settings: Settings, event: Pushed, asked: str | None) -> Line:
    lines = settings.lines
    if named := event.line or asked:
        if (line := lines.get(named)) is None:
            raise WrongLine(f"The config has no line named {printable(named, 60)!r}.")
    elif (
        line := next(iter(lines.values())) if len(lines) == 1 else _named_in(settings, event.workflow)
    ) is None:
        raise WrongLine(
            "The event does not say which line it is about. Add ?line=KEY to the address or `line` to the"
            " event, or put the line's key or name in the workflow's name."
        )
    if event.call and line.agent.account:
        raise WrongLine(
            f"The calls of {line.id} are read from account {line.agent.account}, and would count twice."
        )
    return line


def _named_in(settings: Settings, workflow: tuple[str, ...]) -> Line | None:
    """Where one name holds another, as "clinic north" holds "clinic", the longer is meant."""
    titles = [_spaced(each[:200]) for each in workflow]
    found = [
        (name, line)
        for line in (settings.lines.values() if titles else ())
        for name in {_spaced(line.id), _spaced(line.name), _spaced(line.agent.id or "")}
        if name.strip() and any(name in title for title in titles)
    ]
    meant = {
        line.id for name, line in found if not any(name != other and name in other for other, _ in found)
    }
    return settings.lines[meant.pop()] if len(meant) == 1 else None


@lru_cache(maxsize=2**15)
def _spaced(name: str) -> str:
    return f" {' '.join(name_words(name))} "


def _call_key(line: Line, call_id: str) -> str:
    return call_id if line.agent.account else f"{line.agent_number} {call_id}"


def _log(tx: Session, line: Line, event: Pushed, mishap: Mishap, key: _Key, now: datetime) -> bool:
    """Returns whether it is new."""
    known, at = errors.with_key(tx, line.id, key.digest), min(event.at or now, now)
    if known and (key.is_lasting or now - known.seen_at < RESENT_WITHIN):
        if known.path is Path.PAUSED and mishap.path is not Path.PAUSED:
            known.at = at  # a run may wait days for an approval, and is news when it ends
        # Later news of what followed wins, but a late copy of the first report does not undo it.
        known.path = min(known.path, mishap.path, key=list(Path).index)
        return False
    error = LoggedError.of(mishap, line.id, at, now)
    error.key, error.vendor_id = key.digest, event.call_id and _call_key(line, printable(event.call_id))
    tx.add(error)
    if error.vendor_id:
        rows = calls.by_vendor_id(tx, line.agent.account or PUSHED, [error.vendor_id]).values()
        errors.drop_echoes(tx, [error.vendor_id])
        if any(row.erased for row in rows):
            forgetting.erase_errors(tx, [error.id])
    return True


def _note_successes(tx: Session, line: Line, event: Pushed, now: datetime) -> bool:
    """Returns whether any step has worked for the first time since it last failed."""
    at, mended = min(event.at or now, now), False
    failing = set(errors.pushed_steps(tx, line.id, now - STILL_NEWS)) if event.worked else set()
    for step in failing.intersection(event.worked):
        [error] = errors.last_pushed(tx, line.id, step, since=now - STILL_NEWS)
        if error.at <= at and not error.worked_at:
            error.worked_at, mended = at, True
    return mended
