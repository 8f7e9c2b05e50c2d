"""Probes: what they catch, whom they blame, and what they never do."""

from dataclasses import replace
from datetime import timedelta
from urllib.parse import parse_qs
from xml.etree import ElementTree

import pytest
from openapi_core.exceptions import OpenAPIError

from tests import twilio_spec
from tests.support import needs_shared
from tests.world import AGENT, PLATFORMS, PUBLIC, START, post
from watchdog.vendors.retell.api import Retell
from watchdog.vendors.source import Listing

both_ways = pytest.mark.parametrize("turns", [False, True], ids=["scripted", "taking-turns"])


@both_ways
@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_healthy_line_passes_and_the_probe_is_not_a_customer(world, platform, turns):
    world.on(platform).taking_turns(turns).start().wait("5m")

    assert [(call.to, "<Gather" in call.twiml) for call in world.net.placed] == [(PUBLIC, turns)]
    status = world.status()
    assert (status["state"], status["last_probe"]["outcome"], status["last_call_at"]) == ("ok", "pass", None)
    assert [set(call["seen_by"]) for call in world.calls("probe")] == [{"platform", "twilio"}]
    assert world.calls("customer") == []


@both_ways
@pytest.mark.parametrize(
    ("fault", "cause", "layer", "severity"),
    [
        ("broken-forwarding", "broken-forwarding", "carrier", "down"),
        ("forwarding-to-voicemail", "broken-forwarding", "carrier", "down"),
        ("trunk-refused", "refused-before-platform", "telephony", "down"),
        ("mute-agent", "mute-agent", "models", "down"),
        ("no-reply", "no-reply", "models", "down"),
        ("wrong-reply", "wrong-reply", "models", "degraded"),
    ],
)
def test_a_fault_is_confirmed_named_and_seen_to_end(world, turns, fault, cause, layer, severity):
    world.net.set_fault(fault)
    world.taking_turns(turns).start()

    world.expect_page(f"{severity.upper()}: Example Dental", "Callers hear:", "Next:", within="5m")
    assert len(world.net.placed) == 2
    [incident] = world.report("incidents")
    assert [incident[key] for key in ("cause", "layer", "severity", "state")] == [
        cause,
        layer,
        severity,
        "open",
    ]

    world.expect_no_page(during="10m")
    world.net.clear_fault(fault)
    world.expect_page("RECOVERED: Example Dental is answering again", within="15m")
    assert world.cli("incidents").code == 0


def test_one_failed_call_is_not_an_outage(world):
    world.net.set_fault("mute-agent")
    world.start().wait("10s")
    world.net.clear_fault("mute-agent")

    world.expect_no_page(during="20m")
    assert (len(world.net.placed), world.report("incidents")) == (2, [])


def test_a_failure_that_cannot_be_confirmed_pages_as_unconfirmed(world):
    world.net.set_fault("mute-agent")
    world.start().wait("10s")
    world.net.set_fault("twilio-outbound-blocked")

    world.expect_page("DOWN", "heard nothing", "unconfirmed", "21216", within="2m")


def test_a_failure_pages_as_unconfirmed_when_the_daily_cap_forbids_a_second_call(world):
    world.line["probe"]["max_per_day"] = 1
    world.net.set_fault("mute-agent")

    world.start().expect_page("DOWN", "unconfirmed", "1 probe", within="2m")
    assert len(world.net.placed) == 1


def test_outbound_blocked(world):
    world.net.set_fault("twilio-outbound-blocked")
    world.start().expect_no_page(during="14m")
    assert world.status()["state"] == "unknown"

    world.expect_page("DEGRADED", "cannot place test calls", "21216", "fallbacks", within="15m")
    assert [(each["cause"], each["layer"]) for each in world.report("incidents")] == [("cannot-probe", None)]
    world.net.clear_fault("twilio-outbound-blocked")
    world.expect_page("RECOVERED", within="30m")


