"""Who enters the backlog, what an entry holds, and how it closes."""

import csv
import io
import itertools
from datetime import timedelta

import pytest

from tests.routes import STAFF, with_hosted_fallback
from tests.world import AGENT, PLATFORMS, PUBLIC, call_with, get, retell_event, said, tool_run, unpaid_event

CALLER, OTHER = "+14155550123", "+14155550124"
BROKEN = tool_run(
    reply="Axios Error: status code 404", ok=False, caller_name="Pat Example", reason="a filling"
)
WORKED = tool_run()
UNANSWERED = {"call_status": "not_connected", "duration_ms": 0, "transcript_with_tool_calls": []}


@pytest.fixture
def world(world):
    return world.without_probes()


def post_call(world, *steps, call_id="call_1", ago=1, from_number=CALLER, **fields):
    at = world.clock.now() - timedelta(minutes=ago)
    world.post_event(call_with(at, *steps, call_id=call_id, from_number=from_number, **fields))


def test_each_kind_of_call_enters_for_its_own_reason_or_not_at_all(world):
    def ending(reason):
        return {"disconnection_reason": reason}

    mute = [{"role": "user", "content": "Hello?", "words": [{"start": 2, "end": 3}]}]
    kinds = [
        (None, [], {}),
        (None, [WORKED], {}),
        ("tool-failed", [BROKEN], {}),
        ("tool-failed", [tool_run(reply='{"success": false, "error": "Token expired"}')], {}),
        ("tool-failed", [tool_run(reply=None)], {}),
        ("tool-failed", [WORKED, BROKEN], {}),
        ("tool-failed", [BROKEN, tool_run("get_hours")], {}),
        (None, [BROKEN, WORKED], {}),
        (None, [BROKEN], ending("transfer_bridged")),
        (None, [tool_run(reply='{"success": true, "message": "No slots free"}')], {}),
        (None, [tool_run(reply='{"success": false, "message": "No slots free"}')], {}),
        (None, [tool_run("end_call", reply=None), tool_run("hangUp", reply=None)], {}),
        ("call-failed", [], ending("error_llm_websocket_open")),
        ("call-failed", [], ending("concurrency_limit_reached")),
        ("transfer-failed", [], ending("transfer_cancelled")),
        ("hung-up-ringing", [], UNANSWERED),
        ("dead-air", [], {"transcript_with_tool_calls": mute}),
        (None, [], {"transcript_with_tool_calls": mute, "duration_ms": 5000}),
        ("call-back-promised", [said("Someone will call you back today.")], {}),
        (None, [said("Someone will call you back, they said.", "user")], {}),
        ("message", [tool_run("take_message", reply="Timed out", ok=False)], {}),
        (
            "confirmed-not-booked",
            [tool_run("check_availability"), said("I've booked you in for Monday.")],
            {},
        ),
        (None, [tool_run("book_appointment"), said("I've booked you in for Monday.")], {}),
        ("possible-duplicate", [tool_run("create_reservation", day="Monday")] * 2, {}),
        (None, [tool_run("create_reservation", day=day) for day in ("Monday", "Friday")], {}),
        (None, [tool_run("check_availability", day="Monday")] * 2, {}),
        (None, [BROKEN], {"call_type": "web_call"}),
        (None, [BROKEN], {"direction": "outbound", "from_number": AGENT, "to_number": CALLER}),
        (None, [BROKEN], {"to_number": "+12025550188"}),
        (None, [BROKEN], {"from_number": OTHER}),
    ]
    world.line["ignore_callers"] = ["(415) 555-0124"]
    world.start()
    for place, (_, steps, fields) in enumerate(kinds):
        post_call(
            world, *steps, **{"call_id": f"call_{place}", "from_number": f"+131255501{place:02}"} | fields
        )
    expected = {f"+131255501{place:02}": why for place, (why, *_) in enumerate(kinds) if why}
    assert dict(world.backlog("number", "why")) == expected


