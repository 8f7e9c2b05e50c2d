"""Passing events on to the user's automation, and sending them again."""

import io
import json
import threading
from contextlib import contextmanager
from datetime import timedelta

import httpx
import pytest

from tests.stubs import stub_server
from tests.world import AGENT, PLATFORMS, post, retell_event, signed

SECOND = "+12025550188"
FINAL = {"retell": "call_analyzed", "vapi": "end-of-call-report", "elevenlabs": "post_call_transcription"}


@pytest.fixture
def world(world):
    world.line["relay_to"] = world.net.crm_url
    return world.without_probes()


def name_of(got):
    return got.event.get("event") or got.event.get("type") or got.event["message"]["type"]


def names(world):
    return [name_of(each) for each in world.net.crm]


def parked(world):
    return [each["state"] for each in world.report("backlog", "parked")]


@contextmanager
def automation(world, respond):
    asked = []
    with stub_server(world.clock, lambda request: asked.append(request) or respond(request)) as url:
        world.line["relay_to"] = f"{url}/secret-path"
        yield asked


def test_the_same_bytes_arrive_in_order_and_freshly_signed_after_an_outage(world):
    world.start().net.set_fault("crm-down")
    at = world.clock.now()
    kinds = ("call_started", "transcript_updated", "call_ended", "call_analyzed")
    bodies = [json.dumps(retell_event(at, kind), indent=3).encode() + b"\n" for kind in kinds]
    for body in bodies * 2:
        assert world.post_event(body).status_code == 200
    world.post_event(retell_event(at, "call_ended") | {"event_timestamp": 1})

    world.expect_no_page("9m")
    world.expect_page("DEGRADED", "not reaching your automation", "HTTP 503", within="2m")
    world.restart(after="50m")
    assert world.report("status")["events_owed"] == 4
    world.net.clear_fault("crm-down")
    world.expect_page("RECOVERED", within="6m")
    assert [each.body for each in world.net.crm] == bodies
    assert len({each.headers["idempotency-key"] for each in world.net.crm}) == 4


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_call_whose_events_are_lost_is_rebuilt_and_marked(world, platform):
    world.on(platform, webhooks=True).start().ring()
    world.wait("11m")
    genuine = list(world.net.crm)
    assert name_of(genuine[-1]) == FINAL[platform]
    assert not any("watchdog" in each.event or "x-watchdog-rebuilt" in each.headers for each in genuine)

    world.net.set_fault("no-webhook")
    world.ring()
    world.wait("20m")
    rebuilt = [each for each in world.net.crm if "watchdog" in each.event]
    assert list(map(name_of, rebuilt)) == ["call_ended"] * (platform == "retell") + [FINAL[platform]]
    assert (rebuilt[-1].event["watchdog"], rebuilt[-1].headers["x-watchdog-rebuilt"]) == (
        {"rebuilt": True},
        "true",
    )
    reader = world.daemon.context.vendors.platforms["platform"]
    first, second = (reader.read_event(each[-1].body) for each in (genuine, rebuilt))
    assert (second.business_number, second.conversed, second.end) == (AGENT, True, first.end)

    world.post_event(rebuilt[-1].event | {"watchdog": None})  # the platform's own, at last
    assert world.net.crm[-1] is rebuilt[-1]


@pytest.mark.parametrize("rewritten", [False, True])
def test_probes_and_history_are_not_relayed(world, rewritten):
    world.config["accounts"]["twilio"]["probe_from"] = world.net.probe_from
    world.net.add_history(world.phone, [world.clock.now() - timedelta(hours=1)])
    if rewritten:
        world.net.set_fault("rewritten-caller-id")
    world.on("retell", webhooks=True).start().wait("15m")
    assert (bool(world.calls("probe")), world.net.crm) == (True, [])


def test_events_of_no_line_go_to_the_accounts_own_address(world):
    with automation(world, lambda _: ({},)) as asked:
        world.config["accounts"]["platform"]["relay_to"] = world.line["relay_to"]
        world.line["relay_to"] = world.net.crm_url
        world.start().post_event(retell_event(world.clock.now()))
        world.post_event(retell_event(world.clock.now(), call_id="call_2", to_number="+12025550188"))
        world.post_event({"event": "chat_ended", "chat": {"chat_id": "chat_1"}})
    assert (len(asked), [each.call_id for each in world.net.crm]) == (2, ["call_1"])


def test_a_large_audio_event_follows_its_call(world):
    world.on("elevenlabs").start()
    data = {"agent_id": world.phone.agent_id, "conversation_id": "conv_1", "full_audio": "A" * 6_000_000}
    assert world.post_event({"type": "post_call_audio", "data": data}).status_code == 200
    assert names(world) == ["post_call_audio"]