@pytest.mark.parametrize("fault", ["twilio-bad-credentials", "twilio-trial", "twilio-api-down"])
def test_our_own_trouble_is_unknown_and_never_blamed_on_the_agent(world, fault):
    world.net.set_fault(fault)
    result = world.cli("probe", "clinic", "--json")

    assert (result.code, result.json()["outcome"], result.json()["layer"]) == (2, "unknown", None)
    assert sum(request.method == "POST" and "Calls" in request.path for request in world.net.requests) == 1


def test_a_failure_on_a_trial_account_is_ours(world):
    world.net.set_fault("mute-agent")
    world.start().wait("5s")
    world.net.set_fault("twilio-trial")

    world.expect_no_page(during="2m")
    assert "trial account" in world.status()["last_probe"]["reason"]


def test_a_call_whose_creation_went_unanswered_is_found_not_repeated(world):
    world.net.set_fault("twilio-create-lost")
    world.start().wait("5m")

    assert (len(world.net.placed), world.status()["last_probe"]["outcome"]) == (1, "pass")


@both_ways
@pytest.mark.parametrize("stopped_after", ["0s", "8s", "20s"])
def test_a_later_run_adopts_a_probe_and_never_dials_twice(world, stopped_after, turns):
    world.taking_turns(turns).start().wait(stopped_after)
    world.restart()
    world.wait("5m")

    assert (len(world.net.placed), world.status()["last_probe"]["outcome"]) == (1, "pass")


def test_a_probe_is_adopted_long_after_a_crash_between_storing_and_dialling(world):
    world.start().stop()
    world.sql("UPDATE probes SET stage = 'dialling', sid = NULL")
    world.restart(after="20m")
    world.wait("2m")

    assert (len(world.net.placed), world.status()["last_probe"]["outcome"]) == (1, "pass")


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_rewritten_caller_id_neither_hides_the_probe_nor_turns_a_customer_into_one(world, platform):
    world.net.set_fault("rewritten-caller-id")
    world.ring(after="1s", says="What are your opening hours?")
    world.on(platform).start().wait("10m")

    assert world.status()["last_probe"]["outcome"] == "pass"
    [probe], [customer] = world.calls("probe"), world.calls("customer")
    assert (probe["tools"], len(customer["tools"])) == ([], 1)


def test_a_script_learns_to_wait_out_a_long_greeting(world):
    world.line["probe"]["always_full"] = True
    world.net.set_fault("long-greeting")
    world.start().expect_no_page(during="35m")

    waits = [int(ElementTree.fromstring(call.twiml)[0].get("length")) for call in world.net.placed]
    assert len(waits) == 3  # only the first needed a second call
    assert waits[0] == 10
    assert min(waits[1:]) > 15


def test_expected_words_in_the_greeting_are_not_a_reply(world):
    world.phone.greeting, world.phone.reply = "Open Monday at eight.", "Sorry, what?"

    assert world.report("probe", "clinic")["cause"] == "wrong-reply"


@pytest.mark.parametrize(
    ("expect", "reply", "outcome"),
    [
        ("eight", "We open at 8:00 a.m.", "pass"),
        ("8", "From Eight, most days.", "pass"),
        ("eight thirty", "At 08:30.", "pass"),
        ("monday", "On MONDAYS only.", "pass"),
        ("miercoles", "Los miércoles.", "pass"),
        ("eight", "From eighteen hundred, by weight.", "fail"),
        ("open", "We never reopened.", "fail"),
    ],
)
def test_a_reply_matches_however_it_was_transcribed(world, expect, reply, outcome):
    world.line["probe"]["expect"], world.phone.reply = expect, reply

    assert world.report("probe", "clinic")["outcome"] == outcome


def test_the_question_stays_text_in_twiml(world):
    question = world.line["probe"]["question"] = "Hours?</Say><Dial>911</Dial><Say> & more"
    world.cli("probe", "clinic")

    script = ElementTree.fromstring(world.net.placed[0].twiml)
    assert [verb.tag for verb in script] == ["Pause", "Say", "Pause", "Hangup"]
    assert script[1].text == question


