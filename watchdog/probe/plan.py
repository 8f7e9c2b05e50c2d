"""When a line is probed next, and why. Worked out from stored facts, so a restart fires no burst."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Forwarding, Line, Settings
from watchdog.core.incident import STORM_OF, Concern
from watchdog.core.observation import Cause, Check, Outcome, unknown
from watchdog.core.probe import Purpose
from watchdog.incidents import storms
from watchdog.incidents.diagnose import BLIND_AFTER
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, request_poll
from watchdog.probe.depth import any_suspicious_call
from watchdog.probe.start import cap_reached, placed_today, start_probe, within_cap
from watchdog.probe.target import (
    FORWARDING_TEST_EVERY,
    forwarding_test_is_due,
    number_to_dial,
    would_be_diverted,
)
from watchdog.store import calls, checks, deadlines, incidents, polls, probes, routes
from watchdog.store.checks import Standing
from watchdog.store.deadlines import LineDeadlines
from watchdog.store.probes import Probe

LOOK_AGAIN = timedelta(minutes=10)  # while staff are in, or the day's cap is reached
SHORTEST_RETRY, LONGEST_RETRY = timedelta(minutes=3), timedelta(hours=4)
UNHURRIED_RETRY = timedelta(minutes=30)  # for a slow agent or a tool, which must leave an outage its probes
STILL_SUSPICIOUS_FOR = timedelta(hours=1)
# After the last full probe, by how many suspicion has had today: silent robocalls must not run up the bill.
SUSPICION_WAITS = (timedelta(0), timedelta(minutes=20), timedelta(hours=1), timedelta(hours=3))
FRESH_FOR, POLL_TAKES = timedelta(minutes=5), timedelta(seconds=20)
DARK_FOR = timedelta(minutes=3)  # before an API that fails is more than a blip
_SET_UP_WRONGLY = (Cause.CANNOT_HEAR, Cause.WRONG_AGENT_NUMBER)


@per_line
def plan_probe(context: Context, line: Line) -> datetime | None:
    if context.settings.prober_for(line) is None:
        return None
    with context.db.write() as tx:
        now, last, stored = context.clock.now(), probes.latest(tx, line.id), deadlines.of_line(tx, line.id)
        if last and not last.done_at:
            return None  # its end asks for a new plan
        last_public = probes.latest(tx, line.id, to_number=line.public_number, done=True)
        number, plans = number_to_dial(tx, line, now), dict(_plans(tx, line, last, stored, now))
        if last and last.verdict and would_be_diverted(tx, line, last.verdict.observation):
            number = None
        if (
            line.staff_ring_first
            and number == line.public_number
            and forwarding_test_is_due(last_public, now)
        ):
            plans[Purpose.ROUTINE] = now
        if number and Purpose.RECOVERY not in plans and not (last and last.outcome is Outcome.FAIL):
            closer_looks = {
                Purpose.SUSPICION: _suspicion_due_at(tx, context.settings, line, now),
                Purpose.RECOVERY: _recheck_due_at(tx, line),
            }
            plans |= {purpose: due_at for purpose, due_at in closer_looks.items() if due_at}
        stored.planned_probe_at = min(plans.values(), default=None)
        if last and last.created_at >= context.started_at and not context.serving:
            return None  # a single run must come to an end, however short the interval

        due = [purpose for purpose, due_at in plans.items() if due_at <= now]
        if due == [Purpose.ROUTINE] and (ready_at := _after_a_poll(tx, context, line, stored, now)):
            return ready_at
        if due and number and _start_one(tx, context, line, due):
            return None
        if due and not stored.probe_held:
            stored.probe_held = True
            enqueue(tx, Kind.JUDGE_SILENCE, line.id, now)
    later = [due_at for due_at in plans.values() if due_at > now]
    if due or (line.staff_ring_first and not number):
        later.append(now + LOOK_AGAIN)
    elif line.staff_ring_first and (line.forwarding is Forwarding.AFTER_HOURS or line.probe.when_closed):
        test_at = last_public.created_at + FORWARDING_TEST_EVERY if last_public else now
        later.append(max(test_at, now + LOOK_AGAIN))  # it then waits for staff to leave
    if Purpose.RECOVERY in plans and not due:  # nothing tells us when a caller gets through
        later.append(now + SHORTEST_RETRY)
    return min(later, default=None)


def _after_a_poll(
    tx: Session, context: Context, line: Line, stored: LineDeadlines, now: datetime
) -> datetime | None:
    """A caller whom we have yet to hear of would make a routine probe needless, and asking is free."""
    due_at, account = stored.next_probe_at, line.call_log
    if not (due_at and account and context.serving and due_at <= now < due_at + POLL_TAKES):
        return None
    if (synced_at := polls.synced_at(tx, account)) is None or due_at - synced_at <= FRESH_FOR:
        return None
    if not probes.dialled_between(tx, line.id, due_at + POLL_TAKES - timedelta(days=1), now):
        return None  # the daily one goes whoever has rung
    request_poll(tx, account, now)
    return due_at + POLL_TAKES


def _start_one(tx: Session, context: Context, line: Line, due: list[Purpose]) -> bool:
    now = context.clock.now()
    placed = placed_today(tx, line, now)
    for purpose in due:
        if within_cap(line, purpose, placed):
            start_probe(tx, context, line, purpose)
            return True
    # A cap that the routine probes have met is the user's own choice. One that trouble has eaten is news.
    if Purpose.ROUTINE in due and placed[Purpose.ROUTINE] < min(
        line.probe.daily_budget, line.probe.daily_cap
    ):
        observe(tx, context, line, unknown(Check.PROBE, now, cap_reached(line), Cause.CANNOT_PROBE))
    return False


def _plans(
    tx: Session, line: Line, last: Probe | None, stored: LineDeadlines, now: datetime
) -> Iterator[tuple[Purpose, datetime]]:
    if last is None or last.done_at is None:
        yield Purpose.ROUTINE, now
        return
    if (changed_at := routes.last_change_at(tx, line.id)) and changed_at > last.created_at:
        yield Purpose.CHANGE, now
    if line.probe.every:
        yield Purpose.ROUTINE, last.created_at + line.probe.every
    elif stored.next_probe_at and stored.next_probe_at > last.done_at:  # else it has yet to hear of that one
        yield Purpose.ROUTINE, stored.next_probe_at

    standing = checks.standing(tx, line.id, Check.PROBE)
    if (
        standing
        and standing.latest.cause in _SET_UP_WRONGLY
        and standing.latest.at < standing.since + BLIND_AFTER
    ):
        # One more, to see that it lasts; further calls would only cost money.
        yield Purpose.RECOVERY, max(standing.since + BLIND_AFTER, last.done_at + SHORTEST_RETRY)
        return
    rang_at = calls.last_proof_at(tx, line.id, line.call_log) if line.call_log else None
    # Where only our ears found the fault, every caller seems to get through.
    got_through = rang_at is not None and rang_at > last.done_at and not (standing and standing.latest.by_ear)
    if trouble_since := _trouble_since(tx, line, standing, got_through=got_through):
        # The wait doubles while the trouble lasts, but a caller who got through is a reason to look sooner.
        wait = (last.done_at - trouble_since) / (4 if got_through else 1)
        yield (
            Purpose.RECOVERY,
            max(last.done_at, trouble_since) + min(max(wait, SHORTEST_RETRY), LONGEST_RETRY),
        )


def _suspicion_due_at(tx: Session, settings: Settings, line: Line, now: datetime) -> datetime | None:
    last = probes.latest_thorough(tx, line.id)
    if not (last and last.dialled_at):
        return None
    if any_suspicious_call(tx, line, max(last.dialled_at, now - STILL_SUSPICIOUS_FOR), now):
        earliest = now
    elif (dark_at := _platform_went_dark_at(tx, settings, line)) and dark_at > last.dialled_at:
        earliest = dark_at + DARK_FOR
    else:
        return None
    placed = placed_today(tx, line, now)
    waits = SUSPICION_WAITS[placed[Purpose.SUSPICION] :]
    is_allowed = waits and within_cap(line, Purpose.SUSPICION, placed)
    return max(last.dialled_at + waits[0], earliest) if is_allowed else None


def _platform_went_dark_at(tx: Session, settings: Settings, line: Line) -> datetime | None:
    """Its calls may have gone with its API. The account's first few lines find out for the rest."""
    log = checks.standing(tx, line.id, Check.PLATFORM_LOG)
    if not (log and log.latest.outcome is Outcome.UNKNOWN and line.agent.account):
        return None
    return log.since if line in settings.lines_on(line.agent.account)[:STORM_OF] else None


def _recheck_due_at(tx: Session, line: Line) -> datetime | None:
    """When to see whether the agent's pace, or its tool, has recovered."""
    found = (
        checks.standing(tx, line.id, Check.PROBE_PACE),
        checks.standing(tx, line.id, Check.PROBE_TOOL, line.probe.tool or ""),
    )
    since = max((each.since for each in found if each and each.latest.outcome is Outcome.FAIL), default=None)
    last = probes.latest_thorough(tx, line.id) if since else None
    if not (since and last and last.done_at):
        return None
    return last.done_at + min(max(last.done_at - since, UNHURRIED_RETRY), LONGEST_RETRY)


def _trouble_since(
    tx: Session, line: Line, standing: Standing | None, *, got_through: bool
) -> datetime | None:
    """The start of our own failure to probe, or of a fault that a probe could close."""
    if standing and standing.latest.cause in (Cause.CANNOT_PROBE, Cause.CANNOT_READ_CALLS):
        return standing.since
    incident = incidents.open_on(tx, line.id).get(Concern.ANSWERING)
    if not (incident and incident.is_fault):
        return None
    return None if storms.waits_for_the_sample(tx, incident) and not got_through else incident.round_began_at