@pytest.mark.parametrize("webhooks", [True, False])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_failed_booking_is_listed_until_it_succeeds_on_a_later_call(world, platform, webhooks):
    world.on(platform, webhooks=webhooks).start().net.set_fault("tool-down")
    world.ring(caller=CALLER, name="Pat Example", wants="a filling")
    world.ring("1m", caller=OTHER)
    world.wait("11m")
    assert world.backlog("number", "name", "reason", "why") == [
        (CALLER, "Pat Example", "a filling", "tool-failed")
    ]

    world.net.clear_fault("tool-down")
    world.ring(caller=CALLER, name="Pat Example", wants="a filling")
    world.wait("6m")
    assert world.backlog("state", "closed_by", closed=True) == [("closed", "the watchdog")]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_only_a_success_after_the_last_failure_closes_in_whatever_order_the_news_comes(world, order):
    world.start()
    for caller, steps in ((CALLER, [BROKEN, BROKEN, WORKED]), (OTHER, [BROKEN, WORKED, BROKEN])):
        for place in order:
            post_call(world, steps[place], call_id=f"{caller}_{place}", ago=30 - place, from_number=caller)
    assert world.backlog("number") == [(OTHER,)]


def test_a_message_keeps_an_entry_open_though_the_tool_works_again(world):
    world.start()
    post_call(world, BROKEN, ago=9)
    post_call(world, said("Someone will call you back."), call_id="call_2", ago=6)
    post_call(world, WORKED, call_id="call_3", ago=3)
    assert world.backlog("state") == [("open",)]


@pytest.mark.parametrize(("tool", "state"), [("lookup_patient", "open"), ("book_appointment", "closed")])
def test_a_message_is_met_by_a_booking_but_not_by_a_look_up(world, tool, state):
    post_call(world.start(), tool_run(tool, ok=False), tool_run("take_message", reason="A refill"), ago=9)
    post_call(world, tool_run(tool), call_id="call_2")
    assert world.backlog("state", closed=True) == [(state,)]


def test_one_person_is_one_entry_which_later_events_enrich(world):
    world.start()
    for place in range(3):
        post_call(world, tool_run(ok=False), call_id=f"call_{place}", ago=9 - place, event="call_ended")
    [entry] = world.backlog()
    assert (len(entry["calls"]), entry["name"], entry["reason"]) == (3, None, '"My tooth hurts."')

    analysis = {"custom_analysis_data": {"first_name": "Pat"}, "call_summary": "Wants a filling."}
    post_call(world, tool_run(ok=False), call_id="call_2", ago=7, call_analysis=analysis)
    [enriched] = world.backlog()
    assert (enriched["id"], enriched["name"], len(enriched["calls"])) == (entry["id"], "Pat", 3)
    assert enriched["reason"].startswith("Wants a filling.")


@pytest.mark.parametrize("shown", [None, "anonymous", "+266696687", PUBLIC, AGENT])
def test_withheld_callers_merged(world, shown):
    world.start()
    post_call(world, BROKEN, from_number=shown, ago=2)
    post_call(world, tool_run(ok=False, phone="415 555 0123"), call_id="call_2", from_number=shown)
    assert world.backlog("number") == [(None,), (CALLER,)]
    assert "There is no number to ring back." in world.cli("backlog").out


def test_history_and_probes_do_not_enter(world):
    world.net.set_fault("tool-down")
    world.ring(name="Pat Example")
    world.pass_unwatched("1h")
    world.config["accounts"]["twilio"]["probe_from"] = world.net.probe_from
    world.start().net.set_fault("trunk-refused")
    world.expect_page("DOWN", within="35m")
    world.wait("10m")
    assert (len(world.calls()), world.backlog()) == (1, [])


def test_the_past_of_a_line_that_is_added_later_is_history_too(world):
    world.start()
    post_call(world, BROKEN, to_number="+12025550188", ago=60 * 48)
    post_call(world, BROKEN, to_number="+12025550188", call_id="call_2", from_number=OTHER)
    world.add_line("second", "+12025550188")
    world.restart()
    assert world.backlog("line", "number") == [("second", OTHER)]


@pytest.mark.parametrize("caller", [CALLER, "anonymous"])
def test_a_call_that_both_twilio_and_the_platform_report_is_one_call(world, caller):
    world.start().net.set_fault("unpaid")
    world.ring(caller=caller)
    world.expect_page("refusing calls", within="6m")
    world.wait("11m")
    assert [(each["why"], len(each["calls"])) for each in world.backlog()] == [("call-failed", 1)]


def test_a_platform_that_cannot_be_read_is_not_taken_to_have_missed_calls(world):
    world.start().net.set_fault("platform-api-down")
    world.ring()
    world.expect_page("cannot read the call log", within="25m")
    assert world.backlog() == []


