"""Incidents, and their timelines, which only grow."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Index
from sqlmodel import Field, Session, col, select

from watchdog.core.incident import Concern, Diagnosis, Severity
from watchdog.core.observation import QUIETNESS, Observation
from watchdog.store.columns import json_column, word_column
from watchdog.store.row import Row


class Incident(Row, table=True):
    __tablename__ = "incidents"
    __table_args__ = (Index("ix_incidents_line", "line", "closed_at"),)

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

    @property
    def is_fault(self) -> bool:
        """Whether a call has shown that the line fails, as opposed to its merely being quiet."""
        return self.concern is Concern.ANSWERING and any(
            each.check not in QUIETNESS for each in self.symptoms
        )


class Entry(Row, table=True):
    __tablename__ = "timeline"

    incident_id: int = Field(index=True, foreign_key="incidents.id", ondelete="CASCADE")
    at: datetime
    text: str


_OPEN = col(Incident.closed_at).is_(None)


def open_on(tx: Session, line: str, subject: str = "") -> dict[Concern, Incident]:
    query = select(Incident).where(Incident.line == line, Incident.subject == subject, _OPEN)
    return {row.concern: row for row in tx.exec(query)}


def all_open(tx: Session) -> Sequence[Incident]:
    return tx.exec(select(Incident).where(_OPEN).order_by(col(Incident.id).desc())).all()


def closed_since(tx: Session, start: datetime, line: str | None = None) -> Sequence[Incident]:
    query = select(Incident).where(col(Incident.closed_at) >= start).order_by(col(Incident.id).desc())
    return tx.exec(query.where(Incident.line == line) if line else query).all()


def note(tx: Session, incident_id: int, at: datetime, text: str) -> None:
    tx.add(Entry(incident_id=incident_id, at=at, text=text))


def timeline(tx: Session, incident_id: int) -> Sequence[Entry]:
    return tx.exec(select(Entry).where(Entry.incident_id == incident_id).order_by(col(Entry.id))).all()


def outages(tx: Session, line: str, since: datetime) -> list[tuple[datetime, datetime | None]]:
    """From when to when the line may not have been answering."""
    recent = (*open_on(tx, line).values(), *closed_since(tx, since, line))
    return [(each.since, each.closed_at) for each in recent if each.concern is Concern.ANSWERING]
