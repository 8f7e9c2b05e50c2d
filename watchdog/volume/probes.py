"""Spend a daily budget of probes where it saves most callers. Times are epoch seconds.

One number, the price of a probe, sets every wait. Each Monday it is found by rehearsing on the line's own
recent gaps between calls, so that the spend fits however bursty they are.
"""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

import numpy as np

from watchdog.volume.curve import DAY, SLOT, SLOTS_PER_DAY, Floats
from watchdog.volume.model import is_enough
from watchdog.volume.past import TODAY, Past
from watchdog.volume.pattern import fit, open_week
from watchdog.volume.surprise import rate_behind, separate_calls
from watchdog.volume.timeline import Indices
from watchdog.volume.waits import solver

WEEK = 7 * DAY
SHORTEST_WAIT = 300
REHEARSED_DAYS = 28
LOWEST_LOG_PRICE, USUAL_LOG_PRICE, HIGHEST_LOG_PRICE = -6.0, 3.0, 16.5  # every few minutes, to once a day
PRICE_STEP = 1.5
RATE_UNTIL_KNOWN = 0.3  # calls in an open slot
REPAID_IN_DAYS = 14
LEAST_SHARE = 0.7  # of the budget, while making up for earlier weeks
SAVED_DAYS = 1  # of the budget, at most
EARLY = 3 * 3600  # a probe this shortly before the day's calls begin is that day's
BEGUN = 0.02  # of them


@dataclass(frozen=True)
class ProbePlan:
    start: float
    deadlines: Sequence[int]  # for a proof at the start of each slot, in seconds from `origin`
    origin: float
    midnights: Sequence[float]
    mornings: Sequence[float]  # when each day's calls are about to begin
    most_a_day: int

    def wanted_after(self, proof_at: float) -> float:
        slot = int(position := (proof_at - self.start) / SLOT)
        first, last = self.origin + self.deadlines[slot], self.origin + self.deadlines[slot + 1]
        # A leap from tonight to tomorrow morning has no sensible middle.
        wanted = first + (last - first) * (position - slot) // 1 if last - first < 4 * SLOT else first
        return wanted if wanted > proof_at + SHORTEST_WAIT else proof_at + SHORTEST_WAIT

    def limits_after(self, probes: Sequence[float]) -> tuple[float, float]:
        """The soonest and the latest that the next probe may be, whatever calls arrive."""
        if not probes:
            return -math.inf, -math.inf
        last, day = probes[-1], bisect_right(self.midnights, probes[-1])
        is_spent = len(probes) >= self.most_a_day and probes[-self.most_a_day] >= self.midnights[day - 1]
        # Daily even when calls abound: direct dials can hide broken forwarding.
        daily = min(last + DAY, self.mornings[bisect_left(self.mornings, last + EARLY)])
        return self.midnights[day] if is_spent else -math.inf, daily


