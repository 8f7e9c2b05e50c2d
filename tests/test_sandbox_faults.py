"""The trace that each fault leaves in the vendors' records, and the noise of a healthy month."""

import json
from collections import Counter
from datetime import timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest

from tests import test_sandbox, twilio_spec
from tests.support import SHARED
from tests.test_sandbox import START
from watchdog.core.clock import SteppedClock
from watchdog.sandbox import FAULTS, PLATFORMS, Sandbox, sentences
from watchdog.sandbox.vapi import REASONS

rig = test_sandbox.rig
DESK = "+12025550160"


def record(rig, platform, *faults, **errand):
    rig.line.platform = platform
    rig.net.ring(rig.line, faults=faults, **errand)
    rig.run()
    return newest(rig, platform)


def newest(rig, platform):
    if platform == "elevenlabs":
        listed = rig.get("/v1/convai/conversations")["conversations"]
        return listed and rig.get(f"/v1/convai/conversations/{listed[0]['conversation_id']}")
    return next(iter(rig.retell_calls() if platform == "retell" else rig.get("/call")), None)


def alerts(rig):
    rig.clock.move_to(rig.clock.now() + timedelta(seconds=6))
    return rig.twilio.monitor.v1.alerts.list(log_level="error", start_date=START, page_size=1)[::-1]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_fault_lets_calls_end_and_be_read(rig, platform):
    rig.line.platform, rig.line.tool_on_question = platform, "check_hours"
    rig.net.add_phone(DESK, "accepts")
    manners = ["books", "hangs-up", "silent", "robocall"]
    calls = [
        rig.net.ring(rig.line, faults=[fault], manner=manner, name="Sam", transfer_to=DESK)
        for fault in FAULTS
        for manner in manners
    ]
    rig.run()
    assert all(call.ended_at and call.seconds < 200 for call in calls)
    reader = rig.net._platforms[platform]
    for conversation in reader.log:
        assert conversation.id in json.dumps(reader.webhook_body(conversation, "analysed", START))


@pytest.mark.parametrize(
    ("fault", "retell", "vapi", "elevenlabs"),
    [
        ("at-capacity", "concurrency_limit_reached", "concurrency-limit-reached", "failed"),
        ("llm-error", "error_llm_websocket_runtime", "llm-failed", "failed"),
        ("transcriber-error", "error_asr", "transcriber-failed", "failed"),
        ("voice-error", "user_hangup", "voice-failed", "failed"),
        ("call-dropped", "error_retell", "worker-died", "failed"),
        ("agent-hangs-up", "agent_hangup", "assistant-ended-call", "done"),
        ("warm-transfer-fails", "transfer_cancelled", "warm-transfer-attempt", "done"),
        ("transfer-unanswered", "call_transfer", "assistant-forwarded-call", "done"),
    ],
)
def test_each_platform_has_its_own_end_reason(rig, fault, retell, vapi, elevenlabs):
    rig.net.add_phone(DESK, "accepts")
    assert record(rig, "retell", fault, transfer_to=DESK)["disconnection_reason"] == retell
    assert record(rig, "vapi", fault, transfer_to=DESK)["endedReason"].endswith(vapi)
    assert record(rig, "elevenlabs", fault, transfer_to=DESK)["status"] == elevenlabs
    assert [leg.status for leg in rig.twilio.calls.list(to=DESK)] == ["no-answer"] * 3 * ("transfer" in fault)


def test_vapis_end_reasons_are_in_its_published_list():
    if not (file := SHARED / "vendors/vapi_end_reasons.json").exists():
        pytest.skip("Needs ../shared.")
    assert [reason for reason in REASONS.values() if f'"{reason}"' not in file.read_text()] == []


@pytest.mark.parametrize(
    ("fault", "duration"), [("llm-error", "11"), ("agent-hangs-up", "6"), ("call-dropped", "9")]
)
def test_the_platform_hangs_up_on_a_probe(rig, fault, duration):
    rig.net.set_fault(fault)
    call = rig.dial()
    rig.run()
    assert call.fetch().duration == duration


@pytest.mark.parametrize(
    ("faults", "trunk", "codes", "heard"),
    [
        (["webhook-fails"], False, ["11200"], "Sorry."),
        (["webhook-fails", "fallback-url-fails"], False, ["11200", "11200"], sentences.STOCK_APOLOGY),
        (["sip-503"], True, ["32011"], "Sorry."),
        (["stream-fails"], False, ["31921"], None),
        (["twilio-suspended"], False, ["10003"], None),
        ([], False, [], None),
    ],
)
def test_twilio_raises_alerts_on_the_inbound_leg(rig, faults, trunk, codes, heard):
    rig.line.trunk, fallback = trunk, rig.net.add_bin("<Response><Say>Sorry.</Say></Response>")
    number = rig.net.number(rig.line)
    number.voice_fallback_url = fallback
    if trunk:
        rig.net.trunk(number.trunk_sid).disaster_recovery_url = fallback
    for fault in faults:
        rig.net.set_fault(fault)
    call = rig.net.ring(rig.line)
    rig.run(seconds=1)
    assert rig.twilio.monitor.v1.alerts.list() == []
    rig.run()
    [leg] = rig.twilio.calls.list()
    assert Counter((alert.error_code, alert.resource_sid) for alert in alerts(rig)) == Counter(
        (code, leg.sid) for code in codes
    )
    assert call.heard == [heard] * bool(heard)
    twilio_spec.check_all(rig.net.requests)


