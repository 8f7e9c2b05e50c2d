"""An agent of a kind that its platform no longer runs answers no calls."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    if (agent := review.agent).retired:
        says = f"{agent.retired}: a caller gets no agent."
        yield Fault(Level.ERROR, agent.at, agent.name, says, "Rebuild it in a form that the platform runs.")
