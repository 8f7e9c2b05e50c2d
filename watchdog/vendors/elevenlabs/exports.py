"""Find ElevenLabs agents, tools and project indexes in exports, and make agents of them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from watchdog.core.agent import Agent, Role, Unseen, Webhook
from watchdog.core.place import Place
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.elevenlabs.contents import Contents
from watchdog.vendors.elevenlabs.project import Project, entries_of
from watchdog.vendors.elevenlabs.tools import (
    DEFAULT_TIMEOUT_MS,
    OLD_SPEECH,
    SPEECH,
    TIMEOUT,
    read_tool,
    read_transfer,
    system_type,
)
from watchdog.vendors.elevenlabs.workflow import settings_of

PLATFORM = "elevenlabs"
CALL_RECORDS = {"transcript", "unredacted_transcript"}
OWN_TOOL_KEYS = (TIMEOUT, SPEECH, OLD_SPEECH, "expects_response")


def is_export(node: Cursor) -> bool:
    return _is_agent(node) or _is_workflow(node) or _is_tool(_unwrapped(node)) or bool(entries_of(node))


def read_agents(exports: Sequence[Cursor]) -> list[Agent]:
    """The tools of a file that no agent claims stand for an agent by themselves."""
    configs, tools, indexes = [], [], []
    for node in exports:
        if _is_agent(node) or _is_workflow(node):
            configs.append(node)
        elif _is_tool(tool := _unwrapped(node)):
            tools.append(tool)
        else:
            indexes.append(node)
    project = Project(tools, indexes)
    agents = [_agent(config, project) for config in configs]
    claimed = _joined(agents)
    unclaimed: dict[str, list[Cursor]] = defaultdict(list)
    for tool in tools:
        if tool.at not in claimed:
            unclaimed[tool.at.file].append(tool)
    agents += [_toolbox(group, project) for group in unclaimed.values()]
    used = _joined(agents)
    return agents + [_lone_index(index) for index in indexes if index.at not in used]


def _is_agent(node: Cursor) -> bool:
    agent = settings_of(node)
    if node.holds(dict, "conversation_config"):
        is_workflow_node = node.text("type") in ("override_agent", "say")
        has_settings = agent.holds(str, "prompt", "first_message") or agent.holds(dict, "prompt")
        return has_settings and not is_workflow_node
    # Further down, this shape is what one call overrode.
    return not node.parent and agent["prompt"].holds(str, "prompt") and node.holds(dict, "tts", "asr", "turn")


def _is_workflow(node: Cursor) -> bool:
    return node.holds(dict, "nodes") and any(
        edge.holds(str, "source") and edge["forward_condition"].holds(str, "type")
        for edge in node["edges"].children()
    )


def _unwrapped(node: Cursor) -> Cursor:
    return node["tool_config"] if node.holds(dict, "tool_config") else node


def _is_tool(node: Cursor) -> bool:
    if not node.holds(str, "name"):
        return False
    if node["api_schema"].holds(str, "url") or node["params"].holds(str, "system_tool_type"):
        return True
    if node.holds(str, "type") and any(node[key].value is not None for key in OWN_TOOL_KEYS):
        return True
    # Many products have a webhook or a client with a name, so those need another sign.
    return node.text("type") in DEFAULT_TIMEOUT_MS and (
        node.key == "tool_config"
        or (node.holds(str, "description") and node["api"].holds(str, "url"))
        or (not node.parent and PurePath(node.at.file).parent.name == "tool_configs")
    )


def _joined(agents: Sequence[Agent]) -> set[Place]:
    return {place for agent in agents for place in agent.joined}


def _agent(config: Cursor, project: Project) -> Agent:
    name = config.text("name") or config.file_stem
    contents = Contents(config, name, project)
    is_whole = _is_agent(config)
    return Agent(
        platform=PLATFORM,
        name=name,
        role=_role(config) if is_whole else Role.HELPER,
        at=config.at,
        logic_at=config.at,
        joined=(*contents.joined, *project.indexes_of([config, *contents.joined.values()])),
        id=config.text("agent_id") or next(iter(project.ids_of(config)), ""),
        tools=tuple(contents.tools),
        transfers=tuple(contents.transfers.values()),
        hands_over=contents.hands_over,
        prompts=tuple(contents.prompts),
        variables=settings_of(config)["dynamic_variables"]["dynamic_variable_placeholders"].texts(),
        dialled_number_variable="system__called_number",
        flows=contents.flows,
        webhooks=(_webhook(config),) if is_whole else (),
        unseen=tuple(contents.unseen),
        unseen_prompts=tuple(_missing_prompt(config, name)) if is_whole else (),
    )


def _role(config: Cursor) -> Role:
    conversation = (settings_of(config).parent or config)["conversation"]
    return Role.CHAT if conversation.flag("text_only") else Role.PHONE


def _missing_prompt(config: Cursor, name: str) -> list[Unseen]:
    """An update holds only what it changes, and deploy scripts take the prompt from another file."""
    agent = settings_of(config)
    if agent.holds(str, "prompt") or agent["prompt"].holds(str, "prompt"):
        return []
    fix = "Audit the whole agent, as the API or the CLI exports it."
    return [Unseen(name, agent["prompt"].nearest.at, "has a prompt that the file leaves out", fix)]


def _webhook(config: Cursor) -> Webhook:
    hooks = config["platform_settings"]["workspace_overrides"]["webhooks"]
    is_set = bool(hooks.text("post_call_webhook_id"))
    events = {str(event.value) for event in hooks.each("events")}
    is_left_out = is_set and hooks.holds(list, "events") and not events & CALL_RECORDS
    return Webhook(hooks.nearest.at, is_set, unsubscribed=hooks["events"].at if is_left_out else None)


def _toolbox(tools: Sequence[Cursor], project: Project) -> Agent:
    first = tools[0]
    transfers = [tool for tool in tools if system_type(tool) == "transfer_to_number"]
    return Agent(
        platform=PLATFORM,
        name=(first.text("name") if len(tools) == 1 else "") or first.file_stem,
        role=Role.HELPER,
        at=first.at,
        logic_at=first.at,
        joined=tuple(project.indexes_of([first])),
        tools=tuple(read_tool(tool) for tool in tools if not system_type(tool)),
        transfers=tuple(read_transfer(tool.text("name") or system_type(tool), tool) for tool in transfers),
    )


def _lone_index(index: Cursor) -> Agent:
    why, fix = "lists files that were not given", "Audit the whole project folder."
    unseen = Unseen(index.file_stem, index.at, why, fix)
    return Agent(PLATFORM, index.file_stem, Role.HELPER, index.at, index.at, unseen=(unseen,))
