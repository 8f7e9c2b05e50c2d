"""A loop with no cap holds the caller for as long as the fault lasts."""

from collections.abc import Iterator

from watchdog.audit.loops import Loop, counted_loops, unattended_loops
from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Kind


def check(review: Review) -> Iterator[Fault]:
    for graph in review.graphs:
        if graph.flow.engine.counts_visits:
            yield from (_unraised(loop) for loop in counted_loops(graph) if not loop.rounds)
        else:
            yield from (
                _endless(loop)
                for loop in unattended_loops(graph)
                if not loop.is_capped and loop.steps[0] in graph.awaited
            )


def _endless(loop: Loop) -> Fault:
    # A condition may count rounds in some way that we do not recognise.
    certain = (
        not any(step.kind in (Kind.CONDITION, Kind.ROUTER) for step in loop.steps) and not loop.conditions
    )
    return Fault(
        Level.ERROR if certain and any(step.kind is Kind.CALL for step in loop.steps) else Level.WARNING,
        loop.steps[0].at,
        loop.steps[0].name,
        f"starts a loop with no cap ({loop}): while something stays down, the caller goes round and round.",
        "Count the rounds, and after two or three offer a transfer or take a message.",
    )


def _unraised(loop: Loop) -> Fault:
    return Fault(
        Level.ERROR,
        loop.steps[0].at,
        loop.steps[0].name,
        f"starts a loop with no cap ({loop}): no step sets maxVisits, so the engine decides when the caller "
        "is cut off.",
        "Set maxVisits on each of its steps, and add a loop_exhausted edge.",
    )
