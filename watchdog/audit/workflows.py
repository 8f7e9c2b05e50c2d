"""Match a tool's address to the workflow that serves it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from watchdog.audit.graph import Graph
from watchdog.core.filing import Filing
from watchdog.core.finding import Level
from watchdog.core.flow import Endpoint, Step
from watchdog.core.tool import Address

_WEBHOOK = re.compile(r"/webhook(?:-test)?/+(?P<path>.+?)/*$")


@dataclass(frozen=True, eq=False)
class Workflow:
    """One webhook, and what it starts."""

    graph: Graph
    endpoint: Endpoint

    @property
    def name(self) -> str:
        return self.graph.flow.name

    @cached_property
    def steps(self) -> dict[Step, None]:
        return self.graph.served_by(self.endpoint)

    @cached_property
    def before_reply(self) -> dict[Step, None]:
        return self.graph.before_reply(self.endpoint)

    def accepts(self, address: Address) -> bool:
        return not (address.method and self.endpoint.methods) or address.method in self.endpoint.methods


class Workflows:
    def __init__(self, graphs: Iterable[Graph]) -> None:
        self._by_first_segment = Filing[Workflow]()
        for graph in graphs:
            for endpoint in graph.flow.endpoints:
                self._by_first_segment.add(
                    _segments(endpoint.path)[0], graph.flow.at, Workflow(graph, endpoint)
                )

    def serving(self, address: Address | None) -> Workflow | None:
        """Exports do not say which host runs a workflow, so of several the nearest copy that works wins."""
        if not (address and (url := _WEBHOOK.search(address.path))):
            return None
        asked = _segments(url["path"])
        found = None
        for nearby in self._by_first_segment.around(asked[0], address.at):
            matching = [each for each in nearby if _matches(each.endpoint.path, asked)]
            if accepting := [each for each in matching if each.accepts(address)]:
                return max(accepting, key=lambda each: not each.graph.flow.switched_off)
            found = found or next(iter(matching), None)
        return found


def may_be_served(address: Address | None) -> bool:
    return bool(address and _WEBHOOK.search(address.path))


def certainty(address: Address) -> Level:
    """Under a prefix, /webhook/ is as likely to be a route of the user's own server."""
    return Level.ERROR if address.path.startswith("/webhook") else Level.WARNING


def is_for_testing(address: Address) -> bool:
    return "/webhook-test/" in address.path


def _segments(path: str) -> list[str]:
    return path.strip("/").split("/")


def _matches(path: str, asked: list[str]) -> bool:
    served = _segments(path)
    return len(served) == len(asked) and all(
        mine == theirs or mine.startswith(":") for mine, theirs in zip(served, asked, strict=True)
    )
