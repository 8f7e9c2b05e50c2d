"""From the first page to somebody owning the outage, as timelines."""

from datetime import datetime, timedelta

import pytest

from tests.world import START, ZONE, get, link_in, post, titles
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check

BOSS = {"after": "10m", "notify": ["boss"]}
PHONE = "+12025550150"
DOWN = "DOWN: Example Dental: the voice platform is refusing calls"
STILL = f"STILL {DOWN}"


@pytest.fixture
def world(world):
    """Calls to people can be placed, but no probe is."""
    world.line["probe"] = {"per_day": 0}
    del world.line["agent"]["id"]
    return world.poll_every("1d").with_every_page().taking_turns()


def two_steps(world, **second):
    steps = {"notify": ["engineer"]}, {"after": "10m", "notify": ["desk"], **second}
    return world.with_people(*steps, engineer={"name": "On-call engineer", "phone": PHONE})


def timeline(world):
    return [event["text"] for event in world.report("incidents", 1)[0]["timeline"]]


def test_delivered_but_unheard(world):
    two_steps(world).start().break_account()

    assert world.pages_during("12h") == [
        (0, "engineer", DOWN),
        (10, "desk", DOWN),
        *((minutes, "desk", STILL) for minutes in (25, 55, 115, 235, 475, 715)),
    ]


def test_the_page_has_what_a_lock_screen_needs_at_its_top(world):
    page = world.start().break_account().expect_page()

    assert [page.title, *page.message.splitlines()[:2]] == [
        DOWN,
        "Callers hear: The call drops at once, on every line of this account.",
        "Layer: platform. Since 09:00 EST. 1 caller affected so far.",
    ]
    assert [line.partition(": ")[0] for line in page.message.splitlines()[2:4]] == [
        "Next",
        "Runbook and acknowledge",
    ]
    world.wait("5m")
    world.break_account(from_number="+12025550178").expect_page("STILL", "2 callers affected", within="10m")
    world.mend_account().expect_page("RECOVERED", "It lasted 15 min", "2 callers to ring back")


def test_acknowledging_stops_the_escalation_tells_the_others_and_reminds_the_owner(world):
    two_steps(world).start().break_account().pages_during("11m")

    assert "now with On-call engineer" in world.cli("ack", 1, "--by", "on-call engineer").out
    assert world.pages_during("4h") == [
        (11, "desk", "ACKNOWLEDGED: Example Dental: On-call engineer has it"),
        (71, "engineer", STILL),
        (191, "engineer", STILL),
    ]
    assert world.report("incidents")[0]["acknowledged_by"] == "engineer"
    assert "Acknowledged by On-call engineer at the command line." in timeline(world)
    assert [to for _, to, _ in world.mend_account().pages_during("9h")] == ["desk", "engineer"]
    assert "already closed" in world.cli("ack", 1).out
    assert (world.cli("ack", 7).code, "no incident 7" in world.cli("ack", 7).err) == (2, True)


def test_an_owner_whom_the_config_does_not_know_is_reminded_through_the_first_step(world):
    two_steps(world).start().break_account().expect_page("DOWN")
    world.cli("ack", 1, "--by", "a contractor")

    world.expect_page("a contractor has it", within="1s")
    world.expect_page("STILL DOWN", "a contractor has it", within="1h")


def test_a_restart_keeps_the_acknowledgement_and_the_timers_and_fires_no_burst(world):
    steps = [{"after": f"{10 * n}m", "notify": [f"person{n}"]} for n in range(3)]
    world.with_people(*steps).start().break_account().pages_during("1m")
    world.restart(after="4m")
    assert world.pages_during("1m") == []

    world.restart(after="3h")
    assert [(at, to) for at, to, title in world.pages_during("11m") if title == DOWN] == [
        (186, "person1"),
        (196, "person2"),
    ]
    world.cli("ack", 1, "--by", "person2")
    world.restart()
    assert {title[:12] for *_, title in world.pages_during("59m")} == {"ACKNOWLEDGED"}


def test_only_the_button_acknowledges_from_a_link(world):
    world.line["name"] = "<script>alert(1)</script> Dental"
    link = link_in(two_steps(world).start().break_account().expect_page())

    view = get(link)
    assert (view.status_code, "<script>" in view.text, "Bypass the agent" in view.text) == (
        200,
        False,
        True,
    )
    assert view.headers["referrer-policy"] == "no-referrer"
    assert [post(link).status_code, get(link, params={"take": "yes"}).status_code] == [400, 200]
    assert post(link[:-2], data={"take": "yes"}).status_code == 404
    assert post(link.replace("/page/", "/ring/"), data={"Digits": "1"}).status_code == 403
    assert world.report("incidents")[0]["acknowledged_by"] is None

    assert "You have it" in post(link, data={"take": "yes"}, follow_redirects=True).text
    world.expect_no_page(during="59m")


