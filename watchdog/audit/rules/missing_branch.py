"""A condition with no false branch, or a router with no default, strands the callers who do not fit."""

from collections.abc import Iterator

from watchdog.audit.failure_paths import (
    CONSEQUENCES,
    FATAL,
)
from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Kind, On


def check(review: Review) -> Iterator[Fault]:
    for graph in review.graphs:
        answers = {each for step in graph.live if step.kind is Kind.LISTEN for each in graph.targets(step)}
        for step in graph.awaited:
            if step.kind is Kind.CONDITION and not graph.targets(step, On.FALSE):
                lack, fix = "no false branch: when its condition does not hold", "Connect the false branch."
            elif step.kind is Kind.ROUTER and not graph.targets(step, On.DEFAULT, On.ANY):
                lack, fix = "no default: when no case fits", "Add a default that asks again or gets a person."
            else:
                continue
            # A router's cases may cover all that a system can send, but never all that a caller can say.
            will_happen = step.kind is Kind.CONDITION or step in answers
            level = Level.ERROR if will_happen and step.unhandled in FATAL else Level.WARNING
            yield Fault(level, step.at, step.name, f"has {lack}, {CONSEQUENCES[step.unhandled]}.", fix)
