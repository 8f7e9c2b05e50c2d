"""Vapi's call object, and the end-of-call report that wraps a stale copy of it."""

from collections.abc import Iterator
from dataclasses import replace

from watchdog.core.call import (
    AnsweredBy,
    Call,
    Caller,
    Direction,
    Ending,
    Speaker,
    ToolExchange,
    ToolOutcome,
    ToolRun,
    Transfer,
    TransferOutcome,
    Turn,
    Utterance,
)
from watchdog.core.phones import reported_number
from watchdog.core.waits import with_waits
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json, at, mapping, mappings, number, text
from watchdog.vendors.vapi.endings import ENDINGS

_DIRECTIONS = {"inboundPhoneCall": Direction.INBOUND, "outboundPhoneCall": Direction.OUTBOUND}
_SPEAKERS = {"bot": Speaker.AGENT, "assistant": Speaker.AGENT, "user": Speaker.CALLER}
_CONNECTED, _FAILED = ("connected", "completed"), ("no-answer", "busy", "voicemail", "failed", "cancelled")
_HANDED_OVER = ("assistant-forwarded-call", "assistant-request-returned-forwarding-phone-number")
_CANCELLED = "Transfer cancelled"


def read_message(message: Json) -> Call:
    """The message itself knows how the call ended; its `call` dates from before it was answered."""
    news = {key: value for key, value in message.items() if value is not None and key not in ("id", "type")}
    return read_call(mapping(message, "call") | news, whole=message.get("type") == "end-of-call-report")


def read_call(record: Json, *, whole: bool, business_number: str | None = None) -> Call:
    kind = text(record, "type") or ""
    theirs = reported_number(text(record, "customer", "number") or text(record, "customer", "sipUri"))
    call = Call(
        vendor_id=payloads.required(record, "id"),
        agent_id=text(record, "squadId") or text(record, "assistantId") or text(record, "workflowId"),
        twilio_sid=payloads.twilio_sid(
            text(record, "transport", "callSid"), text(record, "phoneCallProviderId")
        ),
        direction=_DIRECTIONS.get(kind),
        on_web=kind in ("webCall", "vapi.websocketCall"),
        business_number=reported_number(text(record, "phoneNumber", "number")) or business_number,
        created_at=payloads.iso_time(text(record, "createdAt")),
        started_at=payloads.iso_time(text(record, "startedAt")),
        caller=Caller(number=theirs),
    )
    reason = text(record, "endedReason")
    if not reason and record.get("status") != "ended":
        return call
    call = replace(call, finished=True, end=payloads.classify(reason, ENDINGS))
    if not whole:
        return call

    duration_ms = None
    if call.started_at:
        ended_at = payloads.iso_time(text(record, "endedAt"))
        measured = payloads.elapsed(
            call.started_at.timestamp(), ended_at.timestamp() if ended_at else None, 1000
        )
        duration_ms = (
            payloads.millis(number(record, "durationSeconds"), 1000) if measured is None else measured
        )
    kept = [
        found
        for found in (at(record, "artifact", "messages"), at(record, "messages"))
        if isinstance(found, list)
    ]
    messages = mappings(max(kept, key=len, default=[]))
    speech, tools = list(_speech(messages)), list(_tools(messages))
    outputs = mappings(list(mapping(record, "artifact", "structuredOutputs").values()))
    analysis = {text(output, "name") or "": output.get("result") for output in outputs}
    analysis |= mapping(record, "analysis", "structuredData") | {"summary": at(record, "analysis", "summary")}
    latencies = mappings(record, "artifact", "performanceMetrics", "turnLatencies")
    call = replace(
        call,
        detailed=True,
        duration_ms=duration_ms,
        answered_by=AnsweredBy.AGENT if call.started_at or speech else AnsweredBy.NOBODY,
        turns=tuple(turn for turn, _ in speech) if kept else None,
        tools=tuple(run for run, _ in tools),
        model_ms=payloads.typical(number(turn, "modelLatency") for turn in latencies),
        voice_ms=payloads.typical(number(turn, "voiceLatency") for turn in latencies),
        transfers=_transfers(record, [exchange for _, exchange in tools]),
        caller=Caller(
            number=theirs,
            transcript=tuple(said for _, said in speech) if kept else None,
            tools=tuple(exchange for _, exchange in tools),
            variables=payloads.filled(mapping(record, "artifact", "variableValues")),
            analysis=payloads.filled(analysis),
        ),
    )
    return with_waits(call, payloads.spoken(speech))


def _speech(messages: list[Json]) -> Iterator[tuple[Turn, Utterance]]:
    for message in messages:
        if (speaker := _SPEAKERS.get(text(message, "role") or "")) and (said := text(message, "message")):
            start_ms = payloads.millis(number(message, "secondsFromStart"), 1000)
            length_ms = payloads.elapsed(number(message, "time"), number(message, "endTime"))
            end_ms = None if start_ms is None or length_ms is None else start_ms + length_ms
            yield Turn(speaker, start_ms, end_ms), Utterance(speaker, said)


def _tools(messages: list[Json]) -> Iterator[tuple[ToolRun, ToolExchange]]:
    results = {text(each, "toolCallId"): each for each in messages if each.get("role") == "tool_call_result"}
    for message in messages:
        for request in mappings(message, "toolCalls"):
            name, result = text(request, "function", "name") or "unnamed", results.get(text(request, "id"))
            reply = payloads.as_text(at(result, "result") or at(result, "error"))
            arguments = payloads.shortened(payloads.as_text(at(request, "function", "arguments"))) or ""
            start_ms = payloads.millis(number(message, "secondsFromStart"), 1000)
            latency_ms = payloads.elapsed(number(message, "time"), number(result, "time"))
            built_in = name in ("endCall", "transferCall", "dtmf") or name.startswith("handoff_to_")
            yield (
                ToolRun(name, _outcome(result, reply or ""), start_ms, latency_ms, built_in),
                ToolExchange(name, arguments, payloads.shortened(reply)),
            )


def _outcome(result: Json | None, reply: str) -> ToolOutcome:
    """Vapi keeps no success flag, only stock phrases."""
    if result is None:
        return ToolOutcome.NO_RESULT
    if result.get("error") or reply.startswith(("No result returned", _CANCELLED)):
        return ToolOutcome.FAILED
    # An async tool records this whatever its server did.
    return ToolOutcome.UNKNOWN if reply == "Success." else payloads.outcome_of_reply(reply)


def _transfers(record: Json, tools: list[ToolExchange]) -> tuple[Transfer, ...]:
    reason = text(record, "endedReason")
    cancelled = any((tool.result or "").startswith(_CANCELLED) for tool in tools)
    end = payloads.classify(reason, ENDINGS)
    failed = cancelled or (end is not None and end.kind is Ending.TRANSFER_FAILED)
    listed = mappings(record, "artifact", "transfers")
    if not listed and (failed or reason in _HANDED_OVER):
        listed = [{"destination": record.get("destination")}]

    def outcome(status: str | None) -> TransferOutcome:
        if status in _CONNECTED:
            return TransferOutcome.CONNECTED
        known_to_fail = status in _FAILED or (failed and reason not in _HANDED_OVER)
        return TransferOutcome.FAILED if known_to_fail else TransferOutcome.UNCONFIRMED

    return tuple(
        Transfer(outcome(text(each, "status")), reported_number(text(each, "destination", "number")))
        for each in listed
    )
