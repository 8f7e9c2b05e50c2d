"""The nodes and edges of a watsonx flow, or of a flow nested in one."""

from collections import defaultdict
from dataclasses import dataclass

from watchdog.core.place import pointer_token
from watchdog.core.words import printable
from watchdog.vendors.cursor import Cursor

TERMINALS = {"__start__": "start", "__end__": "end"}


@dataclass(frozen=True)
class Node:
    id: str  # its path, as nested flows reuse names
    name: str
    kind: str
    source: Cursor

    @property
    def spec(self) -> Cursor:
        return self.source["spec"]


@dataclass(frozen=True)
class Edge:
    id: str
    to: str  # the id of a node


class Scope:
    def __init__(self, flow: Cursor, path: str = "") -> None:
        self._path = path
        self.nodes: dict[str, Node] = {}  # by the name that edges use
        self.edges: dict[str, list[Edge]] = defaultdict(list)  # by the id of the node that they leave
        for source in flow["nodes"].children():
            if isinstance(source.value, dict):
                self._add(source.key, source["spec"].whole("kind"), source)
        for edge in flow.each("edges"):
            start, end = self._named_by(edge["start"]), self._named_by(edge["end"])
            if start and end:
                self.edges[start.id].append(Edge(edge.whole("id"), end.id))

    @property
    def starts(self) -> tuple[str, ...]:
        return tuple(node.id for node in self.nodes.values() if node.kind == "start")

    def _add(self, name: str, kind: str, source: Cursor) -> None:
        self.nodes[name] = Node(self._path + pointer_token(name), printable(name), kind, source)

    def _named_by(self, reference: Cursor) -> Node | None:
        if not isinstance(name := reference.value, str):
            return None
        # People who write by hand use the two ends without declaring them.
        if name in TERMINALS and name not in self.nodes:
            self._add(name, TERMINALS[name], reference)
        return self.nodes.get(name)
