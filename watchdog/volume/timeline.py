"""The quarter-hours of a run of local days, each placed in the line's week."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from watchdog.core.calendar import Calendar
from watchdog.volume.curve import DAY, SLOT, SLOTS_PER_DAY, Floats

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

ON_OBSERVANCE = 0.25
BRIDGES = {0: 1, 4: -1}  # many take off the Monday before a holiday, and the Friday after one


@dataclass(frozen=True)
class Timeline:
    """Slots run evenly in UTC, so a day on which the clocks change has more of them, or fewer."""

    starts: Floats
    day: Indices  # local days, counted from the first
    of_week: Indices  # 0 is Monday's first slot on the wall clock
    closed: Flags  # by the business's own word
    reliance: Floats  # how much of the usual traffic can be counted on: 1 on an ordinary day

    @classmethod
    def of(cls, calendar: Calendar, first: date, days: int) -> Self:
        facts, closures = zip(*(_day(calendar, first + timedelta(n)) for n in range(days + 1)), strict=True)
        midnights, noons, holiday, bridge, observance = np.array(facts).T
        starts = np.arange(midnights[0], midnights[-1], SLOT)
        day = np.repeat(np.arange(days), np.diff(np.searchsorted(starts, midnights)))
        # Clocks change at night, so counting from noon gives the wall time of every waking hour.
        since_noon = starts - noons[day]
        of_day = ((since_noon + DAY / 2) / SLOT).astype(np.intp).clip(0, SLOTS_PER_DAY - 1)
        of_week = ((np.arange(days) + first.weekday()) % 7 * SLOTS_PER_DAY)[day] + of_day
        festive = (holiday + bridge)[day] + holiday[day + 1] * (
            since_noon >= 0
        )  # many close early on the eve
        closed = np.zeros(len(starts), bool)
        for start, end in set().union(*closures):
            closed[slice(*np.searchsorted(starts, (start - SLOT + 1, end)))] = True
        reliance = ((festive == 0) & ~closed) * np.where(observance, ON_OBSERVANCE, 1)[day]
        return cls(starts, day, of_week, closed, reliance)

    def count(self, moments: Floats) -> Floats:
        """How many of the moments, which lie on the timeline, fall in each slot."""
        slots = ((moments - self.starts[0]) / SLOT).astype(np.intp)
        return np.bincount(slots, minlength=len(self.starts)).astype(float)

    def touching(self, start: float, end: float) -> Flags:
        return (self.starts > start - SLOT) & (self.starts < end)

    def days(self, first: int, end: int) -> slice:
        return slice(*np.searchsorted(self.day, (first, end)))


@lru_cache(maxsize=4096)
def _day(
    calendar: Calendar, day: date
) -> tuple[tuple[float, float, bool, bool, bool], list[tuple[float, float]]]:
    noon = datetime.combine(day, time(12), calendar.zone)
    facts = (
        calendar.start_of(day).timestamp(),
        noon.timestamp(),
        calendar.is_holiday(day),
        day.weekday() in BRIDGES and calendar.is_holiday(day + timedelta(BRIDGES[day.weekday()])),
        calendar.is_observance(day),
    )
    return facts, [(start.timestamp(), end.timestamp()) for start, end in calendar.closures_on(day)]
