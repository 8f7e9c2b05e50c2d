"""Read what an ElevenLabs agent holds: its prompts, tools, transfers and workflow."""

from collections import defaultdict
from collections.abc import Iterator

from watchdog.core.agent import Unseen
from watchdog.core.flow import Kind
from watchdog.core.place import Place, Text
from watchdog.core.tool import Tool, Transfer
from watchdog.core.words import count
from watchdog.vendors import loose
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.elevenlabs.project import Project
from watchdog.vendors.elevenlabs.tools import name_of, read_tool, read_transfer, system_type
from watchdog.vendors.elevenlabs.workflow import (
    Workflow,
    instructions,
    kind_of,
    leaves_agent,
    node_name,
    settings_of,
)

GIVE_TOOLS = "Audit it together with its tools. In a CLI project, include tools.json."


def tool_ids(agent: Cursor) -> list[str]:
    """Of every tool that the agent or its workflow refers to."""
    scopes = [agent, *_workflow(agent).nodes.values()]
    ids = (loose.text(each.value) for scope in scopes for each in _references(scope))
    return list(dict.fromkeys(filter(None, ids)))


class Contents:
    """A scope is the agent or a node of its workflow: both have prompts and tools, under the same keys."""

    def __init__(self, agent: Cursor, name: str, project: Project) -> None:
        workflow = _workflow(agent)
        self.tools: list[Tool] = []
        self.transfers: dict[Place, Transfer] = {}
        self.unseen: list[Unseen] = []
        self.joined: dict[Place, Cursor] = {}
        self._agent, self._name, self._project = agent, name, project
        self._nodes = list(workflow.nodes.values())
        self.hands_over = any(leaves_agent(node) for node in self._nodes)
        self.prompts = [text for scope in [agent, *self._nodes] for text in instructions(scope)]
        self._users: dict[Place, tuple[Cursor, list[Cursor]]] = {}
        self._inline_ids: set[str] = set()
        self._tools_of_step: dict[Place, list[Tool]] = defaultdict(list)

        for scope in [agent, *self._nodes]:
            self._read_scope(scope)
        self._read_tools(workflow.announced())
        self.flows = workflow.flows(name, self._tools_of_step, self.transfers)

    def _read_scope(self, scope: Cursor) -> None:
        name = self._name if scope is self._agent else node_name(scope)
        actions = self._actions(scope, name)
        # The API repeats each built-in tool among the inline ones.
        controls = {system_type(action): action for action in actions} | dict(_built_in(scope))
        if transfer := controls.get("transfer_to_number"):
            named = transfer.text("name") or "transfer_to_number"
            self.transfers[transfer.at] = read_transfer(named, transfer)
        if hand_over := controls.get("transfer_to_agent"):
            self.hands_over = True
            rules = hand_over["params"].each("transfers")
            self.prompts += [text for rule in rules for text in rule.prose("transfer_message")]
        if kind_of(scope) is Kind.TRANSFER:
            self.transfers[scope.at] = read_transfer(name, scope)
        for action in actions:
            if not system_type(action):
                self._users.setdefault(action.at, (action, []))[1].append(scope)
        self.unseen += _kept_elsewhere(scope, name)

    def _actions(self, scope: Cursor, name: str) -> list[Cursor]:
        """The API also copies referenced tools inline, without their ids. The original is what runs."""
        inline = {tool.at: tool for tool in _inline(scope)}
        by_id = {tool.whole("id", "tool_id"): tool for tool in inline.values()}
        found: dict[Place, Cursor] = {}
        missing = []
        for reference in _references(scope):
            if tool := self._project.tool(reference):
                found[tool.at] = self.joined[tool.at] = tool
            elif reference.value not in by_id:
                missing.append(reference)
        names = {name_of(tool) for tool in found.values()}
        own = [tool for tool in inline.values() if name_of(tool) not in names]
        copies = sum(not (system_type(tool) or tool.whole("id", "tool_id")) for tool in own)
        if missing:
            self._note_missing(scope, name, missing, copies)
        return [*own, *found.values()]

    def _note_missing(self, scope: Cursor, name: str, references: list[Cursor], copies: int) -> None:
        ids = {str(reference.value) for reference in references}
        if (lacking := len(ids - self._inline_ids) - copies) > 0:
            why = f"uses {count(lacking, 'tool')} that the files do not show"
            self.unseen.append(Unseen(name, references[0].at, why, GIVE_TOOLS))
        else:
            self._inline_ids |= ids
        if kind_of(scope) is Kind.CALL:
            self.tools.append(stand_in := Tool(name, scope.at, timeout=None, waits=()))
            self._tools_of_step[scope.at].append(stand_in)

    def _read_tools(self, announced: set[Place]) -> None:
        general = _prompt(self._agent)
        everywhere = (*general, *(text for node in self._nodes for text in _prompt(node)))
        for action, users in self._users.values():
            steps = [user for user in users if kind_of(user) is Kind.CALL]
            choosers = [user for user in users if kind_of(user) is not Kind.CALL]
            if self._agent in choosers:
                prompts = everywhere
            else:
                prompts = (
                    (*general, *(text for node in choosers for text in _prompt(node))) if choosers else ()
                )
            is_announced = not choosers and all(step.at in announced for step in steps)
            self.tools.append(tool := read_tool(action, prompts, is_announced=is_announced))
            for step in steps:
                self._tools_of_step[step.at].append(tool)


