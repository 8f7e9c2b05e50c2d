"""Notice that far fewer calls are coming in than usual, although they have not stopped.

Each call is judged by the stretch before it in which a telling number of calls were expected.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from watchdog.volume.deadlines import moment, page_deadline
from watchdog.volume.model import Model
from watchdog.volume.pace import paces, stretch_start
from watchdog.volume.past import Past

DROPPED, RECOVERED = 0.35, 0.7  # shares of the calls expected


@dataclass(frozen=True)
class Tally:
    since: float
    seen: int
    expected: float


def drop_at(model: Model, past: Past, at: float, pace: float) -> Tally | None:
    """The shortfall, if the call at that time, and at that pace, ends a stretch with far too few."""
    if pace > DROPPED or past.calendar.is_in_closure(moment(at)):
        return None
    tally, end = _tally(model, past, at, 1), past.calls.searchsorted(at, "right")
    # One long gap is a silence, and is paged as one or not at all.
    edges = np.append(tally.since, past.calls[end - tally.seen : end])
    gaps = zip(pairwise(edges.tolist()), paces(model, past, edges).tolist(), strict=False)
    for (call, following), pace_then in gaps:
        is_most = model.expected(call, following) > tally.expected / 2
        if is_most or page_deadline(model, call, pace_then) < following:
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
