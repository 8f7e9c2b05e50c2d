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
    festive: Flags  # on or beside a public holiday, and not known to be closed
    reliance: Floats  # how much of the usual traffic can be counted on: 1 on an ordinary day

    @classmethod
    def of(cls, calendar: Calendar, first: date, days: int) -> Self:
        weeks = range(first.toordinal() // 7, (first.toordinal() + days) // 7 + 1)
        facts, closures = zip(*(_week(calendar, week) for week in weeks), strict=True)
        midnights, noons, holiday, bridge, observance = np.vstack(facts)[first.toordinal() % 7 :][
            : days + 1
        ].T
        starts = np.arange(midnights[0], midnights[-1], SLOT)
        day = np.repeat(np.arange(days), np.diff(np.searchsorted(starts, midnights)))
        # Clocks change at night, so counting from noon gives the wall time of every waking hour.
        since_noon = starts - noons[day]
        of_day = ((since_noon + DAY / 2) / SLOT).astype(np.intp).clip(0, SLOTS_PER_DAY - 1)
        of_week = ((np.arange(days) + first.weekday()) % 7 * SLOTS_PER_DAY)[day] + of_day
        eve = (holiday[1:] > 0)[day] & (since_noon >= 0)  # many close early
        festive = (holiday + bridge > 0)[day] | eve
        closed = np.zeros(len(starts), bool)
        for start, end in set().union(*closures):
            closed[slice(*np.searchsorted(starts, (start - SLOT + 1, end)))] = True
        reliance = ~(festive | closed) * np.where(observance, ON_OBSERVANCE, 1)[day]
        return cls(starts, day, of_week, closed, festive & ~closed, reliance)

    def count(self, moments: Floats) -> Floats:
        """How many of the moments, which lie on the timeline, fall in each slot."""
        slots = ((moments - self.starts[0]) / SLOT).astype(np.intp)
        return np.bincount(slots, minlength=len(self.starts)).astype(float)

    def touching(self, start: float, end: float) -> Flags:
        return (self.starts > start - SLOT) & (self.starts < end)

    def days(self, first: int, end: int) -> slice:
        return slice(*np.searchsorted(self.day, (first, end)))


@lru_cache(maxsize=1024)
def _week(calendar: Calendar, number: int) -> tuple[Floats, list[tuple[float, float]]]:
    """A row of facts for each day, and the closures. Every timeline that overlaps the week shares them."""
    days = [date.fromordinal(7 * number + n) for n in range(7)]
    facts = [
        (
            calendar.start_of(day).timestamp(),
            datetime.combine(day, time(12), calendar.zone).timestamp(),
            calendar.is_holiday(day),
            day.weekday() in BRIDGES and calendar.is_holiday(day + timedelta(BRIDGES[day.weekday()])),
            calendar.is_observance(day),
        )
        for day in days
    ]
    closures = (closure for day in days for closure in calendar.closures_on(day))
    return np.array(facts), [(start.timestamp(), end.timestamp()) for start, end in closures]
