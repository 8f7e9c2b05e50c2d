"""How much a line usually sees in each slot: sharp where it has many calls, smooth where it has few."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache

import numpy as np

from watchdog.core.calendar import Calendar
from watchdog.volume.curve import SLOT, SLOTS_PER_DAY, Floats
from watchdog.volume.timeline import Flags, Timeline

SLOTS_PER_WEEK = 7 * SLOTS_PER_DAY

# Each step corrects the estimate before it: (how many slots it reaches, how many calls convince it).
DAILY_STEPS = ((16, 0.3), (6, 1), (2, 3), (1, 10))
WEEKDAY_STEPS = ((192, 0.3), (16, 1), (8, 8), (2, 30))
TREND_STEP = (14, 20)  # reaches over days

DAYTIME = range(8, 18)


def fit(timeline: Timeline, counts: Floats, watched: Flags) -> tuple[Floats, Floats]:
    """From the watched slots: the usual count in each slot of the week, and the trend at every slot."""
    counts = counts * watched
    seen, times = (
        np.bincount(timeline.of_week, values, SLOTS_PER_WEEK).reshape(7, -1) for values in (counts, watched)
    )
    rate = np.full(SLOTS_PER_DAY, seen.sum() / max(times.sum(), 1))
    for step in DAILY_STEPS:
        rate = rate * _correction(seen.sum(axis=0), rate * times.sum(axis=0), *step)
    for step in WEEKDAY_STEPS:
        rate = rate * _correction(seen, rate * times, *step)
    # A time of the week that was never watched may be one when nobody rings.
    week = (rate * (times > 0)).ravel()

    due = week[timeline.of_week] * watched
    trend = _correction(np.bincount(timeline.day, counts), np.bincount(timeline.day, due), *TREND_STEP)
    return week, trend[np.minimum(timeline.day, timeline.day[watched].max(initial=0))]


@lru_cache(maxsize=64)
def open_week(calendar: Calendar, monday: date) -> Floats:
    """One for each slot of that week in the stated hours, or else in daytime; zero for the rest."""
    start, calendar = datetime.combine(monday, time(), calendar.zone), replace(calendar, closures=())
    slots = (start + timedelta(seconds=SLOT * slot) for slot in range(SLOTS_PER_WEEK))
    return np.array([calendar.is_open(at) if calendar.hours else at.hour in DAYTIME for at in slots], float)


def _correction(seen: Floats, expected: Floats, reach: int, doubt: float) -> Floats:
    """Seen over expected in each place's neighbourhood, held near one where both are small."""
    near = _neighbourhoods(seen.shape[-1], reach)
    return np.asarray((seen @ near + doubt) / (expected @ near + doubt))


@cache
def _neighbourhoods(size: int, reach: int) -> Floats:
    places = np.arange(size)
    return np.asarray(1 - np.abs(places - places[:, None]) / reach).clip(min=0)
