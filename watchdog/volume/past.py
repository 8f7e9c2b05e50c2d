"""A line's calls so far, and which of the time around them can be learnt from. Times are epoch seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from watchdog.core.calendar import Calendar
from watchdog.core.call import HISTORY
from watchdog.volume.curve import SLOTS_PER_DAY, Floats
from watchdog.volume.timeline import Flags, Timeline

TODAY, DAYS_AHEAD = HISTORY.days, 15  # on a lesson's timeline


@dataclass(frozen=True)
class Lesson:
    """The weeks before one midnight."""

    timeline: Timeline
    calls: Floats
    watched: Flags  # the slots that show what is usual
    gaps: Floats  # a row for each two calls in a row, with no blind spot between them
    days: float  # that are known


@dataclass(frozen=True)
class Past:
    calendar: Calendar
    calls: Floats  # in order
    blind_spots: Sequence[tuple[float, float]] = ()  # outages, mutes, and time that no log covers

    def before(self, day: date) -> Lesson:
        """Time before the first call is unknown. So is that since the last, which may be an outage."""
        timeline = Timeline.of(self.calendar, day - HISTORY, TODAY + DAYS_AHEAD)
        midnight = self.calendar.start_of(day).timestamp()
        calls = self.calls[slice(*np.searchsorted(self.calls, (timeline.starts[0], midnight)))]

        known = timeline.touching(calls.min(initial=midnight), calls.max(initial=0))
        gaps = np.column_stack((calls[:-1], calls[1:]))
        for start, end in self.blind_spots:
            known &= ~timeline.touching(start, end)
            gaps = gaps[(gaps[:, 1] <= start) | (gaps[:, 0] >= end)]
        days = np.count_nonzero(known & ~timeline.closed) / SLOTS_PER_DAY
        return Lesson(timeline, calls, known & (timeline.reliance == 1), gaps, days)
