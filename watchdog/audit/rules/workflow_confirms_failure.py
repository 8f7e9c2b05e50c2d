"""A workflow that carries on past a failed write confirms a booking that was never made."""

from collections.abc import Iterator

from watchdog.audit.failure_paths import (
    carries_on,
    looks_for_failure,
)
from watchdog.audit.graph import is_reply
from watchdog.audit.review import Fault, Review, writes
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    for graph in (graph for graph in review.graphs if graph.flow.endpoints):
        writers = [step for step in graph.awaited if any(map(writes, step.tools))]
        # Once the main write has succeeded, a failed log entry or text is rightly passed over.
        safe = graph.onward(step for step in writers if not carries_on(graph, step))
        ends = (step for step in graph.awaited if is_reply(step) or not step.exits)
        unchecked = graph.leading_to(ends, stop_at=looks_for_failure)
        for step in writers:
            blind = [
                each for each in carries_on(graph, step) if each in unchecked and not looks_for_failure(each)
            ]
            if blind and step not in safe:
                yield Fault(
                    Level.WARNING,
                    step.at,
                    step.name,
                    "sends its failures down the same path as its successes, and nothing checks before the "
                    "reply: a caller's booking or message is confirmed, and lost.",
                    "Use its error output, and connect that to a reply that says it failed.",
                )
