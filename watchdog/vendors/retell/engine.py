"""Read the tools and transfers of a Retell LLM or conversation flow."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from watchdog.core.agent import Heard, Place, Timeout, Tool, Transfer, Unseen, Wait
from watchdog.vendors.cursor import Cursor

TOOL_KEYS = ("general_tools", "tools", "functions")
DEFAULT_TIMEOUT_MS = {"custom": 120_000, "code": 30_000, "mcp": 120_000}
MAX_RETRIES = 5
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


@dataclass
class Contents:
    tools: list[Tool] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    unseen: list[Unseen] = field(default_factory=list)


def read_engine(engine: Cursor) -> Contents:
    scopes = [engine, *engine.each("states", "components")]
    servers = {server.text("id", "name"): server for scope in scopes for server in scope.each("mcps")}
    contents = Contents(unseen=_missing_components(engine, scopes))
    steps_using = _steps_by_tool(engine, scopes, contents.unseen)

    def add(action: Cursor, waits: Sequence[Wait | None]) -> None:
        kind = action.text("type")
        if kind == "transfer_call":
            contents.transfers.append(Transfer(_name(action), action.at))
        elif kind in CALL_CONTROLS:
            pass
        elif "transfer" in kind or not isinstance(action.value, dict):
            fix = "Export the agent from the dashboard."
            contents.unseen.append(Unseen(_name(action), action.at, "is not in Retell's format", fix))
        else:
            contents.tools.append(_tool(action, [wait for wait in waits if wait], servers))

    for scope in scopes:
        for tool in scope.each(*TOOL_KEYS):
            # A prompt can call any of its tools. A flow calls only those that a step names.
            steps = steps_using[tool.at] if scope.holds(list, "nodes") else [None]
            add(tool, [_wait(tool, step) for step in steps])
        for step in scope.each("nodes"):
            if step.text("type") in ("code", "mcp") or "transfer" in step.text("type"):
                add(step, [_wait(step, step)])
            for tool in step.each("tools"):
                add(tool, [_wait(tool, step)])
    return contents


def _steps_by_tool(engine: Cursor, scopes: list[Cursor], unseen: list[Unseen]) -> dict[Place, list[Cursor]]:
    """Which steps call each tool. A step whose tool is defined elsewhere is added to `unseen`."""
    steps: dict[Place, list[Cursor]] = defaultdict(list)
    flow_tools = _tools_by_id(engine)
    for scope in scopes:
        own_tools = _tools_by_id(scope)
        for step in scope.each("nodes"):
            references = step.each("tool_ids") + (
                [step["tool_id"]] if step.text("type") == "function" else []
            )
            for reference in references:
                tool_id = str(reference.value)
                if tool := own_tools.get(tool_id) or flow_tools.get(tool_id):
                    steps[tool.at].append(step)
                else:
                    why, fix = "calls a tool that is not in the file", "Check that tool in the dashboard."
                    unseen.append(Unseen(_name(step), step.at, why, fix))
    return steps


def _tools_by_id(scope: Cursor) -> dict[str, Cursor]:
    return {tool.text("tool_id", "id", "name"): tool for tool in scope.each(*TOOL_KEYS)}


def _missing_components(engine: Cursor, scopes: list[Cursor]) -> list[Unseen]:
    present = {
        part.text("conversation_flow_component_id", "id", "name") for part in engine.each("components")
    }
    return [
        Unseen(_name(step), step.at, "runs a component that is not in the file", "Audit that component too.")
        for scope in scopes
        for step in scope.each("nodes")
        if step.text("type") == "component" and step.text("component_id") not in present
    ]


def _name(action: Cursor) -> str:
    return (
        action.text("mcp_tool_name", "name")
        or action["function"].text("name")
        or action.text("id", "type")
        or "(unnamed)"
    )


def _tool(tool: Cursor, waits: list[Wait], servers: dict[str, Cursor]) -> Tool:
    kind = tool.text("type")
    timed = servers.get(tool.text("mcp_id")) if kind == "mcp" else tool
    code = tool["code"].value
    only_computes = kind == "code" and isinstance(code, str) and not re.search(r"fetch|await|Promise", code)
    return Tool(
        name=_name(tool),
        at=tool.at,
        timeout=_timeout(timed, DEFAULT_TIMEOUT_MS.get(kind)) if timed else None,
        retries=int(min(max(tool.number("max_retry") or 0, 0), MAX_RETRIES)),
        waits=() if only_computes else tuple(waits),
    )


def _timeout(owner: Cursor, default_ms: int | None) -> Timeout | None:
    stated = owner["timeout_ms"]
    if stated.value is None:
        return Timeout(owner.at, default_ms, is_default=True) if default_ms else None
    # A template's "{{timeout}}" will become some number, so the default would be the wrong guess.
    ms = int(owner.number("timeout_ms") or 0)
    return Timeout(stated.at, ms, is_default=False) if ms > 0 else None


def _wait(tool: Cursor, step: Cursor | None) -> Wait | None:
    if step and step.flag("wait_for_result") is False:
        return None
    # A function step has its own speech switch. A subagent step leaves that to the tool.
    speaker = step if step and step.text("type") == "function" else tool
    speaks = speaker["speak_during_execution"].value
    # The Cal.com tools, and types that Retell does not list, have no switch to leave off.
    has_switch = speaker is step or speaks is False or tool.text("type") in DEFAULT_TIMEOUT_MS
    if speaks is True:
        heard = Heard.SPEECH
    elif any(part.flag("enable_typing_sound") for part in (tool, step) if part):
        heard = Heard.SOUND
    elif speaks or tool.flag("speak_during_execution") or not has_switch:
        heard = Heard.UNKNOWN  # Retell does not say who wins when a step and its tool disagree
    else:
        heard = Heard.SILENCE
    return Wait(speaker.at, heard)
