"""An ElevenLabs conversation, whole or as the summary that a list gives."""

from collections.abc import Iterator
from dataclasses import replace

from watchdog.core.call import (
    AnsweredBy,
    Call,
    Caller,
    Direction,
    End,
    Ending,
    Speaker,
    ToolExchange,
    ToolOutcome,
    ToolRun,
    Transfer,
    Turn,
    Utterance,
)
from watchdog.core.phones import reported_number
from watchdog.core.waits import with_waits
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json, at, flag, mapping, mappings, number, text

# The reason is free text, so these are only the wordings that have been seen.
ENDINGS = {
    Ending.ACCOUNT_BLOCKED: ["*exceeds your quota*"],
    Ending.PLATFORM_FAILED: ["missing required dynamic variables*"],
    Ending.GAVE_UP: ["ending conversation after * of silence*"],
    Ending.NORMAL: [
        "call ended by remote party*",
        "client disconnected*",
        "end_call tool was called*",
        "call was transferred to number*",
    ],
}
_DIRECTIONS = {"inbound": Direction.INBOUND, "outbound": Direction.OUTBOUND}
_SPEAKERS = {"agent": Speaker.AGENT, "user": Speaker.CALLER}
_UNANSWERED = ("busy", "no_answer", "failed")
_TRANSFER_TOOL = "transfer_to_number"


def read_summary(summary: Json) -> Call:
    """A summary has no phone numbers, so say little until the conversation has been fetched."""
    return Call(
        vendor_id=payloads.required(summary, "conversation_id"),
        agent_id=text(summary, "agent_id"),
        direction=_DIRECTIONS.get(text(summary, "direction") or ""),
        started_at=payloads.epoch(number(summary, "start_time_unix_secs")),
    )


def read_call(record: Json, *, fetched: bool = True) -> Call:
    metadata, phone = mapping(record, "metadata"), mapping(record, "metadata", "phone_call")
    theirs = reported_number(text(phone, "external_number"))
    call = Call(
        vendor_id=payloads.required(record, "conversation_id"),
        agent_id=text(record, "agent_id"),
        twilio_sid=payloads.twilio_sid(text(phone, "call_sid")),
        direction=_DIRECTIONS.get(text(phone, "direction") or ""),
        business_number=reported_number(text(phone, "agent_number")),
        started_at=payloads.epoch(number(metadata, "start_time_unix_secs")),
        caller=Caller(number=theirs),
    )
    status, unanswered = text(record, "status"), text(phone, "call_result") in _UNANSWERED
    if status not in ("done", "failed") and not unanswered:
        return call

    entries = mappings(record, "transcript")
    speech, tools = list(_speech(entries)), list(_tools(entries))
    # A webhook can be set to leave the transcript out, so there an empty one means nothing.
    kept = bool(speech) or (fetched and isinstance(record.get("transcript"), list))
    duration_ms = payloads.millis(number(metadata, "call_duration_secs"), 1000)
    collected = mapping(record, "analysis", "data_collection_results")
    analysis = {name: at(result, "value") for name, result in collected.items()}
    call = replace(
        call,
        on_web=not phone,
        finished=True,
        detailed=fetched or kept,
        duration_ms=duration_ms,
        answered_by=AnsweredBy.NOBODY if unanswered or not (duration_ms or speech) else AnsweredBy.AGENT,
        end=_end(metadata, failed=status == "failed"),
        turns=tuple(turn for turn, _ in speech) if kept else None,
        tools=tuple(run for run, _ in tools),
        model_ms=_latency(entries, "convai_llm_service_ttfb"),
        voice_ms=_latency(entries, "convai_tts_service_ttfb"),
        transfers=tuple(
            Transfer(payloads.outcome_of_transfer(run))
            for run, _ in tools
            if run.name == _TRANSFER_TOOL and run.outcome is not ToolOutcome.NOT_RUN
        ),
        caller=Caller(
            number=theirs,
            transcript=tuple(said for _, said in speech) if kept else None,
            tools=tuple(exchange for _, exchange in tools),
            analysis=payloads.filled(analysis | {"summary": at(record, "analysis", "transcript_summary")}),
        ),
    )
    return with_waits(call, payloads.spoken(speech))


def _latency(entries: list[Json], metric: str) -> int | None:
    path = ("conversation_turn_metrics", "metrics", metric, "elapsed_time")
    return payloads.typical((number(entry, *path) for entry in entries), 1000)


def _end(metadata: Json, *, failed: bool) -> End | None:
    stated, error = (text(metadata, "termination_reason"), text(metadata, "error", "reason"))
    end = payloads.classify(stated or error, ENDINGS)
    if not failed or (end and end.kind.layer):
        return end
    # The status says that it failed, whatever the reason looks like.
    end = payloads.classify(error, ENDINGS) or end
    return end if end and end.kind.layer else End(end.reason if end else "failed", Ending.PLATFORM_FAILED)


def _speech(entries: list[Json]) -> Iterator[tuple[Turn, Utterance]]:
    for entry in entries:
        said = text(entry, "message")
        # A caller's silence is transcribed as "...".
        if (speaker := _SPEAKERS.get(text(entry, "role") or "")) and said and said.strip(". "):
            yield Turn(speaker, _offset(entry), None), Utterance(speaker, said)


def _tools(entries: list[Json]) -> Iterator[tuple[ToolRun, ToolExchange]]:
    results = {
        text(each, "request_id"): each for entry in entries for each in mappings(entry, "tool_results")
    }
    for entry in entries:
        for request in mappings(entry, "tool_calls"):
            name, result = text(request, "tool_name") or "unnamed", results.get(text(request, "request_id"))
            reply = text(result, "result_value")
            if result is None:
                outcome = ToolOutcome.NO_RESULT
            elif _was_not_run(result):
                outcome = ToolOutcome.NOT_RUN
            else:
                outcome = ToolOutcome.FAILED if flag(result, "is_error") else payloads.outcome_of_reply(reply)
            latency_ms = payloads.millis(number(result, "tool_latency_secs"), 1000)
            arguments = payloads.shortened(text(request, "params_as_json")) or ""
            yield (
                ToolRun(name, outcome, _offset(entry), latency_ms, text(request, "type") == "system"),
                ToolExchange(name, arguments, payloads.shortened(reply)),
            )


def _was_not_run(result: Json) -> bool:
    """A webhook's `lite_payload` leaves out whatever is false."""
    if (was_called := flag(result, "tool_has_been_called")) is not None:
        return not was_called
    return bool(flag(result, "is_error")) and not number(result, "tool_latency_secs")


def _offset(entry: Json) -> int | None:
    return payloads.millis(number(entry, "time_in_call_secs"), 1000)
