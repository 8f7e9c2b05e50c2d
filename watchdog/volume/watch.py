"""The daemon's use of the model: keep each line's two deadlines current, and report silence."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import HISTORY
from watchdog.core.incident import Severity
from watchdog.core.observation import Cause, Check, Observation, Outcome, failed, passed
from watchdog.core.words import clock_time, local_time
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, request_poll
from watchdog.store import bypasses, calls, incidents, polls, probes
from watchdog.store import deadlines as stored_deadlines
from watchdog.store.deadlines import LineDeadlines
from watchdog.volume.deadlines import LastProof, deadlines
from watchdog.volume.model import Model, learn

SOON = timedelta(minutes=1)
FRESH_FOR = timedelta(minutes=5)
LONGEST_HOLD = timedelta(minutes=20)  # on a page, for a call, a probe or a back-fill that is still going on

_learnt: dict[str, tuple[object, Model]] = {}  # by line: what it was learnt from, and the model


@per_line
def judge_silence(context: Context, line: Line) -> datetime | None:
    can_probe = context.settings.prober_for(line) is not None
    with context.db.read() as tx:
        if (proof := _last_proof(tx, line)) is None:
            return None
        model = _model(tx, context, line, proof)
    due = deadlines(model, proof, line.probe.per_day if can_probe and not line.probe.every else 0)

    with context.db.write() as tx:
        now, stored = context.clock.now(), stored_deadlines.of_line(tx, line.id)
        if _last_proof(tx, line) != proof:
            return now
        if stored.next_probe_at != due.next_probe_at:
            stored.next_probe_at, stored.probe_held = due.next_probe_at, False
            enqueue(tx, Kind.PLAN_PROBE, line.id, now)
        stored.silence_page_at, stored.learning = due.silence_page_at, model.learning
        if not (line.call_log and proof.call_at):
            return None
        if due.silence_page_at is None or now < due.silence_page_at:
            if rang_at := calls.last_proof_at(tx, line.id, line.call_log):
                evidence = f"A caller got through at {clock_time(rang_at, line.timezone)}."
                observe(tx, context, line, passed(Check.SILENCE, rang_at, evidence))
            return due.silence_page_at
        caught_up = _is_caught_up(tx, line, line.call_log, proof.call_at, due.silence_page_at, now)
        if not caught_up or (can_probe and _probe_is_coming(tx, stored, now)):
            return now + SOON
        observe(tx, context, line, _silence(tx, line, model, proof.call_at, now, can_probe=can_probe))
    return None


def _last_proof(tx: Session, line: Line) -> LastProof | None:
    call_at = calls.last_proof_at(tx, line.id, line.call_log) if line.call_log else None
    if call_at:
        # The quiet of an outage is already accounted for, so silence is counted from its end.
        call_at = max(filter(None, (call_at, *(end for _, end in _outages(tx, line, call_at)))))
    probe = probes.latest(tx, line.id, done=True)
    return LastProof(call_at, probe.done_at if probe else None) if call_at or probe else None


def _outages(tx: Session, line: Line, since: datetime) -> list[tuple[datetime, datetime | None]]:
    """Silence alone is not one: the business may simply have changed its hours, which must be learnt."""
    past = [*incidents.closed_since(tx, since, line.id), *incidents.open_on(tx, line.id).values()]
    down = [
        (each.since, each.closed_at)
        for each in past
        if each.is_fault and each.round_severity is Severity.DOWN
    ]
    return down + [(each.began_at, each.ended_at) for each in bypasses.reaching(tx, line.id, since)]


def _model(tx: Session, context: Context, line: Line, proof: LastProof) -> Model:
    """Learnt once a day, and again when history arrives late."""
    day = line.calendar.day_of(max(filter(None, (proof.call_at, proof.probe_at))))
    end = line.calendar.start_of(day)
    outages = [(start, over or end) for start, over in _outages(tx, line, end - HISTORY) if start < end]
    history = (line.id, line.call_log or "", end - HISTORY, end)
    lessons = (context.db, line.calendar, day, outages, calls.count_proofs(tx, *history))
    if line.id not in _learnt or _learnt[line.id][0] != lessons:
        model = learn(calls.proof_times(tx, *history), calendar=line.calendar, day=day, excluded=outages)
        _learnt[line.id] = lessons, model
    return _learnt[line.id][1]


def _is_caught_up(
    tx: Session, line: Line, account: str, since: datetime, due_at: datetime, now: datetime
) -> bool:
    """A stale log looks just like a quiet line. So do calls that are only listed, or still going on."""
    synced_at = polls.synced_at(tx, account)
    if synced_at is None or synced_at < max(due_at, now - FRESH_FOR):
        request_poll(tx, account, now)
        return False
    undecided_at = calls.last_proof_at(tx, line.id, account, proves=None)
    return (
        polls.has_history(tx, account, or_tried_since=now - LONGEST_HOLD)
        and not calls.any_unfetched(tx, line.id, account, since, now)
        and not (undecided_at and undecided_at > now - LONGEST_HOLD)
    )


def _probe_is_coming(tx: Session, due: LineDeadlines, now: datetime) -> bool:
    probe = probes.latest(tx, due.line)
    if probe and not probe.done_at:
        return probe.created_at > now - LONGEST_HOLD
    overdue = probe is None or (due.next_probe_at is not None and due.next_probe_at <= now)
    return overdue and not due.probe_held


def _silence(
    tx: Session, line: Line, model: Model, since: datetime, now: datetime, *, can_probe: bool
) -> Observation:
    began, expected = local_time(since, line.timezone, now=now), model.expected(since, now)
    evidence = f"No answered calls since {began}; {expected:.0f} expected by now."
    probe = probes.latest(tx, line.id, done=True) if can_probe else None
    current = probe.verdict if probe and (line.probe.every or probe.created_at > since) else None
    if current is None or current.observation.outcome is Outcome.UNKNOWN:
        return failed(Check.SILENCE, since, evidence, Cause.UNPROBED_SILENCE)
    if current.observation.outcome is Outcome.PASS:
        evidence += f" {current.observation.evidence}"
    return failed(Check.SILENCE, since, evidence, Cause.SILENCE)