@pytest.mark.parametrize("platform", PLATFORMS)
def test_transfer_goes_nowhere(world, platform):
    world.on(platform, webhooks=True).start().net.add_phone(STAFF, "accepts")
    world.ring(caller="+14155550100", transfer_to=STAFF)
    world.ring("10m", caller=CALLER, transfer_to="+12025550103")
    world.wait("15m")
    world.net.set_fault("transfer-lost")
    world.ring(caller=OTHER, transfer_to=STAFF)
    world.wait("11m")
    assert world.backlog("number", "why") == [(CALLER, "transfer-failed"), (OTHER, "transfer-failed")]
    assert [call["transfers"][0]["outcome"] for call in world.calls()] == ["failed", "failed", "connected"]


def test_nobody_is_told_of_a_caller_who_was_transferred_after_the_tool_failed(world):
    world.on("retell", webhooks=True).with_front_desk().start().net.add_phone(STAFF, "accepts")
    world.net.set_fault("tool-down")
    world.ring(name="Pat Example", transfer_to=STAFF)
    world.expect_no_page("15m")
    assert world.backlog() == []


def at_the_fallback(world, staff):
    with_hosted_fallback(world).start().net.set_fault("platform-down")
    world.net.add_phone(STAFF, staff)
    world.ring(caller=CALLER)
    world.expect_page("A caller reached the fallback", within="1m")
    assert world.backlog("why") == [("missed-at-fallback",)]
    world.wait("4m")


def test_a_voicemail_plays_without_a_twilio_login(world, tmp_path):
    at_the_fallback(world.with_front_desk(), "rings-out")
    [entry] = world.backlog()
    link = entry["calls"][0]["voicemail_url"]
    world.expect_page(CALLER, "left a voicemail", link, to="desk")

    wav = get(link)
    assert (wav.headers["content-type"], wav.content[:4]) == ("audio/wav", b"RIFF")
    assert get(link, headers={"Range": "bytes=0-1"}).content == b"RI"
    assert get(link[:-2]).status_code == 404
    assert world.cli("backlog", "voicemail", entry["id"], "--to", tmp_path).code == 0
    assert (tmp_path / "voicemail-1-1.wav").read_bytes() == wav.content

    world.cli("backlog", "erase", CALLER, "--yes")
    assert (get(link).status_code, world.sql("SELECT * FROM audio")) == (404, [])


def test_a_caller_whom_staff_took_at_the_fallback_is_not_left_listed(world):
    at_the_fallback(world.with_front_desk(), "accepts")
    assert world.backlog(closed=True) == []


@pytest.mark.parametrize(("staff", "listed"), [("accepts", []), ("rings-out", [("voicemail",)])])
def test_a_fallback_hosted_elsewhere_is_followed_in_twilios_log(world, staff, listed):
    script = f'<Response><Dial action="{world.net.add_bin("<Response/>")}">{STAFF}</Dial></Response>'
    if staff == "rings-out":
        script = (
            f'<Response><Dial>{STAFF}</Dial><Record action="{world.net.add_bin("<Response/>")}"/></Response>'
        )
    world.net.number(world.phone).voice_fallback_url = world.net.add_bin(script)
    world.net.add_phone(STAFF, staff)
    world.start().net.set_fault("platform-down")
    world.ring(caller=CALLER)
    world.wait("3m")
    world.net.clear_fault("platform-down")
    world.wait("15m")
    assert world.backlog("why") == listed
    assert len(world.sql("SELECT * FROM audio")) == len(listed)


def test_a_person_closes_an_entry_and_the_next_failure_opens_another(world):
    world.start()
    post_call(world, BROKEN, event="call_ended")
    assert (world.cli("backlog").code, world.status()["to_ring_back"]) == (1, 1)
    assert (world.cli("backlog", "close", 1, 2).code, world.backlog("id")) == (2, [(1,)])

    world.cli("backlog", "close", 1, "--by", "Front desk", "--note", "Booked by hand.")
    assert "closed by Front desk" in world.cli("backlog", "close", 1, "--by", "Somebody else").out
    post_call(world, BROKEN)
    assert world.cli("backlog", "clinic").code == 0

    post_call(world, BROKEN, call_id="call_2", ago=0)
    assert world.backlog("state", "note", closed=True) == [("closed", "Booked by hand."), ("open", None)]


