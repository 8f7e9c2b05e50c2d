"""Past silences that were long enough to page: outages that nobody recorded, or a change of hours."""

import numpy as np

from watchdog.volume.curve import SLOT, SLOTS_PER_DAY, Curve, Floats
from watchdog.volume.past import Lesson
from watchdog.volume.pattern import SLOTS_PER_WEEK
from watchdog.volume.surprise import surprise_per_slot
from watchdog.volume.timeline import Flags, Indices

NEW_HOURS = 3  # silences at the same time, with no call at that time in between


def misleading_slots(lesson: Lesson, seen: Floats, surprise: Floats, limit: float) -> Flags:
    """Those not to learn from: a silence that has not recurred, and the time before the hours changed."""
    timeline, misleading = lesson.timeline, np.zeros(len(seen), bool)
    if not (lapses := _longer_than(limit, lesson, surprise)):
        return misleading
    is_lone = np.any(lapses, axis=0) & (_lapses_at(timeline.of_week, lapses) == 1)
    lapses = _with_those_hidden(lapses, lesson, seen, limit)
    for places in (timeline.of_week, timeline.of_week % SLOTS_PER_DAY):
        since = _at_or_after(places, np.any(lapses, axis=0))
        calls_since = np.bincount(places, seen * since)[places]
        has_changed = (_lapses_at(places, lapses) >= NEW_HOURS) & (calls_since == 0)
        misleading |= has_changed & ~since
        is_lone &= ~has_changed
    return np.asarray(misleading | is_lone)


def _with_those_hidden(lapses: list[Flags], lesson: Lesson, seen: Floats, limit: float) -> list[Flags]:
    """Some show only once the others no longer make silence look usual."""
    surprise = surprise_per_slot(lesson.timeline, seen, lesson.watched & ~np.any(lapses, axis=0))
    found = _longer_than(limit, lesson, surprise)
    return _with_those_hidden(found, lesson, seen, limit) if len(found) > len(lapses) else lapses


def _longer_than(limit: float, lesson: Lesson, surprise: Floats) -> list[Flags]:
    """The watched slots of each silence that was so surprising."""
    timeline, gaps = lesson.timeline, lesson.gaps
    gaps = gaps[(gaps[:, 1] - gaps[:, 0]) * surprise.max() > limit * SLOT]  # most are far too short
    totals = Curve.summing(timeline.starts[0], surprise * lesson.watched).at_each(gaps)
    long = gaps[totals[:, 1] - totals[:, 0] > limit]
    return [timeline.touching(start, end) & lesson.watched for start, end in long.tolist()]


def _lapses_at(places: Indices, lapses: list[Flags]) -> Indices:
    """For each slot, how many of the lapses touched its place in the week or the day."""
    touched = np.concatenate([np.unique(places[lapse]) for lapse in lapses])
    return np.bincount(touched, minlength=SLOTS_PER_WEEK)[places]


def _at_or_after(places: Indices, marked: Flags) -> Flags:
    """For each slot, whether it or an earlier one in the same place is marked."""
    first = np.full(SLOTS_PER_WEEK, len(places))
    np.minimum.at(first, places[marked], np.flatnonzero(marked))
    return np.arange(len(places)) >= first[places]
