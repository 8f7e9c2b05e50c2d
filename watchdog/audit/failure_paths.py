"""Where a flow goes when one of its steps fails."""

from watchdog.audit.graph import Graph
from watchdog.core.flow import Exit, Kind, On, Step, Unhandled
from watchdog.core.prose.failures import failure_rule, means_failure

# What the caller then gets. Each continues a sentence.
CONSEQUENCES = {
    Unhandled.UNKNOWN: "the caller may be left on a silent line",
    Unhandled.HANGS_UP: "the call ends without a word",
    Unhandled.RUN_FAILS: "the run stops, and the caller is offered nothing",
    Unhandled.STOCK_APOLOGY: "the run ends with a stock apology",
    Unhandled.OWN_APOLOGY: "the run ends with its error message, and the caller is offered nothing else",
    Unhandled.HTTP_ERROR: "the agent gets a bare HTTP 500, and has to improvise",
    Unhandled.SWALLOWED: "the agent gets no result and no error, and may tell the caller that all is well",
    Unhandled.ERROR_FLOW: "the error flow ends the call",
}
# The conversation is over, whatever any model would have said.
FATAL = (Unhandled.HANGS_UP, Unhandled.RUN_FAILS, Unhandled.STOCK_APOLOGY)


def is_for_failure(way: Exit) -> bool:
    return way.on is On.FAILURE or (way.on is On.CASE and means_failure(way.condition))


def failure_targets(graph: Graph, step: Step) -> list[Step]:
    """The steps that follow a failure and not a success."""
    # Beside cases that name the good outcomes, "else" is the bad one.
    has_cases = any(way.on is On.CASE for way in step.exits)
    bad = [way for way in step.exits if is_for_failure(way) or (way.on is On.DEFAULT and has_cases)]
    good = {way.to for way in step.exits if way.on in (On.NEXT, On.SUCCESS)}
    return [graph.flow.steps[way.to] for way in bad if way.to not in good]


def carries_on(graph: Graph, step: Step) -> list[Step]:
    """The steps that follow whether it fails or not."""
    apart = failure_targets(graph, step)
    return [each for each in graph.targets(step, On.ANY, On.DEFAULT, On.FAILURE) if each not in apart]


def looks_for_failure(step: Step) -> bool:
    """Whether a step may notice that the one before it failed."""
    return (
        step.kind in (Kind.CONDITION, Kind.ROUTER)
        or step.reads_errors
        or any(way.on is On.CASE and is_for_failure(way) for way in step.exits if step.kind is not Kind.CALL)
        or any(failure_rule(text.words) for text in step.says if step.kind is not Kind.CALL)
    )
