"""The loops of a flow, and what bounds them."""

from dataclasses import dataclass
from functools import cached_property

from watchdog.audit.graph import Graph
from watchdog.core.flow import Kind, On, Step
from watchdog.core.prose.retries import counts_rounds

MAX_NAMED = 5


@dataclass(frozen=True, eq=False)
class Loop:
    steps: list[Step]  # the first to run comes first

    @cached_property
    def exhaustible(self) -> list[Step]:
        """The steps with an exit for when their visits are used up."""
        return [step for step in self.steps if any(each.on is On.EXHAUSTED for each in step.exits)]

    @cached_property
    def rounds(self) -> int | None:
        """How often it is meant to run: until its first step gives up, else as often as any step may."""
        giving_up = [step.max_visits for step in self.exhaustible if step.max_visits and step.max_visits > 1]
        allowed = (step.max_visits for step in self.steps if step.max_visits)
        return min(giving_up) if giving_up else max(allowed, default=None)

    @cached_property
    def conditions(self) -> list[str]:
        return [each.condition for step in self.steps for each in step.exits if each.condition]

    @cached_property
    def is_capped(self) -> bool:
        return bool(self.rounds) or any(map(counts_rounds, self.conditions))

    @cached_property
    def pauses(self) -> bool:
        return any(step.kind is Kind.PAUSE for step in self.steps)

    def __str__(self) -> str:
        named = [step for step in self.steps if step.kind is not Kind.OTHER] or self.steps
        return ", ".join(step.name for step in named[:MAX_NAMED]) + ", ..." * (len(named) > MAX_NAMED)


def unattended_loops(graph: Graph) -> list[Loop]:
    """Those that go round with no word from the caller, and not just once for each item of a list."""
    return [Loop(steps) for steps in graph.loops(leave_out=_ends_a_round)]


def _ends_a_round(step: Step) -> bool:
    return step.leaves_the_file or step.kind in (Kind.LISTEN, Kind.VOICEMAIL, Kind.EACH)


def counted_loops(graph: Graph) -> list[Loop]:
    """Where the engine counts visits, a conversation that goes round needs a cap too."""
    if not graph.flow.engine.counts_visits:
        return []
    return [Loop(steps) for steps in graph.loops(leave_out=lambda _: False)]
