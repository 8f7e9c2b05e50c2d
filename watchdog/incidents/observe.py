"""Take an observation in, and open, change or close the line's incidents in the same transaction."""

import logging
from dataclasses import replace
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.incident import FLAPS_WITHIN, STORM_OF, Concern, Diagnosis, Severity
from watchdog.core.observation import Cause, Observation, Outcome
from watchdog.incidents.causes import CASES
from watchdog.incidents.changes import CONCERNED, recent_changes
from watchdog.incidents.diagnose import diagnose, explains, is_worse, symptoms_after
from watchdog.incidents.paging import page_people
from watchdog.incidents.status_pages import look_at_status_pages
from watchdog.incidents.storms import join_storm, owner_of_storm
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, enqueue_each, request_proof
from watchdog.store import bypasses, checks, incidents, pages
from watchdog.store.checks import Standing
from watchdog.store.incidents import Incident

log = logging.getLogger(__name__)
Symptoms = tuple[Observation, ...]
DEFEATS_A_BYPASS = (Cause.ACCOUNT_SUSPENDED, Cause.BYPASS_BROKEN)


def observe(tx: Session, context: Context, line: Line, seen: Observation) -> None:
    """Safe to repeat: an observation that is old news changes nothing."""
    if _is_expected(tx, line, seen) or (since := _stand(tx, line, seen)) is None:
        return
    now, ongoing = context.clock.now(), incidents.open_on(tx, line.id, seen.subject)
    for concern in Concern:
        incident = ongoing.get(concern)
        before = incident.symptoms if incident else ()
        symptoms = symptoms_after(before, concern, seen, lasted=seen.at - since)
        if symptoms == before:
            continue
        began = since if concern is Concern.BLINDNESS else seen.at
        if incident is None:
            if (outage := ongoing.get(Concern.ANSWERING)) and explains(outage.diagnosis, seen):
                continue
            _open(tx, context, line, concern, symptoms, began)
        elif symptoms:
            revise(tx, context, incident, symptoms, began if seen in symptoms else None)
        else:
            close(tx, incident, seen.evidence, now, proven=seen.outcome is not Outcome.UNKNOWN)
        if concern is Concern.ANSWERING:
            enqueue(tx, Kind.PLAN_PROBE, line.id, now)  # only fresh proof closes it
            enqueue(tx, Kind.TELL_OWNER, line.id, now)  # those who hung up may have had good reason


def revise(
    tx: Session, context: Context, incident: Incident, symptoms: Symptoms, since: datetime | None = None
) -> None:
    """`since` dates the evidence, where there is any that is new."""
    before, now = incident.diagnosis, context.clock.now()
    diagnosis = replace(diagnose(symptoms), changes=before.changes)
    incident.turn_to(diagnosis, since or now, now)
    known = {(each.check, each.cause) for each in incident.symptoms}
    # Whoever was told of an outage still takes it for one, so its return soon after is no news.
    only_flapped = incident.eased_at is not None and now - incident.eased_at < FLAPS_WITHIN
    got_worse = is_worse(incident.symptoms, symptoms) and not only_flapped
    if worse := got_worse or _outlasts_the_remedy(tx, incident, symptoms):
        _begin_round(incident, diagnosis.severity, now)
    has_eased = (incident.round_severity, diagnosis.severity) == (Severity.DOWN, Severity.DEGRADED)
    incident.eased_at = incident.eased_at or now if has_eased else None
    incident.symptoms, incident.diagnosis = symptoms, diagnosis
    if worse or (before.cause, before.layer) != (diagnosis.cause, diagnosis.layer):
        _announce(tx, context, incident)
    elif more := [each.evidence for each in symptoms if (each.check, each.cause) not in known]:
        incidents.note(tx, incident.id, now, f"Also: {' '.join(more)}")


def close(tx: Session, incident: Incident, why: str, now: datetime, *, proven: bool) -> None:
    told = f"{'Recovered' if proven else 'Closed'}. {why}"
    incident.closed_at, incident.proof, incident.is_proven = now, why, proven
    incidents.note(tx, incident.id, now, told)
    log.info("Incident %d on %s. %s", incident.id, incident.line, told)
    enqueue(tx, Kind.ESCALATE, incident.id, now)
    if incident.concern is Concern.ANSWERING:  # the next lines of its storm are now the ones to probe
        waiting = incidents.open_in_storm(tx, incident.storm, limit=STORM_OF)
        enqueue_each(tx, Kind.PLAN_PROBE, [each.line for each in waiting], now)


def _begin_round(incident: Incident, severity: Severity, now: datetime) -> None:
    incident.round, incident.round_severity, incident.round_began_at = incident.round + 1, severity, now
    incident.steps_taken = incident.repeats = 0
    incident.paged_at = incident.acked_by = None


