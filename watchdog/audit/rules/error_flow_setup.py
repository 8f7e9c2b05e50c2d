"""An error flow is a subflow, and never the default."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Purpose


def check(review: Review) -> Iterator[Fault]:
    for flow in (flow for flow in review.agent.flows if flow.purpose is Purpose.ERROR):
        if flow.is_default:
            says = "is both the error flow and the default: callers hear its apology when nothing has failed."
            yield Fault(Level.ERROR, flow.at, flow.name, says, "Make another flow the default.")
        if not flow.is_subflow:
            says = "is the error flow but not a subflow: a caller can end up in it when nothing has failed."
            yield Fault(Level.ERROR, flow.at, flow.name, says, "Make it a subflow.")
