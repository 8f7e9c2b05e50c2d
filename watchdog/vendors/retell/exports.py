"""Find Retell agents in exports, and join each to its engine: the LLM or flow that holds its tools."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from watchdog.core.agent import Agent, Role, Unseen, Webhook
from watchdog.core.filing import Filing
from watchdog.core.place import Place
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.retell.engine import TOOL_KEYS, Contents

OWN_SETTINGS = ("end_call_after_silence_ms", "interruption_sensitivity", "post_call_analysis_data")
CALL_RECORDS = {"call_ended", "call_analyzed"}
ENGINE_TYPES = {"retell-llm", "conversation-flow", "custom-llm"}
STEP_TYPES = {"conversation", "subagent", "function", "transfer_call", "code", "mcp", "component"}


@dataclass(frozen=True)
class _Export:
    """The dashboard exports both halves of an agent together. The API gives them one at a time."""

    settings: Cursor
    engine: Cursor | None

    @property
    def is_bare_engine(self) -> bool:
        return self.settings is self.engine and not _is_agent(self.settings)


def is_export(node: Cursor) -> bool:
    return _is_agent(node) or _is_engine(node)


def read_agents(found: Sequence[Cursor]) -> list[Agent]:
    """An engine that no agent claims stands for an agent by itself."""
    siblings: dict[Place, list[_Export]] = defaultdict(list)
    for node in found:
        siblings[(node.parent or node).at].append(
            _Export(node, _engine_within(node) if _is_agent(node) else node)
        )
    exports = [export for group in siblings.values() for export in _pair(group) or group]
    engines = Filing[Cursor]()
    for export in exports:
        if export.engine and (engine_id := _engine_id(export.engine)):
            engines.add(engine_id, export.engine.at, export.engine)

    joined = [_Export(each.settings, each.engine or _engine_for(each.settings, engines)) for each in exports]
    claimed = {export.engine.at for export in joined if export.engine and not export.is_bare_engine}
    return [_agent(each) for each in joined if not (each.is_bare_engine and each.settings.at in claimed)]


def _engine_within(agent: Cursor) -> Cursor | None:
    """The dashboard nests the engine in the agent. People who write by hand also mix the two."""
    parts = [*agent.children(), *agent["response_engine"].children(), agent]
    engines = [part for part in parts if _is_engine(part) or part.each("nodes", "states", *TOOL_KEYS)]
    wants_flow = agent["response_engine"].text("type") == "conversation-flow"
    return max(engines, key=lambda engine: engine.holds(list, "nodes") == wants_flow, default=None)


def _pair(found: list[_Export]) -> list[_Export]:
    """{"agent": ..., "llm": ...} is usually written before there is an id to join on."""
    wrapper = found[0].settings.parent
    engines = [export.settings for export in found if export.is_bare_engine]
    agents = [export.settings for export in found if not export.engine]
    if len(engines) != 1 or len(found) > 1 + len(agents) or not (wrapper and isinstance(wrapper.value, dict)):
        return []
    [engine] = engines
    if not agents and wrapper.holds(dict, "agent"):
        agents = [wrapper["agent"]]
    if len(agents) != 1 or (_engine_id(engine) and _engine_id(agents[0]["response_engine"])):
        return []
    return [_Export(agents[0], engine)]


def _is_agent(node: Cursor) -> bool:
    return (
        node["response_engine"].text("type").replace("_", "-") in ENGINE_TYPES
        or bool(_engine_id(node["response_engine"]))
        or node.holds(dict, "retellLlmData", "conversationFlow")
        or (node.holds(str, "voice_id") and node.holds(str, "llm_websocket_url"))
        or (node.holds(str, "agent_name") and node.holds(dict, "conversation_flow"))
        or (node.holds(str, "voice_id") and any(node[key].value is not None for key in OWN_SETTINGS))
    )


def _is_engine(node: Cursor) -> bool:
    if node.holds(list, "nodes"):
        # Many products have nodes and a start node. Retell keeps its edges inside the nodes.
        return node.holds(str, "conversation_flow_id", "conversation_flow_component_id") or (
            node.holds(str, "start_node_id", "start_speaker")
            and (node.holds(str, "start_speaker") or not node.holds(list, "edges"))
            and any(step.text("type") in STEP_TYPES for step in node.each("nodes"))
        )
    return (
        node.holds(str, "general_prompt")
        or node.holds(list, "general_tools")
        or any(state.holds(str, "state_prompt") for state in node.each("states"))
        or (node.holds(str, "llm_id") and node.holds(str, "model", "s2s_model"))
    )


def _engine_id(node: Cursor) -> str:
    return node.text("llm_id", "conversation_flow_id")


def _engine_for(settings: Cursor, engines: Filing[Cursor]) -> Cursor | None:
    """The version of the engine that this agent runs; of several copies, the one filed nearest to it."""
    wanted = settings["response_engine"]
    version = wanted.number("version")
    for copies in engines.around(_engine_id(wanted), settings.at):
        if matching := [
            each for each in copies if version is None or each.number("version") in (version, None)
        ]:
            return max(matching, key=lambda each: each.number("version") or 0)
    return None


def _agent(export: _Export) -> Agent:
    settings, engine = export.settings, export.engine
    name = settings.text("agent_name", "name") or settings.file_stem
    contents = Contents(engine or Cursor(None, settings.at.file), name)
    return Agent(
        platform="retell",
        name=name,
        role=_role(settings, engine or settings),
        at=settings.at,
        logic_at=(engine or settings).at,
        id=settings.text("agent_id"),
        tools=tuple(contents.tools),
        transfers=tuple(contents.transfers.values()),
        hands_over=contents.hands_over,
        prompts=tuple(contents.prompts),
        variables=(engine or settings)["default_dynamic_variables"].texts(),
        dialled_number_variable="agent_number",
        flows=tuple(contents.flows),
        webhooks=(_webhook(settings),),
        keeps_details=bool(settings.each("post_session_tools")),
        unseen=tuple(contents.unseen) if engine else (_missing_engine(settings, name),),
    )


def _webhook(settings: Cursor) -> Webhook:
    events = {str(event.value) for event in settings.each("webhook_events")}
    unsubscribed = settings["webhook_events"].at if events and not events & CALL_RECORDS else None
    address = settings.address("webhook_url", "POST") or settings["webhook"].address("webhook_url", "POST")
    return Webhook(settings.at, address is not None, address, unsubscribed)


def _role(settings: Cursor, engine: Cursor) -> Role:
    if settings.text("channel") == "chat":
        return Role.CHAT
    briefs = (
        settings.flag("is_transfer_agent") or engine.flag("is_transfer_llm") or engine.flag("is_transfer_cf")
    )
    return Role.HELPER if briefs or engine.text("conversation_flow_component_id") else Role.PHONE


def _missing_engine(settings: Cursor, name: str) -> Unseen:
    wanted = settings["response_engine"]
    if wanted.text("type") == "custom-llm" or settings.text("llm_websocket_url"):
        return Unseen(name, settings.at, "runs on a custom LLM server", "Check that server's code.")
    kind = "flow" if wanted.text("type") == "conversation-flow" else "LLM"
    version = wanted.number("version")
    which = f"{kind} {_engine_id(wanted)}".strip() + ("" if version is None else f", version {version:g}")
    return Unseen(
        name,
        wanted.at if wanted.value else settings.at,
        f"keeps its tools in a file that was not given ({which})",
        f"Audit it together with that {kind}, or export it from the dashboard.",
    )