@pytest.mark.parametrize("header", ["x-vapi-secret", "authorization", "x-signature"])
def test_vapis_events_are_signed_in_the_way_that_they_came(world, header):
    secret, call = world.net.webhook_secret, {"id": "call_1", "assistantId": world.phone.agent_id}
    body = json.dumps({"message": {"type": "hang", "call": call}}).encode()
    ways = {"x-vapi-secret": {header: secret}, "authorization": {header: f"Bearer {secret}"}}
    headers = ways.get(header) or signed("vapi", body, world.net, world.clock.now())
    with automation(world.on("vapi"), lambda _: ({},)) as asked:
        post(f"{world.start().url}/hooks/platform", content=body, headers=headers)
        world.wait("1s")
    assert {name: value for name, value in asked[0].headers.items() if name in (*ways, *headers)} == headers


@pytest.mark.parametrize("kind", ["assistant-request", "tool-calls", "transfer-destination-request"])
def test_vapis_live_requests_are_proxied_and_never_queued(world, kind):
    event = {"message": {"type": kind, "phoneNumber": {"number": AGENT}, "call": {"id": "call_1"}}}
    answers = iter([({"assistantId": "night"},), ({"error": "closed"}, 503)])
    with automation(world.on("vapi"), lambda _: next(answers)) as asked:
        replies = [world.start().post_event(event), world.post_event(event)]
        world.wait("10m")
    assert [(each.status_code, each.json()) for each in replies] == [
        (200, {"assistantId": "night"}),
        (503, {"error": "closed"}),
    ]
    assert (len(asked), world.post_event(event).status_code) == (2, 502)


def test_a_refusal_is_parked_in_plain_sight_until_it_is_replayed(world):
    world.start().net.set_fault("crm-inactive")
    for kind in ("call_ended", "call_analyzed"):
        world.post_event(retell_event(world.clock.now(), kind))
    assert (parked(world), "2 events parked" in world.cli("status").out) == (["parked"] * 2, True)
    world.expect_page("HTTP 404", "backlog replay", within="10m")
    assert world.cli("backlog", "replay").code == 1

    world.net.clear_fault("crm-inactive")
    world.restart(after="1m")
    assert names(world) == []
    assert "Sent 2 of 2 parked events." in world.cli("backlog", "replay").out
    assert (names(world), parked(world)) == (["call_ended", "call_analyzed"], [])
    world.expect_page("RECOVERED", within="1m")


def test_retries_end_after_a_day(world):
    world.poll_every("12h").start().net.set_fault("crm-down")
    world.post_event(retell_event(world.clock.now()))
    world.expect_page("automation", within="11m")
    world.restart(after="23h")
    assert parked(world) == []
    world.restart(after="1h")
    assert parked(world) == ["parked"]


@pytest.mark.parametrize(("choice", "tries"), [(None, 1), ("retry", 2)])
def test_a_timeout_is_repeated_only_by_choice(world, monkeypatch, choice, tries):
    monkeypatch.setattr("watchdog.outbox.post.TIMEOUT", httpx.Timeout(0.3, connect=5))
    world.line["relay_timeouts"], awake = choice, threading.Event()
    with automation(world, lambda _: (awake.wait(5),) and ({},)) as asked:
        world.start().post_event(retell_event(world.clock.now()))
        awake.set()
        monkeypatch.setattr("watchdog.outbox.post.TIMEOUT", httpx.Timeout(5))
        world.restart(after="1m")
        world.cli("backlog", "replay")
        assert (len(asked), parked(world)) == (tries, ["timed-out"] * (choice is None))
        world.cli("backlog", "replay", "--timed-out")
    assert (len(asked), len({each.headers["idempotency-key"] for each in asked})) == (2, 1)


def test_neither_the_address_nor_the_automations_words_reach_a_page(world, caplog):
    with automation(world, lambda _: ({"message": "No contact Pat Example"}, 500)):
        world.start().post_event(retell_event(world.clock.now()))
        told = world.expect_page("HTTP 500", within="10m").message + caplog.text + world.cli("status").out
    assert "Pat Example" not in told and "secret-path" not in told


