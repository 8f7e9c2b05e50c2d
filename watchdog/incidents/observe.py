"""Take an observation in, and open, change or close the line's incidents in the same transaction."""

import logging
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.incident import Concern, Severity
from watchdog.core.observation import Observation
from watchdog.incidents.diagnose import diagnose, symptoms_after
from watchdog.incidents.paging import page_on_call, page_recovery
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import checks, incidents
from watchdog.store.checks import Standing
from watchdog.store.incidents import Incident

log = logging.getLogger(__name__)


def observe(tx: Session, settings: Settings, line: Line, seen: Observation, now: datetime) -> None:
    """Safe to repeat: an observation that is old news changes nothing."""
    standing = checks.standing(tx, line.id, seen.check)
    if standing is None:
        tx.add(standing := Standing(line=line.id, name=seen.check, latest=seen, since=seen.at))
    elif _is_old_news(seen, standing.latest):
        return
    elif seen.outcome is not standing.latest.outcome:
        standing.since = seen.at
    standing.latest = seen

    ongoing = incidents.open_on(tx, line.id)
    for concern in Concern:
        incident = ongoing.get(concern)
        before = incident.symptoms if incident else ()
        symptoms = symptoms_after(before, concern, seen, seen.at - standing.since)
        if symptoms == before:
            continue
        if incident is None:
            diagnosis = diagnose(symptoms)
            since = standing.since if concern is Concern.BLINDNESS else seen.at
            incident = Incident(
                line=line.id,
                concern=concern,
                symptoms=symptoms,
                diagnosis=diagnosis,
                since=since,
                opened_at=now,
            )
            incident.insert(tx)
            _announce(tx, settings, incident, now)
        elif symptoms:
            earlier = incident.diagnosis
            incident.symptoms, incident.diagnosis = symptoms, diagnose(symptoms)
            if (earlier.cause, earlier.layer) != (incident.diagnosis.cause, incident.diagnosis.layer):
                _announce(tx, settings, incident, now)
        else:
            close(tx, incident, seen.evidence, now)
            page_recovery(tx, incident, now)
        if concern is Concern.ANSWERING:
            enqueue(tx, Kind.PLAN_PROBE, line.id, now)  # only fresh proof closes it


def close(tx: Session, incident: Incident, proof: str, now: datetime) -> None:
    incident.closed_at, incident.proof = now, proof
    incidents.note(tx, incident.id, now, f"Closed. {proof}")
    log.info("Incident %d on %s is closed. %s", incident.id, incident.line, proof)


def close_unwatched(tx: Session, settings: Settings, now: datetime) -> None:
    for incident in incidents.all_open(tx):
        if incident.line not in settings.lines:
            close(tx, incident, "The line is no longer in the config.", now)


def _announce(tx: Session, settings: Settings, incident: Incident, now: datetime) -> None:
    diagnosis = incident.diagnosis
    told = f"{diagnosis.severity.capitalize()}: {diagnosis.summary}. {diagnosis.evidence}"
    incidents.note(tx, incident.id, now, told)
    log.warning("Incident %d on %s. %s", incident.id, incident.line, told)
    if diagnosis.severity is Severity.DOWN:
        incident.down_at = incident.down_at or now
    if next_step_at := page_on_call(tx, settings, incident, now):
        enqueue(tx, Kind.ESCALATE, incident.id, next_step_at)


def _is_old_news(seen: Observation, latest: Observation) -> bool:
    return seen.at < latest.at or (seen.at, seen.outcome, seen.cause) == (
        latest.at,
        latest.outcome,
        latest.cause,
    )
