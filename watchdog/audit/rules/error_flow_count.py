"""A bot has exactly one error flow."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Purpose


def check(review: Review) -> Iterator[Fault]:
    agent = review.agent
    error_flows = [flow for flow in agent.flows if flow.purpose is Purpose.ERROR]
    if not error_flows and any(flow.engine.needs_error_flow for flow in agent.flows):
        says = "has no error flow: when anything fails, the caller is dropped without a word."
        yield Fault(Level.ERROR, agent.at, agent.name, says, "Add one that apologises and hangs up.")
    for flow in error_flows[1:]:
        says = f"is a second error flow, beside {error_flows[0].name}: a caller may get either."
        yield Fault(Level.ERROR, flow.at, flow.name, says, "Keep one.")
