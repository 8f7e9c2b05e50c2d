"""Run a call log past the model and its deadlines as the daemon would have, with every probe passing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from watchdog.core.calendar import Calendar
from watchdog.volume.curve import SLOT, SLOTS_PER_DAY, Floats
from watchdog.volume.deadlines import Deadlines, LastProof, deadlines
from watchdog.volume.model import Model, learn_from_seconds
from watchdog.volume.timeline import Flags


class Step(NamedTuple):
    at: datetime
    is_call: bool
    due: Deadlines


@dataclass(frozen=True)
class Proofs:
    """Every call and probe in order, and the deadlines that each set. Epoch seconds; infinity is never."""

    at: Floats
    is_call: Flags
    next_probe_at: Floats
    silence_page_at: Floats


@dataclass(frozen=True)
class Silence:
    last_call_at: datetime
    paged_at: datetime
    next_call_at: datetime
    calls_expected: float  # by the time of the page


@dataclass(frozen=True)
class Drop:
    since: datetime
    paged_at: datetime
    calls_seen: int  # between those two
    calls_expected: float
    recovered_at: datetime | None = None


@dataclass(frozen=True)
class Replay:
    proofs: dict[float, Proofs]  # by the budget of probes a day
    silences: list[Silence]
    drops: list[Drop]
    learned_at: datetime | None  # from when silence could page
    week: Floats  # usual calls by the log's end: seven rows from Monday, of 96 local quarter-hours

    @property
    def steps(self) -> list[Step]:
        def moment(seconds: float) -> datetime | None:
            return None if seconds == math.inf else datetime.fromtimestamp(seconds, UTC)

        rows = zip(*vars(next(iter(self.proofs.values()))).values(), strict=True)
        return [
            Step(datetime.fromtimestamp(at, UTC), is_call, Deadlines(moment(probe), moment(page)))
            for at, is_call, probe, page in rows
        ]


def replay(
    calls: Sequence[datetime],
    calendar: Calendar,
    *budgets: float,
    progress: Callable[[int, int], object] = lambda done, days: None,
) -> Replay:
    """What would have been decided from the first call to the last. `calls` are in order."""
    seconds = np.array([call.timestamp() for call in calls])
    models: dict[date, Model] = {}
    silences, learned_at = [], None
    proofs, week = {}, np.zeros((7, SLOTS_PER_DAY))
    for number, budget in enumerate(budgets):
        rows, probe_at = [], None
        for call, next_call in zip(calls, [*calls[1:], *calls[-1:]], strict=True):
            at, paged = call, number > 0
            while True:
                if (day := calendar.day_of(at)) not in models:
                    models[day] = learn_from_seconds(seconds, calendar, day)
                    progress(len(models), (calendar.day_of(calls[-1]) - calendar.day_of(calls[0])).days + 1)
                model = models[day]
                due = deadlines(model, LastProof(call, probe_at), budget)
                page = due.silence_page_at
                ends = (each.timestamp() if each else math.inf for each in (due.next_probe_at, page))
                rows.append((at.timestamp(), at == call, *ends))
                if not learned_at and not model.learning:
                    learned_at = at
                following = min(due.next_probe_at or next_call, next_call)
                if page and not paged and page <= following and page < next_call:
                    page, paged = max(page, at), True
                    silences.append(Silence(call, page, next_call, round(model.expected(call, page), 1)))
                if following == next_call:
                    break
                at = probe_at = following
        at_, is_call, probe_due, page_due = np.array(rows).reshape(-1, 4).T
        proofs[budget] = Proofs(at_, is_call == 1, probe_due, page_due)
    if calls:
        monday, slot = calendar.start_of(day - timedelta(day.weekday())), timedelta(seconds=SLOT)
        week.flat = [model.expected(monday + n * slot, monday + (n + 1) * slot) for n in range(week.size)]
    return Replay(proofs, silences, [], learned_at, week)
