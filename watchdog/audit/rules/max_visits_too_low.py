"""Where visits are counted, the step with the fewest ends the whole loop."""

from collections.abc import Iterator

from watchdog.audit.loops import counted_loops
from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    for loop in (loop for graph in review.graphs for loop in counted_loops(graph)):
        rounds = loop.rounds or 0
        for step in loop.steps:
            if rounds and (step.max_visits or 1) < max(rounds, 2):
                allowed = f"maxVisits {step.max_visits}" if step.max_visits else "no maxVisits"
                meant = f"a loop of {rounds} rounds" if rounds > 1 else "a loop"
                yield Fault(
                    # The step may lie on a side path that few rounds take.
                    Level.WARNING if (step.max_visits or 1) > 1 else Level.ERROR,
                    step.visits_at or step.at,
                    step.name,
                    f"has {allowed} in {meant}: the run is cut off there, and the caller with it.",
                    f"Set maxVisits to {max(rounds, 2)} or more on every step of the loop.",
                )
