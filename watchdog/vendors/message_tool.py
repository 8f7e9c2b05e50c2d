"""The `take_message` tool in each platform's format: its definition, its request and its reply."""

import json
from collections.abc import Iterable
from typing import ClassVar

from watchdog.core.backlog import TAKE_MESSAGE
from watchdog.core.call import Call, Caller
from watchdog.core.phones import reported_number
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json, mapping, mappings, text
from watchdog.vendors.platform import call_if_named
from watchdog.vendors.retell.calls import read_call
from watchdog.vendors.source import MalformedEvent, ToolRequest
from watchdog.vendors.vapi.calls import read_message

TIMEOUT_SECONDS = 5  # the least that ElevenLabs allows
DESCRIPTION = (
    "Save the caller's details so that a person rings them back. Use it when another tool or a transfer "
    "fails, or when the caller asks for a call-back."
)
FIELDS = {
    "name": "The caller's name, as they gave it.",
    "number": "The number to ring back, only if the caller gave one.",
    "reason": "What the caller needs, in one sentence.",
}
_PARAMETERS = {
    "type": "object",
    "properties": {name: {"type": "string", "description": means} for name, means in FIELDS.items()},
    "required": ["name", "reason"],
}
_WAIT = "One moment while I note that down."


class MessageTool:
    secret_hint: ClassVar[str] = ""  # what the user must still do about the placeholder

    def definition(self, url: str) -> Json:
        raise NotImplementedError

    def read(self, body: Json) -> ToolRequest:
        raise NotImplementedError

    def reply(self, uses: Iterable[str], words: str, *, saved: bool) -> Json:
        return {"success": saved, "message": words}


class RetellTool(MessageTool):
    def definition(self, url: str) -> Json:
        return {
            "type": "custom",
            "name": TAKE_MESSAGE,
            "description": DESCRIPTION,
            "url": url,
            "method": "POST",
            "parameters": _PARAMETERS,
            "timeout_ms": TIMEOUT_SECONDS * 1000,
            "speak_during_execution": True,
            "execution_message_description": _WAIT,
            "speak_after_execution": True,
        }

    def read(self, body: Json) -> ToolRequest:
        """With `args_at_root`, the body is the arguments alone."""
        call = call_if_named(lambda: read_call(mapping(body, "call"), whole=False))
        return ToolRequest(
            call, {"": _as_object(body.get("args")) if "args" in body or "call" in body else body}
        )


class VapiTool(MessageTool):
    secret_hint = "Put the account's webhook_secret in place of WEBHOOK_SECRET."

    def definition(self, url: str) -> Json:
        return {
            "type": "function",
            "function": {"name": TAKE_MESSAGE, "description": DESCRIPTION, "parameters": _PARAMETERS},
            "server": {
                "url": url,
                "timeoutSeconds": TIMEOUT_SECONDS,
                "headers": {"X-Vapi-Secret": "WEBHOOK_SECRET"},
            },
            "messages": [{"type": "request-start", "content": _WAIT}],
        }

    def read(self, body: Json) -> ToolRequest:
        message, arguments = mapping(body, "message"), {}
        for use in mappings(message, "toolCallList") or mappings(message, "toolCalls"):
            asked = mapping(use, "function") or use
            arguments[text(use, "id") or ""] = _as_object(asked.get("arguments") or asked.get("parameters"))
        if not arguments:
            raise MalformedEvent("The body has no message.toolCallList.")
        return ToolRequest(call_if_named(lambda: read_message(message)), arguments)

    def reply(self, uses: Iterable[str], words: str, *, saved: bool) -> Json:
        return {"results": [{"toolCallId": use, "result" if saved else "error": words} for use in uses]}


class ElevenLabsTool(MessageTool):
    """Its requests have no envelope and no signature, so the definition asks for the call and a secret."""

    secret_hint = (
        "Add a workspace secret that holds `Bearer `, then the account's webhook_secret. "
        "Put its id in place of SECRET_ID."
    )
    _BOUND = ("conversation_id", "caller_id", "called_number", "agent_id")

    def definition(self, url: str) -> Json:
        bound = {name: {"type": "string", "dynamic_variable": f"system__{name}"} for name in self._BOUND}
        return {
            "type": "webhook",
            "name": TAKE_MESSAGE,
            "description": DESCRIPTION,
            "response_timeout_secs": TIMEOUT_SECONDS,
            "pre_tool_speech": "force",
            "tool_error_handling_mode": "passthrough",
            "api_schema": {
                "url": url,
                "method": "POST",
                "request_headers": {"Authorization": {"secret_id": "SECRET_ID"}},
                "request_body_schema": _PARAMETERS
                | {"properties": mapping(_PARAMETERS, "properties") | bound},
            },
        }

    def read(self, body: Json) -> ToolRequest:
        fields = {name.removeprefix("system__"): value for name, value in body.items()}
        call = Call(
            call_if_named(lambda: Call(payloads.required(fields, "conversation_id"))).vendor_id,
            agent_id=text(fields, "agent_id"),
            business_number=reported_number(text(fields, "called_number")),
            caller=Caller(number=reported_number(text(fields, "caller_id"))),
        )
        return ToolRequest(
            call, {"": {name: value for name, value in fields.items() if name not in self._BOUND}}
        )


def _as_object(arguments: object) -> Json:
    """Text that is not JSON is still what the caller wanted."""
    if not isinstance(arguments, str):
        return mapping(arguments)
    try:
        return mapping(json.loads(arguments))
    except (ValueError, RecursionError):
        return {"reason": arguments}


MESSAGE_TOOLS: dict[str, MessageTool] = {
    "retell": RetellTool(),
    "vapi": VapiTool(),
    "elevenlabs": ElevenLabsTool(),
}
