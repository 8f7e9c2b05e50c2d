"""Read the graph of an ElevenLabs workflow."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from watchdog.core.flow import Exit, Flow, Kind, On, Step
from watchdog.core.place import Place, Text
from watchdog.core.tool import Tool, Transfer
from watchdog.core.words import printable
from watchdog.vendors.cursor import Cursor

KINDS = {
    "override_agent": Kind.LISTEN,
    "start_procedure": Kind.LISTEN,
    "say": Kind.SAY,
    "tool": Kind.CALL,
    "phone_number": Kind.TRANSFER,
    "end": Kind.HANG_UP,
}
OPERATORS = {"eq": "==", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=", "add": "+", "sub": "-"}
DEEPEST_EXPRESSION = 8


class Workflow:
    def __init__(self, graph: Cursor) -> None:
        self._at = graph.at
        nodes = [node for node in graph["nodes"].children() if isinstance(node.value, dict)]
        self.nodes = {_id(node): node for node in nodes}
        self._exits: dict[str, list[Exit]] = defaultdict(list)
        for edge in graph["edges"].children():
            self._add_exits(edge)
        for key, node in self.nodes.items():
            if not leaves_agent(node) and (target := node.whole("node_id")) in self.nodes:
                self._exits[key].append(Exit(On.NEXT, target))

    def announced(self) -> set[Place]:
        """The nodes that are only ever entered straight from speech."""
        after: dict[bool, set[Place]] = {True: set(), False: set()}
        for key, exits in self._exits.items():
            after[kind_of(self.nodes[key]) is Kind.SAY].update(self.nodes[each.to].at for each in exits)
        return after[True] - after[False]

    def flows(
        self, name: str, tools: Mapping[Place, Sequence[Tool]], transfers: Mapping[Place, Transfer]
    ) -> tuple[Flow, ...]:
        """`tools` and `transfers` are keyed by the place of the node that runs them."""
        starts = [key for key, node in self.nodes.items() if node.text("type") == "start"]
        if len(starts) == len(self.nodes):  # as the API gives for every agent without a workflow
            return ()
        steps = {
            key: self._step(key, tools.get(node.at, ()), transfers.get(node.at))
            for key, node in self.nodes.items()
        }
        return (Flow(name, self._at, steps, tuple(starts or steps)),)

    def _step(self, key: str, tools: Sequence[Tool], transfer: Transfer | None) -> Step:
        node = self.nodes[key]
        kind = kind_of(node)
        if kind is Kind.CALL and all(tool.timeout and not tool.waits for tool in tools):
            kind = Kind.OTHER  # all in the background. A tool that the files lack has no timeout.
        has_generated_name = tools and node_name(node).startswith("node_")
        return Step(
            id=key,
            name=tools[0].name if has_generated_name else node_name(node),
            kind=kind,
            at=node.at,
            exits=tuple(self._exits.get(key, ())),
            tools=tuple(tools),
            transfer=transfer,
            says=tuple(instructions(node)),
        )

    def _add_exits(self, edge: Cursor) -> None:
        """One edge can lead both ways."""
        source, target = edge.whole("source"), edge.whole("target")
        if source not in self.nodes or target not in self.nodes:
            return
        forward, backward = edge["forward_condition"], edge["backward_condition"]
        if forward.value or not backward.value:
            self._exits[source].append(_exit(self.nodes[source], forward, target))
        if backward.value:
            self._exits[target].append(_exit(self.nodes[target], backward, source))


def kind_of(node: Cursor) -> Kind:
    kind = KINDS.get(node.text("type"), Kind.OTHER)
    return Kind.LISTEN if kind is Kind.SAY and node.flag("wait_for_user_response") else kind


def node_name(node: Cursor) -> str:
    return node.text("label") or printable(_id(node)) or "(unnamed)"


def leaves_agent(node: Cursor) -> bool:
    """Without an agent's id, such a node jumps within its own workflow."""
    stays = node.whole("node_id") and not node.whole("agent_id")
    return node.text("type") == "standalone_agent" and not stays


def instructions(node: Cursor) -> list[Text]:
    """What an agent, or one node of its workflow, tells the model or the caller."""
    agent = settings_of(node)
    return [
        *agent["prompt"].prose("prompt"),
        *agent.prose("prompt", "first_message"),
        *node.prose("additional_prompt", "transfer_message"),
        *node["message"].prose("text", "prompt"),
    ]


def settings_of(scope: Cursor) -> Cursor:
    """A node overrides them under the same keys as its agent has. Some files hold only the inner part."""
    return (scope["conversation_config"] if scope.holds(dict, "conversation_config") else scope)["agent"]


def _id(node: Cursor) -> str:
    is_listed = node.parent and isinstance(node.parent.value, list)
    return (node.whole("id") if is_listed else "") or node.key


def _exit(source: Cursor, condition: Cursor, to: str) -> Exit:
    match condition.text("type"):
        case "result":
            return Exit(On.FAILURE if condition.flag("successful") is False else On.SUCCESS, to)
        case "unconditional" | "":
            return Exit(On.ANY if kind_of(source) is Kind.CALL else On.NEXT, to)
        case _:
            words = condition.whole("condition") or _spelled(condition["expression"], DEEPEST_EXPRESSION)
            return Exit(On.CASE, to, words or condition.whole("label"))


def _spelled(expression: Cursor, depth: int) -> str:
    """A syntax tree as people would write it: `{{tries}} < 3`."""
    kind, value = expression.text("type"), expression["value"].value
    if kind == "dynamic_variable":
        return "{{" + expression.text("name") + "}}"
    if kind.endswith("_literal"):
        return json.dumps(value if isinstance(value, str | int | float) else None, ensure_ascii=False)
    if not (kind.endswith("_operator") and depth):
        return expression.whole("prompt")
    operator = kind.removesuffix("_operator")
    operands = expression.each("children") or [expression["left"], expression["right"]]
    return f" {OPERATORS.get(operator, operator)} ".join(_spelled(each, depth - 1) for each in operands)
