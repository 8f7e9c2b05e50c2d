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
        for step in graph.awaited:
            if step.kind is Kind.CONDITION and not graph.targets(step, On.FALSE):
                lack, fix = "no false branch: when its condition does not hold", "Connect the false branch."
            elif step.kind is Kind.ROUTER and not graph.targets(step, On.DEFAULT, On.ANY):
                lack, fix = "no default: when no case fits", "Add a default that asks again or gets a person."
            else:
                continue
            level = Level.ERROR if step.unhandled in FATAL else Level.WARNING
            yield Fault(level, step.at, step.name, f"has {lack}, {CONSEQUENCES[step.unhandled]}.", fix)
