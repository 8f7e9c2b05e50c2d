"""Tell Vapi's exports from each other, and from everything that only looks like one."""

import re
from enum import Enum, auto

from watchdog.vendors.cursor import Cursor
from watchdog.vendors.vapi.tools import TYPES

ASSISTANT_TEXTS = (
    "firstMessage",
    "firstMessageMode",
    "endCallMessage",
    "voicemailMessage",
    "forwardingPhoneNumber",
)
CARRIERS = {"vapi", "twilio", "vonage", "telnyx", "byo-phone-number"}
DESTINATION_KEYS = ("number", "sipUri", "assistantId", "assistantName")
NODE_TYPES = {"conversation", "tool", "say", "gather", "apiRequest", "transfer", "hangup"}
SIBLINGS_ASKED = 20  # so that a long list of another product's tools is not read in quadratic time
# A call or a server message holds copies of its assistant and tools, and an API description has examples.
_QUOTING_KEYS = ("endedReason", "phoneCallProvider", "openapi", "swagger")
_CALL_TYPES = {"inboundPhoneCall", "outboundPhoneCall", "webCall", "vapi.websocketCall"}
# In Vapi's gitops layout: simulated callers, parts of assistants, and backups.
_NOT_DEPLOYED = re.compile(r"simulations[/\\]personalities[/\\]|templates[/\\]config[/\\]|\.bkp\.\w+$")


class Shape(Enum):
    ASSISTANT = auto()
    SQUAD = auto()
    WORKFLOW = auto()
    TOOL = auto()
    NUMBER = auto()


def shape_of(node: Cursor) -> Shape | None:
    shape = next((shape for shape, fits in _TESTS.items() if fits(node)), None)
    return shape if shape and not _is_quoted(node) and not _NOT_DEPLOYED.search(node.at.file) else None


def _is_quoted(node: Cursor) -> bool:
    return (
        node.holds(str, *_QUOTING_KEYS)
        or node.whole("type") in _CALL_TYPES
        or (node.holds(dict, "call", "artifact") and node.holds(str, "type", "model"))
        or node.holds(list, "toolCallList", "toolWithToolCallList")
        or (node.holds(str, "$schema") and node.holds(dict, "properties", "definitions", "$defs"))
        or (node.parent is not None and (node.key.endswith("Overrides") or _is_quoted(node.parent)))
    )


def _is_assistant(node: Cursor) -> bool:
    """Many products have a model and its provider, so one sign is never enough."""
    if node.holds(bool, "isServerUrlSecretSet"):
        return True
    if not node.holds(dict, "model", "voice", "transcriber"):
        return False
    model, voice = node["model"], node["voice"]
    has_model = model.holds(str, "provider", "$include") or model.holds(list, "messages", "toolIds")
    parts = node["transcriber"].holds(str, "provider") + (
        voice.holds(str, "provider") and voice.holds(str, "voiceId")
    )
    settings = (
        sum(node.holds(str, key) for key in ASSISTANT_TEXTS)
        + node.holds(list, "serverMessages", "endCallPhrases")
        + node.holds(bool, "endCallFunctionEnabled")
        + (model.holds(str, "provider") and model.holds(list, "toolIds", "toolRefs"))
        + any(_has_tool_settings(tool) for tool in model.each("tools"))
    )
    return parts + settings >= 1 if has_model else parts >= 1 and settings >= 1 and parts + settings >= 3


def _is_squad(node: Cursor) -> bool:
    return any(
        member.holds(str, "assistantId")
        or member.holds(list, "assistantDestinations")
        or _is_assistant(member["assistant"])
        for member in node.each("members")
    )


def _is_workflow(node: Cursor) -> bool:
    steps = [
        step for step in node.each("nodes") if step.holds(str, "name") and step.whole("type") in NODE_TYPES
    ]
    return (
        bool(steps)
        and node.holds(list, "edges")
        and not any(edge.holds(str, "source") for edge in node.each("edges"))
        and (
            node.holds(str, "globalPrompt", "orgId")
            or any(step.flag("isStart") or step.holds(dict, "messagePlan") for step in steps)
        )
    )


def _is_tool(node: Cursor) -> bool:
    kind = node.whole("type")
    if kind not in TYPES:
        return bool(kind) and node.holds(dict, "function") and node.holds(str, "orgId")
    if kind == "function":
        # Without Vapi's own settings this is OpenAI's format, unless the rest of its list has them.
        is_named = node["function"].holds(str, "name") or node.holds(str, "name", "orgId")
        return is_named and any(_has_tool_settings(each) for each in (node, *_siblings(node)))
    return (
        node.holds(str, "orgId")
        or node["function"].holds(str, "name")
        or _has_tool_messages(node)
        or (kind == "apiRequest" and node.holds(str, "url"))
        or (kind == "query" and node.holds(list, "knowledgeBases"))
        or any(each.holds(str, *DESTINATION_KEYS) for each in node.each("destinations"))
        or (node.parent is None and (kind in ("endCall", "transferCall") or "." in kind))
    )


def _siblings(node: Cursor) -> list[Cursor]:
    items = node.parent.value if node.parent else None
    return [Cursor(item, "") for item in items[:SIBLINGS_ASKED]] if isinstance(items, list) else []


def _has_tool_settings(tool: Cursor) -> bool:
    return (
        tool["server"].holds(str, "url")
        or (tool.holds(dict, "function") and (tool.holds(bool, "async") or tool.holds(str, "serverUrl")))
        or tool.holds(str, "orgId")
        or tool.whole("type") in ("endCall", "transferCall")
        or _has_tool_messages(tool)
    )


def _has_tool_messages(tool: Cursor) -> bool:
    return any(message.whole("type").startswith("request-") for message in tool.each("messages"))


def _is_number(node: Cursor) -> bool:
    return (
        node.whole("provider") in CARRIERS
        and node.holds(str, "number", "sipUri", "status", "numberDesiredAreaCode")
        and (node.holds(str, "orgId", "assistantId", "squadId") or node.holds(dict, "fallbackDestination"))
    )


# A workflow has a model and a voice too, so it is asked for before an assistant.
_TESTS = {
    Shape.WORKFLOW: _is_workflow,
    Shape.SQUAD: _is_squad,
    Shape.NUMBER: _is_number,
    Shape.ASSISTANT: _is_assistant,
    Shape.TOOL: _is_tool,
}
