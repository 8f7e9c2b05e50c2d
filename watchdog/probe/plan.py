"""When a line is probed next, and why. Worked out from stored facts, so a restart fires no burst."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.incident import Concern
from watchdog.core.observation import Cause, Check, Outcome
from watchdog.core.probe import Purpose
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.probe.start import start_probe, within_cap
from watchdog.probe.target import forwarding_test_is_due, number_to_dial, staff_ring_first
from watchdog.store import calls, checks, incidents, probes
from watchdog.store.deadlines import LineDeadlines
from watchdog.store.probes import Probe

LOOK_AGAIN = timedelta(minutes=10)  # while staff are in, or the day's cap is reached
SHORTEST_RETRY, LONGEST_RETRY = timedelta(minutes=3), timedelta(hours=4)


@per_line
def plan_probe(context: Context, line: Line) -> datetime | None:
    if context.settings.prober_for(line) is None:
        return None
    with context.db.write() as tx:
        now, last = context.clock.now(), probes.latest(tx, line.id)
        if last and not last.done_at:
            return None  # its end asks for a new plan
        if last and last.created_at >= context.started_at and not context.serving:
            return None  # a single run must come to an end, however short the interval
        last_public = probes.latest(tx, line.id, to_number=line.public_number, done=True)
        number = number_to_dial(line, last_public, now)
        plans = list(_plans(tx, line, last, now))
        if staff_ring_first(line):
            untested = number == line.public_number and forwarding_test_is_due(last_public, now)
            plans.append((now if untested else now + LOOK_AGAIN, Purpose.ROUTINE))
        for due_at, purpose in plans:
            if due_at <= now and number and within_cap(tx, line, purpose, now):
                start_probe(tx, context.settings, line, purpose, now)
                return None
        if any(due_at <= now for due_at, _ in plans):
            _hold(tx, line, now)
    return min((due_at if due_at > now else now + LOOK_AGAIN for due_at, _ in plans), default=None)


def _hold(tx: Session, line: Line, now: datetime) -> None:
    if (due := tx.get(LineDeadlines, line.id)) and not due.probe_held:
        due.probe_held = True
        enqueue(tx, Kind.JUDGE_SILENCE, line.id, now)


def _plans(tx: Session, line: Line, last: Probe | None, now: datetime) -> Iterator[tuple[datetime, Purpose]]:
    if last is None or last.done_at is None:
        yield now, Purpose.ROUTINE
        return
    if line.probe.every:
        yield last.created_at + line.probe.every, Purpose.ROUTINE
    elif (due := tx.get(LineDeadlines, line.id)) and due.next_probe_at and due.next_probe_at > last.done_at:
        yield due.next_probe_at, Purpose.ROUTINE

    if trouble_since := _trouble_since(tx, line):
        # The wait doubles while the trouble lasts, but a caller who got through is a reason to look sooner.
        wait = last.done_at - trouble_since
        if line.call_log and (calls.last_proof_at(tx, line.id, line.call_log) or last.done_at) > last.done_at:
            wait /= 4
        yield (
            max(last.done_at, trouble_since) + min(max(wait, SHORTEST_RETRY), LONGEST_RETRY),
            Purpose.RECOVERY,
        )


def _trouble_since(tx: Session, line: Line) -> datetime | None:
    """The start of an outage that a probe could close, or of our own failure to probe."""
    standing = checks.standing(tx, line.id, Check.PROBE)
    # Ringing again would not help with a line that we have no way to hear.
    if (
        standing
        and standing.latest.outcome is Outcome.UNKNOWN
        and standing.latest.cause is not Cause.CANNOT_HEAR
    ):
        return standing.since
    outage = incidents.open_on(tx, line.id).get(Concern.ANSWERING)
    if outage and any(symptom.check is not Check.SILENCE for symptom in outage.symptoms):
        return outage.down_at or outage.opened_at
    return None
