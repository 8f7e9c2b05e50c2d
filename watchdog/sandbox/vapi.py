"""Vapi: calls, phone numbers, one healthy assistant per line, and server messages."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import partial
from http import HTTPStatus
from statistics import fmean
from uuid import NAMESPACE_URL, UUID, uuid5

from watchdog.sandbox.api import Refusal, page_size
from watchdog.sandbox.calls import Conversation, Line, Speech, ToolRun
from watchdog.sandbox.platform import (
    ANALYSIS_SECONDS,
    DOLLARS_PER_SECOND,
    EPOCH,
    STAFF_NUMBER,
    SUMMARY,
    Platform,
    Stage,
    epoch_ms,
    hmac_hex,
    window,
)
from watchdog.sandbox.server import Json, Request
from watchdog.sandbox.talk import BOOKING_TOOL
from watchdog.sandbox.transfer import RING_SECONDS as TRANSFER_SECONDS

REASONS = {
    "hang-up": "customer-ended-call",
    "transfer": "assistant-forwarded-call",
    "unpaid": "call.start.error-subscription-insufficient-credits",
    "agent-hang-up": "assistant-ended-call",
    "silence": "silence-timed-out",
    "transfer-failed": "customer-ended-call-after-warm-transfer-attempt",
    "at-capacity": "call.start.error-subscription-concurrency-limit-reached",
    "dropped": "call.in-progress.error-vapifault-worker-died",
    "llm-error": "call.in-progress.error-providerfault-openai-llm-failed",
    "voice-error": "pipeline-error-eleven-labs-voice-failed",
    "transcriber-error": "pipeline-error-deepgram-transcriber-failed",
}
SIGNATURE_WINDOW_MS = 5 * 60_000  # Vapi states none, so this is a careful receiver's choice
TOOL_ERROR = "No result returned."
PROMPT = (
    "Answer questions and book appointments. If a tool fails, apologise and transfer the caller to staff. "
    "If the transfer fails or nobody answers, take the caller's name and number."
)


class Vapi(Platform):
    name = "vapi"

    def routes(self) -> dict[str, Callable[..., object]]:
        return {
            "GET /call": self._list,
            "GET /call/([^/]+)": lambda request, call_id: _call(self.log.get(call_id)),
            "GET /phone-number": lambda request: _listed(request, map(self._number, self.numbers().values())),
            "GET /assistant": lambda request: _listed(request, map(self._assistant, self.agents())),
            "GET /assistant/([^/]+)": partial(self._saved, self._assistant),
            "GET /squad": lambda request: _listed(request, map(_squad, self.agents())),
            "GET /squad/([^/]+)": partial(self._saved, _squad),
            "GET /tool/([^/]+)": partial(self._saved, _booking_tool),
        }

    def error_body(self, refusal: Refusal) -> object:
        phrase = HTTPStatus(refusal.status).phrase
        return {"message": refusal.message, "error": phrase, "statusCode": refusal.status}

    def new_id(self) -> str:
        return str(UUID(self.world.new_id(""), version=4))

    def webhook_body(self, conversation: Conversation, stage: Stage, now: datetime) -> Json:
        message = {
            "timestamp": epoch_ms(now),
            "call": _as_created(conversation),  # a stale copy, as Vapi sends it
            "customer": {"number": conversation.leg.from_},
            "phoneNumber": self._number(conversation.line),
        }
        outcome = _outcome(conversation)
        if stage == "analysed":
            duration = {"durationSeconds": conversation.seconds} if "endedAt" in outcome else {}
            return {"message": {"type": "end-of-call-report", **message, **outcome, **duration}}
        reason = {"endedReason": outcome["endedReason"]} if conversation.ending else {}
        return {"message": {"type": "status-update", "status": _status(conversation), **message, **reason}}

    def signature_headers(self, body: bytes, now: datetime) -> dict[str, str]:
        stamp = epoch_ms(now)
        signature = hmac_hex(self.world.webhook_secret, b"%d." % stamp + body)
        return {"x-timestamp": str(stamp), "x-signature": signature}

    def signed(self, request: Request) -> bool:
        stamp = request.headers.get("x-timestamp", "")
        if not stamp.isdecimal():
            return False
        age_ms = min(abs(epoch_ms(request.at) - int(stamp) * unit) for unit in (1, 1000))  # ms or seconds
        expected = hmac_hex(self.world.webhook_secret, f"{stamp}.".encode() + request.body)
        return age_ms <= SIGNATURE_WINDOW_MS and request.headers["x-signature"] == expected

    def _number(self, line: Line) -> Json:
        agent_id = self.bound_agent_id(line)
        return {
            "id": _uuid(line.twilio_number),
            "number": line.twilio_number,
            "provider": "byo-phone-number" if line.trunk else "twilio",
            "status": "active",
            **({"assistantId": agent_id} if agent_id else {}),
        }

    def _assistant(self, line: Line) -> Json:
        return _assistant(line) | {"name": self.agent_name(line.agent_id)}

    def _saved(self, describe: Callable[[Line], Json], request: Request, wanted: str) -> Json:
        for saved in map(describe, self.agents()):
            if saved["id"] == wanted:
                return saved | _stamps(EPOCH)
        raise Refusal(404, f"{wanted} was not found.")

    def _list(self, request: Request) -> list[Json]:
        params = request.params
        size = page_size(params.pop("limit", None), default=100, most=1000)
        agent_id, number_id = params.pop("assistantId", None), params.pop("phoneNumberId", None)
        since, before = _created_within(params)
        found, _ = self.log.page(
            size,
            since=since,
            before=before,
            where=lambda each: (
                agent_id in (None, each.agent_id)
                and (number_id is None or number_id == _uuid(each.line.twilio_number))
            ),
        )
        return [_call(conversation) for conversation in found]


def _created_within(filters: dict[str, str]) -> tuple[datetime | None, datetime | None]:
    if unknown := [name for name in filters if not name.startswith("createdAt")]:
        raise Refusal(400, f"The sandbox cannot filter by {', '.join(unknown)}.")
    return window(
        {name[-2:].lower(): epoch_ms(datetime.fromisoformat(text)) for name, text in filters.items()}
    )


def _listed(request: Request, oldest_first: Iterable[Json]) -> list[Json]:
    """Newest first, as if one had been made each second. There is no cursor."""
    params = request.params
    size = page_size(params.pop("limit", None), default=100, most=1000)
    since, before = _created_within(params)
    rows = {row["id"]: row for row in oldest_first}.values()
    made = [(EPOCH + timedelta(seconds=place), row) for place, row in enumerate(rows)]
    found = [row | _stamps(at) for at, row in made if (since or at) <= at and not (before and at >= before)]
    return found[::-1][:size]


def _stamps(made_at: datetime) -> Json:
    return {"orgId": _uuid("organisation"), "createdAt": _iso(made_at), "updatedAt": _iso(made_at)}


def _assistant(line: Line) -> Json:
    unanswered = {"message": "Nobody is free just now.", "endCallEnabled": False}
    plan = {"mode": "warm-transfer-experimental", "fallbackPlan": unanswered}
    transfer = {
        "type": "transferCall",
        "function": {"name": "transfer_to_staff", "description": "Hand the call to the front desk."},
        "destinations": [{"type": "number", "number": STAFF_NUMBER, "transferPlan": plan}],
    }
    return {
        "id": line.agent_id,
        "firstMessage": line.greeting,
        "transcriber": {"provider": "deepgram", "model": "nova-3", "language": "en"},
        "model": {
            "provider": "openai",
            "model": "gpt-4.1",
            "messages": [{"role": "system", "content": line.prompt or PROMPT}],
            "tools": [transfer],
            "toolIds": [_booking_tool(line)["id"]],
        },
        "voice": {
            "provider": "11labs",
            "voiceId": "sarah",
            "fallbackPlan": {"voices": [{"provider": "openai", "voiceId": "alloy"}]},
        },
        "server": {"url": line.webhook_url or "https://records.example.com/vapi"},
    }


def _squad(line: Line) -> Json:
    return {"id": f"squad_{line.agent_id}", "name": "Front desk", "members": [{"assistantId": line.agent_id}]}


def _booking_tool(line: Line) -> Json:
    return {
        "id": _uuid(f"{line.agent_id}/{BOOKING_TOOL}"),
        "type": "function",
        "async": False,
        "function": {
            "name": BOOKING_TOOL,
            "description": "Book an appointment for the caller.",
            "parameters": {"type": "object", "properties": {}},
        },
        "messages": [{"type": "request-start", "content": "Let me check the calendar."}],
        "server": {"url": "https://tools.example.com/book", "timeoutSeconds": line.agent_timeout_ms / 1000},
    }


def _call(conversation: Conversation) -> Json:
    changed = conversation.time_of(conversation.seconds + ANALYSIS_SECONDS * conversation.analysed)
    progress = {"status": _status(conversation), "updatedAt": _iso(changed)}
    return _as_created(conversation) | progress | _outcome(conversation)


def _status(conversation: Conversation) -> str:
    return "ended" if conversation.ending else "in-progress"


def _as_created(conversation: Conversation) -> Json:
    line, leg, over_sip = conversation.line, conversation.leg, conversation.over_sip
    sid = _uuid(leg.sid) if over_sip else leg.sid
    return {
        "id": conversation.id,
        "type": "inboundPhoneCall",
        "status": "queued",
        "assistantId": conversation.agent_id,
        "phoneNumberId": _uuid(line.twilio_number),
        "customer": {"number": leg.from_},
        "createdAt": _iso(conversation.at),
        "updatedAt": _iso(conversation.at),
        "cost": 0,
        "phoneCallProvider": "vapi" if over_sip else "twilio",
        "phoneCallProviderId": sid,
        "phoneCallTransport": "sip" if over_sip else "pstn",
        "transport": {"provider": "vapi.sip" if over_sip else "twilio", "callSid": sid},
    }


def _outcome(conversation: Conversation) -> Json:
    """The fields that a polled call and the end-of-call report have in common."""
    if conversation.ending is None:
        return {"startedAt": _iso(conversation.at)}
    if conversation.refusal:  # it never started, so it has no times and no artifact
        return {"endedReason": REASONS[conversation.ending]}
    said = {"messages": _messages(conversation), "transcript": conversation.text(agent="AI", caller="User")}
    artifact: Json = said | {"performanceMetrics": _metrics(conversation)}
    destination = {"destination": {"type": "number", "number": conversation.transfer_target}}
    if conversation.ending == "transfer-failed":
        artifact["transfers"] = [{"status": "no-answer", **destination}]
    return {
        "startedAt": _iso(conversation.at),
        "endedAt": _iso(conversation.time_of(conversation.seconds)),
        "endedReason": REASONS[conversation.ending],
        "cost": round(conversation.seconds * DOLLARS_PER_SECOND, 4),
        "analysis": {"summary": SUMMARY} if conversation.analysed else {},
        "artifact": artifact,
        **said,
        **(destination if conversation.ending == "transfer" else {}),
    }


def _metrics(conversation: Conversation) -> Json:
    names = ("transcriberLatency", "modelLatency", "voiceLatency", "endpointingLatency", "turnLatency")
    turns = [
        {name: round(seconds * 1000) for name, seconds in zip(names, (*lag, 0, sum(lag)), strict=True)}
        for lag in conversation.lags()
    ]
    averages = {f"{name}Average": round(fmean([turn[name] for turn in turns] or [0]), 2) for name in names}
    return {"turnLatencies": turns, **averages}


def _word_times(speech: Speech) -> Json:
    words = [
        {
            "word": text.strip(".,?").lower(),
            "punctuated_word": text,
            "start": start,
            "end": end,
            "confidence": 0.98,
        }
        for text, start, end in speech.words()
    ]
    return {"metadata": {"wordLevelConfidence": words}}


def _messages(conversation: Conversation) -> list[Json]:
    began = epoch_ms(conversation.at)

    def message(role: str, offset: float, **fields: object) -> Json:
        return {"role": role, "time": began + round(offset * 1000), "secondsFromStart": offset, **fields}

    messages = [message("system", 0, message="Answer questions and book appointments.")]
    entries = conversation.transcript()
    if conversation.ending == "transfer-failed":
        asked_at = round(conversation.seconds - TRANSFER_SECONDS, 3)
        entries.append(ToolRun("transfer_to_staff", asked_at, TRANSFER_SECONDS, "Transfer cancelled."))
    for number, entry in enumerate(entries):
        match entry:
            case Speech(speaker, text, start):
                ends, length = began + round(entry.end * 1000), round((entry.end - start) * 1000)
                role, words = ("bot", {}) if speaker == "agent" else ("user", _word_times(entry))
                messages.append(message(role, start, message=text, endTime=ends, duration=length, **words))
            case ToolRun(name, start):
                run_id = f"call_{conversation.id[:8]}{number}"
                function = {"name": name, "arguments": entry.arguments}
                asked = {"id": run_id, "type": "function", "function": function}
                messages.append(message("tool_calls", start, message="", toolCalls=[asked]))
                if entry.finished:
                    result = {"name": name, "result": TOOL_ERROR if entry.failure else entry.result}
                    messages.append(message("tool_call_result", entry.end, toolCallId=run_id, **result))
    return sorted(messages, key=lambda each: each["time"])


def _uuid(name: str) -> str:
    return str(uuid5(NAMESPACE_URL, name))


def _iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
