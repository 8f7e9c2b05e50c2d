"""An error flow leaves only to hang up."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Kind, Purpose


def check(review: Review) -> Iterator[Fault]:
    purposes = {flow.name: flow.purpose for flow in review.agent.flows}
    for graph, step in review.steps():
        leaves = graph.flow.purpose is Purpose.ERROR and step.kind is Kind.JUMP
        if leaves and purposes.get(step.jumps_to) is not Purpose.HANG_UP:
            yield Fault(
                Level.ERROR,
                step.at,
                step.name,
                f"leaves the error flow for {step.jumps_to}: the caller can meet the same error for ever.",
                "Go to a hang-up flow instead.",
            )
