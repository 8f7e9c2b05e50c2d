"""Details that go only to the tool that failed are gone when the caller hangs up."""

from collections.abc import Iterator

from watchdog.audit.failure_paths import failure_targets
from watchdog.audit.keepers import host_of, keepers, may_keep_details, unseen_keeper
from watchdog.audit.review import Fault, Review, effect_of
from watchdog.core.finding import Level
from watchdog.core.tool import Effect, Tool

FIX = "When it fails, send the name, number and reason somewhere that does not depend on it."


def check(review: Review) -> Iterator[Fault]:
    all_keepers, doubt = keepers(review), unseen_keeper(review.agent)
    # A message-taker behind other writes is the fallback, and something has to come last.
    takers = {keeper.tool for keeper in all_keepers}
    has_main_write = any(
        effect_of(tool) is Effect.CREATES for tool in review.used_tools if tool not in takers
    )
    for tool in _unrescued(review):
        if effect_of(tool) is not Effect.CREATES or (has_main_write and tool in takers):
            continue
        hosts = {keeper.host for keeper in all_keepers if keeper.tool is not tool}
        if not hosts:
            says = f"alone gets the caller's details: if it fails, nobody can ring them back. {doubt}".strip()
            yield Fault(Level.NOTE if doubt else Level.WARNING, tool.at, tool.name, says, FIX)
        elif host_of(tool.address) and hosts == {host_of(tool.address)}:
            says = "shares a server with every other copy of the caller's details: one outage loses them all."
            yield Fault(Level.NOTE, tool.at, tool.name, says, FIX)


def _unrescued(review: Review) -> list[Tool]:
    """Tools that a model calls, and those whose failure path keeps nothing. Having none is another rule's."""
    tools = dict.fromkeys(tool for tool in review.awaited_tools if tool.prompts)
    for graph in (graph for graph in review.graphs if not graph.flow.endpoints):
        keeping = [step for step in graph.live if may_keep_details(step)]
        # With one step that keeps anything, a retry of it is no rescue.
        rescued = graph.leading_to(keeping) if keeping[1:] else {}
        for step in (step for step in graph.live if step.tools):
            if (after := failure_targets(graph, step)) and not any(each in rescued for each in after):
                tools |= dict.fromkeys(step.tools)
    return list(tools)
