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
    for graph in review.graphs:
        if any(map(is_for_failure, graph.flow.anywhere)):
            continue
        for step in graph.live:
            covered = step.lost_failure_edge or step.unhandled is Unhandled.ERROR_FLOW
            if step.kind is Kind.CALL and not (covered or failure_targets(graph, step)):
                judge = _in_workflow if graph.flow.endpoints else _in_call
                if not (standing_rule and carries_on(graph, step)):
                    yield from judge(graph, step)


def _in_call(graph: Graph, step: Step) -> Iterator[Fault]:
    regardless = carries_on(graph, step)
    # A case such as "the look-up has finished" may be taken after a failure too.
    if any(map(looks_for_failure, regardless + graph.targets(step, On.CASE))):
        return
    if regardless:
        says = "has no failure path: if it fails, the flow goes on, and the caller hears that it worked."
        yield Fault(Level.WARNING, step.at, step.name, says, FIX)
    else:
        level = Level.ERROR if step.unhandled in FATAL else Level.WARNING
        says = f"has no failure path: if it fails, {CONSEQUENCES[step.unhandled]}."
        yield Fault(level, step.at, step.name, says, FIX)


def _in_workflow(graph: Graph, step: Step) -> Iterator[Fault]:
    if carries_on(graph, step):
        return  # on purpose; whether the reply then lies is another rule's
    if step in graph.awaited:
        says = f"has no failure path: if it fails, {CONSEQUENCES[step.unhandled]}."
        yield Fault(Level.WARNING, step.at, step.name, says, WORKFLOW_FIX)
    elif any(map(writes, step.tools)) and not (
        graph.flow.reports_errors and step.unhandled is Unhandled.HTTP_ERROR
    ):
        says = "has no failure path: if it fails, what it was to save or send is lost, and nobody is told."
        yield Fault(Level.WARNING, step.at, step.name, says, "Set an error workflow that tells a person.")
