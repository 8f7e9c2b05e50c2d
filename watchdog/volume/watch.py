"""The daemon's use of the model: keep each line's two deadlines current, and report silence."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.incident import Concern
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.core.words import clock_time, local_time
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, request_poll
from watchdog.store import calls, incidents, polls, probes
from watchdog.store.deadlines import LineDeadlines
from watchdog.volume.deadlines import Deadlines, LastProof, deadlines
from watchdog.volume.model import HISTORY, Model, learn

SOON = timedelta(minutes=1)
FRESH_FOR = timedelta(minutes=5)
LONGEST_HOLD = timedelta(minutes=20)  # on a page, for a call or a probe that is still going on

_learnt: dict[str, tuple[object, Model]] = {}  # by line: what it was learnt from, and the model


@per_line
def judge_silence(context: Context, line: Line) -> datetime | None:
    can_probe = context.settings.prober_for(line) is not None
    budget = line.probe.per_day if can_probe and not line.probe.every else 0
    with context.db.read() as tx:
        if (proof := _last_proof(tx, line, context.clock.now())) is None:
            return None
        model = _model(tx, context, line, proof)
    due = deadlines(model, proof, budget)

    with context.db.write() as tx:
        now = context.clock.now()
        if _last_proof(tx, line, now) != proof:
            return now
        stored = _store(tx, line, due, model, now)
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
        if not _caught_up(tx, line, line.call_log, due.silence_page_at, now) or (
            can_probe and _probe_is_coming(tx, stored, now)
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


def _model(tx: Session, context: Context, line: Line, proof: LastProof) -> Model:
    """Learnt once a day, and again when history arrives late."""
    day = line.calendar.day_of(max(filter(None, (proof.call_at, proof.probe_at))))
    midnight = line.calendar.start_of(day)
    past = [
        *incidents.closed_since(tx, midnight - HISTORY, line.id),
        *incidents.open_on(tx, line.id).values(),
    ]
    outages = [
        (each.since, each.closed_at or midnight)
        for each in past
        if _was_outage(each) and each.since < midnight
    ]
    history = (line.id, line.call_log or "", midnight - HISTORY, midnight)
    lessons = (context.db, line.calendar, day, outages, calls.count_proofs(tx, *history))
    if line.id not in _learnt or _learnt[line.id][0] != lessons:
        _learnt[line.id] = (
            lessons,
            learn(calls.proof_times(tx, *history), calendar=line.calendar, day=day, excluded=outages),
        )
    return _learnt[line.id][1]


def _store(tx: Session, line: Line, due: Deadlines, model: Model, now: datetime) -> LineDeadlines:
    known = tx.get(LineDeadlines, line.id)
    tx.add(stored := known or LineDeadlines(line=line.id))
    if known is None or known.next_probe_at != due.next_probe_at:
        stored.next_probe_at, stored.probe_held = due.next_probe_at, False
        enqueue(tx, Kind.PLAN_PROBE, line.id, now)
    stored.silence_page_at, stored.learning = due.silence_page_at, model.learning
    return stored


def _caught_up(tx: Session, line: Line, account: str, due_at: datetime, now: datetime) -> bool:
    """A stale log looks just like a quiet line, and so does one whose only call is still going on."""
    synced_at = polls.synced_at(tx, account)
    if synced_at is None or synced_at < max(due_at, now - FRESH_FOR):
        request_poll(tx, account, now)
        return False
    undecided_at = calls.last_proof_at(tx, line.id, account, proves=None)
    return polls.has_history(tx, account) and not (undecided_at and undecided_at > now - LONGEST_HOLD)


def _probe_is_coming(tx: Session, due: LineDeadlines, now: datetime) -> bool:
    probe = probes.latest(tx, due.line)
    if probe and not probe.done_at:
        return probe.created_at > now - LONGEST_HOLD
    return not due.probe_held and (
        probe is None or (due.next_probe_at is not None and due.next_probe_at <= now)
    )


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
