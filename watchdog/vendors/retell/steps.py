"""Read the graph of a Retell conversation flow or component."""

from collections.abc import Iterator, Mapping, Sequence

from watchdog.core.flow import Exit, Flow, Kind, On, Step
from watchdog.core.place import Place, Text
from watchdog.core.tool import Tool, Transfer
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.retell.tools import is_background, name_of

KINDS = {
    "conversation": Kind.LISTEN,
    "subagent": Kind.LISTEN,
    "component": Kind.LISTEN,  # nearly all of them hold a conversation
    "function": Kind.CALL,
    "code": Kind.CALL,
    "mcp": Kind.CALL,
    "branch": Kind.ROUTER,
    "transfer_call": Kind.TRANSFER,
    "end": Kind.HANG_UP,
}
SINGLE_EDGES = {
    "else_edge": On.DEFAULT,
    "always_edge": On.ANY,
    "skip_response_edge": On.ANY,
    "success_edge": On.SUCCESS,
    "failed_edge": On.FAILURE,
    "edge": On.FAILURE,  # of a transfer or an agent swap
}


def read_flow(
    scope: Cursor, name: str, tools: Mapping[Place, Sequence[Tool]], transfers: Mapping[Place, Transfer]
) -> Flow:
    """`tools` and `transfers` are keyed by the place of the step that runs them."""
    nodes = {node.whole("id") or node.key: node for node in scope.each("nodes")}
    steps = {
        key: _step(key, node, nodes, tools.get(node.at, ()), transfers.get(node.at))
        for key, node in nodes.items()
    }
    anywhere = [
        Exit(On.CASE, key, node["global_node_setting"].whole("condition"))
        for key, node in nodes.items()
        if node["global_node_setting"].value
    ]
    start = scope.whole("start_node_id")
    return Flow(name, scope.at, steps, (start,) if start in steps else tuple(steps), tuple(anywhere))


def announced(nodes: Sequence[Cursor]) -> set[str]:
    """The ids of the steps that are entered only from one that speaks and goes straight on."""
    spoken: set[str] = set()
    otherwise: set[str] = set()
    for node in nodes:
        for edge in (*node.each("edges"), *(node[key] for key in SINGLE_EDGES)):
            (spoken if edge.key == "skip_response_edge" else otherwise).add(edge.whole("destination_node_id"))
    return spoken - otherwise - {""}


def instruction(node: Cursor) -> list[Text]:
    return node["instruction"].prose("text") + node.prose("instruction")


def _step(
    key: str, node: Cursor, nodes: Mapping[str, Cursor], tools: Sequence[Tool], transfer: Transfer | None
) -> Step:
    kind = KINDS.get(node.text("type"), Kind.OTHER)
    exits = tuple(_exits(node, nodes))
    if kind is Kind.CALL and (is_background(node) or (tools and not tools[0].waits)):
        kind = Kind.OTHER
    elif kind is Kind.LISTEN and node["skip_response_edge"].whole("destination_node_id") in nodes:
        kind = Kind.SAY
    return Step(
        id=key,
        name=name_of(node),
        kind=kind,
        at=node.at,
        exits=exits,
        tools=tuple(tools),
        transfer=transfer,
        says=tuple(instruction(node)),
    )


def _exits(node: Cursor, nodes: Mapping[str, Cursor]) -> Iterator[Exit]:
    edges = [(On.CASE, edge) for edge in node.each("edges")]
    edges += [(on, node[key]) for key, on in SINGLE_EDGES.items()]
    for on, edge in edges:
        if (target := edge.whole("destination_node_id")) in nodes:
            yield Exit(on, target, _condition(edge) if on is On.CASE else "")


def _condition(edge: Cursor) -> str:
    condition = edge["transition_condition"]
    equations = [
        " ".join(
            str(each[part].value) for part in ("left", "operator", "right") if each[part].value is not None
        )
        for each in condition.each("equations")
    ]
    return " or ".join(equations) or condition.whole("prompt") or edge.whole("condition")