def test_the_csv_is_safe_in_a_spreadsheet(world):
    world.start()
    post_call(world, tool_run(ok=False, caller_name="Pat Example", reason='=cmd|"/c calc"!A1;@SUM(1)\x1b[2J'))
    [row] = csv.DictReader(io.StringIO(world.cli("backlog", "--csv").out))
    assert (row["number"], row["name"], row["at"]) == (f"'{CALLER}", "Pat Example", "2027-03-02 08:59")
    assert row["reason"] == "'=cmd|\"/c calc\"!A1;'@SUM(1) [2J"


@pytest.mark.parametrize(
    ("choice", "shown"),
    [(None, {"Pat Example", CALLER}), ("count", set()), ("everything", {"Pat Example", CALLER, "filling"})],
)
def test_a_notice_tells_only_what_the_line_allows(world, choice, shown, caplog):
    world.with_front_desk().line["backlog_notices"] = choice
    world.start()
    post_call(world, BROKEN)
    page = world.expect_page("RING BACK: Example Dental: 1 caller", to="desk")
    assert {each for each in ("Pat Example", CALLER, "filling") if each in page.message} == shown
    assert not any(each in caplog.text for each in ("Pat Example", CALLER, "filling"))


def test_callers_come_in_batches_during_an_outage_and_pages_name_none(world):
    world.with_front_desk().start()
    for place in range(25):
        world.post_event(
            unpaid_event(world.clock.now(), call_id=f"c{place}", from_number=f"+131255501{place:02}")
        )
        world.wait("10s")
    assert "+1312" not in world.expect_page("DOWN").message
    world.expect_page("1 caller", to="desk")
    world.expect_no_page("5m")
    world.expect_page("24 callers", "And 4 more.", to="desk", within="1m")


def test_a_lone_hang_up_notifies_nobody_until_it_is_repeated_or_explained(world):
    world.with_front_desk().start()
    post_call(world, **UNANSWERED)
    post_call(world, **UNANSWERED, call_id="call_2", from_number=OTHER)
    world.expect_no_page("1m")

    post_call(world, **UNANSWERED, call_id="call_3")
    assert OTHER not in world.expect_page(CALLER, "2 calls", to="desk").message

    world.post_event(unpaid_event(world.clock.now(), call_id="call_4"))
    world.expect_page("DOWN")
    world.expect_page(OTHER, to="desk", within="10m")


@pytest.mark.parametrize(
    ("hours", "wait"), [("Mo-Fr 08:00-17:00", "22h59m"), (None, "23h59m"), ("24/7", "23h59m")]
)
def test_what_is_still_open_is_told_again_when_staff_are_next_in(world, hours, wait):
    world.with_front_desk().poll_every("6h").line["hours"] = hours
    world.start()
    post_call(world, BROKEN)
    post_call(world, BROKEN, call_id="call_2", from_number=OTHER)
    world.expect_page(CALLER, to="desk")
    world.expect_page(OTHER, to="desk")
    world.cli("backlog", "close", 1)

    world.restart(after=wait)
    world.post_event(retell_event(world.clock.now(), call_id="call_3"))
    world.expect_no_page()
    world.expect_page("REMINDER", "1 caller still", OTHER, to="desk", within="2m")
    world.restart()
    world.expect_no_page("1h")


def test_the_owner_is_told_again_when_a_number_turns_up(world):
    post_call(world.with_front_desk().start(), BROKEN, event="call_ended", from_number=None)
    world.expect_page("no number to ring back", to="desk")
    post_call(world, BROKEN, from_number=None, call_analysis={"custom_analysis_data": {"phone": CALLER}})
    world.expect_page(f"1. Pat Example, {CALLER} (as they gave it)", to="desk")


def test_entries_follow_their_line_when_it_is_renamed(world):
    post_call(world.start(), BROKEN, ago=60 * 48)
    world.config["lines"] = {"dental": world.line}
    world.restart()
    assert world.backlog("line") == [("dental",)]


def test_a_notice_outlasts_a_dead_inbox(world):
    world.with_front_desk().start().net.set_fault("inbox-down")
    post_call(world, BROKEN)
    world.restart(after="2m")
    world.net.clear_fault("inbox-down")
    world.expect_page(CALLER, to="desk", within="2m")


def test_one_round_from_cron_finds_the_caller_and_tells_the_owner(world):
    world.with_front_desk().cli("run", "--once")
    world.net.set_fault("tool-down")
    world.ring("1m", caller=CALLER, name="Pat Example")
    world.pass_unwatched("5m")
    world.cli("run", "--once")
    world.expect_page("Pat Example", to="desk")
