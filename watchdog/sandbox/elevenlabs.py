"""ElevenLabs Agents: conversations, one healthy agent per line, and the post-call webhook."""

import json
import math
import re
from collections.abc import Callable
from datetime import datetime

from watchdog.sandbox.api import Refusal, page_size
from watchdog.sandbox.calls import Conversation, Line, Speech, ToolRun
from watchdog.sandbox.platform import (
    DOLLARS_PER_SECOND,
    STAFF_NUMBER,
    SUMMARY,
    Platform,
    Stage,
    hmac_hex,
    page_after,
    window,
)
from watchdog.sandbox.server import Json, Request
from watchdog.sandbox.talk import BOOKING_TOOL

REASONS = {
    None: "",
    "hang-up": "Call ended by remote party",
    "transfer": "Call was transferred to number",
    "unpaid": "This request exceeds your quota limit.",
    "agent-hang-up": "end_call tool was called.",
    "silence": "Ending conversation after 10 seconds of silence.",
    "transfer-failed": "Call ended by remote party",
    # ElevenLabs' wording for these is not published, so only `status` and `error` can be relied on.
    "at-capacity": "The workspace has reached its concurrency limit.",
    "dropped": "An internal error occurred.",
    "llm-error": "The LLM failed to generate a response.",
    "voice-error": "Text to speech failed.",
    "transcriber-error": "Speech to text failed.",
}
SIGNATURE_LIFE_SECONDS = 30 * 60
TOOL_ERRORS = {
    "404": "Error code: 404. Details: Not Found",
    "503": "Error code: 503. Details: Service Unavailable",
    "timeout": "The tool call timed out.",
}
TIME_FILTERS = {"call_start_after_unix": "ge", "call_start_before_unix": "lt"}
ACCESS = {"is_creator": True, "creator_name": "Owner", "creator_email": "owner@example.com", "role": "admin"}
INSTRUCTIONS = (
    "Answer questions and book appointments. If a tool fails, apologise and transfer to staff. "
    "If the transfer fails or nobody answers, take a message."
)


class ElevenLabs(Platform):
    name = "elevenlabs"
    key_header, key_prefix = "xi-api-key", ""

    def routes(self) -> dict[str, Callable[..., object]]:
        return {
            "GET /v1/convai/conversations": self._list,
            "GET /v1/convai/conversations/([^/]+)": lambda request, key: _in_full(self.log.get(key)),
            "GET /v1/convai/agents": self._list_agents,
            "GET /v1/convai/agents/([^/]+)": self._agent,
            "GET /v1/convai/tools/tool_([^/]+)": lambda request, agent_id: _tool(self.line_of(agent_id)),
            "GET /v1/convai/phone-numbers": lambda request: list(map(self._number, self.numbers().values())),
        }

    def error_body(self, refusal: Refusal) -> object:
        status = "invalid_api_key" if refusal.status == 401 else "error"
        return {"detail": {"status": status, "message": refusal.message}}

    def new_id(self) -> str:
        return self.world.new_id("conv_")[:33]

    def webhook_body(self, conversation: Conversation, stage: Stage, now: datetime) -> Json | None:
        if stage != "analysed":
            return None
        stamp = int(now.timestamp())
        return {"type": "post_call_transcription", "event_timestamp": stamp, "data": _in_full(conversation)}

    def signature_headers(self, body: bytes, now: datetime) -> dict[str, str]:
        stamp = int(now.timestamp())
        digest = hmac_hex(self.world.webhook_secret, b"%d." % stamp + body)
        return {"ElevenLabs-Signature": f"t={stamp},v0={digest}"}

    def signed(self, request: Request) -> bool:
        sent = re.fullmatch(r"t=(\d+),v0=(\w+)", request.headers.get("ElevenLabs-Signature", ""))
        if not sent or request.at.timestamp() - int(sent[1]) > SIGNATURE_LIFE_SECONDS:
            return False
        return sent[2] == hmac_hex(self.world.webhook_secret, f"{sent[1]}.".encode() + request.body)

    def _number(self, line: Line) -> Json:
        agent_id = self.bound_agent_id(line)
        return {
            "phone_number": line.twilio_number,
            "phone_number_id": _number_id(line),
            "label": "Reception",
            "assigned_agent": agent_id and {"agent_id": agent_id, "agent_name": self.agent_name(agent_id)},
            **(
                {"provider": "sip_trunk", "livekit_stack": "standard"}
                if line.trunk
                else {"provider": "twilio"}
            ),
        }

    def _agent(self, request: Request, agent_id: str) -> Json:
        return _agent(self.line_of(agent_id)) | {"name": self.agent_name(agent_id)}

    def _list_agents(self, request: Request) -> Json:
        size = page_size(request.params.get("page_size"), default=30, most=100)
        ids, cursor = page_after(self.agent_ids()[::-1], request.params.get("cursor"), size)
        shared = {"tags": [], "created_at_unix_secs": 0, "access_info": ACCESS}
        agents = [{"agent_id": each, "name": self.agent_name(each), **shared} for each in ids]
        return {"agents": agents, "has_more": bool(cursor), "next_cursor": cursor}

    def _list(self, request: Request) -> Json:
        params = request.params
        since, before = window(
            {op: int(params[key]) * 1000 for key, op in TIME_FILTERS.items() if key in params}
        )
        found, cursor = self.log.page(
            page_size(params.get("page_size"), default=30, most=100),
            since=since,
            before=before,
            cursor=params.get("cursor"),
            where=lambda conversation: params.get("agent_id") in (None, conversation.agent_id),
        )
        summaries = [_in_brief(conversation) for conversation in found]
        return {"conversations": summaries, "has_more": bool(cursor), "next_cursor": cursor}


