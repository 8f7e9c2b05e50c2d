"""The daemon's use of the model: keep each line's two deadlines current, and report silence."""

from datetime import date, datetime, timedelta
from functools import lru_cache

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.calendar import Calendar
from watchdog.core.incident import Concern
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.core.words import clock_time, local_time
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, request_poll
from watchdog.store import calls, incidents, polls, probes
from watchdog.store.database import Database
from watchdog.store.deadlines import LineDeadlines
from watchdog.volume.deadlines import LastProof, deadlines
from watchdog.volume.model import HISTORY, Model, learn

SOON = timedelta(minutes=1)
PROBE_STARTS_WITHIN = timedelta(minutes=2)
LONGEST_HOLD = timedelta(minutes=20)  # on a page, for a call or a probe that is still going on


@per_line
def judge_silence(context: Context, line: Line) -> datetime | None:
    budget = line.probe.per_day if context.settings.prober_for(line) and not line.probe.every else 0
    with context.db.read() as tx:
        if (proof := _last_proof(tx, line, context.clock.now())) is None:
            return None
        model = _model(
            tx, context.db, line, line.calendar.day_of(max(filter(None, (proof.call_at, proof.probe_at))))
        )
    due = deadlines(model, proof, budget)

    with context.db.write() as tx:
        now = context.clock.now()
        if _last_proof(tx, line, now) != proof:
            return now
        tx.merge(
            LineDeadlines(
                line=line.id,
                next_probe_at=due.next_probe_at,
                silence_page_at=due.silence_page_at,
                learning=model.learning,
            )
        )
        enqueue(tx, Kind.PLAN_PROBE, line.id, now)
        if not (line.call_log and proof.call_at):
            return None
        if last_call_at := calls.last_proof_at(tx, line.id, line.call_log):
            evidence = f"A caller got through at {clock_time(last_call_at, line.timezone)}."
            observe(
                tx,
                context.settings,
                line,
                Observation(Check.SILENCE, Outcome.PASS, last_call_at, evidence),
                now,
            )
        if due.silence_page_at is None or now < due.silence_page_at:
            return due.silence_page_at
        if _too_early_to_say(
            tx, line, line.call_log, proof.call_at, due.silence_page_at, now, probing=bool(budget)
        ):
            return now + SOON
        observe(tx, context.settings, line, _silence(tx, context, line, model, proof.call_at, now), now)
    return None


def _last_proof(tx: Session, line: Line, now: datetime) -> LastProof | None:
    call_at = calls.last_proof_at(tx, line.id, line.call_log) if line.call_log else None
    if call_at:
        # The quiet of an outage is already accounted for, so silence is counted from its end.
        ended = (each.closed_at for each in incidents.closed_since(tx, call_at, line.id) if _was_outage(each))
        call_at = max(filter(None, (call_at, *ended)))
    probe = probes.latest(tx, line.id, done=True)
    return LastProof(call_at, probe.done_at if probe else None) if call_at or probe else None


def _was_outage(incident: incidents.Incident) -> bool:
    """Silence alone is not: the business may simply have changed its hours, which must be learnt."""
    tested = any(symptom.check is not Check.SILENCE for symptom in incident.symptoms)
    return incident.concern is Concern.ANSWERING and incident.down_at is not None and tested


def _model(tx: Session, db: Database, line: Line, day: date) -> Model:
    midnight = line.calendar.start_of(day)
    known = calls.count_proofs(tx, line.id, line.call_log or "", midnight - HISTORY, midnight)
    past = [
        *incidents.closed_since(tx, midnight - HISTORY, line.id),
        *incidents.open_on(tx, line.id).values(),
    ]
    outages = tuple(
        sorted(
            (each.since, min(each.closed_at or midnight, midnight))
            for each in past
            if _was_outage(each) and each.since < midnight
        )
    )
    return _learn(db, line.id, line.call_log or "", line.calendar, day, outages, known)


@lru_cache(maxsize=5000)
def _learn(
    db: Database,
    line_id: str,
    account: str,
    calendar: Calendar,
    day: date,
    outages: tuple[tuple[datetime, datetime], ...],
    _known_calls: int,  # only so that history which arrives late is learnt too
) -> Model:
    midnight = calendar.start_of(day)
    with db.read() as tx:
        history = calls.proof_times(tx, line_id, account, midnight - HISTORY, midnight)
    return learn(history, calendar=calendar, day=day, excluded=outages)


def _too_early_to_say(
    tx: Session,
    line: Line,
    account: str,
    quiet_since: datetime,
    due_at: datetime,
    now: datetime,
    *,
    probing: bool,
) -> bool:
    """A stale log looks just like a quiet line, so catch up first; then let a call or a probe finish."""
    synced_at = polls.synced_at(tx, account)
    if synced_at is None or synced_at < max(due_at, now - 2 * SOON):
        request_poll(tx, account, now)
        return True
    undecided_at = calls.last_proof_at(tx, line.id, account, proves=None)
    call_under_way = undecided_at and undecided_at > max(quiet_since, now - LONGEST_HOLD)
    probe = probes.latest(tx, line.id)
    probe_under_way = probe and not probe.done_at and probe.created_at > now - LONGEST_HOLD
    probe_to_come = (
        probing and now < due_at + PROBE_STARTS_WITHIN and not (probe and probe.created_at >= due_at)
    )
    return bool(call_under_way or probe_under_way or probe_to_come) or not polls.has_history(tx, account)


def _silence(
    tx: Session, context: Context, line: Line, model: Model, since: datetime, now: datetime
) -> Observation:
    began, expected = local_time(since, line.timezone, now=now), model.expected(since, now)
    evidence = f"No answered calls since {began}; {expected:.0f} expected by now."
    probe = probes.latest(tx, line.id, done=True) if context.settings.prober_for(line) else None
    current = (
        probe and probe.outcome is not Outcome.UNKNOWN and (line.probe.every or probe.created_at > since)
    )
    if current and probe and probe.verdict and probe.passed:
        evidence += f" {probe.verdict.observation.evidence}"
    return Observation(
        Check.SILENCE, Outcome.FAIL, since, evidence, Cause.SILENCE if current else Cause.UNPROBED_SILENCE
    )