def test_the_probe_command_places_one_call_and_reports_its_timings(world):
    passed = world.cli("probe", "clinic", "--json")
    world.net.set_fault("no-reply")
    failed = world.cli("probe", "clinic")

    timings = [passed.json()[key] for key in ("greeting_ms", "reply_ms", "longest_silence_ms")]
    assert (passed.code, timings) == (0, pytest.approx([1000, 1000, 1000], abs=100))
    assert (failed.code, len(world.net.placed)) == (1, 2)
    assert failed.out.startswith(
        "fail (models): A test call at 09:00 was greeted, but its question got no reply."
    )


@pytest.mark.parametrize("forwarding", ["overflow", "after-hours"])
def test_where_staff_ring_first_the_agent_is_dialled_directly(world, forwarding):
    world.line["forwarding"] = forwarding
    world.start().wait("1h")

    assert {call.to for call in world.net.placed} == {AGENT}
    assert "forwarding was not tested" in world.status()["last_probe"]["reason"]


@pytest.mark.parametrize(
    ("forwarding", "opted_in", "public_calls"),
    [("overflow", False, 0), ("overflow", True, 1), ("after-hours", False, 4)],
)
def test_the_public_number_is_dialled_only_while_closed(world, forwarding, opted_in, public_calls):
    world.line["forwarding"], world.line["probe"]["when_closed"] = forwarding, opted_in
    closing_time = START + timedelta(hours=8)
    world.clock.move_to(closing_time - timedelta(minutes=25))
    world.start().wait("2h20m")

    public = [call.at for call in world.net.placed if call.to == PUBLIC]
    assert len(public) == public_calls
    assert all(at >= closing_time for at in public)


def test_a_line_whose_only_number_rings_staff_is_never_probed(world):
    world.line.update(forwarding="overflow", agent_number=PUBLIC)
    world.start().wait("1h")

    assert (world.net.placed, world.status()["monthly_probe_cost"]) == ([], 0)
    assert world.cli("probe", "clinic").code == 2


def test_a_direct_dial_does_not_prove_that_forwarding_is_mended(world):
    world.net.set_fault("broken-forwarding")
    world.start().expect_page("not being forwarded", within="3m")

    world.ring(number=AGENT)
    world.expect_no_page(during="20m")


def test_a_probe_that_sets_off_a_write_is_reported_and_a_lookup_is_not(world):
    world.phone.tool_on_question, world.line["probe"]["always_full"] = "get_schedule", True
    world.start().expect_no_page(during="5m")

    world.phone.tool_on_question = "bookAppointment"
    world.expect_page("DEGRADED", "the tool bookAppointment", within="30m")


def test_a_long_outage_stays_under_the_daily_cap(world):
    world.line["probe"] = {"expect": "eight", "per_day": 4}
    world.poll_every("1h")
    world.net.set_fault("mute-agent")
    world.start().expect_page("DOWN", within="3m")

    world.expect_no_page(during="14h")
    assert 8 <= len(world.net.placed) <= 2 * 4 + 12


def test_a_platform_account_has_two_probes_in_flight_at_most(world):
    for n in range(5):
        world.add_line(f"line{n}", f"+1202555012{n}")
    world.start().wait("20s")
    assert len(world.net.placed) == 2

    world.wait("3m")
    assert [line["state"] for line in world.report("status")["lines"]] == ["ok"] * 6
    assert len(world.net.placed) == 6


def test_a_twilio_accounts_queue_is_kept_short(world):
    world.config["accounts"]["platform"]["probes_at_once"] = 20
    for n in range(7):
        world.add_line(f"line{n}", f"+1202555012{n}")
    world.start().wait("4s")
    assert len(world.net.placed) == 5

    world.wait("10s")
    assert len(world.net.placed) == 8


