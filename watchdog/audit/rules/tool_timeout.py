"""A tool that hangs keeps the caller waiting until its last attempt times out."""

from collections.abc import Iterator
from datetime import timedelta

from watchdog.audit.rule import Expectations, Fault
from watchdog.core.agent import Agent
from watchdog.core.finding import Level
from watchdog.core.tool import Heard, Timeout, Tool
from watchdog.core.words import span

# "One moment, please" buys some time, but not this many times the caller's patience.
FAR_BEYOND = 3


def check(agent: Agent, expectations: Expectations) -> Iterator[Fault]:
    patience = expectations.caller_patience
    for tool in (tool for tool in agent.tools if tool.waits):
        if not (tool.timeout and (longest := timedelta(milliseconds=tool.longest_ms or 0))):
            says = "is not checkable: no timeout is known for it, so a caller's longest wait is unknown."
            yield Fault(Level.NOTE, tool.at, tool.name, says, "Time it on a test call.")
        elif longest > patience:
            silent = any(wait.heard is Heard.SILENCE for wait in tool.waits)
            change = "Remove the retries and set" if tool.retries else "Set"
            yield Fault(
                Level.ERROR if silent or longest > FAR_BEYOND * patience else Level.WARNING,
                tool.timeout.at,
                tool.name,
                f"leaves the caller {'in silence' if silent else 'waiting'} for {span(longest)} if it hangs "
                f"({_cause(tool, tool.timeout)}). A caller waits about {span(patience)}.",
                f"{change} the timeout to {span(patience)} or less. "
                "If the tool books or saves, first make sure that it answers in that time.",
            )
    for part in agent.unseen:
        says = f"{part.why}, so how long a caller waits, and to what sound, is not checkable."
        yield Fault(Level.NOTE, part.at, part.subject, says, part.fix)


def _cause(tool: Tool, timeout: Timeout) -> str:
    limit = "the platform's default timeout" if timeout.is_default else "its timeout"
    if not tool.retries:
        return limit
    return f"{tool.attempts} attempts at {limit} of {span(timedelta(milliseconds=timeout.ms or 0))}"
