"""A line's answered calls against what is usual, with its probes and incidents."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise

import numpy as np
from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.observation import Outcome
from watchdog.store import probes
from watchdog.store.incidents import Incident
from watchdog.volume.lessons import model_of, past_of

HOURS_A_BAR = {2: 1, 7: 3, 28: 24}  # by the days shown
USUAL_DAYS = 7
SPREAD = 1.645  # standard deviations, within which nine counts in ten fall
_WORST_LAST = [Outcome.PASS, Outcome.UNKNOWN, Outcome.FAIL]


@dataclass(frozen=True)
class Bar:
    start: datetime  # on the line's clock
    calls: int
    low: int
    high: int
    probe: Outcome | None  # the worst of that time


@dataclass(frozen=True)
class Stretch:
    """From and to, counted in bars."""

    incident: Incident
    start: float
    end: float


@dataclass(frozen=True)
class Traffic:
    days: int
    hours_a_bar: int
    bars: list[Bar]
    expected: float | None  # None while the line's week is being learnt
    stretches: list[Stretch]
    labels: list[tuple[int, str]]

    @property
    def calls(self) -> int:
        return sum(bar.calls for bar in self.bars)

    @property
    def greatest(self) -> float:
        return max(max(bar.calls, bar.high) for bar in self.bars)


def traffic(tx: Session, line: Line, incidents: Sequence[Incident], days: int, now: datetime) -> Traffic:
    days = days if days in HOURS_A_BAR else USUAL_DAYS
    today, step = line.calendar.day_of(now), timedelta(hours=HOURS_A_BAR[days])
    midnight = datetime.combine(today - timedelta(days - 1), time(), line.timezone)
    # Stepping by the wall clock keeps bars on the hour across a change of clocks.
    starts = [at for n in range(timedelta(days) // step) if (at := midnight + n * step) <= now]
    edges = np.maximum.accumulate([at.timestamp() for at in (*starts, now)]).tolist()
    first, model = midnight.astimezone(UTC), model_of(tx, line, today)

    counts = np.diff(np.searchsorted(past_of(tx, line, first, now).calls, edges))
    outcomes: list[list[Outcome]] = [[] for _ in starts]
    for probe in probes.dialled_between(tx, line.id, first, now):
        if probe.verdict and probe.dialled_at:
            place = bisect_right(edges, probe.dialled_at.timestamp(), hi=len(starts)) - 1
            outcomes[place].append(probe.verdict.worst.outcome)
    bands = [(0, 0) if model.learning else _band(model.expected(*ends)) for ends in pairwise(edges)]

    def place_of(moment: datetime) -> float:
        return float(np.interp(moment.timestamp(), edges, range(len(edges))))

    return Traffic(
        days=days,
        hours_a_bar=HOURS_A_BAR[days],
        bars=[
            Bar(start, int(calls), *band, max(seen, key=_WORST_LAST.index, default=None))
            for start, calls, band, seen in zip(starts, counts, bands, outcomes, strict=True)
        ],
        expected=None if model.learning else model.expected(edges[0], edges[-1]),
        stretches=[
            Stretch(each, place_of(each.since), place_of(each.closed_at or now))
            for each in incidents
            if (each.closed_at or now) >= first
        ],
        labels=[(place, label) for place, at in enumerate(starts) if (label := _label(at, days))],
    )


def _band(expected: float) -> tuple[int, int]:
    """Poisson's 5th and 95th percentiles, by the Cornish-Fisher expansion."""
    middle, reach = expected + (SPREAD**2 - 1) / 6, SPREAD * math.sqrt(max(expected, 0))
    return max(round(middle - reach), 0), round(middle + reach)


def _label(at: datetime, days: int) -> str:
    if at.hour:
        return f"{at:%H:%M}" if days < USUAL_DAYS and at.hour == 12 else ""
    return f"{at:%a}" if days <= USUAL_DAYS else f"{at.day} {at:%b}" * (at.weekday() == 0)
