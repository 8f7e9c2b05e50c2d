"""A side effect before the first reply can be skipped, and the caller has heard nothing yet."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review, effect_of, writes
from watchdog.core.finding import Level
from watchdog.core.flow import Kind, Step

FIX = 'Put a reply such as "One moment, I am booking that" before it.'


def check(review: Review) -> Iterator[Fault]:
    for graph in (graph for graph in review.graphs if graph.flow.engine.needs_first_reply):
        for step in graph.onward(graph.starts, stop_at=_acknowledges):
            for tool in () if _acknowledges(step) else step.tools:
                if writes(tool):
                    says = "acts before the caller has had any acknowledgement, and so can be skipped."
                    yield Fault(Level.WARNING, step.at, step.name, says, FIX)
                elif effect_of(tool) is None:
                    says = (
                        "runs before any acknowledgement, and whether it has a side effect is not checkable."
                    )
                    yield Fault(Level.NOTE, step.at, step.name, says, f"If it has: {FIX}")


def _acknowledges(step: Step) -> bool:
    return step.kind is Kind.SAY or bool(step.says)