def test_a_period_is_replayed_after_a_preview_whether_delivered_or_only_polled(world, monkeypatch):
    world.on("retell", webhooks=True).start().ring()
    world.wait("30m")
    world.net.set_fault("crm-swallows")
    world.ring()
    world.wait("10m")
    del world.line["relay_to"]
    world.restart()
    world.net.set_fault("no-webhook")
    world.ring()
    world.wait("10m")
    world.net.clear_fault("crm-swallows")
    world.net.crm.clear()

    command = ("backlog", "replay", "clinic", "--since", "2027-03-02 09:20", "--to", world.net.crm_url)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    preview = world.cli(*command)
    assert (preview.code, "Send 2 calls" in preview.out, world.net.crm) == (2, True, [])

    sent = world.report(*command, "--yes")
    assert [each.call_id for each in world.net.crm] == [each["call"] for each in sent for _ in range(2)]
    assert ["watchdog" in each.event for each in world.net.crm] == [False, False, True, True]
    assert {each.headers["x-watchdog-replay"] for each in world.net.crm} == {"true"}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--since", "3h"], "needs a line"),
        (["clinic", "--since", "02/03/2027"], "cannot be read as a time"),
        (["clinic", "--since", "1h", "--until", "2h"], "ends before it begins"),
        (["--to", "example.com"], "not a web address"),
    ],
)
def test_a_replay_that_makes_no_sense_is_refused(world, arguments, says):
    result = world.cli("backlog", "replay", *arguments)
    assert (result.code, says in result.err) == (2, True)


def test_a_workflow_that_fails_only_on_the_closing_event_is_down_too(world):
    with automation(world, lambda request: ({}, 500 if b"call_analyzed" in request.body else 200)):
        world.start()
        for place in range(3):
            for kind in ("call_ended", "call_analyzed"):
                world.post_event(retell_event(world.clock.now(), kind, call_id=f"call_{place}"))
            world.wait("4m")
        world.expect_page("HTTP 500")


def test_each_line_gets_only_the_kinds_of_event_that_it_is_used_to(world):
    world.add_line("second", SECOND)
    world.on("retell", webhooks=True).start().post_event(retell_event(world.clock.now(), to_number=SECOND))
    world.alter_events(lambda event: event if event["event"] == "call_ended" else None)
    world.ring()
    world.wait("10m")
    assert names(world) == ["call_analyzed", "call_ended"]


def test_the_accounts_address_gets_rebuilt_events_only_of_lines_that_send_theirs_here(world):
    world.config["accounts"]["platform"]["relay_to"] = world.line.pop("relay_to")
    world.start().ring()
    world.wait("10m")
    world.post_event(retell_event(world.clock.now()))
    world.ring("1m")
    world.wait("10m")
    assert ["watchdog" in each.event for each in world.net.crm] == [False, True]


def test_a_new_lines_past_is_not_sent_but_calls_during_our_own_downtime_are(world):
    phone, second = world.add_line("second", SECOND), world.config["lines"].pop("second")
    world.config["keep_details"] = "1h"
    world.start().net.ring(phone)
    world.wait("10m")
    world.config["lines"]["second"] = second
    world.ring("1m")
    world.restart(after="2h")
    assert [each.event["call"]["to_number"] for each in world.net.crm] == [AGENT]


def test_events_that_are_owed_follow_their_line_when_it_is_renamed(world):
    world.start().net.set_fault("crm-inactive")
    world.post_event(retell_event(world.clock.now()))
    world.config["accounts"]["platform"]["relay_to"] = f"{world.net.url}/another-client"
    world.config["lines"] = {"dental": world.line}
    world.net.clear_fault("crm-inactive")
    world.restart()
    assert (world.cli("backlog", "replay", "dental").code, names(world)) == (0, ["call_analyzed"])


def test_a_period_with_only_a_probe_says_why_nothing_is_replayed(world):
    world.config["accounts"]["twilio"]["probe_from"] = world.net.probe_from
    world.start().wait("3m")
    refused = world.cli("backlog", "replay", "clinic", "--since", "1h", "--yes")
    assert [call["origin"] for call in world.report("calls")] == ["probe"]
    assert (refused.code, "Probes" in refused.err) == (2, True)


def test_a_call_that_was_replayed_is_not_rebuilt_as_well(world):
    world.poll_every("1m").start().ring()
    world.wait("2m")
    world.cli("backlog", "replay", "clinic", "--since", "1h", "--yes")
    world.wait("5m")
    assert names(world) == ["call_analyzed"]


def test_the_automation_is_not_blamed_while_the_platform_cannot_be_read(world):
    world.poll_every("1m").start().ring()
    world.wait("3m")
    world.refuse("get-call", 503)
    world.expect_no_page("12m")
    world.refuse("get-call", None)
    world.wait("6m")
    assert names(world) == ["call_analyzed"]