def _outlasts_the_remedy(tx: Session, incident: Incident, symptoms: Symptoms) -> bool:
    """Somebody has flipped the switch since the last page, and believes that callers are being served."""
    flips = [each.touched_at for each in bypasses.reaching(tx, incident.line, incident.round_began_at)]
    fresh = [each for each in symptoms if each not in incident.symptoms and each.outcome is Outcome.FAIL]
    return any(incident.round_began_at < flip <= each.at for flip in flips for each in fresh)


def _is_expected(tx: Session, line: Line, seen: Observation) -> bool:
    """Whoever has bypassed the agent knows that it is not answering. Twilio still has to work."""
    if seen.outcome is not Outcome.FAIL or not seen.cause or seen.cause in DEFEATS_A_BYPASS:
        return False
    return CASES[seen.cause].concern in CONCERNED and bypasses.in_force(tx, line.id) is not None


def _stand(tx: Session, line: Line, seen: Observation) -> datetime | None:
    """Make this the check's latest word, and return since when it has said the same. None for old news."""
    if (standing := checks.standing(tx, line.id, seen.check, seen.subject)) is None:
        tx.add(
            Standing(line=line.id, name=checks.name_of(seen.check, seen.subject), latest=seen, since=seen.at)
        )
        return seen.at
    same = (seen.outcome, seen.cause) == (standing.latest.outcome, standing.latest.cause)
    if seen.at < standing.latest.at or (same and seen.at == standing.latest.at):
        return None
    standing.latest, standing.since = seen, standing.since if same else seen.at
    return standing.since


def _open(
    tx: Session, context: Context, line: Line, concern: Concern, symptoms: Symptoms, since: datetime
) -> None:
    now, diagnosis = context.clock.now(), diagnose(symptoms)
    if concern in CONCERNED:
        diagnosis = replace(diagnosis, changes=recent_changes(tx, line, now))
        request_proof(tx, line, now)  # for a change that has yet to be seen
    subject = symptoms[0].subject
    incident = incidents.last_closed(tx, line.id, concern, subject)
    if incident and _has_come_back(tx, incident, now):
        _reopen(tx, incident, symptoms, diagnosis, since, now)
    else:
        incident = Incident(
            line=line.id,
            concern=concern,
            subject=subject,
            symptoms=symptoms,
            diagnosis=diagnosis,
            since=since,
            opened_at=now,
            round_severity=diagnosis.severity,
            round_began_at=now,
        )
        join_storm(tx, context.settings, line, incident)
        if owner := owner_of_storm(tx, context.settings, incident):
            incident.acked_by, incident.owner_is_listed = owner, True
            taken = f"{context.settings.name_of(owner)} has this, with the lines that failed before it."
            incidents.note(tx, incident.id, now, taken)
    _announce(tx, context, incident)


def _has_come_back(tx: Session, last: Incident, now: datetime) -> bool:
    """Flapping is one incident. So is an outage whose end somebody has yet to hear of."""
    is_unheard = last.is_held or any(not page.sent_at for page in pages.of_incident(tx, last.id))
    return last.is_proven and (is_unheard or now - (last.closed_at or now) < FLAPS_WITHIN)


def _reopen(
    tx: Session, incident: Incident, symptoms: Symptoms, diagnosis: Diagnosis, since: datetime, now: datetime
) -> None:
    incident.turn_to(diagnosis, since, now)
    ends = [
        each
        for each in pages.of_incident(tx, incident.id)
        if each.news.is_end and each.round == incident.round
    ]
    for page in (untried := [each for each in ends if not each.thread]):
        tx.delete(page)
    if ends != untried or (incident.round_severity, diagnosis.severity) == (Severity.DEGRADED, Severity.DOWN):
        _begin_round(incident, diagnosis.severity, now)
    if now - (incident.closed_at or now) >= FLAPS_WITHIN:  # whoever had it may well have seen it end
        incident.since, incident.acked_by, incident.repeats = since, None, 0
        incident.steps_taken = min(incident.steps_taken, 1)
    incident.comebacks += 1
    incident.symptoms, incident.diagnosis, incident.closed_at, incident.proof = (
        symptoms,
        diagnosis,
        None,
        None,
    )


def _announce(tx: Session, context: Context, incident: Incident) -> None:
    now, diagnosis = context.clock.now(), incident.diagnosis
    told = f"{diagnosis.severity.capitalize()}: {diagnosis.summary}. {diagnosis.evidence}"
    told = f"{told} {diagnosis.changes}".strip()
    incidents.note(tx, incident.id, now, told)
    log.warning("Incident %d on %s. %s", incident.id, incident.line, told)
    page_people(tx, context.settings, incident, now)
    if incident.is_fault:
        look_at_status_pages(tx, context.settings, context.settings.lines[incident.line], now)
