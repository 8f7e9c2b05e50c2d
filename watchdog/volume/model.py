"""What a line's past calls say about one local day. Pure: no clock, no store."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from watchdog.core.calendar import Calendar
from watchdog.core.call import HISTORY
from watchdog.volume.curve import SLOTS_PER_DAY, Curve, Floats
from watchdog.volume.pattern import fit, open_week
from watchdog.volume.probes import ProbePlanner
from watchdog.volume.surprise import rate_and_surprise, surprise_limit
from watchdog.volume.timeline import Timeline

FEWEST_DAYS, FEWEST_CALLS = 9, 20  # before silence may page
DAYS_BEHIND, DAYS_AHEAD = 28, 15  # that a model can speak of


@dataclass(frozen=True, eq=False)
class Model:
    calls: Curve
    surprise: Curve
    surprise_limit: float
    probes: ProbePlanner

    @property
    def learning(self) -> bool:
        """Whether there is too little history for silence to page."""
        return self.surprise_limit == math.inf

    def expected(self, start: datetime, end: datetime) -> float:
        """Calls due in that time, counting from at most four weeks before the model's day."""
        return self.calls.at(end.timestamp()) - self.calls.at(start.timestamp())


def learn(
    calls: Sequence[datetime],
    *,
    calendar: Calendar,
    day: date,
    excluded: Sequence[tuple[datetime, datetime]] = (),
) -> Model:
    """The model in force on that local day, from the calls before its midnight, in any order.

    `excluded` are known outages. They teach nothing, and nor does the time before the first call, or the
    time since the last, which may be an outage that is still going on.
    """
    outages = [(start.timestamp(), end.timestamp()) for start, end in excluded]
    return learn_from_seconds(np.sort([call.timestamp() for call in calls]), calendar, day, outages)


def learn_from_seconds(
    calls: Floats, calendar: Calendar, day: date, outages: Sequence[tuple[float, float]] = ()
) -> Model:
    """`learn`, for a caller that learns many days from the same sorted epoch seconds."""
    today = HISTORY.days
    timeline = Timeline.of(calendar, day - HISTORY, today + DAYS_AHEAD)
    midnight = calendar.start_of(day).timestamp()
    calls = calls[slice(*np.searchsorted(calls, (timeline.starts[0], midnight)))]

    known = timeline.touching(calls.min(initial=midnight), calls.max(initial=0))
    gaps = np.column_stack((calls[:-1], calls[1:]))
    for start, end in outages:
        known &= ~timeline.touching(start, end)
        gaps = gaps[(gaps[:, 1] <= start) | (gaps[:, 0] >= end)]
    known_days = int(known.sum()) / SLOTS_PER_DAY

    watched = known & (timeline.reliance == 1)
    usual, trend = fit(timeline, timeline.count(calls), watched)
    rate, surprise = rate_and_surprise(timeline, calls, watched)

    kept = timeline.days(today - DAYS_BEHIND, today + DAYS_AHEAD)
    start = float(timeline.starts[kept][0])
    if known_days >= FEWEST_DAYS and len(gaps) >= FEWEST_CALLS:
        limit, gaps = surprise_limit(len(gaps) / known_days), gaps[gaps[:, 0] >= start]
    else:
        limit, gaps = math.inf, gaps[:0]
        rate = open_week(calendar, day - timedelta(day.weekday()))[timeline.of_week]

    planned = timeline.days(today - DAYS_BEHIND, today + 3)
    return Model(
        calls=Curve.summing(start, (usual * trend * timeline.reliance)[kept]),
        surprise=Curve.summing(start, (surprise * timeline.reliance)[kept]),
        surprise_limit=limit,
        probes=ProbePlanner(start, rate[planned], timeline.day[planned], gaps),
    )
