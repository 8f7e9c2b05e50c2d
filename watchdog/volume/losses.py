"""How many of a log's callers a silent outage would lose before something exposed it.

The outage begins at a moment drawn evenly from the trial, and from then on no call arrives.
Times are epoch seconds.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from watchdog.volume.curve import DAY, Floats

WEEK = 7 * DAY
LONGEST_OUTAGE = WEEK  # by then the business has noticed by itself
SETTLING = 4 * WEEK
FULL_LOG = SETTLING + WEEK + LONGEST_OUTAGE
SHORTEST_AFTER_LEARNING = WEEK + DAY
STEADY = 4 * WEEK  # in a shorter trial, one odd week decides the result


@dataclass(frozen=True)
class Trial:
    calls: Floats  # the whole log, in order
    start: float
    end: float

    @classmethod
    def of(cls, calls: Floats, learned_at: float) -> Self | None:
        """From when the model has settled until the longest outage still fits in the log.

        A short log has no such time. It gives the whole weeks since the model was first learned, less the
        day that the slowest probe may take. None if that is not even one.
        """
        first, last = float(calls[0]), float(calls[-1])
        if last - first >= FULL_LOG:
            return cls(calls, first + SETTLING, last - LONGEST_OUTAGE)
        if last - learned_at < SHORTEST_AFTER_LEARNING:
            return None
        end = last - DAY
        return cls(calls, end - (end - learned_at) // WEEK * WEEK, end)

    @property
    def is_rough(self) -> bool:
        return self.is_short or self.end - self.start < STEADY

    @property
    def is_short(self) -> bool:
        return bool(self.calls[-1] - self.calls[0] < FULL_LOG)

    def per_day(self, moments: Floats) -> float:
        return (
            np.count_nonzero((self.start <= moments) & (moments < self.end)) * DAY / (self.end - self.start)
        )

    def lost(self, proofs: Floats, deadlines: Floats) -> float:
        """The mean, where an outage is exposed at the deadline of the last proof of life before it."""
        return (
            self._mean_calls_by(np.minimum(deadlines, proofs + LONGEST_OUTAGE), proofs) - self._calls_before
        )

    def lost_between(self, probes: Floats) -> float:
        """The mean, where calls prove nothing and the next of these probes exposes an outage."""
        return self._mean_calls_by(np.append(probes, np.inf), np.append(-np.inf, probes)) - self._calls_before

    @cached_property
    def _calls_before(self) -> float:
        """How many of the log's calls precede the outage, on average."""
        return float(((self.end - self.calls) / (self.end - self.start)).clip(0, 1).sum())

    def _mean_calls_by(self, exposed_at: Floats, since: Floats) -> float:
        """How many precede its exposure. Each `exposed_at` holds from its `since` until the next one."""
        chance = np.diff(since.clip(self.start, self.end), append=self.end) / (self.end - self.start)
        return float((chance * self.calls.searchsorted(exposed_at, side="right")).sum())
