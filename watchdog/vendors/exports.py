"""Find the exports in parsed files, and have each platform's reader turn its own into agents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol

from watchdog.core.agent import Agent
from watchdog.vendors.cursor import Cursor, MalformedExport
from watchdog.vendors.elevenlabs import exports as elevenlabs
from watchdog.vendors.n8n import exports as n8n
from watchdog.vendors.neutral import exports as neutral
from watchdog.vendors.retell import exports as retell
from watchdog.vendors.twilio import studio
from watchdog.vendors.vapi import exports as vapi
from watchdog.vendors.watsonx import exports as watsonx

# Enough for {"data": {"agents": [...]}}.
WRAPPER_DEPTH = 3


class Reader(Protocol):
    def is_export(self, node: Cursor) -> bool:
        """Whether this object, at the root of a file or in a wrapper, is one of the platform's."""

    def read_agents(self, exports: Sequence[Cursor]) -> list[Agent]:
        """Given all of the platform's exports at once, so that it can join them."""


# The first to recognise an object gets it, with all that is inside.
READERS: tuple[Reader, ...] = (
    retell,
    elevenlabs,
    studio,
    vapi,
    n8n,
    watsonx,
    neutral,
)  # fmt: skip


def read_agents(files: Sequence[Cursor]) -> tuple[list[Agent], list[MalformedExport]]:
    """The agents in the order of their files, and what is wrong with the files that were refused."""
    found, refused = defaultdict(list), []
    for file in files:
        try:
            for reader, export in _find(file, WRAPPER_DEPTH):
                found[reader].append(export)
        except MalformedExport as error:
            refused.append(error)
    agents = [agent for reader, exports in found.items() for agent in reader.read_agents(exports)]
    order = {file.at.file: position for position, file in enumerate(files)}
    return sorted(agents, key=lambda agent: order[agent.at.file]), refused


def _find(node: Cursor, depth: int) -> Iterator[tuple[Reader, Cursor]]:
    if isinstance(node.value, dict):
        for reader in READERS:
            if reader.is_export(node):
                yield reader, node
                return
    if depth:
        for child in node.children():
            if isinstance(child.value, dict | list):
                yield from _find(child, depth - 1)
