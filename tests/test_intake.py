"""Calls in: by webhook, by polling, or both."""

import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from twilio.request_validator import RequestValidator

from tests.stubs import stub_server
from tests.world import AGENT, PLATFORMS, START, post, retell_event, signed

each_platform = pytest.mark.parametrize("platform", PLATFORMS)


@pytest.fixture
def world(world):
    return world.without_probes()


@each_platform
@pytest.mark.parametrize("trunk", [False, True], ids=["number", "trunk"])
@pytest.mark.parametrize("webhooks", [False, True], ids=["polled", "announced"])
def test_a_call_is_one_complete_record_however_it_arrives(world, platform, trunk, webhooks):
    world.phone.trunk = trunk
    world.ring(after="270s")  # under way at one poll, and over by the next
    world.on(platform, webhooks=webhooks).start().wait("20m")

    [call] = world.calls()
    assert set(call["seen_by"]) == {"platform", "twilio"}
    said = [
        call[key] for key in ("line", "direction", "number", "answered_by", "ending", "layer", "backfilled")
    ]
    assert said == ["clinic", "inbound", AGENT, "agent", "normal", None, False]
    assert [(tool["outcome"], tool["latency_ms"] > 0) for tool in call["tools"]] == [("ok", True)]
    assert {turn["speaker"] for turn in call["turns"]} == {"agent", "caller"}
    assert {callback.status for callback in world.net.callbacks} == ({200} if webhooks else set())


@each_platform
def test_first_start_backfills_history_over_many_pages(world, platform):
    world.on(platform).net.add_history(world.phone, [START - timedelta(hours=3 * n) for n in range(1, 221)])
    world.start()

    calls = world.calls()
    assert len(calls) == 220
    assert all(call["backfilled"] and call["tools"] and len(call["seen_by"]) == 2 for call in calls)


def test_events_give_the_same_record_in_any_order_and_number(world):
    world.start()
    for n, order in enumerate(itertools.permutations(["call_started", "call_ended", "call_analyzed"])):
        for name in (*order, order[0]):
            event = retell_event(START, name, f"call_{n}")
            if name == "call_started":
                event["call"] |= {"call_status": "ongoing", "disconnection_reason": None, "duration_ms": 0}
            assert world.post_event(event).status_code == 200

    calls = [call | {"id": 0, "seen_by": 0} for call in world.calls()]
    assert calls == [calls[0]] * 6
    assert (calls[0]["duration_ms"], len(calls[0]["turns"])) == (30_000, 3)


def test_duplicate_end_events(world):
    world.start()
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(world.post_event, [retell_event(START, "call_ended")] * 3))

    assert [reply.status_code for reply in replies] == [200] * 3
    assert len(world.calls()) == 1


@pytest.mark.parametrize("seed", range(3))
def test_twilios_log_pairs_up_the_same_in_any_order_without_ids_or_caller_numbers(world, seed):
    world.config["public_url"] = world.url
    world.start()
    arrivals = [
        (n, START + timedelta(seconds=20 * n), kind) for n in range(5) for kind in ("twilio", "platform")
    ]
    random.Random(seed).shuffle(arrivals)
    for n, at, kind in arrivals:
        if kind == "platform":
            world.post_event(
                retell_event(at + timedelta(seconds=3), call_id=f"call_{n}", from_number="anonymous")
            )
            continue
        form = {"CallSid": f"CA{n:032}", "Direction": "inbound", "From": "+266696687", "To": AGENT}
        form |= {"CallStatus": "ringing", "Timestamp": f"{at:%a, %d %b %Y %H:%M:%S %z}"}
        url = f"{world.url}/hooks/twilio"
        signature = RequestValidator(world.net.auth_token).compute_signature(url, form)
        assert post(url, data=form, headers={"X-Twilio-Signature": signature}).status_code == 200
        world.wait("0s")

    assert [call["seen_by"] for call in world.calls()][::-1] == [
        {"platform": f"call_{n}", "twilio": f"CA{n:032}"} for n in range(5)
    ]


@each_platform
def test_one_agent_on_two_lines_goes_by_the_dialled_number(world, platform):
    annex = world.on(platform).add_line("annex", "+12025550120")
    world.net.ring(annex)
    world.start().wait("10m")

    assert [call["line"] for call in world.calls()] == ["annex"]


def test_a_call_that_matches_no_line_is_kept_counted_and_claimed_by_a_later_config(world):
    world.start().post_event(retell_event(START, to_number="+12025550120"))
    assert world.report("status")["unmatched_calls"] == 1
    assert [call["number"] for call in world.report("calls", "--unmatched")] == ["+12025550120"]

    world.add_line("annex", "+12025550120")
    world.restart()
    assert ([call["line"] for call in world.calls()], world.report("status")["unmatched_calls"]) == (
        ["annex"],
        0,
    )


def test_web_tests_outbound_and_unanswered_calls_are_no_proof_of_life(world):
    world.start()
    world.post_event(retell_event(START, call_id="web", call_type="web_call", direction=None, to_number=None))
    world.post_event(retell_event(START, call_id="out", direction="outbound", from_number=AGENT))
    rang = {"call_status": "not_connected", "duration_ms": 0, "transcript_with_tool_calls": None}
    world.post_event(retell_event(START, call_id="rang", **rang))

    calls = world.report("calls", "clinic")
    assert [(call["origin"], call["direction"], call["ending"]) for call in calls] == [
        ("customer", "inbound", "gave-up"),
        ("customer", "outbound", "normal"),
        ("web-test", None, "normal"),
    ]
    assert world.status()["last_call_at"] is None


