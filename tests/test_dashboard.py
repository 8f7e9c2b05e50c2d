"""What the dashboard's pages show, and what its buttons do."""

import copy
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy.exc import OperationalError

from tests.pages import link_for, visit
from tests.routes import STAFF, with_hosted_fallback, writes
from tests.world import call_with, link_in, tool_run
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check


@pytest.fixture
def world(world):
    return world.without_probes().taking_turns()


def names(screen):
    return re.findall(r'<td class="name">\s*<a [^>]*>(.*?)</a>', screen.html)


def layers(screen):
    return re.findall(r"</h3>\s*<p><b>(.*?)</b>", screen.html)


def timeline(world):
    return " ".join(event["text"] for each in world.report("incidents") for event in each["timeline"])


def test_lines_come_worst_first_and_can_be_searched(world, monkeypatch):
    for module in ("paging", "lines"):
        monkeypatch.setattr(f"watchdog.reports.dashboard.{module}.PER_PAGE", 2)
    world.add_line("vets", "+12025550141", name="Zebra Vets")
    world.add_line("quiet", "+12025550142", name="Quiet Law")
    world.start().mend_account().break_account(to_number="+12025550141").expect_page()
    home = visit(link := link_for(world))

    assert (names(home), names(home.follow("Next"))) == (["Zebra Vets", "Quiet Law"], ["Example Dental"])
    assert names(home.follow("Working")) == ["Example Dental"]
    assert "refusing calls" in home.follow("Zebra Vets").follow("Open incident").text
    for asked, found in [
        ("q=VETS zeb", ["Zebra Vets"]),
        ("q=(202) 555-0142", ["Quiet Law"]),
        ("q=%25", []),
        ("q=0", ["Zebra Vets", "Quiet Law"]),
        ("page=99", ["Example Dental"]),
        ("page=-1&state=odd", ["Zebra Vets", "Quiet Law"]),
    ]:
        assert names(visit(f"{link}/lines?{asked}")) == found, asked


def test_a_layer_works_only_on_proof_and_a_fault_hides_what_is_behind_it(world):
    line = f"{link_for(world.start())}/line/clinic"
    assert layers(visit(line)) == ["Not proven"] * 6
    world.mend_account()
    assert layers(visit(line))[:5] == ["Working"] * 4 + ["Not proven"]
    world.break_account().expect_page()
    assert layers(visit(line))[:5] == ["Working", "Working", "Down", "Not proven", "Not proven"]


def test_a_line_shows_calls_against_the_usual_and_tools_against_their_timeouts(world):
    world.add_weeks_of_calls(weeks=2, per_day=4)
    world.phone.agent_timeout_ms = 4000
    world.with_front_desk().start().wait("2m")
    asked, answered = tool_run("book_appointment")
    slow = [asked | {"time_sec": 5}, answered | {"time_sec": 8.5}]
    for n in range(3):
        world.post_event(call_with(world.clock.now(), slow, call_id=f"slow{n}"))
    world.pages_during("1s")
    own, desks = (visit(f"{link_for(world, *who)}/line/clinic") for who in ([], ["desk"]))

    seen, expected = re.search(r"(\d+) calls answered, where about (\d+)", own.text).groups()
    assert (int(seen), 12 <= int(expected) <= 21) == (19, True)
    assert "43 calls answered" in own.follow("4 weeks").text
    assert "Half within 0.3 s, 95% within 3.5 s Near its timeout of 4 s" in own.text
    assert [words in own.text for words in ("Findings", "no-fallback", "$")] == [True] * 3
    assert [words in desks.text for words in ("Findings", "no-fallback", "$", "3.5 s")] == [False] * 3 + [
        True
    ]


