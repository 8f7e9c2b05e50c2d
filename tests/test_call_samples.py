"""Real payloads, against facts that were read from them independently."""

import json
from datetime import datetime

import pytest

from tests.stubs import stub_server
from tests.support import SHARED, needs_shared
from tests.world import AGENT, PLATFORMS
from watchdog.vendors.vapi.calls import read_call

pytestmark = needs_shared
SAMPLES = SHARED / "samples"


def finished_calls(platform):
    """Each as (its facts, the file, the call object in it)."""
    for name, facts in json.loads((SAMPLES / "calls-facts.json").read_text()).items():
        if name.startswith(platform) and name.endswith(".json") and facts["end_reason"]:
            sample = json.loads((SAMPLES / "calls" / name).read_text())
            if message := sample.get("message"):
                yield facts, sample, message | message["call"] | {"status": "ended"}
            else:
                yield facts, sample, sample.get("call") or sample.get("data") or sample


def as_event(platform, sample, record):
    if platform == "retell":
        return sample if "event" in sample else {"event": "call_analyzed", "call": record}
    if platform == "vapi" and "message" not in sample:
        stale = {key: record.get(key) for key in ("id", "type", "createdAt")} | {"status": "queued"}
        return {"message": record | {"type": "end-of-call-report", "call": stale}}
    return sample


def api_of(platform, records):
    def respond(request):
        wanted = request.path.rsplit("/", 1)[-1]
        for record in records:
            if wanted in (record.get("call_id"), record.get("conversation_id"), record.get("id")):
                return (record,)
        if platform == "retell":
            bare = [
                {k: v for k, v in each.items() if "transcript" not in k and k != "tool_calls"}
                for each in records
            ]
            return ({"items": bare, "has_more": False},)
        if platform == "elevenlabs":
            return ({"conversations": [{"conversation_id": each["conversation_id"]} for each in records]},)
        return (records if wanted == "call" else [],)

    return respond


def assert_agrees(world, call, facts):
    [(details,)] = world.sql(f"SELECT number FROM caller_details WHERE call_id = {call['id']}") or [(None,)]
    numbers = (details, call["number"]) if call["direction"] != "outbound" else (call["number"], details)
    assert numbers == (None if facts["from"] == "anonymous" else facts["from"], facts["to"])
    assert call["direction"] == facts["direction"]
    assert (call["origin"] == "web-test") == ("web" in facts["type"].lower())
    assert datetime.fromisoformat(call["started_at"]) == datetime.fromisoformat(
        facts["start"] or facts["created"]
    )
    assert call["duration_ms"] == (None if facts["duration_s"] is None else round(facts["duration_s"] * 1000))
    assert call["end_reason"] == facts["end_reason"]
    assert call["ending"] != "unclassified"
    for run, tool in zip(call["tools"], facts["tool_calls"], strict=True):
        assert (run["name"], run["latency_ms"]) == (tool["name"], tool["latency_ms"])
        assert run["outcome"] in outcomes_for(tool)


def outcomes_for(tool):
    if not tool["has_result"]:
        return {"no-result"}
    if tool.get("body_reports_failure"):
        return {"reported-failure"}
    if tool["failed"]:
        return {"failed"} if tool.get("executed", True) else {"not-run"}
    # Vapi's stock "Success." did not fail, but it proves nothing either.
    return (
        {"unknown"} if tool["failed"] is None else {"ok", "unknown"} if tool["name"] == "end_call" else {"ok"}
    )


@pytest.mark.parametrize("way", ["webhook", "polling", "both"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_finished_call_agrees_with_its_facts(world, platform, way):
    samples = list(finished_calls(platform))
    records = [] if way == "webhook" else [record for _, _, record in samples]
    world.on(platform).without_probes()
    del world.line["agent"]["id"]
    # Calls on no line are not fetched, so give every number in the samples one.
    for number in {facts["to" if facts["direction"] == "inbound" else "from"] for facts, _, _ in samples} - {
        None
    }:
        if number != world.line["agent_number"]:
            world.add_line(f"line{number[1:]}", number)
    with stub_server(world.clock, api_of(platform, records)) as url:
        world.config["accounts"]["platform"]["base_url"] = url
        world.start()
        for _, sample, record in samples if way != "polling" else ():
            assert world.post_event(as_event(platform, sample, record)).status_code == 200

    calls = {call["seen_by"]["platform"]: call for call in world.report("calls", "--limit", 100)}
    assert len(calls) == len(samples) >= 4
    for facts, _, _ in samples:
        assert_agrees(world, calls[facts["call_id"]], facts)


def test_a_cancelled_warm_transfer_is_a_failed_transfer(world):
    record = json.loads((SAMPLES / "calls/vapi/call_inbound_transfer_cancelled.json").read_text())
    world.on("vapi").without_probes().start().post_event(as_event("vapi", record, record))

    [call] = world.calls()
    assert (call["layer"], [each["outcome"] for each in call["transfers"]]) == ("fallback", ["failed"])


@pytest.mark.parametrize(
    ("platform", "name"), [("retell", "webhook_call_inbound"), ("vapi", "webhook_tool_calls_request")]
)
def test_a_request_from_a_live_call_gets_an_empty_answer_and_makes_no_record(world, platform, name):
    reply = (
        world.on(platform)
        .without_probes()
        .start()
        .post_event((SAMPLES / f"calls/{platform}/{name}.json").read_bytes())
    )

    assert (reply.status_code, reply.json(), world.report("calls")) == (200, {}, [])


def test_every_vapi_end_reason_falls_in_its_group():
    endings = {
        "normal": {"normal"},
        "caller_gave_up_silence": {"gave-up"},
        "telephony": {"telephony-failed"},
        "platform": {"platform-failed"},
        "speech_llm_voice": {"models-failed"},
        "transfer_failed": {"transfer-failed"},
        "billing_concurrency": {"account-blocked", "over-limit"},
    }
    for group, reasons in json.loads((SHARED / "vendors/vapi_end_reasons.json").read_text()).items():
        assert {
            read_call({"id": "1", "endedReason": each}, whole=True).ending for each in reasons
        } == endings[group]


SAMPLE_ENTRIES = {
    "retell": [
        ("hung-up-ringing", "+12025550191", None),
        ("tool-failed", "+12025550102", "Max Muster"),
        ("tool-failed", "+12025550103", "Alex Sample"),
        ("tool-failed", None, None),
    ],
    "vapi": [
        ("call-failed", None, None),
        ("call-failed", None, None),
        ("transfer-failed", "+12025550114", None),
    ],
    "elevenlabs": [],
}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_samples_give_the_right_entries_and_the_healthy_ones_none(world, platform):
    calls = list(finished_calls(platform))
    dialled = {facts["to"] for facts, *_ in calls if facts["direction"] == "inbound"} - {None, AGENT}
    world.on(platform).without_probes()
    for place, number in enumerate(sorted(dialled)):
        world.add_line(f"line{place}", number, agent={"account": "platform"})
    world.start()
    for _, sample, record in calls:
        unnumbered = {"phoneNumber": {"number": AGENT}} if platform == "vapi" else {}
        world.post_event(as_event(platform, sample, unnumbered | record))
    assert sorted(world.backlog("why", "number", "name"), key=str) == SAMPLE_ENTRIES[platform]