def test_staff_who_are_away_let_the_fallback_ring_out(rig):
    rig.net.add_phone(DESK, "accepts")
    rig.net.number(rig.line).voice_url = rig.net.add_bin(f"<Response><Dial>{DESK}</Dial></Response>")
    calls = [rig.net.ring(rig.line, faults=faults) for faults in ([], ["staff-away"])]
    rig.run()
    assert [call.bridged_to for call in calls] == [DESK, None]


@pytest.mark.parametrize(
    ("fault", "runs", "saying"),
    [
        ("tool-404", [(False, 300)], "status code 404"),
        ("tool-timeout", [(False, 5000)], "ECONNABORTED"),
        ("tool-slow", [(None, None)], sentences.FILLER),
        ("tool-soft-failure", [(True, 300)], sentences.NOT_BOOKED),
        ("tool-retried", [(False, 300), (True, 300)], "You are booked"),
        ("tool-twice", [(True, 300), (True, 300)], "You are booked"),
        ("tool-skipped", [], "You are booked"),
    ],
)
def test_tools_fail_in_their_own_ways(rig, fault, runs, saying):
    call = record(rig, "retell", fault)
    assert [(run.get("success"), run.get("latency_ms")) for run in call["tool_calls"]] == runs
    assert saying in str(call["transcript_with_tool_calls"])


def test_waits_show_in_word_timings(rig):
    call = record(rig, "retell", "tool-slow")
    assert call["duration_ms"] / 1000 - call["transcript_object"][-1]["words"][-1]["end"] == pytest.approx(15)
    turns = record(rig, "retell", "stall-after-tool")["transcript_object"]
    filler, reply = turns[6:8]
    assert reply["words"][0]["start"] - filler["words"][-1]["end"] == pytest.approx(12)


def test_a_slow_model_shows_in_each_platforms_latency_fields(rig):
    latency = record(rig, "retell", "slow-model")["latency"]
    assert (latency["llm"]["p50"], latency["e2e"]["values"]) == (5500, [5950] * 4)
    metrics = record(rig, "vapi", "slow-model")["artifact"]["performanceMetrics"]
    assert (metrics["modelLatencyAverage"], metrics["turnLatencies"][0]["turnLatency"]) == (5500, 5950)
    reply = record(rig, "elevenlabs", "slow-model")["transcript"][2]
    assert reply["conversation_turn_metrics"]["metrics"]["convai_llm_service_ttfb"] == {"elapsed_time": 5.5}


def test_a_share_of_calls_fails_and_the_seed_decides_which():
    def failures(seed):
        with Sandbox(clock := SteppedClock(START), seed=seed) as net:
            line = net.add_line()
            net.set_fault("trunk-refused", line, share=0.2)
            calls = [net.ring(line) for _ in range(200)]
            clock.move_to(START + timedelta(hours=1))
            net.run_due()
            return [call.status == "failed" for call in calls]

    assert failures(1) == failures(1) != failures(2)
    assert 25 < sum(failures(1)) < 55


def test_the_calendar_needs_its_token_and_breaks_on_request(rig):
    def ask(fault, **options):
        rig.net.set_fault(fault)
        reply = rig.http.get(
            rig.net.calendar_url, headers={"Authorization": f"Bearer {rig.net.calendar_token}"}, **options
        )
        rig.net.clear_fault(fault)
        return reply.status_code, "slots" in reply.text

    assert rig.http.get(rig.net.calendar_url).status_code == 401
    faults = ["mute-agent", "calendar-404", "calendar-token-expired", "calendar-wrong-content"]
    assert list(map(ask, faults)) == [(200, True), (404, False), (401, False), (200, False)]
    with pytest.raises(httpx.ReadTimeout):
        ask("calendar-slow", timeout=0.05)


def test_a_status_page_says_only_what_was_posted(rig):
    def summary(vendor):
        page = rig.get(f"{rig.net.status_url(vendor)}/api/v2/summary.json")
        return page["status"]["indicator"], [incident["name"] for incident in page["incidents"]]

    rig.net.set_fault("platform-down")
    rig.net.post_incident("twilio", "SMS delays", "minor", "SMS")
    assert (summary("twilio"), summary("retell")) == (("minor", ["SMS delays"]), ("none", []))
    rig.net.resolve_incidents("twilio")
    assert summary("twilio") == ("none", [])


def test_ordinary_traffic_is_varied_repeatable_and_never_stops_the_clock(rig):
    since = (START - timedelta(days=10)).astimezone(ZoneInfo("America/New_York"))
    rig.net.add_traffic(rig.line, since, until := since + timedelta(days=30))
    past = len(list(rig.net._world.legs))
    assert rig.net.next_event_at() is None
    rig.clock.move_to(until + timedelta(hours=1))
    rig.net.run_due()

    calls = rig.http.post("/v3/list-calls", json={"limit": 1000}).json()["items"]
    endings = Counter(call["disconnection_reason"] for call in calls)
    lengths = sorted(call["duration_ms"] / 1000 for call in calls)
    assert 150 < past < 250 and 550 < len(calls) < 750
    assert 10 < endings["inactivity"] < 50 and endings["error_retell"] < 8
    assert lengths[20] < 8 and 40 < lengths[len(lengths) // 2] < 90 and lengths[-1] > 150
    assert 2 < sum(call["latency"].get("llm", {}).get("p50", 0) > 3000 for call in calls) < 20
    assert 0 < sum(rig.net._world.faults.anywhere("twilio-api-down") for _ in range(2000)) < 15

    with Sandbox(SteppedClock(until + timedelta(hours=1))) as again:
        again.add_traffic(again.add_line(), since, until)
        assert sorted(leg.call.seconds for leg in again._world.legs) == pytest.approx(lengths, abs=0.01)