def test_acknowledging_and_muting_ask_first_and_say_who_did_it(world):
    world.start().break_account().expect_page()
    incident = visit(f"{link_for(world, '--by', 'Night shift')}/incident/1")

    assert "You have it" in incident.follow("Acknowledge").press("Acknowledge as Night shift").text
    assert incident.follow("Mute").press("Yes, mute it", hours="9999").status == 400
    muted = incident.follow("Mute").press("Yes, mute it", hours="2", reason="Vendor <b>called</b>")
    assert "Muted until 11:00" in muted.text
    assert "Muted" not in muted.follow("End the mute").press("Yes, end the mute").text
    told = visit(incident.url).text
    assert "As of Tue 2 Mar 09:00 EST." in told
    assert "Take it over" in visit(f"{link_for(world)}/incident/1").text
    assert "Acknowledged by Night shift on the dashboard." in told
    assert "Night shift muted the line until 11:00. Vendor <b>called</b>" in told
    world.pages_during("1s")


def test_only_the_change_that_was_shown_is_made(world):
    number = with_hosted_fallback(world).net.number(world.phone)
    world.start().see("clinic", Check.TOOL, Cause.TOOL_FAILING, Layer.TOOLS)
    link = link_in(world.expect_page())
    asked = visit(link).follow("Bypass the agent")
    assert f"→ {world.url}/fallback" in asked.text

    number.voice_url += "?changed"
    original, again = copy.copy(number), asked.press("Yes, bypass")
    assert (again.status, "no longer those" in again.text, writes(world)) == (409, True, [])
    bypassed = again.press("Yes, bypass")
    assert number.voice_url == f"{world.url}/fallback"

    number.voice_url = "https://example.com/somebody-elses"
    refused = bypassed.follow("Restore the agent")
    assert "has been changed since it was bypassed" in refused.text
    restore = refused.follow("Put the saved settings back anyway")
    assert ("ring it yourself" in restore.press("Yes, restore").text, number) == (True, original)
    assert "not bypassed now" in restore.press("Yes, restore").text
    assert ("is bypassed" in bypassed.text, "is bypassed" in visit(bypassed.url).text) == (True, False)
    assert "engineer sent its calls back to the agent" in timeline(world)
    world.pages_during("1s")


def test_a_double_tap_flips_the_switch_once_and_says_that_it_did(world):
    asked = visit(f"{link_for(with_hosted_fallback(world).start())}/bypass/clinic")

    for button, outcome in (("Yes, bypass", "The line is bypassed."), ("Yes, restore", "Bypass the agent")):
        with ThreadPoolExecutor() as fingers:
            screens = list(fingers.map(asked.press, [button] * 2))
        assert [(each.status, outcome in each.text) for each in screens] == [(200, True)] * 2
        asked = visit(asked.url.replace("/bypass/", "/restore/"))
    assert len(world.sql("SELECT * FROM bypasses")) == 1


def test_a_flip_that_was_cut_short_is_not_called_a_bypass_and_can_be_finished(world):
    link = link_for(with_hosted_fallback(world).start())
    visit(f"{link}/bypass/clinic").press("Yes, bypass")
    world.sql("UPDATE bypasses SET stage = 'switching'")

    half_way = visit(f"{link}/line/clinic")
    assert ("not going to the agent" in half_way.text, layers(half_way)) == (False, ["Not proven"] * 6)
    whole = half_way.follow("Bypass it again").press("Yes, bypass").text
    assert ("not going to the agent" in whole, "Bypass it again" in whole) == (True, False)


def test_whatever_goes_wrong_is_told_on_a_page(world, monkeypatch, caplog):
    link = link_for(world.start())
    for path in ("/nowhere", "/line/clinic/", "/line/a%2Fb", "/incident/x", f"/incident/{'9' * 5000}"):
        lost = visit(link + path)
        assert (lost.status, lost.follow("Back to the start").url) == (404, link), path

    def unreachable():
        raise OperationalError(None, None, OSError("connection refused"))

    mute = visit(f"{link}/mute/clinic")
    with monkeypatch.context() as patch:
        patch.setattr(world.daemon.context.db.engine, "raw_connection", unreachable)
        screens = [visit(link), mute.press("Yes, mute it", hours="1")]
    assert [(each.status, "switch the line by hand" in each.text) for each in screens] == [(503, True)] * 2
    assert ("connection refused" in caplog.text, link.rpartition("/")[2] in caplog.text) == (True, False)


