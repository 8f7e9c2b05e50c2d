from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from watchdog.core.calendar import Calendar
from watchdog.volume.curve import DAY, SLOT, Curve

HISTORY = timedelta(weeks=8)


@dataclass(frozen=True)
class Model:
    learning: bool
    calls: Curve

    def expected(self, start: datetime, end: datetime) -> float:
        return self.calls.at(end.timestamp()) - self.calls.at(start.timestamp())


def learn(
    calls: Sequence[datetime],
    *,
    calendar: Calendar,
    day: date,
    excluded: Sequence[tuple[datetime, datetime]] = (),
) -> Model:
    midnight = calendar.start_of(day).timestamp()
    start = midnight - HISTORY.total_seconds()
    past = np.array([at for call in calls if start <= (at := call.timestamp()) < midnight])
    days = (midnight - past.min(initial=midnight)) / DAY
    week = 7 * DAY // SLOT
    counts = np.bincount(((past - start) // SLOT % week).astype(int), minlength=week)
    return Model(days < 10, Curve.summing(start, np.tile(counts / max(days / 7, 1), 10)))
