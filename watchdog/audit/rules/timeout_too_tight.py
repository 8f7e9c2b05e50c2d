"""A timeout below what a tool really takes fails callers whom it would have served."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review, writes
from watchdog.core.finding import Level
from watchdog.core.words import seconds


def check(review: Review) -> Iterator[Fault]:
    for tool in review.used_tools:
        latency, timeout = review.expectations.latencies.get(tool.name), tool.timeout
        if latency and timeout and timeout.ms and latency.is_cut_by(timeout.ms):
            p99 = seconds(latency.p99_ms) if latency.p99_ms > timeout.ms else "at least that"
            twice = " What they asked for may go through all the same." if writes(tool) else ""
            yield Fault(
                Level.WARNING,
                timeout.at,
                tool.name,
                f"is cut off after {seconds(timeout.ms)}, but its p99 over {len(latency.answers_ms)} runs "
                f"is {p99}: some callers hear that it failed when it was only slow.{twice}",
                "Make the tool faster, or raise the timeout.",
            )