def test_a_link_dies_with_time_or_when_its_person_leaves_the_line(world):
    link = link_in(two_steps(world).start().break_account().expect_page())
    world.mend_account().expect_page("RECOVERED")
    assert "<button" not in get(link).text

    world.config["on_call"]["default"][0]["notify"] = ["desk"]
    world.reconfigure()
    assert get(link).status_code == 404
    two_steps(world).reconfigure()
    assert get(link).status_code == 200
    world.stop()
    world.clock.move_to(START + timedelta(days=7))
    world.start().pages_during("0s")
    assert get(link).status_code == 404


def test_a_key_press_acknowledges(world):
    world.line["name"] = "Smith & <Sons>"
    world.net.add_phone(PHONE, "accepts")
    two_steps(world, call=["engineer"]).start().break_account()

    assert [(to, title[:12]) for _, to, title in world.pages_during("1h")] == [
        ("engineer", "DOWN: Smith "),
        ("desk", "DOWN: Smith "),
        ("engineer", "STILL DOWN: "),
        ("desk", "ACKNOWLEDGED"),
    ]
    [call] = world.net.calls_to(PHONE)
    assert "Smith & <Sons>: the voice platform is refusing calls" in call.heard[0]
    assert "Thank you" in call.heard[-1]
    assert "Acknowledged by On-call engineer with a key press." in timeline(world)


@pytest.mark.parametrize("phone", ["voicemail", "listens", "rings-out", "wrong key"])
def test_no_other_end_of_a_call_is_an_acknowledgement(world, phone):
    world.net.add_phone(PHONE, "accepts", presses="9") if phone == "wrong key" else world.net.add_phone(
        PHONE, phone
    )
    two_steps(world, call=["engineer"]).start().break_account().pages_during("30m")

    assert (len(world.net.calls_to(PHONE)), world.report("incidents")[0]["acknowledged_by"]) == (2, None)
    assert any(text.startswith("The call to engineer") for text in timeline(world))


def test_without_a_public_url_the_page_is_read_out_and_says_how_to_acknowledge(world):
    del world.config["public_url"]
    world.net.add_phone(PHONE, "accepts")
    world.with_people({"call": ["engineer"]}, engineer={"phone": PHONE}).start().break_account()

    world.expect_page("`watchdog ack 1`")
    world.wait("2m")
    assert "Press" not in " ".join(world.net.calls_to(PHONE)[0].heard)


def test_a_call_whose_placing_was_not_confirmed_is_not_placed_again(world):
    world.net.add_phone(PHONE, "listens")
    world.net.set_fault("twilio-create-lost")
    world.with_people({"call": ["engineer"]}, engineer={"phone": PHONE}).start().break_account().pages_during(
        "5m"
    )

    assert (len(world.net.calls_to(PHONE)), world.report("status")["pages_owed"]) == (1, 0)


def test_a_failing_address_gets_its_person_rung_and_the_next_step_brought_forward(world):
    world.net.add_phone(PHONE, "listens")
    two_steps(world).config["people"]["engineer"]["notify"] = (
        world.net.url.replace("http", "json") + "/nowhere"
    )
    world.start().break_account()

    assert world.pages_during("10m") == [(0.5, "desk", DOWN)]
    assert len(world.net.calls_to(PHONE)) == 1
    assert "The json:// address of engineer did not take the page (HTTP 404)." in timeline(world)


def test_a_blip_wakes_nobody_else(world):
    world.net.set_fault("inbox-down")
    two_steps(world).start().break_account().wait("10s")
    world.net.clear_fault("inbox-down")

    assert [to for _, to, _ in world.pages_during("9m")] == ["engineer"]
    assert world.net.placed == []


@pytest.mark.parametrize("trouble", ["busy", "twilio-outbound-blocked"])
def test_a_call_that_cannot_get_through_brings_one_step_forward(world, trouble):
    world.net.add_phone(PHONE, "busy")
    if trouble != "busy":
        world.net.set_fault(trouble)
    steps = (
        {"call": ["engineer"]},
        {"after": "10m", "notify": ["desk"]},
        {"after": "20m", "notify": ["owner"]},
    )
    world.with_people(*steps, engineer={"phone": PHONE, "notify": []}).start().break_account()

    assert [(round(at), to) for at, to, _ in world.pages_during("12m")] == [(0, "desk"), (10, "owner")]


