"""Retell's call object, which is the same in webhooks and in the API."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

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
    TransferOutcome,
    Turn,
    Utterance,
)
from watchdog.core.phones import reported_number
from watchdog.core.waits import BREATH_MS, Speech, with_waits
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json, flag, mapping, mappings, number, text

ENDINGS = {
    Ending.NORMAL: """user_hangup agent_hangup call_transfer transfer_bridged voicemail_reached ivr_reached
        max_duration_reached user_requested_dnc user_requested_callback manual_stopped call_take_over
        machine_detected""".split(),
    Ending.GAVE_UP: "inactivity error_user_not_joined dial_no_answer dial_busy user_declined".split(),
    Ending.TELEPHONY_FAILED: """dial_failed invalid_destination telephony_provider_* sip_routing_error
        marked_as_spam network_blocked error_no_audio_received registered_call_timeout
        error_twilio""".split(),
    Ending.PLATFORM_FAILED: """error_retell error_unknown scam_detected error_inbound_webhook
        error_frontend_corrupted_payload""".split(),
    Ending.MODELS_FAILED: ["error_asr", "error_llm_*"],
    Ending.ACCOUNT_BLOCKED: ["no_valid_payment", "credit_exhausted", "budget_reached"],
    Ending.OVER_LIMIT: ["concurrency_limit_reached", "no_concurrency_fallback"],
    Ending.TRANSFER_FAILED: ["transfer_cancelled"],
}
_SPEAKERS = {"agent": Speaker.AGENT, "user": Speaker.CALLER}
_BUILT_IN = {"end_call", "transfer_call", "extract_dynamic_variable", "press_digit", "agent_swap"}
_TRANSFERS = {
    "transfer_bridged": TransferOutcome.CONNECTED,
    "transfer_cancelled": TransferOutcome.FAILED,
    "call_transfer": TransferOutcome.UNCONFIRMED,  # handed to the network, which says no more
}
_TIMELINES = ("transcript_with_tool_calls", "scrubbed_transcript_with_tool_calls", "transcript_object")


def read_call(record: Json, *, whole: bool) -> Call:
    """`whole` is false for list items, which lack the transcript, and for events before the analysis."""
    direction = {"inbound": Direction.INBOUND, "outbound": Direction.OUTBOUND}.get(
        text(record, "direction") or ""
    )
    theirs, ours = (reported_number(text(record, key)) for key in ("from_number", "to_number"))
    if direction is Direction.OUTBOUND:
        theirs, ours = ours, theirs
    call = Call(
        vendor_id=payloads.required(record, "call_id"),
        agent_id=text(record, "agent_id"),
        twilio_sid=payloads.twilio_sid(
            text(record, "telephony_identifier", "twilio_call_sid"),
            text(record, "custom_sip_headers", "x-twilio-callsid"),
        ),
        direction=direction,
        on_web=text(record, "call_type") == "web_call",
        business_number=ours,
        started_at=payloads.epoch(number(record, "start_timestamp"), 1000),
        caller=Caller(number=theirs),
    )
    status, reason = text(record, "call_status"), text(record, "disconnection_reason")
    if not reason and status not in ("ended", "error", "not_connected"):
        return call

    duration_ms = payloads.millis(number(record, "duration_ms"))
    if duration_ms is None:
        duration_ms = payloads.elapsed(number(record, "start_timestamp"), number(record, "end_timestamp"))
    end = payloads.classify(reason, ENDINGS)
    if status == "not_connected" and end and end.kind is Ending.NORMAL:
        end = End(end.reason, Ending.GAVE_UP)  # it rang unanswered, though the reason looks healthy
    if status == "error" and end is None:
        end = End(status, Ending.PLATFORM_FAILED)
    timelines = [mappings(record, key) for key in _TIMELINES if isinstance(record.get(key), list)]
    timeline = max(timelines, key=len, default=[])
    speech = list(_speech(timeline))
    tools = list(_tools(timeline, mappings(record, "tool_calls")))
    analysis = mapping(record, "call_analysis")
    call = replace(
        call,
        finished=True,
        detailed=whole,
        duration_ms=duration_ms,
        answered_by=AnsweredBy.NOBODY if status == "not_connected" or duration_ms == 0 else AnsweredBy.AGENT,
        end=end,
        turns=tuple(turn for turn, _, _ in speech) if timelines else None,
        tools=tuple(run for run, _ in tools),
        model_ms=payloads.millis(number(record, "latency", "llm", "p50")),
        voice_ms=payloads.millis(number(record, "latency", "tts", "p50")),
        transfers=_transfers(record, [run for run, _ in tools], timeline),
        caller=Caller(
            number=theirs,
            transcript=tuple(said for _, said, _ in speech) if timelines else None,
            tools=tuple(exchange for _, exchange in tools),
            variables=payloads.filled(mapping(record, "collected_dynamic_variables")),
            analysis=payloads.filled(
                mapping(analysis, "custom_analysis_data") | {"summary": analysis.get("call_summary")}
            ),
        ),
    )
    return with_waits(call, [piece for _, _, pieces in speech for piece in pieces])


def _speech(timeline: list[Json]) -> Iterator[tuple[Turn, Utterance, list[Speech]]]:
    for entry in timeline:
        if (speaker := _SPEAKERS.get(text(entry, "role") or "")) and (said := text(entry, "content")):
            words = mappings(entry, "words") or [{}]
            turn = Turn(speaker, *_extent(words))
            pieces = [Speech(speaker, said, turn.start_ms, turn.end_ms)]
            if speaker is Speaker.AGENT and (turn.end_ms or 0) - (turn.start_ms or 0) > BREATH_MS:
                pieces = _split_at_pauses(words) or pieces
            yield turn, Utterance(speaker, said), pieces


def _extent(words: list[Json]) -> tuple[int | None, int | None]:
    return payloads.millis(number(words[0], "start"), 1000), payloads.millis(number(words[-1], "end"), 1000)


def _split_at_pauses(words: list[Json]) -> list[Speech]:
    """One entry may hold both "let me check" and the answer. Empty if the agent did not pause."""
    try:  # without the usual care, since a long call has thousands of words
        gaps = [after["start"] - before["end"] for before, after in pairwise(words)]
    except (KeyError, TypeError, OverflowError):
        return []
    cuts = [place for place, gap in enumerate(gaps, start=1) if gap >= BREATH_MS / 1000]
    parts = (words[start:end] for start, end in pairwise([0, *cuts, len(words)])) if cuts else ()
    return [
        Speech(Speaker.AGENT, " ".join(text(word, "word") or "" for word in part), *_extent(part))
        for part in parts
    ]


def _tools(timeline: list[Json], summaries: list[Json]) -> Iterator[tuple[ToolRun, ToolExchange]]:
    results = {
        text(entry, "tool_call_id"): entry for entry in timeline if entry.get("role") == "tool_call_result"
    }
    measured = {text(summary, "tool_call_id"): number(summary, "latency_ms") for summary in summaries}
    for entry in timeline:
        if entry.get("role") != "tool_call_invocation":
            continue
        name, run_id = text(entry, "name") or "unnamed", text(entry, "tool_call_id")
        result, began = results.get(run_id), number(entry, "time_sec")
        reply = payloads.as_text(result and result.get("content"))
        latency_ms = payloads.millis(measured.get(run_id))
        if latency_ms is None:
            latency_ms = payloads.elapsed(began, number(result, "time_sec"), 1000)
        match flag(result, "successful"):
            case None:
                outcome = ToolOutcome.NO_RESULT if result is None else ToolOutcome.UNKNOWN
            case successful:
                outcome = payloads.outcome_of_reply(reply) if successful else ToolOutcome.FAILED
        built_in = (text(entry, "type") or name) in _BUILT_IN
        arguments = payloads.shortened(payloads.as_text(entry.get("arguments"))) or ""
        yield (
            ToolRun(name, outcome, payloads.millis(began, 1000), latency_ms, built_in),
            ToolExchange(name, arguments, payloads.shortened(reply)),
        )


def _transfers(record: Json, runs: list[ToolRun], timeline: list[Json]) -> tuple[Transfer, ...]:
    destination = reported_number(text(record, "transfer_destination"))
    if outcome := _TRANSFERS.get(text(record, "disconnection_reason") or ""):
        return (Transfer(outcome, destination),)
    # The call went on, or ended some other way, after the agent had set out to transfer it.
    tried = {text(entry, "name") for entry in timeline if entry.get("type") == "transfer_call"}
    return tuple(
        Transfer(payloads.outcome_of_transfer(run), destination) for run in runs if run.name in tried
    )
