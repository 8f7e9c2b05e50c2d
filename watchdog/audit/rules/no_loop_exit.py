"""A capped loop needs a way out for when its rounds are used up."""

from collections.abc import Iterator

from watchdog.audit.failure_paths import (
    CONSEQUENCES,
)
from watchdog.audit.loops import counted_loops
from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    for loop in (loop for graph in review.graphs for loop in counted_loops(graph)):
        if loop.rounds and not loop.exhaustible:
            first = loop.steps[0]
            yield Fault(
                Level.ERROR,
                first.at,
                first.name,
                f"starts a loop with no loop_exhausted edge ({loop}): when its rounds are used up, "
                f"{CONSEQUENCES[first.unhandled]}.",
                "Add a loop_exhausted edge to a step that offers a person or takes a message.",
            )
