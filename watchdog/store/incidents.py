"""Incidents, and their timelines, which only grow."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Index, bindparam
from sqlmodel import Field, Session, col, select

from watchdog.core.incident import Concern, Diagnosis, Severity, Spell
from watchdog.core.observation import QUIETNESS, Cause, Observation
from watchdog.store.columns import json_column, partial_index, word_column
from watchdog.store.row import Row

_EASING = (Severity.DOWN, Severity.DEGRADED)


class Incident(Row, table=True):
    __tablename__ = "incidents"
    __table_args__ = (
        Index("ix_incidents_line", "line", "closed_at"),
        Index("ix_incidents_suspect", "suspect", "opened_at"),
        Index("ix_incidents_storm", "storm"),
        partial_index("ix_incidents_open", "id", where="closed_at IS NULL"),
    )

    line: str
    concern: Concern = word_column(Concern)
    subject: str = ""
    symptoms: tuple[Observation, ...] = json_column(tuple[Observation, ...])
    diagnosis: Diagnosis = json_column(Diagnosis)
    since: datetime  # of the first evidence
    opened_at: datetime
    # People are told afresh, in a new round, when it gets worse.
    round: int = 1
    round_severity: Severity = word_column(Severity)
    round_began_at: datetime
    closed_at: datetime | None = None
    proof: str | None = None  # or why it was closed without any
    is_proven: bool = True
    vendors_say: str = ""  # on their status pages: context, never the verdict
    comebacks: int = 0  # soon after a recovery
    spells: tuple[Spell, ...] = json_column(tuple[Spell, ...], default=())  # read them through `history`

    suspect: str = ""  # what other lines could be failing for as well
    storm: int = 0  # the id of the first of the incidents that opened together, which may be this one

    # How far this round's escalation has got.
    steps_taken: int = 0
    repeats: int = 0  # since the last step, or the acknowledgement
    paged_at: datetime | None = None
    is_held: bool = False  # by a mute or a planned window
    eased_at: datetime | None = None  # from down to degraded, which nobody is told
    acked_by: str | None = None
    owner_is_listed: bool = False  # among the config's people, when they took it on

    @property
    def is_fault(self) -> bool:
        """Whether a call has shown that the line fails, rather than being quiet or losing some calls."""
        return self.concern is Concern.ANSWERING and any(
            each.check not in QUIETNESS and each.cause is not Cause.CALLS_FAILING for each in self.symptoms
        )

    @property
    def history(self) -> tuple[Spell, ...]:
        """Oldest first. Until it changes, an incident is its own one spell."""
        first = Spell(self.diagnosis.cause, self.round_severity, self.since, max(self.since, self.opened_at))
        *earlier, last = self.spells or (first,)
        return (*earlier, replace(last, ended_at=self.closed_at))

    def turn_to(self, diagnosis: Diagnosis, since: datetime, now: datetime) -> None:
        """Call it before anything else is changed, and also when a closed incident comes back."""
        *earlier, last = self.history
        if last.ended_at or last.cause is not diagnosis.cause:
            # Old evidence of something milder must not shorten an outage.
            has_eased = not last.ended_at and (last.severity, diagnosis.severity) == _EASING
            since = now if has_eased else max(since, last.ended_at or last.since)
            fresh = Spell(diagnosis.cause, diagnosis.severity, since, now)
            self.spells = (*earlier, replace(last, ended_at=last.ended_at or since), fresh)


class Entry(Row, table=True):
    __tablename__ = "timeline"

    incident_id: int = Field(index=True, foreign_key="incidents.id", ondelete="CASCADE")
    at: datetime
    text: str


_OPEN = col(Incident.closed_at).is_(None)
_OPEN_ON = select(Incident).where(Incident.line == bindparam("line"), _OPEN)
_CLOSED = (
    select(Incident).where(col(Incident.closed_at) >= bindparam("start")).order_by(col(Incident.id).desc())
)
_CLOSED_ON = _CLOSED.where(Incident.line == bindparam("line"))


def open_on(tx: Session, line: str, subject: str = "") -> dict[Concern, Incident]:
    return {row.concern: row for row in every_open_on(tx, line) if row.subject == subject}


def every_open_on(tx: Session, line: str) -> Sequence[Incident]:
    return sorted(tx.exec(_OPEN_ON, params={"line": line}), key=lambda each: each.id)


def all_open(tx: Session) -> Sequence[Incident]:
    return tx.exec(select(Incident).where(_OPEN).order_by(col(Incident.id).desc())).all()


def unsettled(tx: Session, line: str | None = None) -> Sequence[Incident]:
    """Those that are open, or whose end is being held back."""
    query = select(Incident).where(_OPEN | col(Incident.is_held)).order_by(col(Incident.id))
    return tx.exec(query.where(Incident.line == line) if line else query).all()


def last_closed(tx: Session, line: str, concern: Concern, subject: str) -> Incident | None:
    same = (Incident.line == line, Incident.concern == concern, Incident.subject == subject)
    return tx.exec(select(Incident).where(*same).order_by(col(Incident.id).desc()).limit(1)).first()


def last_suspecting(tx: Session, suspect: str, opened_since: datetime) -> Incident | None:
    query = select(Incident).where(Incident.suspect == suspect, Incident.opened_at >= opened_since, _OPEN)
    return tx.exec(query.order_by(col(Incident.opened_at).desc()).limit(1)).first()


def open_in_storm(tx: Session, storm: int, limit: int | None = None) -> Sequence[Incident]:
    query = select(Incident).where(Incident.storm == storm, _OPEN)
    return tx.exec(query.order_by(col(Incident.id)).limit(limit)).all()


def by_id(tx: Session, ids: Collection[int | None]) -> Sequence[Incident]:
    return tx.exec(select(Incident).where(col(Incident.id).in_(ids)).order_by(col(Incident.id))).all()


def closed_since(tx: Session, start: datetime, line: str | None = None) -> Sequence[Incident]:
    return tx.exec(_CLOSED_ON if line else _CLOSED, params={"start": start, "line": line}).all()


def reaching(tx: Session, line: str, start: datetime) -> list[Incident]:
    """Those that ended since then, or have not."""
    return [*every_open_on(tx, line), *closed_since(tx, start, line)]


def note(tx: Session, incident_id: int, at: datetime, text: str) -> None:
    tx.add(Entry(incident_id=incident_id, at=at, text=text))


def outages(tx: Session, line: str, since: datetime) -> list[tuple[datetime, datetime | None]]:
    """From when to when the line may not have been answering."""
    recent = (*open_on(tx, line).values(), *closed_since(tx, since, line))
    return [(each.since, each.closed_at) for each in recent if each.concern is Concern.ANSWERING]