def test_flipping_the_kill_switch_is_taking_the_outage_on(world):
    two_steps(world).start().break_account().expect_page("DOWN")
    world.cli("bypass", "clinic", "--manual", "--by", "engineer")

    world.expect_no_page(during="59m")
    assert "Acknowledged by On-call engineer with the kill switch." in timeline(world)


def test_flapping_is_one_incident_and_four_pages(world):
    world.start()
    for _ in range(8):
        world.break_account().wait("50s")
        world.mend_account().wait("50s")

    assert [title.partition(":")[0] for *_, title in world.pages_during("29m")] == [
        "DOWN",
        "RECOVERED",
        "DOWN",
    ]
    world.expect_page("RECOVERED", "came back 7 times", within="1m")
    assert len(world.report("incidents")) == 1

    world.wait("1m")
    world.break_account().expect_page("DOWN", "Incident 2")


def test_check_warns_when_only_twilio_can_reach_anyone(world):
    def warnings():
        return " ".join(world.report("check")[0]["warnings"])

    sms = f"twilio://{world.net.account_sid}:token@12025550199/12025550150"
    world.config["agency"] = {"phone": "+12025550140"}
    assert warnings() == ""
    world.with_people({"call": ["engineer", "desk"]}, engineer={"phone": PHONE}, desk={"notify": sms})
    assert warnings() == "desk is under `call:`, but cannot be rung: they have no phone."
    world.config["people"]["engineer"]["notify"] = []
    assert "Twilio is the only way" in warnings()
    assert "warning  Twilio is the only way" in world.cli("check").out


def test_an_old_recovery_does_not_arrive_after_the_next_outage_s_page(world):
    world.start().break_account().expect_page("DOWN")
    world.net.set_fault("inbox-down")
    world.mend_account().wait("35m10s")
    world.net.clear_fault("inbox-down")
    pages = world.break_account().pages_during("2m")
    assert pages[-1][2].startswith("DOWN")


def test_flapping_between_degraded_and_down_escalates_and_is_not_paged_each_time(world):
    world.with_people({"notify": ["engineer"]}, BOSS).start()
    world.wait("3m")
    world.see("clinic", Check.FAILURES, Cause.CALLS_FAILING, Layer.PLATFORM)
    for _ in range(10):
        world.see("clinic", Check.PROBE, Cause.MUTE_AGENT, Layer.MODELS)
        world.wait("5m")
        world.see("clinic", Check.PROBE)
        world.wait("1m")
    pages = world.pages_during("0s")
    assert titles(pages, "boss") and len(titles(pages, "engineer")) <= 4


def test_friday_s_acknowledgement_does_not_cover_monday_s_outage(world):
    world.with_people({"notify": ["engineer"]}, BOSS).line["wake"] = "open-hours"
    world.clock.move_to(datetime(2027, 3, 5, 16, 50, tzinfo=ZONE))
    world.start().break_account().cli("ack", 1, "--by", "engineer")
    world.wait("15m")
    world.mend_account().pages_during("61h")
    world.see("clinic", Check.PROBE, Cause.MUTE_AGENT, Layer.MODELS)
    pages = world.pages_during("2h")
    assert titles(pages, "boss")


def test_a_removed_owner_who_was_never_paged_loses_the_incident(world):
    world.with_people({"notify": ["engineer"]}, BOSS).start().break_account()
    world.cli("ack", 1, "--by", "boss")
    del world.config["people"]["boss"]
    world.with_people({"notify": ["engineer"]}, {"after": "10m", "notify": ["successor"]}).reconfigure()
    pages = world.pages_during("3h")
    assert titles(pages, "successor")


def test_an_outage_that_no_call_could_tell_of_fails_healthz(world):
    world.net.add_phone(PHONE, "busy")
    world.net.set_fault("twilio-outbound-blocked")
    world.with_people({"call": ["engineer"]}, engineer={"phone": PHONE, "notify": []})
    world.start().break_account().wait("20m")
    assert get(f"{world.url}/healthz").status_code == 503


def test_an_acknowledged_outage_with_one_bad_address_passes_healthz(world):
    nowhere = world.net.url.replace("http", "json") + "/nowhere"
    world.with_people({"notify": ["engineer"]}, BOSS, boss={"notify": nowhere})
    world.start().break_account().pages_during("11m")
    world.cli("ack", 1, "--by", "engineer")
    world.pages_during("10m")
    assert get(f"{world.url}/healthz").json()["why"] == []
