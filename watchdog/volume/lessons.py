"""What the store has to teach about a line: its calls, polled or imported, and when it was not itself."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache, wraps
from typing import Any, TypeVar

import numpy as np
from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import HISTORY
from watchdog.core.incident import Severity
from watchdog.store import bypasses, calls, history, incidents, mutes, polls, probes
from watchdog.volume.model import Model, learn
from watchdog.volume.past import Past
from watchdog.volume.probes import ProbePlan, ProbePlanner

Learnt = TypeVar("Learnt")
Learner = Callable[[Session, Line, date], Learnt]


def past_of(tx: Session, line: Line, start: datetime, end: datetime) -> Past:
    period = (line.id, line.call_log or "", start, end)
    times = np.sort(
        [call.timestamp() for call in (*calls.proof_times(tx, *period), *history.unpolled(tx, *period))]
    )
    blind_spots = [*_interruptions(tx, line, start, end), *_after_imports(tx, line, start, end)]
    return Past(line.calendar, times, blind_spots)


def quiet_since(tx: Session, line: Line) -> datetime | None:
    """From when silence is counted: the last real call, or the end of whatever explains the quiet since."""
    if not line.call_log:
        return None
    since = calls.last_proof_at(tx, line.id, line.call_log)
    if logs := history.imports(tx, line.id):
        # An export stops where somebody made it, which says nothing about the line.
        began = polls.watching_since(tx, line.call_log) or logs[0].imported_at
        if since is None or since < max(began, *(log.last_at - history.SAME_CALL for log in logs)):
            since = max(began, *(log.imported_at for log in logs))
    return since and max(filter(None, (since, *(end for _, end in _outages(tx, line, since)))))


def routine_probes(tx: Session, line: Line, start: datetime, end: datetime) -> list[float]:
    """Those that the budget pays for."""
    return [at.timestamp() for at in probes.routine_times(tx, line.id, start, end)]


def _remembered(most: int) -> Callable[[Learner[Learnt]], Learner[Learnt]]:
    """Learn once for each day, and again when history arrives late. Kept for the `most` lines last used."""

    @lru_cache(maxsize=most)
    def place_for(_line: str) -> list[tuple[object, Any]]:
        return []  # for what it was learnt from, and the result

    def decorate(learner: Learner[Learnt]) -> Learner[Learnt]:
        @wraps(learner)
        def remembering(tx: Session, line: Line, day: date) -> Learnt:
            start, end = _weeks_before(line, day)
            sources = (
                (tx.bind, line.calendar, line.call_log, line.probe.per_day, day),
                calls.count_proofs(tx, line.id, line.call_log or "", start, end),
                [log.id for log in history.imports(tx, line.id)],
                _interruptions(tx, line, start, end),
            )
            place = place_for(line.id)
            learnt = next((result for known, result in place if known == sources), None) or learner(
                tx, line, day
            )
            place[:] = [(sources, learnt)]
            return learnt

        return remembering

    return decorate


@_remembered(most=500)  # 40 KB each, and quick to learn again
def model_of(tx: Session, line: Line, day: date) -> Model:
    return learn(past_of(tx, line, *_weeks_before(line, day)), day)


@_remembered(most=5000)  # 5 KB each, and several times slower
def plan_of(tx: Session, line: Line, monday: date) -> ProbePlan:
    weeks = _weeks_before(line, monday)
    return ProbePlanner(past_of(tx, line, *weeks), monday).plan(
        line.probe.per_day, routine_probes(tx, line, *weeks)
    )


def _weeks_before(line: Line, day: date) -> tuple[datetime, datetime]:
    return line.calendar.start_of(day - HISTORY), line.calendar.start_of(day)


def _outages(tx: Session, line: Line, since: datetime) -> list[tuple[datetime, datetime | None]]:
    """Silence alone is not one: the business may simply have changed its hours, which must be learnt."""
    past = [*incidents.closed_since(tx, since, line.id), *incidents.open_on(tx, line.id).values()]
    down = [
        (each.since, each.closed_at)
        for each in past
        if each.is_fault and each.round_severity is Severity.DOWN
    ]
    return down + [(each.began_at, each.ended_at) for each in bypasses.reaching(tx, line.id, since)]


def _interruptions(tx: Session, line: Line, start: datetime, end: datetime) -> list[tuple[float, float]]:
    muted = [(mute.began_at, mute.ends_at) for mute in mutes.reaching(tx, line.id, start)]
    spans = [*_outages(tx, line, start), *muted]
    return [(began.timestamp(), min(over or end, end).timestamp()) for began, over in spans if began < end]


def _after_imports(tx: Session, line: Line, start: datetime, end: datetime) -> Iterator[tuple[float, float]]:
    """Nothing is known from a log's last row until calls are seen again."""
    account = line.call_log or ""
    for log in history.imports(tx, line.id):
        if log.imported_at < start - HISTORY:
            continue
        resumed = history.next_call_at(tx, line.id, account, log.last_at) or end
        # A few test calls to an agent that was being set up do not show that the line was in use.
        began = polls.watching_since(tx, account) or end
        usual = log.calls * (began - log.last_at) / max(log.last_at - log.first_at, timedelta(days=1))
        if history.count_calls(tx, line.id, account, log.last_at, began) < usual / 2:
            resumed = max(resumed, began)
        yield log.last_at.timestamp(), resumed.timestamp()
