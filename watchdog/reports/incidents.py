"""Incidents, with their timelines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.core.incident import Concern, Severity
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause
from watchdog.store import glance, incidents
from watchdog.store.incidents import Incident

RECENT = timedelta(days=30)


@dataclass(frozen=True)
class Event:
    at: datetime
    text: str


@dataclass(frozen=True)
class IncidentReport:
    id: int
    line: str
    concern: Concern
    layer: Layer | None
    severity: Severity
    cause: Cause
    state: str
    opened_at: datetime
    closed_at: datetime | None
    summary: str
    evidence: str
    callers_hear: str
    next_step: str
    changes: str
    vendors_say: str
    acknowledged_by: str | None
    timeline: list[Event]


def recent_incidents(tx: Session, now: datetime) -> list[IncidentReport]:
    """The open ones, then those closed lately; newest first."""
    return describe_all(tx, [*incidents.all_open(tx), *incidents.closed_since(tx, now - RECENT)])


def one_incident(tx: Session, incident_id: int) -> IncidentReport | None:
    incident = tx.get(Incident, incident_id)
    return describe(tx, incident) if incident else None


def describe(tx: Session, incident: Incident) -> IncidentReport:
    return describe_all(tx, [incident])[0]


def describe_all(tx: Session, many: Sequence[Incident]) -> list[IncidentReport]:
    timelines = defaultdict(list)
    for incident_id, at, text in glance.timelines(tx, [each.id for each in many]):
        timelines[incident_id].append(Event(at, text))
    return [_report(each, timelines[each.id]) for each in many]


def _report(incident: Incident, timeline: list[Event]) -> IncidentReport:
    diagnosis = incident.diagnosis
    return IncidentReport(
        id=incident.id,
        line=incident.line,
        concern=incident.concern,
        layer=diagnosis.layer,
        severity=diagnosis.severity,
        cause=diagnosis.cause,
        state="closed" if incident.closed_at else "open",
        opened_at=incident.opened_at,
        closed_at=incident.closed_at,
        summary=diagnosis.summary,
        evidence=diagnosis.evidence,
        callers_hear=diagnosis.callers_hear,
        next_step=diagnosis.next_step,
        changes=diagnosis.changes,
        vendors_say=incident.vendors_say,
        acknowledged_by=incident.acked_by,
        timeline=timeline,
    )
