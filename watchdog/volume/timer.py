"""The rival that the backtest is measured against: probes evenly spaced over opening hours.

It is given the best opening hours that hindsight can find, which flatters it.
"""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, tzinfo
from statistics import fmean

import numpy as np

from watchdog.volume.curve import Floats
from watchdog.volume.losses import Trial

HOUR = 3600
CLOSED_SHARES = np.linspace(0, 0.8, 9)  # of the week's hours, quietest first
PHASES = (0.1, 0.35, 0.6, 0.85)  # of a wait: where the first probe falls is luck, so average over it
MOST_PER_DAY = 288


class Timer:
    def __init__(self, trial: Trial, zone: tzinfo) -> None:
        self._trial = trial
        hours = HOUR * np.arange(trial.calls[0] // HOUR, np.ceil(trial.calls[-1] / HOUR) + 1)
        self._days = len(hours) / 24
        local = (datetime.fromtimestamp(hour, zone) for hour in hours.tolist())
        of_week = np.array([24 * at.weekday() + at.hour for at in local])
        calls = np.diff(trial.calls.searchsorted(hours, side="right"), append=len(trial.calls))
        usual = np.bincount(of_week, calls)[of_week] / np.bincount(of_week)[of_week]
        self._timetables = [hours[usual >= least] for least in np.unique(np.quantile(usual, CLOSED_SHARES))]

    def lost(self, per_day: float) -> float:
        """Mean callers lost to an outage, with the opening hours that suit this many probes best."""
        return min(self._losses(per_day))

    def needed_for(self, lost: float) -> int | None:
        """About how many probes a day it takes to lose so few. None if one every five minutes would not."""

        def is_enough(per_day: int) -> bool:
            return any(each <= lost for each in self._losses(per_day))

        per_day = 1
        while not is_enough(per_day):  # from below, since many probes take long to try
            if per_day == MOST_PER_DAY:
                return None
            per_day = min(2 * per_day, MOST_PER_DAY)
        return bisect_left(range(per_day), True, per_day // 2 + 1, key=is_enough)

    def _losses(self, per_day: float) -> Iterator[float]:
        for open_hours in reversed(self._timetables):  # the shortest hours are most often the best
            yield fmean(self._trial.lost_between(self._probes(open_hours, per_day, at)) for at in PHASES)

    def _probes(self, open_hours: Floats, per_day: float, phase: float) -> Floats:
        wait = len(open_hours) / (per_day * self._days)
        hours_open = np.arange(phase * wait, len(open_hours), wait)
        whole = hours_open.astype(np.intp).clip(max=len(open_hours) - 1)
        return np.asarray(open_hours[whole] + HOUR * (hours_open - whole))
