"""Spend a daily budget of probes where it saves most callers.

Each moment tolerates a proof of life of a certain age, shorter when more calls are due. One number, the
line's patience, stretches all those ages. It is set by rehearsing on the line's own recent gaps between
calls, so that the spend fits however bursty they are.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from watchdog.volume.curve import DAY, SLOT, Curve, Floats
from watchdog.volume.timeline import Indices

WEEK = 7 * DAY
SHORTEST_WAIT = 300
RATE_POWER = 0.4  # theory says a half for a steady line; measured, a little less loses fewer callers
LOG_PATIENCE = (-4.0, 10.0)  # from a probe every few minutes to hardly any


@dataclass(frozen=True)
class ProbePlan:
    oldest_proof: Curve  # that each moment tolerates
    turns: list[float]  # when each begins; a turn has at most one probe, which bounds a day's spend

    def next_probe(self, proof_at: float, probe_at: float) -> float:
        next_turn = self.turns[bisect_right(self.turns, probe_at)]
        # Daily even when calls abound: direct dials can hide broken forwarding.
        return min(max(self.oldest_proof.reaches(proof_at), next_turn), probe_at + DAY)


class ProbePlanner:
    def __init__(self, start: float, rate: Floats, day: Indices, gaps: Floats) -> None:
        """`rate` and `day` are per slot from `start`; `gaps` has a row of two times for each recent gap."""
        self._start, self._rate, self._day = start, rate.astype(np.float32), day.astype(np.uint8)
        if np.diff(gaps).sum() < WEEK:  # too little to go by, so assume the dearest case: nobody rings
            gaps = np.array([[start, start + WEEK]])
        self._first, self._last = float(gaps[0, 0]), float(gaps[-1, 1])
        self._rehearsed_days = float(np.diff(gaps).sum()) / DAY
        self._gaps = gaps[gaps[:, 1] - gaps[:, 0] > SHORTEST_WAIT]
        self._plans: dict[float, ProbePlan] = {}

    def plan(self, per_day: float) -> ProbePlan:
        if per_day not in self._plans:
            self._plans[per_day] = self._fit(per_day)
        return self._plans[per_day]

    def _fit(self, per_day: float) -> ProbePlan:
        rate = self._rate.astype(float) + 1e-15
        demand = rate**RATE_POWER
        times = self._start + SLOT * np.arange(len(rate), dtype=float)
        # One short of twice the budget, which leaves room for the probe that silence brings forward.
        turns = self._turns(times, demand, max(1, math.ceil(2 * per_day) - 1))

        def oldest_proof(log_patience: float) -> Floats:
            calls_to_miss = np.arcsinh(math.exp(log_patience) * demand)  # flattens, as long gaps get rare
            oldest: Floats = times - np.maximum(SLOT * calls_to_miss / rate, SHORTEST_WAIT)
            return np.maximum.accumulate(oldest)

        def overspend(log_patience: float) -> float:
            oldest = oldest_proof(log_patience)
            long_gaps = self._gaps[np.interp(self._gaps[:, 1], times, oldest) > self._gaps[:, 0]]
            return self._spend(ProbePlan(Curve(self._start, oldest), turns), long_gaps) - per_day

        return ProbePlan(Curve(self._start, oldest_proof(_root(overspend, *LOG_PATIENCE))), turns)

    def _turns(self, times: Floats, demand: Floats, per_day: int) -> list[float]:
        """Cut each local day into turns of equal demand."""
        share = demand / np.bincount(self._day, demand)[self._day]
        days_gone = share.cumsum() - share
        turns: list[float] = (
            np.interp(np.arange(0, days_gone[-1], 1 / per_day), days_gone, times).round().tolist()
        )
        return [*turns, math.inf]

    def _spend(self, plan: ProbePlan, gaps: Floats) -> float:
        """Probes a day, had this plan been followed."""
        probe_at, probes = self._first, 0
        for start, end in [*gaps.tolist(), (self._last, self._last)]:
            while (due := plan.next_probe(max(start, probe_at), probe_at)) < end:
                probe_at, probes = due, probes + 1
        return probes / self._rehearsed_days


def _root(falling: Callable[[float], float], low: float, high: float) -> float:
    """Roughly where a costly function falls to zero: a few halvings, then a straight line."""
    above, below = 1.0, -1.0
    for _ in range(5):
        middle = (low + high) / 2
        if (value := falling(middle)) > 0:
            low, above = middle, value
        else:
            high, below = middle, value
    return low + (high - low) * above / (above - below)
