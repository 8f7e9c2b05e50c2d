"""An entry as people see it: behind the list, its JSON and CSV, and the notices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.backlog import Why
from watchdog.store import backlog, voicemails
from watchdog.store.backlog import Entry, Miss
from watchdog.store.voicemails import Voicemail


@dataclass(frozen=True)
class MissedCall:
    call: int  # its id in `watchdog calls`
    at: datetime
    why: list[Why]
    what_happened: str
    reason: str | None
    has_voicemail: bool
    voicemail_url: str | None  # None without a public_url


@dataclass(frozen=True)
class Listed:
    id: int
    line: str
    state: str
    number: str | None  # the caller ID or, for want of one, the number that they gave
    given_number: str | None  # where they gave one, and it is not their caller ID
    name: str | None
    reason: str | None
    why: Why  # the most telling
    what_happened: str
    at: datetime  # of the first call
    calls: list[MissedCall]
    closed_at: datetime | None
    closed_by: str | None
    note: str | None


def describe(tx: Session, settings: Settings, entries: Sequence[Entry]) -> list[Listed]:
    misses = backlog.misses_of(tx, entries)
    return [
        _entry(entry, misses[entry.id], [_call(tx, settings, each) for each in misses[entry.id]])
        for entry in entries
    ]


def _entry(entry: Entry, misses: Sequence[Miss], calls: list[MissedCall]) -> Listed:
    told = [miss.particulars for miss in reversed(misses)]
    given = next((each.given_number for each in told if each.given_number), None)
    grievances = [each for miss in misses for each in miss.grievances]
    return Listed(
        id=entry.id,
        line=entry.line,
        state="closed" if entry.closed_at else "open",
        number=entry.number or given,
        given_number=None if given == entry.number else given,
        name=next((each.name for each in told if each.name), None),
        reason=_joined((each.reason for each in told), " / "),
        why=min((each.why for each in grievances), key=list(Why).index),
        what_happened=_joined((each.told for each in grievances), " ") or "",
        at=misses[0].at,
        calls=calls,
        closed_at=entry.closed_at,
        closed_by=entry.closed_by,
        note=entry.note,
    )


def _call(tx: Session, settings: Settings, miss: Miss) -> MissedCall:
    voicemail = tx.get(Voicemail, miss.voicemail_id) if miss.voicemail_id else None
    origin = settings.public_url
    return MissedCall(
        call=miss.call_id,
        at=miss.at,
        why=list(dict.fromkeys(each.why for each in miss.grievances)),
        what_happened=" ".join(each.told for each in miss.grievances),
        reason=miss.particulars.reason,
        has_voicemail=voicemail is not None,
        voicemail_url=f"{origin}{voicemails.PATH}/{voicemail.token}" if voicemail and origin else None,
    )


def _joined(parts: Iterable[str | None], between: str) -> str | None:
    return between.join(dict.fromkeys(filter(None, parts))) or None
