"""Read a Retell LLM or conversation flow: its prompts, tools, transfers and steps."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from watchdog.core.agent import Unseen
from watchdog.core.place import Place, Text
from watchdog.core.tool import Tool, Transfer
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.retell.steps import announced, instruction, read_flow
from watchdog.vendors.retell.tools import name_of, read_tool, read_transfer

TOOL_KEYS = ("general_tools", "tools", "functions")
PROMPT_KEYS = ("general_prompt", "global_prompt", "state_prompt", "prompt", "system_prompt")
# Actions on the call itself, as opposed to tools whose answer the caller waits for.
CALL_CONTROLS = {
    "agent_swap",
    "bridge_transfer",
    "cancel_transfer",
    "end_call",
    "extract_dynamic_variable",
    "extract_dynamic_variables",
    "press_digit",
    "send_sms",
}


class Contents:
    def __init__(self, engine: Cursor, name: str) -> None:
        self.tools: list[Tool] = []
        self.transfers: dict[Place, Transfer] = {}
        self.unseen: list[Unseen] = []
        self.hands_over = False
        self._engine = engine
        self._scopes = [engine, *engine.each("states", "components")]
        self._nodes = [node for scope in self._scopes for node in scope.each("nodes")]
        self._announced = announced(self._nodes)
        entered = {node.text("component_id") for node in self._nodes}
        self._spare = {part.at for part in engine.each("components") if _component_id(part) not in entered}
        self._servers = {
            server.text("id", "name"): server for scope in self._scopes for server in scope.each("mcps")
        }
        self._tools_of_step: dict[Place, list[Tool]] = defaultdict(list)

        self._note_missing_components()
        self._read_actions()
        self.prompts = [
            *(text for scope in self._scopes for text in scope.prose(*PROMPT_KEYS, "begin_message")),
            *(text for node in self._nodes for text in instruction(node)),
        ]
        flows = [
            read_flow(scope, scope.text("name") or name, self._tools_of_step, self.transfers)
            for scope in self._scopes
            if scope.holds(list, "nodes")
        ]
        self.flows = [
            replace(flow, starts=(), anywhere=()) if flow.at in self._spare else flow for flow in flows
        ]

    def _read_actions(self) -> None:
        steps_using = self._steps_by_tool()
        for scope in self._scopes:
            # A prompt can call any of its tools. A flow calls only those that a step names.
            is_flow = scope.holds(list, "nodes")
            for tool in scope.each(*TOOL_KEYS):
                self._add(tool, scope, steps_using[tool.at] if is_flow else [None])
            for step in scope.each("nodes"):
                if (kind := step.text("type")) in ("code", "mcp", "agent_swap") or "transfer" in kind:
                    self._add(step, scope, [step])
                for tool in step.each("tools"):
                    self._add(tool, scope, [step])

    def _add(self, action: Cursor, scope: Cursor, users: Sequence[Cursor | None]) -> None:
        kind = action.text("type")
        if kind == "transfer_call":
            self.transfers[action.at] = read_transfer(action, self._engine["default_dynamic_variables"])
        elif kind in CALL_CONTROLS:
            self.hands_over |= kind == "agent_swap"
        elif "transfer" in kind or not isinstance(action.value, dict):
            fix = "Export the agent from the dashboard."
            self.unseen.append(Unseen(name_of(action), action.at, "is not in Retell's format", fix))
        else:
            tool = read_tool(action, users, self._prompts_over(scope, users), self._servers, self._announced)
            self.tools.append(tool)
            for step in users:
                if step and not _model_chooses(step):
                    self._tools_of_step[step.at].append(tool)

    def _prompts_over(self, scope: Cursor, users: Sequence[Cursor | None]) -> list[Text]:
        """The prompts in force where the model may choose a tool of this scope."""
        if None in users:
            in_force = [self._engine, *(self._engine.each("states") if scope is self._engine else [scope])]
            return [text for each in in_force for text in each.prose(*PROMPT_KEYS)]
        choosers = [step for step in users if step and _model_chooses(step)]
        own = [text for step in choosers for text in instruction(step)]
        return self._engine.prose(*PROMPT_KEYS) + own if choosers else []

    def _steps_by_tool(self) -> dict[Place, list[Cursor]]:
        """Which steps call each tool. A step whose tool is defined elsewhere is unseen."""
        steps: dict[Place, list[Cursor]] = defaultdict(list)
        flow_tools = _tools_by_id(self._engine)
        for scope in (scope for scope in self._scopes if scope.at not in self._spare):
            tools = flow_tools | _tools_by_id(scope)
            for step in scope.each("nodes"):
                named = [step["tool_id"]] if step.text("type") == "function" else []
                for reference in step.each("tool_ids") + named:
                    if tool := tools.get(str(reference.value)):
                        steps[tool.at].append(step)
                    else:
                        why, fix = "calls a tool that is not in the file", "Check that tool in the dashboard."
                        self.unseen.append(Unseen(name_of(step), step.at, why, fix))
        return steps

    def _note_missing_components(self) -> None:
        present = set(map(_component_id, self._engine.each("components")))
        self.unseen += [
            Unseen(name_of(step), step.at, "runs a component that is not in the file", "Audit it too.")
            for step in self._nodes
            if step.text("type") == "component" and step.text("component_id") not in present
        ]


def _component_id(component: Cursor) -> str:
    return component.text("conversation_flow_component_id", "id", "name")


def _model_chooses(step: Cursor) -> bool:
    return step.text("type") not in ("function", "code", "mcp")


def _tools_by_id(scope: Cursor) -> dict[str, Cursor]:
    return {tool.text("tool_id", "id", "name"): tool for tool in scope.each(*TOOL_KEYS)}
