"""A step with a failure edge needs a success edge beside it."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Kind, On


def check(review: Review) -> Iterator[Fault]:
    for graph, step in review.steps():
        enough = (On.SUCCESS,) if graph.flow.engine.needs_success_edge else (On.SUCCESS, On.NEXT, On.ANY)
        lopsided = graph.targets(step, On.FAILURE) and not graph.targets(step, *enough, On.CASE, On.DEFAULT)
        # The last step of a workflow needs no way on.
        if lopsided and step.kind is Kind.CALL and not graph.flow.endpoints:
            yield Fault(
                Level.ERROR if graph.flow.engine.needs_success_edge else Level.WARNING,
                step.at,
                step.name,
                "has a failure edge but no success edge: when it works, the caller is not told.",
                "Add an edge for success, labelled as such.",
            )