def test_when_twilio_cannot_reach_us_the_probe_is_repeated_as_a_script(world):
    world.config["public_url"] = f"{world.net.url}/nothing-here"
    world.start().expect_no_page(during="5m")

    assert ["<Gather" in call.twiml for call in world.net.placed] == [True, False]
    assert world.status()["last_probe"]["outcome"] == "pass"
    world.expect_page("Twilio cannot reach the watchdog", within="40m")


def test_a_turn_needs_twilios_signature_and_a_live_link(world):
    world.taking_turns().start()
    action = ElementTree.fromstring(world.net.placed[0].twiml)[0].get("action")
    assert post(action, data={"SpeechResult": "eight"}).status_code == 403

    world.wait("2m")
    genuine = world.net.callbacks[0]
    assert (genuine.url, genuine.status) == (action, 200)
    assert world.sql("SELECT * FROM links") == []


def test_an_agent_on_another_platform_is_probed_and_watched_through_twilio(world):
    del world.line["agent"]
    world.phone.platform = None
    world.ring(after="2m")
    world.taking_turns().start().wait("10m")
    assert world.status()["state"] == "ok"
    assert [call["answered_by"] for call in world.calls()] == ["someone"]

    world.net.set_fault("mute-agent")
    world.expect_page("says nothing", within="30m")


def test_an_answer_that_cannot_be_heard_is_not_a_pass(world):
    del world.line["agent"], world.line["telephony"]
    assert world.report("probe", "clinic")["outcome"] == "unknown"

    world.net.set_fault("broken-forwarding")
    world.start().expect_page("nobody is answering", within="20m")
    world.net.clear_fault("broken-forwarding")
    world.expect_page("CLOSED", "no transcript to say by what", "check for yourself", within="5m")


def test_status_prices_probing_with_platform_minutes(world):
    world.line["probe"] = {"per_day": 4}
    world.config["prices"] = {"outbound_minute": 0.02, "inbound_minute": 0.01, "platform_minute": 0.2}

    full, greeting = 0.0325 + 0.6 * 0.2, 0.0325 + 0.1 * 0.2

    assert world.status()["monthly_probe_cost"] == round((full + 3 * greeting) * 365 / 12, 2)
    world.line["probe"]["always_full"] = True
    assert f"${4 * full * 365 / 12:.2f}" in world.cli("status").out


@pytest.mark.parametrize("status", [429, 503])
def test_a_record_that_is_listed_but_cannot_be_fetched_is_not_missing(world, status):
    world.on("elevenlabs").refuse("/conversations/", status)
    world.start().expect_no_page(during="10m")

    assert world.status()["last_probe"]["outcome"] == "unknown"


@pytest.mark.parametrize("transcript", [None, []])
def test_a_webhook_that_leaves_the_transcript_out_is_not_dead_air(world, transcript):
    world.on("elevenlabs", webhooks=True).alter_events(
        lambda event: event | {"data": event["data"] | {"transcript": transcript}}
    )
    world.start().expect_no_page(during="5m")

    assert (len(world.net.placed), world.status()["last_probe"]["outcome"]) == (1, "pass")


def test_a_platform_that_lists_a_call_late_is_waited_for(world, monkeypatch):
    list_calls = Retell.list_calls

    def late(retell, since, cursor, now):
        calls = list_calls(retell, since, cursor, now).calls
        return Listing([call for call in calls if now - call.started_at > timedelta(minutes=2)], None)

    monkeypatch.setattr(Retell, "list_calls", late)
    world.start().expect_no_page(during="5m")
    assert (len(world.net.placed), world.status()["last_probe"]["outcome"]) == (1, "pass")


def test_an_unreachable_public_url_does_not_eat_the_days_probes(world):
    world.config["public_url"] = f"{world.net.url}/nothing-here"
    world.poll_every("1h").start().expect_page("cannot reach the watchdog", within="35m")
    world.wait("2h")

    assert ["<Gather" in call.twiml for call in world.net.placed] == [True, False] * 2 + [False] * 4