def _number_id(line: Line) -> str:
    return f"phnum_{line.twilio_number.lstrip('+')}"


def _identity(conversation: Conversation) -> Json:
    finished = "failed" if conversation.failed else "done" if conversation.analysed else "processing"
    return {
        "conversation_id": conversation.id,
        "agent_id": conversation.agent_id,
        "status": finished if conversation.ending else "in-progress",
    }


def _facts(conversation: Conversation) -> Json:
    """At the top of a summary, but under `metadata` in the full record."""
    return {
        "start_time_unix_secs": int(conversation.at.timestamp()),
        "call_duration_secs": round(conversation.seconds),
        "termination_reason": REASONS[conversation.ending],
        "conversation_initiation_source": "sip_trunk" if conversation.over_sip else "twilio",
    }


def _in_brief(conversation: Conversation) -> Json:
    identity, transcript = _identity(conversation), conversation.transcript()
    tool_names = [entry.name for entry in transcript if isinstance(entry, ToolRun)]
    return {
        **identity,
        **_facts(conversation),
        "direction": "inbound",
        "message_count": len(transcript),
        "call_successful": "success" if identity["status"] == "done" else "unknown",
        "tool_names": tool_names + (["transfer_to_number"] if conversation.transfer_target else []),
    }


def _in_full(conversation: Conversation) -> Json:
    identity, line = _identity(conversation), conversation.line
    error = {"code": 1002 if conversation.refusal else 1011, "reason": REASONS[conversation.ending]}
    analysis = {"call_successful": "success", "transcript_summary": SUMMARY, "data_collection_results": {}}
    return {
        **identity,
        "transcript": _transcript(conversation),
        "analysis": analysis if identity["status"] == "done" else None,
        "metadata": {
            **_facts(conversation),
            "cost_fiat": round(conversation.seconds * DOLLARS_PER_SECOND, 4),
            "error": error if conversation.failed else None,
            "text_only": False,
            "phone_call": {
                "type": "sip_trunking" if conversation.over_sip else "twilio",
                "direction": "inbound",
                "phone_number_id": _number_id(line),
                "agent_number": line.twilio_number,
                "external_number": conversation.leg.from_,
                "call_sid": conversation.leg.sid,
            },
        },
    }


