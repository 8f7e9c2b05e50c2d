"""The calls of a healthy line, with the noise that real ones have."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from random import Random

from watchdog.sandbox.calls import Errand, Manner

MANNERS: dict[Manner, int] = {"books": 46, "asks": 36, "hangs-up": 10, "silent": 4, "robocall": 4}
MISHAPS = {"slow-model": 0.015, "tool-retried": 0.02, "call-dropped": 0.003}  # shares of calls
FAILED_POLLS = dict.fromkeys(("platform-api-down", "twilio-api-down"), 0.002)  # shares of requests
BY_HOUR = [0.1] * 7 + [1, 6, 10, 10, 9, 7, 8, 8, 7, 6, 2, 1, 0.5, 0.3, 0.2, 0.1, 0.1]
WEEKEND_SHARE = 0.1
MEAN_QUESTIONS = 2.0
NAMES = ("Alex", "Sam", "Robin", "Jo", "Chris", "Pat")


def ordinary_calls(
    since: datetime, until: datetime, per_day: float, chance: Random
) -> Iterator[tuple[datetime, Errand]]:
    """Poisson arrivals, `per_day` on an average weekday, mostly in the office hours of `since`'s zone."""
    day = since.date()
    while (midnight := datetime.combine(day, time(), since.tzinfo)) < until:
        mean = per_day * (1 if day.weekday() < 5 else WEEKEND_SHARE)
        for hour, weight in enumerate(BY_HOUR):
            elapsed, rate = 0.0, mean * weight / sum(BY_HOUR)
            while rate and (elapsed := elapsed + chance.expovariate(rate)) < 1:
                at = midnight + timedelta(hours=hour, seconds=int(elapsed * 3600))
                if since <= at < until:
                    yield at, _errand(Random(chance.random()))
        day += timedelta(days=1)


def _errand(chance: Random) -> Errand:
    [manner] = chance.choices(list(MANNERS), list(MANNERS.values()))
    return Errand(
        name=chance.choice(NAMES) if manner == "books" else None,
        manner=manner,
        questions=int(chance.expovariate(1 / MEAN_QUESTIONS)),
        faults=frozenset(name for name, share in MISHAPS.items() if chance.random() < share),
        chance=chance,
    )