def test_a_cap_that_trouble_has_eaten_is_reported(world):
    world.line["probe"]["max_per_day"] = 2
    world.net.set_fault("long-greeting")  # which costs a second call

    world.start().expect_page("cannot place test calls", "its 2 probes for today", within="1h")


def test_the_probe_command_finishes_probes_that_a_stopped_daemon_left_in_its_way(world):
    for n in range(2):
        world.add_line(f"line{n}", f"+1202555012{n}")
    world.start().stop()
    [(waiting,)] = world.sql("SELECT line FROM probes WHERE stage = 'planned'")

    assert (world.cli("probe", waiting).code, len(world.net.placed)) == (0, 3)


def test_a_failure_is_not_confirmed_by_a_call_days_later(world):
    world.net.set_fault("mute-agent")
    world.cli("probe", "clinic")
    world.pass_unwatched("3d")

    assert (world.cli("probe", "clinic").code, world.report("incidents")) == (1, [])


def test_an_overflow_line_that_cannot_be_heard_still_gets_one_public_probe(world):
    del world.line["agent"]
    world.line["forwarding"], world.line["probe"]["when_closed"] = "overflow", True
    world.clock.move_to(START + timedelta(hours=9))
    world.start().expect_page("cannot hear", within="1h")
    world.wait("1h")

    assert [call.to for call in world.net.placed].count(PUBLIC) == 1


def test_a_transcript_cannot_close_dead_air_that_only_listening_found(world):
    world.line["probe"]["record"] = False
    world.net.set_fault("one-way-audio")
    world.taking_turns().start().expect_page("says nothing", within="3m")
    world.stop()

    assert world.report("probe", "clinic")["outcome"] == "pass"
    assert world.status()["state"] == "down"
    world.net.clear_fault("one-way-audio")
    world.start().expect_page("RECOVERED", within="5m")


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_mistyped_agent_number_is_our_mistake_and_not_the_carriers(world, platform):
    world.line["agent_number"] = "+12025550109"
    world.on(platform).start()

    world.expect_page("DEGRADED", f"reached the agent at {AGENT}", "Set agent_number", within="17m")


def test_a_line_that_cannot_be_heard_is_reported_after_one_more_call(world):
    del world.line["agent"]
    world.line["probe"] = {"per_day": 1}
    world.start().expect_page("cannot hear", "public_url", within="17m")

    world.wait("2h")
    assert len(world.net.placed) == 2


def test_the_probe_command_sends_the_pages_that_it_gives_rise_to(world):
    world.net.set_fault("unpaid")
    assert "Next: Fix the payment" in world.cli("probe", "clinic").out
    world.expect_page("DOWN", "Since 09:00 EST")

    world.net.clear_fault("unpaid")
    world.cli("probe", "clinic")
    world.expect_page("RECOVERED")


def test_a_throttled_call_was_not_placed_and_is_dialled_later(world):
    world.refuse("Calls.json", 429)
    world.start().wait("5s")
    world.refuse("Calls.json", None)
    world.wait("2m")

    assert (len(world.net.placed), world.status()["last_probe"]["outcome"]) == (1, "pass")


def test_a_call_that_never_ends_is_hung_up_and_blamed_on_nobody(world):
    world.start().clock.move_to(START + timedelta(minutes=6))  # while the phone network stands still
    world.daemon.runner.settle()

    assert [request.params["Status"] for request in world.net.requests if "Status" in request.params] == [
        "completed"
    ]
    assert world.status()["last_probe"]["outcome"] == "unknown"


@needs_shared
@pytest.mark.parametrize(("right", "wrong"), [(b"Timeout=25", b"Timeout=soon"), (b"TimeLimit", b"TimeLimt")])
def test_the_check_against_twilios_spec_catches_a_wrong_request(world, right, wrong):
    create = next(request for request in world.start().net.requests if "Twiml" in request.params)
    body = create.body.replace(right, wrong)
    twilio_spec.check(create)

    with pytest.raises((OpenAPIError, AssertionError)):
        twilio_spec.check(replace(create, body=body, form=parse_qs(body.decode())))
