"""Read the graph of an n8n workflow."""

import json
import re
from collections.abc import Mapping, Sequence

from watchdog.core.flow import Exit, Kind, On, Step, Unhandled
from watchdog.core.tool import Tool
from watchdog.vendors import loose
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.n8n.nodes import Node, literal
from watchdog.vendors.n8n.outputs import Way, picks_by_expression, read_ways

KINDS = {
    "if": Kind.CONDITION,
    "switch": Kind.ROUTER,
    "splitInBatches": Kind.EACH,
    "wait": Kind.PAUSE,
    "respondToWebhook": Kind.REPLY,
    "stopAndError": Kind.HANG_UP,
}
UNIT_MS = {"seconds": 1_000, "minutes": 60_000, "hours": 3_600_000, "days": 86_400_000}
# Code or an expression that reads the outcome of a call, or that decides on something.
_CHECKS = re.compile(r"""(\.|[\[(]\\?['"])(error|status|success|ok\b)|if ?\(|\s\?\s""")


def read_steps(nodes: Sequence[Node], tools: Mapping[str, Tool], settings: Cursor) -> dict[str, Step]:
    """`tools` are keyed by the id of their node."""
    # Branches run from the top of the canvas down. In the legacy order, they run as they are listed.
    by_position = settings.whole("executionOrder") == "v1"
    steps = [node for node in nodes if node.is_step]
    ranks = {node.id: _position(node) if by_position else [] for node in steps}
    return {node.id: _step(node, tools.get(node.id), _exits(node, ranks)) for node in steps}


def _position(node: Node) -> list[float]:
    """Down, then across."""
    return [loose.number(each.value) or 0 for each in reversed(node.source.each("position"))]


def _step(node: Node, tool: Tool | None, exits: tuple[Exit, ...]) -> Step:
    kind = Kind.CALL if tool else _kind(node)
    drops_failure = node.has_error_output and all(each.on is not On.FAILURE for each in exits)
    swallows = kind in (Kind.CONDITION, Kind.ROUTER) or drops_failure or node.continues_on_failure
    return Step(
        id=node.id,
        name=node.name,
        kind=kind,
        at=node.source.at,
        exits=exits,
        unhandled=Unhandled.SWALLOWED if swallows else Unhandled.HTTP_ERROR,
        tools=(tool,) if tool else (),
        pause_ms=_pause_ms(node) if kind is Kind.PAUSE else 0,
        reads_errors=node.is_enabled and not tool and bool(_CHECKS.search(json.dumps(node.parameters.value))),
    )


def _kind(node: Node) -> Kind:
    # A Switch that computes its output has no fallback to set: any other number is an error.
    if not node.is_enabled or (node.type == "switch" and picks_by_expression(node)):
        return Kind.OTHER
    return KINDS.get(node.type, Kind.OTHER)


def _exits(node: Node, ranks: Mapping[str, list[float]]) -> tuple[Exit, ...]:
    targets = {
        output: sorted((name for name in dict.fromkeys(names) if name in ranks), key=ranks.__getitem__)
        for output, names in enumerate(node.wires)
    }
    return tuple(Exit(way.on, to, way.condition) for way in _ways(node) for to in targets.get(way.output, ()))


def _ways(node: Node) -> list[Way]:
    if not node.is_enabled:
        return [Way(0, On.NEXT)]
    ways, error_output = read_ways(node)
    if node.calls_out and (node.continues_on_failure or _ignores_status(node)):
        ways = [Way(0, On.ANY), *ways[1:]]
    return [*ways, Way(error_output, On.FAILURE)] if node.has_error_output else ways


def _ignores_status(node: Node) -> bool:
    options = node.parameters["options"]
    return bool(options["response"]["response"].flag("neverError") or options.flag("ignoreResponseCode"))


def _pause_ms(wait: Node) -> int:
    """0 where the file does not say: an expression, a date, or until something resumes the run."""
    parameters = wait.parameters
    if parameters.whole("resume") not in ("", "timeInterval"):
        return 0
    default_amount, default_unit = (1, "hours") if wait.version < 1.1 else (5, "seconds")
    given = literal(parameters, "amount")
    amount = default_amount if given["amount"].value is None else given.number("amount")
    return round(max(amount or 0, 0) * UNIT_MS.get(parameters.whole("unit") or default_unit, 0))
