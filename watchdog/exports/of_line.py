"""A line's agent, and what the route proof needs to know of it."""

import json
import re
from collections.abc import Iterator

from watchdog.config.settings import Line
from watchdog.core.agent import Agent, Role
from watchdog.core.flow import On
from watchdog.core.outline import marked
from watchdog.core.place import Place
from watchdog.core.prose.failures import means_failure
from watchdog.core.prose.referrals import referrals
from watchdog.core.route import Signpost
from watchdog.exports.read import Exports, read_paths, read_texts
from watchdog.vendors.accounts import Vendors
from watchdog.vendors.cursor import Cursor

OUTLINE_DEPTH, LONGEST_OUTLINED_LIST = 4, 20
# These move without anybody having changed what the agent does.
_BOOKKEEPING = re.compile(r"(?i)usage|updated|modifi|metadata|access_info|last_call|position|dependent")


def read_agent(line: Line, vendors: Vendors) -> Exports | None:
    """Its exports, else the live agent, else None. Raises OutsideError."""
    if line.agent.exports:
        return read_paths(line.agent.exports)
    if line.agent.account and line.agent.id:
        return read_texts(vendors.platforms[line.agent.account].fetch_agent(line.agent.id, line.agent_number))
    return None


def agents_of(line: Line, exports: Exports) -> list[Agent]:
    """Those that speak on this line. An agency's folder may hold other clients' agents too."""
    speakers = [agent for agent in exports.agents if agent.role is not Role.CHAT]
    own = [agent for agent in speakers if agent.id == line.agent.id]
    return [agent for agent in speakers if agent in own or not (own and agent.role is Role.PHONE)]


def signposts(line: Line, exports: Exports) -> tuple[Signpost, ...]:
    return tuple(
        dict.fromkeys(post for agent in agents_of(line, exports) for post in _signposts(agent, exports))
    )


def outline(exports: Exports) -> dict[str, str]:
    """Numbers and switches as they are, and any text only as a mark, since it may be a secret."""
    return dict(
        entry
        for document in exports.documents.values()
        for entry in _outline(document.root, "", OUTLINE_DEPTH)
    )


def _signposts(agent: Agent, exports: Exports) -> Iterator[Signpost]:
    def place(at: Place, line: int = 1) -> tuple[str, int, str]:
        return at.file, exports.documents[at.file].lineno(at.pointer, line), at.pointer

    for transfer in agent.transfers:
        for destination in (each for each in transfer.destinations if each.is_number):
            variable = destination.dials.strip("{} ")
            dials, is_own = (
                agent.variables.get(variable, destination.dials),
                variable == agent.dialled_number_variable,
            )
            yield Signpost(True, transfer.name, dials, *place(destination.at), is_the_dialled_number=is_own)

    after_failure = {text.at for text in agent.failure_lines} | {
        text.at
        for flow in agent.flows
        for step in flow.steps.values()
        for way in step.exits
        if way.on is On.FAILURE or (step.tools and way.on is On.CASE and means_failure(way.condition))
        for text in flow.steps[way.to].says
    }
    for text in agent.prompts:
        for told in referrals(text.words, agent.variables, on_failure=text.at in after_failure):
            rings = told.digits or (told.variable and f"{{{{{told.variable}}}}}")
            is_own = told.variable == agent.dialled_number_variable
            yield Signpost(
                False, agent.name, rings, *place(text.at, told.line), told.in_open_hours, is_own, told.says
            )


def _outline(node: Cursor, label: str, depth: int) -> Iterator[tuple[str, str]]:
    children = [child for child in node.children() if not _BOOKKEEPING.search(child.key)]
    is_list = isinstance(node.value, list)
    if (
        isinstance(node.value, dict | list)
        and depth
        and not (is_list and len(children) > LONGEST_OUTLINED_LIST)
    ):
        for child in children:
            name = (child.text("name") or child["function"].text("name")) if is_list else ""
            yield from _outline(child, f"{label}.{name or child.key}".lstrip("."), depth - (not is_list))
    elif isinstance(node.value, int | float):
        yield label, json.dumps(node.value)
    else:
        yield label, marked("", json.dumps(node.value, sort_keys=True))
