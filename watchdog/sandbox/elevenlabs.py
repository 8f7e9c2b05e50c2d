"""ElevenLabs Agents: conversations and the post-call webhook."""

from collections.abc import Callable
from datetime import datetime

from watchdog.sandbox.api import Refusal, page_size
from watchdog.sandbox.calls import Conversation, Speech, ToolRun
from watchdog.sandbox.platform import DOLLARS_PER_SECOND, SUMMARY, Platform, Stage, hmac_hex, window
from watchdog.sandbox.server import Json, Request

REASONS = {
    None: "",
    "hang-up": "Call ended by remote party",
    "unpaid": "This request exceeds your quota limit.",
}
TIME_FILTERS = {"call_start_after_unix": "ge", "call_start_before_unix": "lt"}


class ElevenLabs(Platform):
    name, sip_host = "elevenlabs", "sip.rtc.elevenlabs.io"
    key_header, key_prefix = "xi-api-key", ""

    def routes(self) -> dict[str, Callable[..., object]]:
        return {
            "GET /v1/convai/conversations": self._list,
            "GET /v1/convai/conversations/([^/]+)": lambda request, key: _in_full(self.log.get(key)),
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
            where=lambda conversation: params.get("agent_id") in (None, conversation.line.agent_id),
        )
        summaries = [_in_brief(conversation) for conversation in found]
        return {"conversations": summaries, "has_more": bool(cursor), "next_cursor": cursor}


def _identity(conversation: Conversation) -> Json:
    finished = "done" if conversation.analysed else "processing"
    return {
        "conversation_id": conversation.id,
        "agent_id": conversation.line.agent_id,
        "status": {None: "in-progress", "hang-up": finished, "unpaid": "failed"}[conversation.ending],
    }


def _facts(conversation: Conversation) -> Json:
    """At the top of a summary, but under `metadata` in the full record."""
    return {
        "start_time_unix_secs": int(conversation.at.timestamp()),
        "call_duration_secs": round(conversation.call.seconds),
        "termination_reason": REASONS[conversation.ending],
        "conversation_initiation_source": "sip_trunk" if conversation.line.trunk else "twilio",
    }


def _in_brief(conversation: Conversation) -> Json:
    identity, transcript = _identity(conversation), conversation.transcript()
    return {
        **identity,
        **_facts(conversation),
        "direction": "inbound",
        "message_count": len(transcript),
        "call_successful": "success" if identity["status"] == "done" else "unknown",
        "tool_names": [entry.name for entry in transcript if isinstance(entry, ToolRun)],
    }


def _in_full(conversation: Conversation) -> Json:
    identity, line = _identity(conversation), conversation.line
    analysis = {"call_successful": "success", "transcript_summary": SUMMARY, "data_collection_results": {}}
    return {
        **identity,
        "transcript": _transcript(conversation),
        "analysis": analysis if identity["status"] == "done" else None,
        "metadata": {
            **_facts(conversation),
            "cost_fiat": round(conversation.call.seconds * DOLLARS_PER_SECOND, 4),
            "error": {"code": 1002, "reason": REASONS["unpaid"]} if conversation.ending == "unpaid" else None,
            "text_only": False,
            "phone_call": {
                "type": "sip_trunking" if line.trunk else "twilio",
                "direction": "inbound",
                "phone_number_id": f"phnum_{line.twilio_number.lstrip('+')}",
                "agent_number": line.twilio_number,
                "external_number": conversation.leg.from_,
                "call_sid": conversation.leg.sid,
            },
        },
    }


def _transcript(conversation: Conversation) -> list[Json]:
    def turn(role: str, offset: float, **fields: object) -> Json:
        empty: Json = {"message": None, "tool_calls": [], "tool_results": []}
        return {"role": role, "time_in_call_secs": int(offset), **empty, **fields}

    turns = []
    for number, entry in enumerate(conversation.transcript()):
        match entry:
            case Speech(speaker, text, start):
                turns.append(turn("agent" if speaker == "agent" else "user", start, message=text))
            case ToolRun(name, start):
                tool = {
                    "type": "webhook",
                    "request_id": f"{name}_{conversation.id[-8:]}{number}",
                    "tool_name": name,
                    "tool_has_been_called": True,
                }
                result = {"result_value": entry.result, "is_error": False, "tool_latency_secs": entry.seconds}
                turns += [
                    turn("agent", start, tool_calls=[{**tool, "params_as_json": "{}"}]),
                    turn("agent", entry.end, tool_results=[{**tool, **result}]),
                ]
    return turns
