"""Notice that far fewer calls are coming in than usual, although they have not stopped.

Each call is judged by the stretch before it in which a telling number of calls were expected.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from watchdog.volume.curve import Floats
from watchdog.volume.deadlines import moment, page_deadline
from watchdog.volume.model import Model
from watchdog.volume.past import Past
from watchdog.volume.timeline import Flags

DROPPED, RECOVERED = 0.35, 0.7  # shares of the calls expected


@dataclass(frozen=True)
class Tally:
    since: float
    seen: int
    expected: float


def stretch_start(model: Model, at: float, share: float = 1) -> float:
    return model.calls.reaches(model.calls.at(at) - share * model.telling_calls)


def suspects(model: Model, past: Past, calls: Floats) -> Flags:
    """Which of these calls `drop_at` might find a drop at: a quick sieve for a long log."""
    most = int(min(DROPPED * model.telling_calls, len(past.calls))) + 2
    earlier = past.calls[np.maximum(past.calls.searchsorted(calls, "right") - most, 0)]
    return model.calls.at_each(calls) - model.calls.at_each(earlier) >= model.telling_calls - 1


def drop_at(model: Model, past: Past, at: float) -> Tally | None:
    """The shortfall, if the call at that time ends a stretch with far too few."""
    tally, calendar = _tally(model, past, at, 1), past.calendar
    if model.learning or tally.seen > DROPPED * tally.expected or tally.expected < model.telling_calls - 1:
        return None
    if any(start < at and end > tally.since for start, end in past.blind_spots):
        return None
    if any(start <= moment(at) < end for start, end in calendar.closures_on(calendar.day_of(moment(at)))):
        return None
    # One long gap is a silence, and is paged as one or not at all.
    end = int(past.calls.searchsorted(at, "right"))
    for call, following in pairwise([tally.since, *past.calls[end - tally.seen : end].tolist()]):
        if model.expected(call, following) > tally.expected / 2 or page_deadline(model, call) < following:
            return None
    return tally


def recovery_at(model: Model, past: Past, at: float) -> Tally | None:
    """The latest calls, if they are back near their usual number."""
    tally = _tally(model, past, at, 1 / 2)
    return tally if tally.seen >= RECOVERED * tally.expected else None


def _tally(model: Model, past: Past, at: float, share: float) -> Tally:
    since = stretch_start(model, at, share)
    first, end = past.calls.searchsorted((since, at), "right").tolist()
    return Tally(since, end - first, model.expected(since, at))
