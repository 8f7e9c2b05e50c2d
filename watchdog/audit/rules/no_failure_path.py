"""A step that calls out needs somewhere to go when that fails."""

from collections.abc import Iterator

from watchdog.audit.failure_paths import (
    CONSEQUENCES,
    FATAL,
    carries_on,
    failure_targets,
    is_for_failure,
    looks_for_failure,
)
from watchdog.audit.graph import Graph
from watchdog.audit.review import Fault, Review, first_mention, writes
from watchdog.core.finding import Level
from watchdog.core.flow import Kind, On, Step, Unhandled
from watchdog.core.prose.failures import failure_rule

FIX = "Connect its failure to a step that says so, and offers a transfer or takes a message."
WORKFLOW_FIX = "Connect its failure to a reply that tells the agent what went wrong and what to offer."


def check(review: Review) -> Iterator[Fault]:
    said_in_steps = {text.at for _, step in review.steps() for text in step.says}
    standing_rule = first_mention(
        (text for text in review.texts if text.at not in said_in_steps), failure_rule
    )
    for graph in (graph for graph in review.graphs if not any(map(is_for_failure, graph.flow.anywhere))):
        for step in (step for step in graph.live if _is_uncovered(graph, step)):
            regardless = carries_on(graph, step)
            # Whether a workflow that carries on then lies in its reply is another rule's.
            if regardless and (standing_rule or graph.flow.endpoints):
                continue
            # A case such as "the look-up has finished" may be taken after a failure too.
            if not any(map(looks_for_failure, regardless + graph.targets(step, On.CASE))):
                yield from _judge(graph, step)


def _is_uncovered(graph: Graph, step: Step) -> bool:
    is_another_rules = step.lost_failure_edge or step.unhandled is Unhandled.ERROR_FLOW
    return step.kind is Kind.CALL and not (is_another_rules or failure_targets(graph, step))


def _judge(graph: Graph, step: Step) -> Iterator[Fault]:
    def fault(level: Level, then: str, fix: str) -> Fault:
        return Fault(level, step.at, step.name, f"has no failure path: if it fails, {then}.", fix)

    if step not in graph.awaited:
        is_reported = graph.flow.reports_errors and step.unhandled is Unhandled.HTTP_ERROR
        if any(map(writes, step.tools)) and not is_reported:
            then = "what it was to save or send is lost, and nobody is told"
            yield fault(Level.WARNING, then, "Have its failure tell a person, as an error workflow does.")
    elif carries_on(graph, step):
        yield fault(Level.WARNING, "the flow goes on, and the caller hears that it worked", FIX)
    else:
        level = Level.ERROR if step.unhandled in FATAL else Level.WARNING
        yield fault(level, CONSEQUENCES[step.unhandled], WORKFLOW_FIX if graph.flow.endpoints else FIX)
