"""What a line's past calls say about one local day. Pure: no clock, no store."""

import math
from dataclasses import dataclass, replace
from datetime import date, datetime

import numpy as np

from watchdog.core.calendar import Calendar
from watchdog.volume.curve import Curve, Floats
from watchdog.volume.lapses import misleading_slots
from watchdog.volume.past import DAYS_AHEAD, TODAY, Lesson, Past
from watchdog.volume.pattern import fit
from watchdog.volume.surprise import separate_calls, surprise_limit, surprise_per_slot

FEWEST_DAYS, FEWEST_CALLS = 9, 20  # before the line's own week is believed
DAYS_BEHIND = 28  # that a model can speak of
FEWEST_EXPECTED = 40  # calls in a stretch that is judged for a drop, on a line as steady as chance allows
STRETCH = 8  # slots
ALL_NIGHT = 0.15  # the quietest hour's calls, over the average hour's
ON_HOLIDAY = 0.5  # of the quietest day's calls


@dataclass(frozen=True, eq=False)
class Model:
    calls: Curve
    surprise: Curve
    surprise_limit: float
    telling_calls: float  # how many must have been expected before too few of them is news
    week: Floats  # the usual calls in each slot, from Monday's first

    @property
    def learning(self) -> bool:
        """Whether there is too little history for silence to page."""
        return self.surprise_limit == math.inf

    def expected(self, start: float, end: float) -> float:
        return self.calls.at(end) - self.calls.at(start)


def learn(past: Past, day: date) -> Model:
    """The model in force on that local day, from the calls before its midnight."""
    lesson = past.before(day)
    timeline, watched = lesson.timeline, lesson.watched
    counts, separate = timeline.count(lesson.calls), separate_calls(timeline, lesson.calls)
    surprise = surprise_per_slot(timeline, separate, watched)
    limit = surprise_limit(len(lesson.gaps) / lesson.days) if is_enough(lesson) else math.inf
    if (misleading := misleading_slots(lesson, separate, surprise, limit)).any():
        watched = watched & ~misleading
        surprise = surprise_per_slot(timeline, separate, watched)

    week, trend = fit(timeline, counts, watched)
    expected = week[timeline.of_week] * trend
    telling = (
        _telling_calls(counts * watched, expected * watched, lesson.days) if is_enough(lesson) else math.inf
    )
    kept = timeline.days(TODAY - DAYS_BEHIND, TODAY + DAYS_AHEAD)
    start, reliance = float(timeline.starts[kept][0]), timeline.reliance[kept]
    if (festive := timeline.festive[kept]).any():
        on_holiday = _holiday_reliance(past.calendar, week, past.calendar.start_of(day))
        reliance = np.where(festive, on_holiday[timeline.of_week[kept]], reliance)
    return Model(
        calls=Curve.summing(start, expected[kept] * reliance),
        surprise=Curve.summing(start, surprise[kept] * reliance),
        surprise_limit=limit,
        telling_calls=telling,
        week=(week * trend[-1]).astype(np.float32),
    )


def is_enough(lesson: Lesson) -> bool:
    return lesson.days >= FEWEST_DAYS and len(lesson.gaps) >= FEWEST_CALLS


def _holiday_reliance(calendar: Calendar, week: Floats, midnight: datetime) -> Floats:
    """For each slot of the week. A line that never shuts can count on part of its quietest day's calls."""
    days = week.reshape(7, -1)
    by_hour = days.sum(axis=0).reshape(24, -1).sum(axis=1)
    rings_all_night = by_hour.min() >= ALL_NIGHT * by_hour.mean()
    if not (rings_all_night or replace(calendar, closures=()).never_closes(midnight)):
        return np.zeros(len(week))
    return np.asarray(ON_HOLIDAY * days.min(axis=0) / days.clip(min=1e-9)).ravel()


def _telling_calls(counts: Floats, expected: Floats, days: float) -> float:
    """At least a busy hour's, and more on a line whose counts stray further than chance would have them."""
    seen, due = (np.add.reduceat(each, np.arange(0, len(each), STRETCH)) for each in (counts, expected))
    # In square roots, chance strays alike at every rate, and one freak rush counts for little.
    strays = 4 * (np.sqrt(seen + 3 / 8) - np.sqrt(due + 3 / 8)) ** 2
    weights = due / (due.sum() + 1)
    excess = max(weights @ strays - 1, 0) * (1 + 14 / days)  # a fit to few weeks flatters itself
    return float(max(FEWEST_EXPECTED * (1 + excess), weights @ due * 4 / STRETCH))