@pytest.mark.on("sqlite")
def test_callers_details_stand_apart_and_can_be_erased(world):
    world.ring(caller="+12025550188", says="My molar is cracked.")
    world.on("retell", webhooks=True).start().wait("30m")
    before = world.calls()
    tables = [name for (name,) in world.sql("SELECT name FROM sqlite_master WHERE type = 'table'")]
    holding = {
        name
        for name in tables
        for told in ("5550188", "molar")
        if told in str(world.sql(f"SELECT * FROM {name}"))
    }
    assert holding == {"caller_details", "raw_events"}

    for table in holding:
        world.sql(f"DELETE FROM {table}")
    world.restart()
    assert world.calls() == before


@each_platform
def test_unsigned_stale_altered_and_malformed_events_are_refused(world, platform):
    world.on(platform).start()
    url, body = f"{world.url}/hooks/platform", b'{"event": "x", "type": "x", "message": {"type": "x"}}'
    now = world.clock.now()

    assert post(url, content=body).status_code == 401
    assert post(url, content=body + b" ", headers=signed(platform, body, world.net, now)).status_code == 401
    assert world.post_event(body, at=now - timedelta(hours=1)).status_code == 401
    assert post(f"{world.url}/hooks/nobody", content=body).status_code == 404
    assert post(f"{world.url}/hooks/twilio", data={"CallSid": "CA1"}).status_code == 401
    no_id = {
        "event": "call_ended",
        "type": "post_call_transcription",
        "message": {"type": "end-of-call-report"},
    }
    for malformed in (
        b"",
        b"<html>",
        b"[]",
        b"{}",
        b"\xff\xfe\x00",
        b"[" * 100_000,
        json.dumps(no_id).encode(),
    ):
        assert world.post_event(malformed).status_code == 400
    assert world.sql("SELECT * FROM raw_events") == []

    assert world.post_event(body).status_code == 200  # a kind of event that we have no use for yet


def test_an_oversize_body_is_refused_with_or_without_a_length(world):
    world.start()
    url = f"{world.url}/hooks/platform"

    assert post(url, content=b"x" * 5_000_001).status_code == 413
    assert post(url, content=iter([b"x" * 1_000_000] * 6)).status_code == 413


@pytest.mark.parametrize("header", ["X-Vapi-Secret", "Authorization"])
def test_vapi_may_send_its_secret_plainly(world, header):
    world.on("vapi").start()
    scheme, body = "Bearer " * (header == "Authorization"), {"message": {"type": "hang"}}

    for secret, status in ((world.net.webhook_secret, 200), ("wrong", 401)):
        assert (
            post(f"{world.url}/hooks/platform", json=body, headers={header: scheme + secret}).status_code
            == status
        )


def test_an_account_without_a_webhook_secret_takes_no_events(world):
    del world.on("vapi").config["accounts"]["platform"]["webhook_secret"]
    world.start()

    assert post(f"{world.url}/hooks/platform", json={"message": {"type": "hang"}}).status_code == 401


def test_a_throttled_account_is_left_alone_for_as_long_as_it_asks(world):
    asked = []

    def throttle(request):
        asked.append(world.clock.now())
        return {}, 429, {"Retry-After": "120"}

    with stub_server(world.clock, throttle) as url:
        world.config["accounts"]["platform"]["base_url"] = url
        world.start().wait("5m")

    assert sorted({at - START for at in asked}) == [timedelta(minutes=n) for n in (0, 2, 4)]
    assert [request.at - START for request in world.net.requests][-1] == timedelta(
        minutes=5
    )  # Twilio's went on


@pytest.mark.parametrize(
    "reply",
    ["<html>Sign in</html>", {}, {"items": [{}]}, {"items": [], "has_more": True, "pagination_key": "again"}],
    ids=["html", "empty", "no-ids", "same-page"],
)
def test_a_garbled_log_is_unknown_and_never_zero_calls(world, reply):
    with stub_server(world.clock, lambda request: (reply,)) as url:
        for account in world.config["accounts"].values():
            account["base_url"] = url
        world.start().wait("2m")

        assert (world.status()["state"], world.status()["blind"]) == ("unknown", True)
        assert world.sql("SELECT synced_at FROM polls WHERE account = 'platform'") == [(None,)]


@each_platform
def test_calls_made_while_the_api_was_down_are_caught_up(world, platform):
    world.on(platform).start()
    world.net.set_fault("platform-api-down")
    for minutes in (1, 12, 25):
        world.ring(after=f"{minutes}m")
    world.expect_page("cannot read the call log", "503", within="25m")

    world.wait("15m")
    world.net.clear_fault("platform-api-down")
    world.expect_page("RECOVERED", within="3m")
    assert [(call["answered_by"], call["backfilled"]) for call in world.calls()] == [("agent", False)] * 3


def test_a_summary_that_turns_out_to_be_another_numbers_hides_no_lost_caller(world):
    elsewhere = world.net.add_line("+12025550130", None, "elevenlabs", world.phone.agent_id)
    world.on("elevenlabs").start()
    world.net.set_fault("trunk-refused", world.phone)
    world.ring(after="60s")
    world.net.ring(elsewhere, START + timedelta(seconds=70))
    world.wait("10m")

    assert [call["answered_by"] for call in world.report("calls", "clinic")] == ["nobody"]


@pytest.mark.on("sqlite")
def test_a_stored_body_that_cannot_be_read_holds_up_no_other(world):
    world.start().sql(
        "INSERT INTO raw_events VALUES (1, 'platform', 'x', '2027-03-02 14:00:00', 0, NULL, x'5b5d', NULL)"
    )
    world.post_event(retell_event(START))

    assert len(world.calls()) == 1
