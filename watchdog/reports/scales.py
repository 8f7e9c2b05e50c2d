"""Where a chart's marks go, and which shade a value gets."""

import math
from collections.abc import Sequence
from datetime import date

MOST_DATE_LABELS = 6  # what fits across a phone
SHADES = 4
FAINTEST = 0.02  # of the greatest value; less than that is left blank


def shade(value: float, greatest: float) -> int:
    """From 0 for next to nothing, to SHADES for the top share of the range."""
    return math.ceil(SHADES * value / greatest) if value > FAINTEST * greatest else 0


def shade_limits(greatest: float) -> list[float]:
    """The most that each shade above 0 stands for."""
    return [greatest * step / SHADES for step in range(1, SHADES + 1)]


def count_ticks(greatest: float) -> range:
    """A few round whole numbers from 0, the last of them at least `greatest`."""
    steps = (first * 10**power for power in range(12) for first in (1, 2, 5))
    step = next(step for step in steps if 4 * step >= greatest)
    return range(0, max(math.ceil(greatest), 1) + step, step)


def date_ticks(days: Sequence[date]) -> list[tuple[int, str]]:
    """Places among consecutive days, each with its label: years, months, Mondays or days."""
    starts = (
        [(at, f"{day.year}") for at, day in enumerate(days) if (day.month, day.day) == (1, 1)],
        [
            (at, f"{day:%b}" if day.month > 1 else f"{day.year}")
            for at, day in enumerate(days)
            if day.day == 1
        ],
        [(at, f"{day.day} {day:%b}") for at, day in enumerate(days) if day.weekday() == 0],
        [(at, f"{day.day} {day:%b}") for at, day in enumerate(days)],
    )
    ticks = next((ticks for ticks in starts if len(ticks) >= 3), starts[-1])
    return ticks[:: math.ceil(len(ticks) / MOST_DATE_LABELS) or 1]


def percent(part: float, whole: float) -> str:
    return f"{100 * part / whole if whole else 0:.2f}%"
