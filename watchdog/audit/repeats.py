"""Who runs a tool again when it fails: the platform, a flow or the prompt."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache

from watchdog.audit.failure_paths import failure_targets
from watchdog.audit.graph import Graph
from watchdog.audit.loops import unattended_loops
from watchdog.core.flow import Kind, Step
from watchdog.core.place import Place, Text
from watchdog.core.prose.retries import Retry, retries
from watchdog.core.tool import Tool


class By(StrEnum):
    PLATFORM = "the platform"
    FLOW = "the flow"
    PROMPT = "the prompt"


@dataclass(frozen=True)
class Repeat:
    by: By
    at: Place
    line: int | None = None  # of the prompt
    times: int | None = None  # where a number is known
    is_certain: bool = False  # settings prove that a failure alone brings it about
    is_unbounded: bool = False
    is_immediate: bool = False

    def __str__(self) -> str:
        words = {None: "", 1: " once", 2: " twice"}.get(self.times, f" {self.times} times")
        return f"{self.by} retries{' without limit' if self.is_unbounded else words}"


def longest_wait(tool: Tool, repeats: Sequence[Repeat]) -> float:
    """In ms, over all the attempts whose number is known. Infinite where no timeout is known to end it."""
    # The platform's own attempts are already in the tool's figure.
    rounds = math.prod(
        1 + repeat.times for repeat in repeats if repeat.times and repeat.by is not By.PLATFORM
    )
    return (tool.longest_ms or math.inf) * rounds


def find_repeats(tools: Sequence[Tool], graphs: Sequence[Graph]) -> dict[Tool, list[Repeat]]:
    names = tuple(dict.fromkeys(tool.name for tool in tools))
    found: dict[Tool, list[Repeat]] = defaultdict(list)
    instructions = cache(lambda prompt: retries(prompt.words, names))
    for tool in tools:
        asked = [(prompt, retry) for prompt in tool.prompts for retry in instructions(prompt)]
        # A tool's own description can only be about that tool.
        own = Text(tool.at, tool.description)
        asked += [(own, replace(retry, line=1)) for retry in retries(own.words, (tool.name,))]
        found[tool] += [*_by_platform(tool), *_by_prompt(tool, asked)]
    for graph in graphs:
        for step, repeat in _by_flow(graph):
            for tool in step.tools:
                found[tool].append(repeat)
    return found


def _by_platform(tool: Tool) -> Iterator[Repeat]:
    if (plan := tool.retries) and plan.count != 0:
        yield Repeat(
            By.PLATFORM,
            plan.at,
            times=plan.count,
            is_certain=True,
            is_unbounded=plan.count is None,
            is_immediate=plan.pause_ms == 0,
        )


def _by_prompt(tool: Tool, instructions: list[tuple[Text, Retry]]) -> Iterator[Repeat]:
    """Several instructions do not add up: the model follows one, so the most persistent counts."""
    asked = [
        Repeat(By.PROMPT, prompt.at, retry.line, retry.times, is_unbounded=retry.times is None)
        for prompt, retry in instructions
        if retry.after_timeout and (tool.name in retry.tools or not retry.tools)
    ]
    if asked:
        yield max(asked, key=lambda repeat: (repeat.is_unbounded, repeat.times or 0))


def _by_flow(graph: Graph) -> Iterator[tuple[Step, Repeat]]:
    loop_of = {step: loop for loop in unattended_loops(graph) for step in loop.steps}
    for step in (step for step in graph.live if step.kind is Kind.CALL):
        after_failure = failure_targets(graph, step)
        loop = loop_of.get(step)
        if loop and any(loop_of.get(target) is loop for target in after_failure):
            times = loop.rounds and loop.rounds - 1
            if times != 0:
                yield (
                    step,
                    Repeat(By.FLOW, step.at, times=times, is_certain=True, is_immediate=not loop.pauses),
                )
        elif (loop and not after_failure) or _offers_another_try(graph, step, after_failure):
            yield step, Repeat(By.FLOW, step.at)


def _offers_another_try(graph: Graph, step: Step, after_failure: list[Step]) -> bool:
    """One question leads back to it, with no look-up between to see whether it went through after all."""

    def ends_the_turn(each: Step) -> bool:
        return each.kind in (Kind.LISTEN, Kind.CALL)

    questions = [each for each in graph.onward(after_failure, ends_the_turn) if each.kind is Kind.LISTEN]
    return step in graph.onward(
        (answer for each in questions for answer in graph.targets(each)), ends_the_turn
    )
