"""Run a call log past the model and its deadlines as the daemon would have, with every probe passing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from watchdog.core.calendar import Calendar
from watchdog.volume.deadlines import Deadlines, LastProof, deadlines
from watchdog.volume.model import learn_from_seconds


class Step(NamedTuple):
    """One proof of life, and what was decided on it."""

    at: datetime
    is_call: bool
    due: Deadlines


@dataclass(frozen=True)
class Silence:
    last_call_at: datetime
    paged_at: datetime
    next_call_at: datetime
    calls_expected: float  # by the time of the page


@dataclass(frozen=True)
class Replay:
    steps: list[Step]
    silences: list[Silence]
    learned_at: datetime | None  # from when silence could page


def replay(calls: Sequence[datetime], calendar: Calendar, probes_per_day: float) -> Replay:
    """What would have been decided from the first call to the last. `calls` are in order."""
    seconds = np.array([call.timestamp() for call in calls])
    model_of = lru_cache(maxsize=1)(partial(learn_from_seconds, seconds, calendar))
    steps: list[Step] = []
    silences: list[Silence] = []
    probe_at = learned_at = None
    for call, next_call in zip(calls, [*calls[1:], *calls[-1:]], strict=True):
        at, paged = call, False
        while True:
            model = model_of(calendar.day_of(at))
            due = deadlines(model, LastProof(call, probe_at), probes_per_day)
            steps.append(Step(at, at == call, due))
            if not learned_at and not model.learning:
                learned_at = at
            following = min(due.next_probe_at or next_call, next_call)
            page = due.silence_page_at
            if page and not paged and page <= following and page < next_call:
                page, paged = max(page, at), True
                silences.append(Silence(call, page, next_call, round(model.expected(call, page), 1)))
            if following == next_call:
                break
            at = probe_at = following
    return Replay(steps, silences, learned_at)
