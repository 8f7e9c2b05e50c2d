"""The daemon's use of the model: keep each line's two deadlines current, and report silence and drops."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.incident import Concern
from watchdog.core.observation import Cause, Check, Observation, Outcome, failed, passed
from watchdog.core.words import clock_time, count, local_time
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, request_poll
from watchdog.store import calls, incidents, polls, probes
from watchdog.store import deadlines as stored_deadlines
from watchdog.store.deadlines import LineDeadlines
from watchdog.volume.deadlines import moment, page_deadline, probe_deadline
from watchdog.volume.drop import drop_at, recovery_at
from watchdog.volume.lessons import model_of, past_of, plan_of, quiet_since, routine_probes
from watchdog.volume.model import Model
from watchdog.volume.pace import paces, stretch_start
from watchdog.volume.probes import monday_of

SOON = timedelta(minutes=1)
INSTANT = timedelta(microseconds=1)
FRESH_FOR = timedelta(minutes=5)
LONGEST_HOLD = timedelta(minutes=20)  # on a page, for a call, a probe or a back-fill that is still going on


@dataclass(frozen=True)
class LastProof:
    """At least one is set."""

    call_at: datetime | None
    probe_at: datetime | None

    @property
    def at(self) -> datetime:
        return max(filter(None, (self.call_at, self.probe_at)))


@dataclass(frozen=True)
class Outlook:
    """What the model makes of the time since the last call."""

    model: Model
    page: float = math.inf
    volume: Observation | None = None  # if that call shows that a drop has begun or ended
    counted_since: datetime | None = None  # for a drop that has begun


@per_line
def judge_silence(context: Context, line: Line) -> datetime | None:
    can_probe = context.settings.prober_for(line) is not None
    with context.db.read() as tx:
        if (proof := _last_proof(tx, line)) is None:
            return None
        outlook = _outlook(tx, line, proof.call_at, proof.at)
        if is_far_off := outlook.page == math.inf and not outlook.model.learning:
            # A long closure runs past what the model of the proof's day can see.
            outlook = _outlook(tx, line, proof.call_at, context.clock.now())
        probe_at = _next_probe(tx, line, proof, outlook.page) if can_probe and not line.probe.every else None
    page_at = moment(outlook.page) if outlook.page < math.inf else None

    with context.db.write() as tx:
        now, stored = context.clock.now(), stored_deadlines.of_line(tx, line.id)
        if _last_proof(tx, line) != proof:
            return now
        if stored.next_probe_at != probe_at:
            stored.next_probe_at, stored.probe_held = probe_at, False
            enqueue(tx, Kind.PLAN_PROBE, line.id, now)
        stored.silence_page_at, stored.learning = page_at, outlook.model.learning
        if not (line.call_log and proof.call_at):
            return None
        if page_at is None or now < page_at:
            if not _report_calls(tx, context, line, line.call_log, outlook):
                return now + SOON
            tomorrow = line.calendar.start_of(line.calendar.day_of(now) + timedelta(1))
            return page_at or (tomorrow if is_far_off else None)
        caught_up = _is_caught_up(tx, line, line.call_log, proof.call_at, page_at, now)
        if not caught_up or (can_probe and _probe_is_coming(tx, stored, now)):
            return now + SOON
        observe(tx, context, line, _silence(tx, line, outlook.model, proof.call_at, now, can_probe=can_probe))
    return None


def _last_proof(tx: Session, line: Line) -> LastProof | None:
    call_at, probe = quiet_since(tx, line), probes.latest(tx, line.id, done=True)
    return LastProof(call_at, probe.done_at if probe else None) if call_at or probe else None


def _outlook(tx: Session, line: Line, call_at: datetime | None, as_of: datetime) -> Outlook:
    model = model_of(tx, line, line.calendar.day_of(as_of))
    incident = incidents.open_on(tx, line.id).get(Concern.ANSWERING)
    was_low = incident is not None and any(each.check is Check.VOLUME for each in incident.symptoms)
    if call_at is None or (model.learning and not was_low):
        return Outlook(model)
    at = call_at.timestamp()
    past = past_of(tx, line, moment(stretch_start(model, at, 2)), call_at + INSTANT)
    [pace] = paces(model, past, np.array([at]))
    page = page_deadline(model, at, pace)
    if not (tally := recovery_at(model, past, at) if was_low else drop_at(model, past, at, pace)):
        return Outlook(model, page)

    began = local_time(moment(tally.since), line.timezone, now=call_at)
    numbers = f"{count(tally.seen, 'answered call')} since {began}; {tally.expected:.0f} expected by now."
    if was_low:
        return Outlook(model, page, passed(Check.VOLUME, call_at, numbers))
    drop = failed(Check.VOLUME, call_at, f"Only {numbers}", Cause.FEWER_CALLS)
    return Outlook(model, page, drop, moment(tally.since))


def _next_probe(tx: Session, line: Line, proof: LastProof, page: float) -> datetime:
    calendar, placed = line.calendar, []
    if probe := probes.latest(tx, line.id, done=True):
        began = probe.created_at  # not its end, or the daily probe would come a little later each day
        earlier = routine_probes(tx, line, calendar.start_of(calendar.day_of(began)), began - INSTANT)
        placed = [*earlier, began.timestamp()]
    plan = plan_of(tx, line, monday_of(calendar.day_of(proof.at)))
    return moment(probe_deadline(plan, proof.at.timestamp(), plan.limits_after(placed), page))


def _report_calls(tx: Session, context: Context, line: Line, account: str, outlook: Outlook) -> bool:
    """Say what the last real call shows. False if that must wait for the log to catch up."""
    if (rang_at := calls.last_proof_at(tx, line.id, account)) is None:
        return True
    evidence = f"A caller got through at {clock_time(rang_at, line.timezone)}."
    observe(tx, context, line, passed(Check.SILENCE, rang_at, evidence))
    if outlook.volume and outlook.volume.at == rang_at:
        since = outlook.counted_since
        if since and not _is_caught_up(tx, line, account, since, rang_at, context.clock.now()):
            return False
        observe(tx, context, line, outlook.volume)
    return True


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
    began, expected = (
        local_time(since, line.timezone, now=now),
        model.expected(since.timestamp(), now.timestamp()),
    )
    evidence = f"No answered calls since {began}; {expected:.0f} expected by now."
    probe = probes.latest(tx, line.id, done=True) if can_probe else None
    current = probe.verdict if probe and (line.probe.every or probe.created_at > since) else None
    if current is None or current.observation.outcome is Outcome.UNKNOWN:
        return failed(Check.SILENCE, since, evidence, Cause.UNPROBED_SILENCE)
    if current.observation.outcome is Outcome.PASS:
        evidence += f" {current.observation.evidence}"
    return failed(Check.SILENCE, since, evidence, Cause.SILENCE)
