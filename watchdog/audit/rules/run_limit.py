"""A run that passes the engine's limit on steps or time is stopped, wherever the caller is."""

from collections.abc import Iterator
from datetime import timedelta

from watchdog.audit.graph import Graph
from watchdog.audit.loops import counted_loops
from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Step
from watchdog.core.words import span


def check(review: Review) -> Iterator[Fault]:
    for graph in review.graphs:
        yield from _judge(graph)


def _judge(graph: Graph) -> Iterator[Fault]:
    visits: dict[Step, int] = {}
    for loop in counted_loops(graph):
        # An inner loop that gives up early does not hold back the one around it.
        most = max((step.max_visits or 1 for step in loop.exhaustible), default=loop.rounds or 1)
        visits |= {step: min(step.max_visits or 1, most) for step in loop.steps}
    engine = graph.flow.engine
    if not (graph.live and engine.max_steps and engine.max_time):
        return
    steps = graph.heaviest_path(graph.live, lambda step: visits.get(step, 1))
    time = timedelta(
        milliseconds=min(
            graph.heaviest_path(graph.live, lambda step: visits.get(step, 1) * step.longest_ms), 10**12
        )
    )
    passed = []
    if steps > engine.max_steps:
        passed.append(f"{steps} steps, past the limit of {engine.max_steps}")
    if time > engine.max_time:
        passed.append(f"{span(time)}, past the limit of {span(engine.max_time)}")
    if passed:
        busiest = max(graph.live, key=lambda step: (visits.get(step, 1), step.longest_ms))
        yield Fault(
            Level.WARNING,
            busiest.visits_at or busiest.at,
            busiest.name,
            f"lets a run take {', and '.join(passed)}: the caller is cut off before any exit is reached.",
            "Lower maxVisits, or shorten the timeouts and pauses.",
        )
