"""A change to a line's routing or agent is the first suspect in any outage that follows it."""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.incident import Concern
from watchdog.core.words import local_time
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import incidents, routes
from watchdog.store.routes import Change

SUSPECT_FOR = timedelta(hours=24)
MOST_TOLD = 2
CONCERNED = (Concern.ANSWERING, Concern.CAPTURE)


def note_change(tx: Session, line: Line, text: str, now: datetime) -> None:
    """`text` continues "At 09:00, ". A probe follows at once."""
    Change(line=line.id, at=now, text=text).insert(tx)
    for concern, incident in incidents.open_on(tx, line.id).items():
        if concern in CONCERNED:
            incident.diagnosis = replace(incident.diagnosis, changes=recent_changes(tx, line, now))
            incidents.note(tx, incident.id, now, f"Changed: {text}.")
    enqueue(tx, Kind.PLAN_PROBE, line.id, now)


def recent_changes(tx: Session, line: Line, now: datetime) -> str:
    changes = routes.changes_since(tx, line.id, now - SUSPECT_FOR, limit=MOST_TOLD)
    return " ".join(f"At {local_time(each.at, line.timezone, now=now)}, {each.text}." for each in changes)
