"""Details that go only to the tool that failed are gone when the caller hangs up."""

from collections.abc import Iterator

from watchdog.audit.failure_paths import (
    failure_targets,
)
from watchdog.audit.keepers import host_of, keepers, may_keep_details, unseen_keeper
from watchdog.audit.review import Fault, Review, effect_of
from watchdog.core.finding import Level
from watchdog.core.tool import Effect

FIX = "When it fails, send the name, number and reason somewhere that does not depend on it."


def check(review: Review) -> Iterator[Fault]:
    stranded = {tool: False for tool in review.awaited_tools if tool.prompts}
    for graph in (graph for graph in review.graphs if not graph.flow.endpoints):
        for step in graph.live:
            # A step with no failure path at all is another rule's.
            if after := failure_targets(graph, step):
                rescued = any(may_keep_details(each) for each in graph.onward(after) if each is not step)
                stranded |= dict.fromkeys(step.tools, rescued)

    all_keepers = keepers(review)
    for tool in (tool for tool, rescued in stranded.items() if not rescued):
        others = [keeper for keeper in all_keepers if keeper.tool is not tool]
        host = host_of(tool.address)
        if effect_of(tool) is not Effect.CREATES or any(not host or each.host != host for each in others):
            continue
        if others:
            says = "is on one server with all else that gets the caller's details: its outage loses them."
            yield Fault(Level.NOTE, tool.at, tool.name, says, FIX)
        else:
            doubt = unseen_keeper(review.agent)
            says = f"alone gets the caller's details: if it fails, nobody can ring them back. {doubt}".strip()
            yield Fault(Level.NOTE if doubt else Level.WARNING, tool.at, tool.name, says, FIX)
