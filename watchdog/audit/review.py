"""What a rule is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from watchdog.audit.graph import Graph
from watchdog.audit.latency import Latency
from watchdog.audit.policy import Policy
from watchdog.audit.repeats import Repeat, find_repeats
from watchdog.audit.workflows import Workflow, Workflows
from watchdog.core.agent import Agent
from watchdog.core.finding import Level
from watchdog.core.flow import Step
from watchdog.core.place import Place, Text
from watchdog.core.prose.effects import guess_effect
from watchdog.core.tool import Address, Effect, Heard, Tool, Transfer


@dataclass(frozen=True)
class Expectations:
    caller_patience: timedelta = timedelta(seconds=8)
    no_transfer_reason: str | None = None
    latencies: Mapping[str, Latency] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)

    @property
    def patience_ms(self) -> int:
        return self.caller_patience // timedelta(milliseconds=1)


@dataclass(frozen=True)
class Fault:
    level: Level
    at: Place
    subject: str
    says: str  # continues a sentence that opens with the subject, so that like faults fold into one
    fix: str
    line: int | None = None  # within the text at that place


@dataclass(frozen=True, eq=False)
class Review:
    """One agent, and what several rules need to know about it."""

    agent: Agent
    graphs: Sequence[Graph]  # of its flows
    expectations: Expectations
    workflows: Workflows  # in all the files given

    def steps(self) -> Iterator[tuple[Graph, Step]]:
        """Those that a call can reach."""
        return ((graph, step) for graph in self.graphs for step in graph.live)

    @cached_property
    def awaited_tools(self) -> list[Tool]:
        """Those that keep a caller waiting."""
        in_time = {tool for graph in self.graphs for step in graph.awaited for tool in step.tools}
        too_late = {tool for _, step in self.steps() for tool in step.tools if not tool.prompts} - in_time
        return [
            tool
            for tool in self.agent.tools
            if any(tool in in_time or wait.heard is not Heard.ELSEWHERE for wait in tool.waits)
            if tool not in too_late
        ]

    @cached_property
    def used_tools(self) -> list[Tool]:
        """Those that a call can run, whether or not anybody waits."""
        in_steps = {tool for _, step in self.steps() for tool in step.tools}
        return [tool for tool in self.agent.tools if tool in in_steps or tool.prompts or not self.graphs]

    @cached_property
    def live_transfers(self) -> list[Transfer]:
        dead = {
            step.transfer
            for graph in self.graphs
            for step in graph.flow.steps.values()
            if step not in graph.live
        }
        return [transfer for transfer in self.agent.transfers if transfer not in dead]

    @cached_property
    def texts(self) -> list[Text]:
        """Prompts and spoken lines, without those of steps that no call reaches."""
        live = [text for _, step in self.steps() for text in step.says]
        of_steps = {
            text.at for flow in self.agent.flows for step in flow.steps.values() for text in step.says
        }
        return [text for text in self.agent.prompts if text.at not in of_steps] + live

    @cached_property
    def repeats(self) -> Mapping[Tool, list[Repeat]]:
        return find_repeats(self.used_tools, self.graphs)

    def requests(self) -> Iterator[tuple[str, Address]]:
        """Where the agent's tools and its post-call webhook point, with what to call each."""
        yield from ((tool.name, tool.address) for tool in self.used_tools if tool.address)
        hooks = (hook.address for hook in self.agent.webhooks if hook.address)
        yield from ((f"{self.agent.name}'s webhook", address) for address in hooks)

    def served_tools(self) -> Iterator[tuple[Tool, Workflow]]:
        """The tools that a caller waits for, whose workflow is among the files."""
        matches = ((tool, self.workflows.serving(tool.address)) for tool in self.awaited_tools)
        return ((tool, workflow) for tool, workflow in matches if workflow)


def effect_of(tool: Tool) -> Effect | None:
    """As its format states it, else as its name and description suggest."""
    method = tool.address.method if tool.address else None
    return tool.effect or guess_effect(tool.name, tool.description, tool.parameters, method)


def writes(tool: Tool) -> bool:
    return effect_of(tool) in (Effect.SETS, Effect.CREATES)


def first_mention(texts: Iterable[Text], find: Callable[[str], int | None]) -> tuple[Text, int] | None:
    """The first text in which `find` finds something, and the line."""
    return next(((text, line) for text in texts if (line := find(text.words))), None)
