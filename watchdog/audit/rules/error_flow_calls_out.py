"""An error flow that calls out can fail in its turn, with nothing left to catch it."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Purpose


def check(review: Review) -> Iterator[Fault]:
    for graph, step in review.steps():
        if graph.flow.purpose is Purpose.ERROR and step.tools:
            says = "calls out from the error flow: if the same outage fails it, the caller is dropped."
            yield Fault(Level.WARNING, step.at, step.name, says, "Keep the error flow to fixed words.")
