"""How long tools took on real calls."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from watchdog.core.call import ToolOutcome, ToolRun

MIN_ANSWERS = 20
# Vendors time a run from outside, so one that a timeout ended is not exactly that long.
AT_THE_LIMIT = (0.95, 1.25)
NEAR_THE_LIMIT = 0.8


@dataclass(frozen=True)
class Latency:
    answers_ms: list[int]  # in order of length
    failures_ms: list[int]

    @property
    def p99_ms(self) -> int:
        """Of the runs that were answered: an outage must not make a long timeout look necessary."""
        return self.percentile_ms(99)

    def percentile_ms(self, percent: int) -> int:
        return self.answers_ms[math.ceil(len(self.answers_ms) * percent / 100) - 1]

    def is_cut_by(self, timeout_ms: int) -> bool:
        """A timeout in force hides the answers beyond it, and leaves a crowd below it and failures at it."""
        low, high = (timeout_ms * share for share in AT_THE_LIMIT)
        cut = sum(low <= ms <= high for ms in self.failures_ms)
        crowded = self.p99_ms >= NEAR_THE_LIMIT * timeout_ms and cut > 0.01 * (cut + len(self.answers_ms))
        return crowded or self.p99_ms > timeout_ms


def measure(runs: Iterable[ToolRun], fewest: int = MIN_ANSWERS) -> dict[str, Latency]:
    """By tool name, for the tools that ran often enough to tell."""
    answers, failures = defaultdict(list), defaultdict(list)
    for run in runs:
        if run.latency_ms is None:
            continue
        if run.outcome in (ToolOutcome.OK, ToolOutcome.REPORTED_FAILURE):
            answers[run.name].append(run.latency_ms)
        elif run.outcome in (ToolOutcome.FAILED, ToolOutcome.NO_RESULT):
            failures[run.name].append(run.latency_ms)
    return {
        name: Latency(sorted(times), failures[name])
        for name, times in answers.items()
        if len(times) >= fewest
    }
