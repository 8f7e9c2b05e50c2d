"""Retell AI: calls, one healthy agent per line, and webhooks."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from statistics import quantiles

from watchdog.sandbox.api import Refusal, page_size
from watchdog.sandbox.calls import PUBLISHED_VERSION, Conversation, Line, Speech, ToolRun
from watchdog.sandbox.platform import (
    DOLLARS_PER_SECOND,
    STAFF_NUMBER,
    SUMMARY,
    Platform,
    Stage,
    epoch_ms,
    hmac_hex,
    page_after,
    window,
)
from watchdog.sandbox.server import Json, Request
from watchdog.sandbox.talk import BOOKING_TOOL

EVENTS = {"started": "call_started", "ended": "call_ended", "analysed": "call_analyzed"}
REASONS = {
    "hang-up": "user_hangup",
    "agent-hang-up": "agent_hangup",
    "silence": "inactivity",
    "transfer": "call_transfer",
    "transfer-failed": "transfer_cancelled",
    "unpaid": "no_valid_payment",
    "at-capacity": "concurrency_limit_reached",
    "dropped": "error_retell",
    "llm-error": "error_llm_websocket_runtime",
    "transcriber-error": "error_asr",
}
SIGNATURE_WINDOW_MS = 5 * 60_000
CONCURRENCY_LIMIT = 20
PROMPT = (
    "Answer questions and book appointments. If a tool fails, transfer to staff. "
    "If the transfer fails, take a message."
)


class Retell(Platform):
    name = "retell"
    webhook_retries = 3

    def routes(self) -> dict[str, Callable[..., object]]:
        return {
            "POST /v3/list-calls": self._list,
            "GET /v2/get-call/([^/]+)": lambda request, call_id: _in_full(self.log.get(call_id)),
            "GET /get-agent/([^/]+)": partial(self._versioned, self._agent),
            "GET /get-retell-llm/llm_([^/]+)": partial(self._versioned, _llm),
            "GET /get-concurrency": self._concurrency,
            "POST /v2/list-agents": lambda request: _listed(request, self.agent_ids(), self._agent_in_brief),
            "GET /v2/list-phone-numbers": lambda request: _listed(
                request, list(self.numbers()), self._number
            ),
            "GET /get-phone-number/([^/]+)": lambda request, number: self._number(number),
        }

    def error_body(self, refusal: Refusal) -> object:
        return {"status": "error", "message": refusal.message}

    def new_id(self) -> str:
        return self.world.new_id("call_")[:32]

    def webhook_body(self, conversation: Conversation, stage: Stage, now: datetime) -> Json:
        return {"event": EVENTS[stage], "call": _in_full(conversation), "event_timestamp": epoch_ms(now)}

    def signature_headers(self, body: bytes, now: datetime) -> dict[str, str]:
        stamp = epoch_ms(now)
        return {"X-Retell-Signature": f"v={stamp},d={hmac_hex(self.world.api_key, body + b'%d' % stamp)}"}

    def signed(self, request: Request) -> bool:
        sent = re.fullmatch(r"v=(\d+),d=(\w+)", request.headers.get("X-Retell-Signature", ""))
        if not sent or abs(epoch_ms(request.at) - int(sent[1])) > SIGNATURE_WINDOW_MS:
            return False
        return sent[2] == hmac_hex(self.world.api_key, request.body + sent[1].encode())

    def _concurrency(self, request: Request) -> Json:
        full = self.world.faults.anywhere("at-capacity", self._hosts)
        live = CONCURRENCY_LIMIT if full else sum(not conversation.ending for conversation in self.log)
        return {"current_concurrency": live, "concurrency_limit": CONCURRENCY_LIMIT}

    def _versioned(self, describe: Callable[[Line, int], Json], request: Request, agent_id: str) -> Json:
        line = self.line_of(agent_id)
        version = line.version(request.params.get("version"))
        if version > line.version("latest"):
            raise Refusal(404, f"Version {version} was not found.")
        return describe(line, version) | {"version": version, "is_published": version <= PUBLISHED_VERSION}

    def _number(self, number: str) -> Json:
        if (line := self.numbers().get(number)) is None:
            raise Refusal(404, f"{number} was not found.")
        agent_id = self.bound_agent_id(line)
        version = {} if line.bound_version is None else {"agent_version": line.bound_version}
        return {
            "phone_number": number,
            "phone_number_type": "custom",
            "inbound_agents": [{"agent_id": agent_id, **version, "weight": 1}] if agent_id else [],
            "last_modification_timestamp": 0,
        }

    def _agent(self, line: Line, version: int) -> Json:
        return _agent(line, version) | {"agent_name": self.agent_name(line.agent_id)}

    def _agent_in_brief(self, agent_id: str) -> Json:
        return {
            "agent_id": agent_id,
            "agent_name": self.agent_name(agent_id),
            "channel": "voice",
            "is_suspended": False,
            "tags": {},
            "user_modified_timestamp": 0,
        }

    def _list(self, request: Request) -> Json:
        asked = json.loads(request.body or b"{}")
        criteria = asked.get("filter_criteria") or {}
        if unknown := criteria.keys() - {"start_timestamp", "agent"}:
            raise Refusal(400, f"The sandbox cannot filter by {', '.join(unknown)}.")
        since, before = window(_bounds(criteria.get("start_timestamp")))
        agents = {agent["agent_id"] for agent in criteria.get("agent", [])}
        found, cursor = self.log.page(
            page_size(asked.get("limit"), default=50, most=1000),
            since=since,
            before=before,
            cursor=asked.get("pagination_key"),
            newest_first={"ascending": False, "descending": True}[asked.get("sort_order", "descending")],
            where=lambda conversation: not agents or conversation.agent_id in agents,
        )
        return _page([_in_brief(conversation) for conversation in found], cursor)


def _listed(request: Request, oldest_first: list[str], describe: Callable[[str], Json]) -> Json:
    """These lists take their paging from the query, even in a POST."""
    params = request.params
    keys, cursor = page_after(
        oldest_first[:: 1 if params.get("sort_order") == "ascending" else -1],
        params.get("pagination_key"),
        page_size(params.get("limit"), default=50, most=1000),
    )
    return _page(list(map(describe, keys)), cursor)


def _page(items: list[Json], cursor: str | None) -> Json:
    return {"items": items, "has_more": bool(cursor), **({"pagination_key": cursor} if cursor else {})}


def _bounds(condition: object) -> dict[str, int]:
    match condition:
        case None:
            return {}
        case {"type": "number", "op": str(op), "value": int(ms) | float(ms)}:
            return {op: int(ms)}
        case {"type": "range", "op": "bt", "value": [low, high]}:
            return {"ge": low, "le": high}
    raise Refusal(400, "start_timestamp must be a typed number or range filter.")


def _in_brief(conversation: Conversation) -> Json:
    line, sid = conversation.line, conversation.leg.sid
    record: Json = {
        "call_id": conversation.id,
        "call_type": "phone_call",
        "agent_id": conversation.agent_id,
        "agent_version": conversation.agent_version,
        "call_status": "error" if conversation.failed else "ended" if conversation.ending else "ongoing",
        "direction": "inbound",
        "from_number": conversation.leg.from_,
        "to_number": line.twilio_number,
        "start_timestamp": epoch_ms(conversation.at),
        "data_storage_setting": "everything",
    }
    if conversation.over_sip:
        record["custom_sip_headers"] = {"x-twilio-callsid": sid}
    else:
        record["telephony_identifier"] = {"twilio_call_sid": sid}
    if conversation.ending:
        seconds = 0 if conversation.refusal else conversation.seconds
        record |= {
            "end_timestamp": epoch_ms(conversation.time_of(seconds)),
            "duration_ms": round(seconds * 1000),
            "disconnection_reason": REASONS[conversation.ending],
            "latency": _latency(conversation),
            "call_cost": {
                "combined_cost": round(seconds * DOLLARS_PER_SECOND * 100, 2),
                "total_duration_seconds": round(seconds),
            },
        }
    if conversation.transfer_target:
        record["transfer_destination"] = conversation.transfer_target
    if conversation.analysed:
        record["call_analysis"] = {
            "call_summary": SUMMARY,
            "call_successful": not conversation.failed,
            "user_sentiment": "Neutral",
            "in_voicemail": False,
            "custom_analysis_data": {},
        }
    return record


def _latency(conversation: Conversation) -> Json:
    lags = conversation.lags()
    parts = {
        "e2e": [sum(lag) for lag in lags if lag.voice],
        "asr": [lag.transcriber for lag in lags],
        "llm": [lag.model for lag in lags],
        "tts": [lag.voice for lag in lags if lag.voice],
    }
    return {
        name: _spread([round(each * 1000) for each in seconds]) for name, seconds in parts.items() if seconds
    }


def _spread(values: list[int]) -> Json:
    cuts = quantiles(values * 2 if len(values) == 1 else values, n=100, method="inclusive")
    percentiles = {f"p{percent}": cuts[percent - 1] for percent in (50, 90, 95, 99)}
    return {**percentiles, "min": min(values), "max": max(values), "num": len(values), "values": values}


def _in_full(conversation: Conversation) -> Json:
    if conversation.ending is None or conversation.refusal:
        return _in_brief(conversation)
    entries: list[Json] = []
    tool_calls: list[Json] = []
    for number, entry in enumerate(conversation.transcript()):
        if isinstance(entry, Speech):
            entries.append(_utterance(entry))
        else:
            *steps, summary = _tool_call(entry, f"tool_call_{conversation.id[-6:]}{number}")
            entries += steps
            tool_calls.append(summary)
    entries.sort(key=lambda entry: entry["words"][0]["start"] if "words" in entry else entry["time_sec"])
    return _in_brief(conversation) | {
        "transcript": conversation.text(agent="Agent", caller="User"),
        "transcript_object": [entry for entry in entries if "words" in entry],
        "transcript_with_tool_calls": entries,
        "tool_calls": tool_calls,
    }


def _utterance(speech: Speech) -> Json:
    return {
        "role": "agent" if speech.speaker == "agent" else "user",
        "content": speech.text,
        "words": [{"word": f"{text} ", "start": start, "end": end} for text, start, end in speech.words()],
    }


def _tool_call(run: ToolRun, run_id: str) -> list[Json]:
    """The invocation, the result unless the call ended first, and the entry for `tool_calls`."""
    tool = {"tool_call_id": run_id, "name": run.name, "type": "custom"}
    asked = {"role": "tool_call_invocation", **tool, "arguments": run.arguments, "time_sec": run.start}
    summary = {**tool, "start_time_sec": run.start}
    if not run.finished:
        return [asked, summary]
    result = {"tool_call_id": run_id, "content": _tool_result(run), "successful": not run.failure}
    return [
        asked,
        {"role": "tool_call_result", **result, "time_sec": run.end},
        {**summary, "latency_ms": round(run.seconds * 1000), "success": not run.failure},
    ]


def _tool_result(run: ToolRun) -> str:
    if run.failure is None:
        return run.result
    if run.failure == "timeout":
        code, message = "ECONNABORTED", f"timeout of {round(run.seconds * 1000)}ms exceeded"
    else:
        code = "ERR_BAD_REQUEST" if run.failure == "404" else "ERR_BAD_RESPONSE"
        message = f"Request failed with status code {run.failure}\nresponse status: {run.failure}"
    return f"Axios Error: error code: {code}, error message: {message}"


def _agent(line: Line, version: int) -> Json:
    return {
        "agent_id": line.agent_id,
        "channel": "voice",
        "response_engine": {"type": "retell-llm", "llm_id": f"llm_{line.agent_id}", "version": version},
        "voice_id": "11labs-Adrian",
        "fallback_voice_ids": ["openai-Alloy"],
        "language": "en-US",
        "webhook_url": line.webhook_url,
    }


def _llm(line: Line, version: int) -> Json:
    booking = {
        "type": "custom",
        "name": BOOKING_TOOL,
        "description": "Book an appointment for the caller.",
        "url": "https://tools.example.com/book",
        "method": "POST",
        "parameters": {"type": "object", "properties": {}},
        "timeout_ms": line.agent_timeout_ms,
        "speak_during_execution": True,
        "speak_after_execution": True,
        "execution_message_description": "Say that you are checking the calendar.",
    }
    transfer = {
        "type": "transfer_call",
        "name": "transfer_to_staff",
        "description": "Hand the call to the front desk.",
        "transfer_destination": {"type": "predefined", "number": STAFF_NUMBER},
        "transfer_option": {"type": "cold_transfer"},
    }
    return {
        "llm_id": f"llm_{line.agent_id}",
        "start_speaker": "agent",
        "begin_message": line.greeting,
        "general_prompt": line.prompt or PROMPT,
        "general_tools": [booking, transfer],
    }