def _workflow(agent: Cursor) -> Workflow:
    homes = (agent["workflow"], agent["conversation_config"]["workflow"])
    return Workflow(next((home for home in homes if home["nodes"].value), agent))


def _prompt(scope: Cursor) -> list[Text]:
    """The instructions under which the model chooses tools, as opposed to fixed lines."""
    agent = settings_of(scope)
    return [*agent["prompt"].prose("prompt"), *agent.prose("prompt"), *scope.prose("additional_prompt")]


def _homes(scope: Cursor) -> list[Cursor]:
    """Tools belong in the prompt. People who write by hand also put them further up."""
    agent = settings_of(scope)
    return [agent["prompt"], agent, scope["conversation_config"], scope]


def _listed(scope: Cursor) -> list[Cursor]:
    keys = ("tools", "tool_ids", "additional_tool_ids")
    return [item for home in _homes(scope) for item in home.each(*keys)]


def _references(scope: Cursor) -> list[Cursor]:
    named = (
        item if isinstance(item.value, str) else item["tool_id"]
        for item in _listed(scope)
        if not _defined(item)
    )
    return [reference for reference in named if isinstance(reference.value, str) and reference.value]


def _inline(scope: Cursor) -> list[Cursor]:
    return [tool for item in _listed(scope) if (tool := _defined(item))]


def _defined(item: Cursor) -> Cursor | None:
    """The tool, unless this item of a list only refers to one."""
    tool = item["tool_config"] if item.holds(dict, "tool_config") else item
    is_reference = tool.holds(str, "tool_id") and not tool.holds(str, "type")
    return tool if isinstance(tool.value, dict) and not is_reference else None


def _built_in(scope: Cursor) -> Iterator[tuple[str, Cursor]]:
    """Those that are switched on. The API lists the others too, as null."""
    for home in _homes(scope):
        for tool in home["built_in_tools"].children():
            if tool.value not in (None, False) and tool.flag("enabled") is not False:
                is_name = isinstance(tool.value, str)
                yield str(tool.value) if is_name else system_type(tool) or tool.key, tool


def _kept_elsewhere(scope: Cursor, name: str) -> Iterator[Unseen]:
    if servers := settings_of(scope)["prompt"].each("mcp_server_ids", "native_mcp_server_ids"):
        why = f"takes tools from {count(len(servers), 'MCP server')}, which no export shows"
        yield Unseen(name, servers[0].at, why, "Check the timeout and pre-tool speech in the dashboard.")
    for procedures in (scope["procedures"], scope["procedure_id"]):
        if procedures.value:
            why = "runs procedures, whose steps the export leaves out"
            yield Unseen(name, procedures.at, why, "Check them in the dashboard.")
