"""A failure path that names no real edge looks like cover and gives none."""

from collections.abc import Iterator

from watchdog.audit.failure_paths import (
    CONSEQUENCES,
)
from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    for _, step in review.steps():
        if step.lost_failure_edge:
            yield Fault(
                Level.ERROR,
                step.lost_failure_edge,
                step.name,
                f"has an error_edge_id that matches no edge: if it fails, {CONSEQUENCES[step.unhandled]}.",
                "Give an edge from this step that id. A second edge between the same two steps is dropped.",
            )
