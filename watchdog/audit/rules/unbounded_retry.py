"""Retries with no bound keep the caller waiting for as long as the outage lasts."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    for tool in review.used_tools:
        for repeat in review.repeats[tool]:
            if repeat.is_unbounded:
                yield Fault(
                    Level.ERROR if repeat.is_certain else Level.WARNING,
                    repeat.at,
                    tool.name,
                    f"keeps the caller waiting for as long as it is down: {repeat}.",
                    "Retry once at most, then offer a transfer or take a message.",
                    repeat.line,
                )
