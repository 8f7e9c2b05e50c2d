"""A month in a line's time zone, and arithmetic on stretches of time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import TypeVar
from zoneinfo import ZoneInfo

from watchdog.core.errors import UserError

Period = tuple[datetime, datetime]  # without its end. In UTC, where subtraction heeds a change of the clocks
Label = TypeVar("Label")


@dataclass(frozen=True)
class Month:
    first: date
    zone: ZoneInfo

    @classmethod
    def of(cls, at: datetime, zone: ZoneInfo) -> "Month":
        return cls(at.astimezone(zone).date().replace(day=1), zone)

    @classmethod
    def parse(cls, text: str, zone: ZoneInfo) -> "Month":
        if not (found := re.fullmatch(r"(2[0-9]{3})-(0?[1-9]|1[0-2])", text.strip())):
            raise UserError(f"{text!r} is not a month.", fix="Write it like 2027-03.")
        return cls(date(int(found[1]), int(found[2]), 1), zone)

    def __str__(self) -> str:
        return f"{self.first:%Y-%m}"

    @property
    def previous(self) -> "Month":
        return Month((self.first - timedelta(days=1)).replace(day=1), self.zone)

    @property
    def days(self) -> dict[date, Period]:
        after = (self.first + timedelta(days=31)).replace(day=1)
        dates = [self.first + timedelta(days=each) for each in range((after - self.first).days + 1)]
        midnights = (datetime.combine(each, time(), self.zone).astimezone(UTC) for each in dates)
        return dict(zip(dates, pairwise(midnights), strict=False))

    @property
    def period(self) -> Period:
        first, *_, last = self.days.values()
        return first[0], last[1]


def overlap(one: Period, other: Period) -> timedelta:
    return max(min(one[1], other[1]) - max(one[0], other[0]), timedelta())


def gaps(periods: Iterable[Period], whole: Period) -> Iterator[Period]:
    """What none of them covers."""
    reached, end = whole
    for start, stop in [*sorted(periods), (end, end)]:
        if reached < min(start, end):
            yield reached, min(start, end)
        reached = max(reached, stop)


def paint(whole: Period, coats: Mapping[Label, Iterable[Period]], rest: Label) -> list[tuple[Label, Period]]:
    """Give each moment exactly one label: the first in `coats` that covers it, or else `rest`."""
    changes: dict[datetime, Counter[Label]] = {edge: Counter() for edge in whole}
    for label, periods in coats.items():
        for period in (each for each in periods if overlap(each, whole)):
            changes.setdefault(max(period[0], whole[0]), Counter())[label] += 1
            changes.setdefault(min(period[1], whole[1]), Counter())[label] -= 1
    covering, painted = Counter[Label](), list[tuple[Label, Period]]()
    for start, end in pairwise(sorted(changes)):
        covering.update(changes[start])
        label = next((each for each in coats if covering[each]), rest)
        began = painted.pop()[1][0] if painted and painted[-1][0] == label else start
        painted.append((label, (began, end)))
    return painted
