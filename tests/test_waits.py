"""The silences that callers sat through, from a call's timings."""

import json
from datetime import timedelta

import pytest

from tests.support import SHARED, needs_shared
from tests.world import START, retell_event
from watchdog.vendors.elevenlabs import calls as elevenlabs
from watchdog.vendors.retell.calls import read_call
from watchdog.vendors.vapi import calls as vapi

PATIENCE = timedelta(seconds=8)


def says(role, text, *times):
    """`times` holds a start and an end for each part of the text between bars."""
    parts = zip(text.split("|"), times[::2], times[1::2], strict=True)
    words = [{"word": part, "start": start, "end": end} for part, start, end in parts]
    return {"role": role, "content": text.replace("|", " "), "words": words}


def runs(name, at):
    return {"role": "tool_call_invocation", "name": name, "tool_call_id": name, "time_sec": at}


OPENING = [says("agent", "Hello.", 1, 2), says("user", "Are you open?", 3, 4), says("agent", "Yes.", 5, 6)]


@pytest.mark.parametrize(
    ("then", "longest", "gave_up"),
    [
        ([], 1, False),
        ([says("user", "And Sunday?", 7, 8)], 22, True),
        ([says("user", "And Sunday?", 7, 8), says("user", "Hello?", 27, 28)], 21, True),
        ([says("user", "And Sunday?", 7, 8), says("agent", "No.", 18, 19)], 10, False),
        ([says("user", "Thanks, bye.", 7, 8)], 1, False),
        ([says("user", "Hold on, I will get my card.", 7, 8)], 1, False),
        ([says("agent", "Let me check that.", 9, 10)], 20, True),
        ([says("agent", "One moment.|We are open.", 6, 7, 19, 20)], 12, False),
        ([says("agent", "Let me check. We are open.", 9, 10)], 1, False),
        ([says("agent", "Take a moment.", 9, 10), says("agent", "Still there?", 25, 26)], 1, False),
        ([runs("look_up", 7), says("agent", "Found it.", 17, 18)], 11, False),
        ([says("agent", "Please hold.", 6, 7), runs("transfer_call", 7)], 1, False),
    ],
)
def test_only_silence_on_the_agents_turn_is_a_wait(then, longest, gave_up):
    call = read_call(retell_event(START, transcript_with_tool_calls=OPENING + then)["call"], whole=True)
    assert (call.longest_wait_ms, call.ended_in_dead_air(PATIENCE)) == (longest * 1000, gave_up)


@pytest.mark.parametrize(("seconds", "gave_up"), [(3, False), (12, True), (300, False)])
def test_a_call_without_a_word_is_dead_air_unless_it_is_too_long_to_have_been(seconds, gave_up):
    event = retell_event(START, transcript_with_tool_calls=[], duration_ms=seconds * 1000)
    assert read_call(event["call"], whole=True).ended_in_dead_air(PATIENCE) == gave_up


def sample(name):
    return json.loads((SHARED / "samples" / "calls" / f"{name}.json").read_text())


@needs_shared
def test_real_calls_show_their_waits_and_latencies():
    stalled = read_call(sample("retell/get_call_inbound_booking_soft_failure"), whole=True)
    assert (stalled.longest_wait_ms, stalled.model_ms, stalled.voice_ms) == (12_068, 900, 354)
    german = read_call(sample("retell/get_call_inbound_tool_soft_failure"), whole=True)
    assert german.longest_wait_ms == 30_955 - 19_680
    # Neither 44 s of ringing staff, nor a caller's own silence, nor a long speech with no end time.
    others = [
        vapi.read_call(sample("vapi/call_inbound_transfer_cancelled"), whole=True),
        vapi.read_call(sample("vapi/call_silence_timed_out"), whole=True),
        elevenlabs.read_call(sample("elevenlabs/webhook_inbound_webhook_tools")["data"]),
    ]
    assert all(call.longest_wait_ms < 5000 and call.model_ms and call.voice_ms for call in others)
    assert not any(call.ended_in_dead_air(PATIENCE) for call in (stalled, german, *others))
