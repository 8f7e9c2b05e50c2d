"""Run a call log past the model and its deadlines as the daemon would have, with every probe passing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

import numpy as np

from watchdog.core.calendar import Calendar
from watchdog.volume.curve import SLOTS_PER_DAY, Floats
from watchdog.volume.deadlines import moment, page_deadline, probe_deadline
from watchdog.volume.drop import drop_at, recovery_at
from watchdog.volume.model import Model, learn
from watchdog.volume.pace import paces
from watchdog.volume.past import Past
from watchdog.volume.probes import ProbePlan, ProbePlanner, monday_of
from watchdog.volume.timeline import Flags


@dataclass(frozen=True)
class Proofs:
    """Every call and probe in order, and the deadlines that each set. Epoch seconds; infinity is never."""

    at: Floats
    is_call: Flags
    next_probe_at: Floats
    silence_page_at: Floats


@dataclass(frozen=True)
class Silence:
    last_call_at: datetime
    paged_at: datetime
    next_call_at: datetime
    calls_expected: float  # by the time of the page


@dataclass(frozen=True)
class Drop:
    since: datetime
    paged_at: datetime
    calls_seen: int  # between those two
    calls_expected: float
    recovered_at: datetime | None = None


@dataclass(frozen=True)
class Replay:
    proofs: dict[float, Proofs]  # by the budget of probes a day
    silences: list[Silence]
    drops: list[Drop]
    learned_at: datetime | None  # from when silence could page
    week: Floats  # usual calls by the log's end: seven rows from Monday, of 96 local quarter-hours


def replay(
    calls: Sequence[datetime],
    calendar: Calendar,
    *budgets: float,
    progress: Callable[[int, int], object] = lambda done, days: None,
) -> Replay:
    """What would have been decided from the first call to the last. `calls` are in order.

    The silences are those under the first budget. `progress` is told of each day that is done.
    """
    past = Past(calendar, np.array([call.timestamp() for call in calls]))
    runs = {budget: _Run(past, budget) for budget in budgets}
    drops: list[Drop] = []
    learned_at, week = None, np.zeros(7 * SLOTS_PER_DAY)
    for done, day in enumerate(days := _days(calls, calendar), 1):
        if done == 1 or day == monday_of(day):
            planner = ProbePlanner(past, monday_of(day))
            for run in runs.values():
                run.plan = planner.plan(run.budget, run.probes) if run.budget else None
        midnight, end = (calendar.start_of(each).timestamp() for each in (day, day + timedelta(1)))
        model, today = learn(past, day), past.calls[slice(*past.calls.searchsorted((midnight, end)))]
        paced = list(zip(today.tolist(), paces(model, past, today).tolist(), strict=True))
        paging = [(call, page_deadline(model, call, pace)) for call, pace in paced]
        for run in runs.values():
            run.live_through(model, paging, min(end, float(past.calls[-1])))
        _note_drops(drops, model, past, paced)
        if not (learned_at or model.learning):
            learned_at = moment(midnight)
        week = model.week
        progress(done, len(days))
    proofs = {budget: run.proofs() for budget, run in runs.items()}
    return Replay(proofs, runs[budgets[0]].silences, drops, learned_at, week.reshape(7, -1))


@dataclass
class _Run:
    """The line's life under one budget."""

    past: Past
    budget: float
    plan: ProbePlan | None = None
    probes: list[float] = field(default_factory=list)
    silences: list[Silence] = field(default_factory=list)
    rows: list[float] = field(default_factory=list)  # the fields of `Proofs`, row after row
    call_at: float = math.nan
    due_at: float = math.inf
    page_at: float = math.inf
    paged_by: Model | None = None  # the model that set `page_at`

    def live_through(self, model: Model, calls: list[tuple[float, float]], end: float) -> None:
        """One day. Each of its calls comes with the time at which silence after it would page."""
        plan = self.plan
        limits = plan.limits_after(self.probes) if plan else (0, 0)
        if self.page_at == math.inf and self.rows:  # a long closure runs past what an earlier model could see
            self._reconsider(model, -math.inf)
        for at, page_at in [*calls, (end, None)]:
            while plan and self.due_at < at:
                self.probes.append(probe_at := self.due_at)
                if self.paged_by is not model and self.page_at > probe_at:
                    self._reconsider(model, probe_at)
                limits = plan.limits_after(self.probes)
                self.due_at = probe_deadline(plan, probe_at, limits, self.page_at)
                self.rows += probe_at, False, self.due_at, self.page_at
            if page_at is None:
                return
            if self.page_at < at:
                self._note_silence(at)
            self.call_at, self.page_at, self.paged_by = at, page_at, model
            if plan:
                self.due_at = probe_deadline(plan, at, limits, page_at)
            self.rows += at, True, self.due_at, page_at

    def proofs(self) -> Proofs:
        at, is_call, next_probe_at, silence_page_at = np.fromiter(self.rows, float).reshape(-1, 4).T
        return Proofs(at, is_call == 1, next_probe_at, silence_page_at)

    def _reconsider(self, model: Model, now: float) -> None:
        [pace] = paces(model, self.past, np.array([self.call_at]))
        self.page_at, self.paged_by = max(page_deadline(model, self.call_at, pace), now), model

    def _note_silence(self, until: float) -> None:
        assert self.paged_by
        expected = round(self.paged_by.expected(self.call_at, self.page_at), 1)
        self.silences.append(Silence(moment(self.call_at), moment(self.page_at), moment(until), expected))


def _note_drops(drops: list[Drop], model: Model, past: Past, paced: list[tuple[float, float]]) -> None:
    for at, pace in paced:
        if drops and not drops[-1].recovered_at:
            if recovery_at(model, past, at):
                drops[-1] = replace(drops[-1], recovered_at=moment(at))
        elif drop := drop_at(model, past, at, pace):
            drops.append(Drop(moment(drop.since), moment(at), drop.seen, round(drop.expected, 1)))


def _days(calls: Sequence[datetime], calendar: Calendar) -> list[date]:
    if not calls:
        return []
    first, last = calendar.day_of(calls[0]), calendar.day_of(calls[-1])
    return [first + timedelta(number) for number in range((last - first).days + 1)]