def test_the_operator_is_told_of_a_removed_line_that_is_still_bypassed(world):
    world.with_front_desk().add_line("zahnärzte.süd", "+12025550141")
    own, desks = link_for(world.start()), link_for(world, "desk")
    by_hand = visit(f"{own}/by-hand/zahnärzte.süd").press("Yes, it has been switched")
    assert "The line is bypassed" in by_hand.text
    del world.config["lines"]["zahnärzte.süd"]
    world.reconfigure()

    assert ["zahnärzte.süd has left the config" in visit(each).text for each in (own, desks)] == [True, False]
    assert visit(by_hand.url).status == 404


def test_with_the_vendors_unreachable_pages_are_served_and_the_switch_is_by_hand(world):
    world.line |= {
        "staff_numbers": [STAFF],
        "forwarding_off": ["Use the portal."],
        "forwarding_on": ["Undo it."],
    }
    link = link_in(world.start().break_account().expect_page())
    world.refuse("/", 503)
    asked_so_far = len(world.net.requests)
    for path in ("", "/lines", "/line/clinic", "/backlog", "/runbook/clinic", "/by-hand/clinic"):
        assert visit(link + path).status == 200
    assert len(world.net.requests) == asked_so_far

    by_hand = visit(link).follow("Bypass the agent")
    assert ("Use the portal." in by_hand.text, f"<Dial>{STAFF}</Dial>" in by_hand.text) == (True, True)
    undo = by_hand.press("Yes, it has been switched").follow("Restore the agent")
    assert (world.status()["state"], "Undo it." in undo.text) == ("down", True)
    undo.press("Yes, end the bypass")
    assert world.sql("SELECT began_by, ended_by FROM bypasses") == [("engineer", "engineer")]
    world.pages_during("1s")


def test_a_notice_leads_to_the_backlog_where_a_later_call_is_not_closed_unseen(world):
    world.with_front_desk().start()
    broken = tool_run(reply="Error: 404", ok=False, caller_name="Pat Example")
    world.post_event(call_with(world.clock.now() - timedelta(minutes=2), broken))
    notice = world.expect_page("Ring back and mark done: ", to="desk", within="5s")
    backlog = visit(notice.message.split()[-1])
    assert 'href="tel:+12025550177"' in backlog.html

    world.post_event(call_with(world.clock.now() - timedelta(minutes=1), broken, call_id="again"))
    backlog = backlog.press("Yes, it is done")
    assert ("has rung again" in backlog.text, len(world.backlog())) == (True, 1)
    assert "2 min ago, at 08:58 EST · 2 calls, the last 1 min ago" in backlog.text
    operators = visit(f"{link_for(world)}/backlog")
    assert "Nobody is waiting" in backlog.press("Yes, it is done", note="Booked.").text
    assert "your note was not kept" in operators.press("Yes, it is done", note="No answer.").text
    assert world.backlog("closed_by", "note", closed=True) == [("desk", "Booked.")]
    world.pages_during("1s")


def test_a_storms_link_keeps_the_lines_that_have_recovered(world):
    numbers = [f"+1202555014{n}" for n in range(4)]
    for n, number in enumerate(numbers):
        world.add_line(f"line{n}", number)
    world.start()
    for number in numbers:
        world.break_account(to_number=number)
    world.pages_during("3m")
    link = link_in(world.net.pages[-1])
    world.mend_account(to_number=numbers[1])

    assert "Acknowledge all 3 as engineer" in visit(link).text
    assert sorted(names(visit(link).follow("All 4 lines"))) == ["line0", "line1", "line2", "line3"]
    world.pages_during("3m")