class ProbePlanner:
    """For the week that begins on that Monday."""

    def __init__(self, past: Past, monday: date) -> None:
        lesson = past.before(monday)
        timeline, gaps = lesson.timeline, lesson.gaps
        if is_enough(lesson):
            week, trend = fit(timeline, separate_calls(timeline, lesson.calls), lesson.watched)
            rate = rate_behind(week * trend[-1])
        else:
            rate, gaps = RATE_UNTIL_KNOWN * open_week(past.calendar, monday), gaps[:0]
        self._waits = solver(rate)

        kept = timeline.days(TODAY - REHEARSED_DAYS, TODAY + 10)
        self._starts, self._of_week, day = timeline.starts[kept], timeline.of_week[kept], timeline.day[kept]
        self._wall = day * SLOTS_PER_DAY + self._of_week % SLOTS_PER_DAY
        self._midnights = self._starts[np.diff(day, prepend=0) > 0].tolist()
        self._mornings = self._starts[self._of_week % SLOTS_PER_DAY == _morning(rate)].tolist()
        self._monday = self._midnights[REHEARSED_DAYS]

        gaps = gaps[gaps[:, 0] >= self._starts[0]]
        if np.diff(gaps).sum() < WEEK:  # too little to go by, so assume the dearest case: nobody rings
            gaps = np.array([[self._monday - WEEK, self._monday]])
        self._gaps, self._rehearsed_days = gaps, float(np.diff(gaps).sum()) / DAY
        self._rehearsals: dict[float, Indices] = {}  # not `cache`, whose cycle would keep our arrays alive

    def plan(self, per_day: float, probes: Sequence[float]) -> ProbePlan:
        """`probes` are the routine ones so far. What they took over or under the budget is made up for."""
        allowed = max(per_day + self._unspent(per_day, probes) / REPAID_IN_DAYS, LEAST_SHARE * per_day)
        # One short of twice the budget, which leaves room for the probe that silence brings forward.
        most_a_day = max(2, math.ceil(2 * per_day) - 1)

        def spend(log_price: float) -> float:
            if log_price not in self._rehearsals:
                self._rehearsals[log_price] = self._rehearse(log_price)
            return float(np.minimum(self._rehearsals[log_price], most_a_day).sum()) / self._rehearsed_days

        # Step by step from a common price, since a very cheap one is slow to rehearse.
        cheap = USUAL_LOG_PRICE
        while cheap > LOWEST_LOG_PRICE and spend(cheap) <= allowed:
            cheap -= PRICE_STEP
        while cheap + PRICE_STEP < HIGHEST_LOG_PRICE and spend(cheap + PRICE_STEP) > allowed:
            cheap += PRICE_STEP
        around = [cheap + PRICE_STEP, cheap]
        log_price = np.interp(math.log(allowed), np.log([spend(each) for each in around]), around)
        plan = self._priced(float(log_price), most_a_day)
        rehearsed = int(self._monday - self._starts[0]) // SLOT
        return replace(
            plan,
            start=self._monday,
            deadlines=plan.deadlines[rehearsed:],
            midnights=array("d", plan.midnights),  # a quarter of a list's size, and every line keeps a plan
            mornings=array("d", plan.mornings),
        )

    def _unspent(self, per_day: float, probes: Sequence[float]) -> float:
        """Negative if overspent. Little can be saved up, or a thrifty month would make the next one dear."""
        unspent = 0.0
        for start, end in pairwise(self._monday + WEEK * ago for ago in range(-TODAY // 7, 1)):
            if spent := bisect_left(probes, end) - bisect_left(probes, start):
                earned = per_day * (end - max(start, probes[0])) / DAY
                unspent = min(unspent + earned - spent, SAVED_DAYS * per_day)
        return unspent

    def _priced(self, log_price: float, most_a_day: int) -> ProbePlan:
        due = self._wall + self._waits(math.exp(log_price))[self._of_week]
        deadlines = np.interp(due, self._wall, self._starts).round()  # so that 08:00 stays 08:00
        return ProbePlan(
            float(self._starts[0]),
            array("i", (deadlines - self._monday).astype(np.intc).tobytes()),
            self._monday,
            self._midnights,
            self._mornings,
            most_a_day,
        )

    def _rehearse(self, log_price: float) -> Indices:
        """The probes on each day, had this price been in force."""
        plan = self._priced(log_price, 10**6)
        starts, ends = self._gaps.T
        slots = ((starts - plan.start) // SLOT).astype(int)
        is_long = (ends - starts > SHORTEST_WAIT) & (plan.origin + np.array(plan.deadlines)[slots] < ends)
        probes = [float(starts[0])]
        _, latest = plan.limits_after(probes)
        for at, end in [*self._gaps[is_long].tolist(), (ends[-1], ends[-1])]:
            while (due := min(plan.wanted_after(max(at, probes[-1])), latest)) < end:
                probes.append(due)
                _, latest = plan.limits_after(probes)
        return np.bincount(np.searchsorted(self._midnights, probes))


def _morning(rate: Floats) -> int:
    """The slot by which the day's calls are about to begin, counting from its quietest hours."""
    daily = np.tile(rate.reshape(7, -1).sum(axis=0), 2)
    quietest = int(np.convolve(daily, np.ones(16), "valid")[:SLOTS_PER_DAY].argmin()) + 8
    so_far = np.roll(daily, -quietest)[:SLOTS_PER_DAY].cumsum()
    return int(quietest + np.searchsorted(so_far, BEGUN * so_far[-1]) - 1) % SLOTS_PER_DAY


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())
