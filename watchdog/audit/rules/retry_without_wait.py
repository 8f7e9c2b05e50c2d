"""A retry with no pause meets the same failure, and adds to the load that caused it."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    for tool in review.used_tools:
        for repeat in review.repeats[tool]:
            if repeat.is_immediate:
                yield Fault(
                    Level.NOTE if repeat.times == 1 else Level.WARNING,
                    repeat.at,
                    tool.name,
                    f"gets no time to recover: {repeat} with no pause, so one blip still fails the caller.",
                    "Wait about a second between attempts.",
                )
