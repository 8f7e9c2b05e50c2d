"""When pages wait: while a line is muted or worked on, out of its hours, and while a person sleeps."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Wake
from watchdog.core.errors import UserError
from watchdog.core.windows import inside_until
from watchdog.core.words import local_time, span
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import incidents, mutes
from watchdog.store.mutes import Mute

BEFORE_OPENING = timedelta(hours=1)
LONGEST_MUTE = timedelta(days=14)


@dataclass(frozen=True)
class Hold:
    until: datetime
    why: str


def hold_on(tx: Session, line: Line, now: datetime) -> Hold | None:
    """Another may begin before this one ends, so ask again then."""
    if muted := mutes.reaching(tx, line.id, now):
        return Hold(muted[0].ends_at, f"{muted[0].by} muted the line")
    for window in line.maintenance:
        if until := inside_until(window, line.timezone, now):
            return Hold(until, "this is a planned window")
    if line.wake is Wake.OPEN_HOURS and line.calendar.stays_closed(
        now, BEFORE_OPENING + timedelta(seconds=1)
    ):
        until = line.calendar.next_opening(now + BEFORE_OPENING) - BEFORE_OPENING
        return Hold(until, "the business is closed")
    return None


def mute(tx: Session, line: Line, length: timedelta, by: str, reason: str, now: datetime) -> Mute:
    """Replaces any mute that is in force."""
    if length > LONGEST_MUTE:
        raise UserError(
            f"A line can be muted for at most {span(LONGEST_MUTE)}.",
            fix="To stop watching it for longer, take it out of the config.",
        )
    _end(tx, line, now)
    tx.add(row := Mute(line=line.id, began_at=now, ends_at=now + length, by=by, reason=reason))
    until = local_time(row.ends_at, line.timezone, now=now)
    _tell(tx, line, f"{by} muted the line until {until}. {reason}".strip(), now)
    return row


def unmute(tx: Session, line: Line, by: str, now: datetime) -> bool:
    """False if it was not muted."""
    if was_muted := _end(tx, line, now):
        _tell(tx, line, f"{by} ended the mute.", now)
    return was_muted


def _end(tx: Session, line: Line, now: datetime) -> bool:
    for row in (in_force := mutes.reaching(tx, line.id, now)):
        row.ends_at = now
    return bool(in_force)


def _tell(tx: Session, line: Line, done: str, now: datetime) -> None:
    for incident in incidents.unsettled(tx, line.id):
        incidents.note(tx, incident.id, now, done)
        enqueue(tx, Kind.ESCALATE, incident.id, now)