def _transcript(conversation: Conversation) -> list[Json]:
    def turn(role: str, offset: float, **fields: object) -> Json:
        empty: Json = {
            "message": None,
            "tool_calls": [],
            "tool_results": [],
            "conversation_turn_metrics": None,
        }
        return {"role": role, "time_in_call_secs": int(offset), **empty, **fields}

    turns = []
    for number, entry in enumerate(conversation.transcript()):
        match entry:
            case Speech(speaker, text, start):
                cut_off = speaker == "agent" and bool(entry.intended)
                said = {
                    "message": text,
                    "interrupted": cut_off,
                    "original_message": entry.intended if cut_off else None,
                }
                turns.append(turn("agent" if speaker == "agent" else "user", start, **said))
                if lag := entry.lag:
                    asked = next((each for each in reversed(turns) if each["role"] == "user"), {})
                    asked |= _metrics(asr_trailing_service_latency=lag.transcriber)
                    turns[-1] |= _metrics(llm_service_ttfb=lag.model, tts_service_ttfb=lag.voice)
            case ToolRun(name, start):
                tool = {
                    "type": "webhook",
                    "request_id": f"{name}_{conversation.id[-8:]}{number}",
                    "tool_name": name,
                    "tool_has_been_called": True,
                }
                result = {
                    "result_value": TOOL_ERRORS[entry.failure] if entry.failure else entry.result,
                    "is_error": bool(entry.failure),
                    "tool_latency_secs": entry.seconds,
                }
                turns.append(turn("agent", start, tool_calls=[{**tool, "params_as_json": entry.arguments}]))
                if entry.finished:
                    turns.append(turn("agent", entry.end, tool_results=[{**tool, **result}]))
    turns.sort(key=lambda each: each["time_in_call_secs"])
    if conversation.transfer_target:
        asked, answered = _transfer(conversation)
        turns += [
            turn("agent", conversation.seconds, tool_calls=[asked]),
            turn("agent", conversation.seconds, tool_results=[answered]),
        ]
    return turns


def _metrics(**seconds: float) -> Json:
    metrics = {f"convai_{name}": {"elapsed_time": elapsed} for name, elapsed in seconds.items()}
    return {"conversation_turn_metrics": {"metrics": metrics}}


def _transfer(conversation: Conversation) -> tuple[Json, Json]:
    """The system tool's call and its result, which are the only places that name the destination."""
    tool = {
        "type": "system",
        "request_id": f"transfer_to_number_{conversation.id[-8:]}",
        "tool_name": "transfer_to_number",
        "tool_has_been_called": True,
    }
    params = {"transfer_number": conversation.transfer_target, "agent_message": "A caller asks for a person."}
    outcome = {"status": "success", **params}
    if failed := conversation.ending == "transfer-failed":
        outcome = {"result_type": "transfer_to_number_error", "status": "error", "error": "Nobody answered."}
    elif conversation.over_sip:
        outcome["result_type"] = "transfer_to_number_sip_success"
    else:
        outcome |= {"result_type": "transfer_to_number_twilio_success", "conference_name": conversation.id}
    result = {"result": outcome, "result_value": json.dumps(outcome), "is_error": failed}
    return {**tool, "params_as_json": json.dumps(params)}, {**tool, **result, "tool_latency_secs": 0.0}


def _tool(line: Line) -> Json:
    booking = {
        "type": "webhook",
        "name": BOOKING_TOOL,
        "description": "Book an appointment for the caller.",
        "api_schema": {"url": "https://tools.example.com/book", "method": "POST"},
        "response_timeout_secs": math.ceil(line.agent_timeout_ms / 1000),
        "pre_tool_speech": "force",
        "execution_mode": "immediate",
    }
    usage = {"total_calls": 0, "avg_latency_secs": 0}
    return {
        "id": f"tool_{line.agent_id}",
        "tool_config": booking,
        "access_info": ACCESS,
        "usage_stats": usage,
    }


def _agent(line: Line) -> Json:
    tool = _tool(line)
    to_staff = {
        "transfer_destination": {"type": "phone", "phone_number": STAFF_NUMBER},
        "condition": "The caller asks for a person, or a tool fails.",
        "transfer_type": "conference",
    }
    transfer = {
        "type": "system",
        "name": "transfer_to_number",
        "params": {"system_tool_type": "transfer_to_number", "transfers": [to_staff]},
    }
    prompt = {
        "prompt": line.prompt or INSTRUCTIONS,
        "tool_ids": [tool["id"]],
        "built_in_tools": {"transfer_to_number": transfer, "transfer_to_agent": None},
        "tools": [tool["tool_config"], transfer],  # the API repeats both kinds here
    }
    webhooks = {"post_call_webhook_id": f"webhook_{line.agent_id}", "events": ["transcript"]}
    return {
        "agent_id": line.agent_id,
        "conversation_config": {
            "conversation": {"text_only": False},
            "agent": {"first_message": line.greeting, "prompt": prompt},
        },
        "metadata": {"created_at_unix_secs": 0, "updated_at_unix_secs": 0},
        "platform_settings": {"workspace_overrides": {"webhooks": webhooks}},
        "workflow": {"nodes": {"start_node": {"type": "start", "edge_order": []}}, "edges": {}},
    }
