"""Which pushed errors are worth a page. Those in calls' records are judged with the calls."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from watchdog.config.settings import Line
from watchdog.core.error_log import Path
from watchdog.core.incident import Concern
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, failed, passed
from watchdog.core.vitals import Topic
from watchdog.core.words import clock_time
from watchdog.health import wording
from watchdog.health.chance import SAME_ERROR_TIMES
from watchdog.health.past import DAY, LEARNT_FROM, Past
from watchdog.health.repeats import limit_for
from watchdog.incidents.observe import observe
from watchdog.incidents.retire import lapse
from watchdog.jobs.context import Context, per_line
from watchdog.store import errors, readings
from watchdog.store.errors import LoggedError
from watchdog.store.incidents import Incident

MOST = 200  # of one step's errors in a day; more are news whatever is usual
SETTLED_AFTER = timedelta(hours=1)  # so that a step that fails now and then is one incident
SAME_CALL = timedelta(minutes=15)


@per_line
def review_errors(context: Context, line: Line) -> datetime | None:
    with context.db.write() as tx:
        past = Past(tx, line, context.clock.now())
        told = past.symptoms(Check.ERRORS)
        again = [_follow(context, past, incident) for incident, _ in told.values()]
        for step in errors.pushed_steps(tx, line.id, past.now - DAY):
            if step not in told:
                again.append(_judge(context, past, step))
        return min(filter(None, again), default=None)


def _judge(context: Context, past: Past, step: str) -> datetime | None:
    """Returns when to look again, if time alone may change anything."""
    if past.is_out():
        return None
    since = max(past.now - DAY, past.news_begins(Check.ERRORS, step))
    recent = errors.last_pushed(past.tx, past.line.id, step, since=since, limit=MOST)
    ripe = recent
    if any(one.concern is Concern.TOOL for one in past.ongoing):
        # A workflow reports at once, and the call that it failed only when that has ended.
        ripe = [error for error in recent if past.now - error.at >= SAME_CALL]
    if seen := _finding(past, _apart_from_tools(past, ripe, since)):
        observe(past.tx, context, past.line, replace(seen, subject=step))
        return past.now + SETTLED_AFTER
    return past.now + SAME_CALL if len(ripe) < len(recent) else None


def _apart_from_tools(past: Past, pushed: Sequence[LoggedError], since: datetime) -> list[LoggedError]:
    """Without those that came around a failure of a tool that people have been told of."""
    told = (one for one in (*past.ongoing, *past.closed) if (one.closed_at or past.now) >= since)
    period = {"since": since - SAME_CALL, "until": past.now}
    failures = [
        each.at
        for tool in {one.subject for one in told if one.concern is Concern.TOOL}
        for each in readings.latest(past.tx, past.line.id, Topic.TOOL, tool, **period, limit=5 * MOST)
        if each.mark.is_bad
    ]
    return [error for error in pushed if not any(abs(error.at - at) <= SAME_CALL for at in failures)]


def _finding(past: Past, pushed: Sequence[LoggedError]) -> Observation | None:
    tx, line, now = past.tx, past.line, past.now
    if error := next((each for each in pushed if each.path is Path.FALLBACK), None):
        evidence = f"It fired at {clock_time(error.at, line.timezone)} ({wording.name_of(error)})."
        return failed(Check.ERRORS, error.at, evidence, Cause.FALLBACK_FIRED, Layer.TOOLS)
    for fingerprint, times in Counter(each.fingerprint for each in pushed).most_common():
        error = next(each for each in pushed if each.fingerprint == fingerprint)
        if times < SAME_ERROR_TIMES:
            break
        if times >= min(
            MOST, limit_for(tx, error, errors.first_pushed_at(tx, line.id, now - LEARNT_FROM), now)
        ):
            evidence = wording.of_repeat(line, error, times)
            return failed(Check.ERRORS, error.at, evidence, Cause.REPEATED_ERROR, Layer.TOOLS)
    return None


def _follow(context: Context, past: Past, incident: Incident) -> datetime | None:
    tx, line, now = past.tx, past.line, past.now
    error = next(iter(errors.last_pushed(tx, line.id, incident.subject, since=now - LEARNT_FROM)), None)
    if error and now < (due_at := error.at + (SETTLED_AFTER if error.worked_at else DAY)):
        return due_at
    if worked_at := error and error.worked_at:
        evidence = f"The step worked at {clock_time(worked_at, line.timezone)}, and has not failed since."
    elif error is None or error.at < incident.since:  # what was paged no longer counts
        evidence = "A retry of the step worked."
    else:
        why = "It has not come for a day. No success was reported either."
        lapse(tx, context, incident, Check.ERRORS, why)
        return None
    observe(tx, context, line, replace(passed(Check.ERRORS, now, evidence), subject=incident.subject))
    return None
