"""One vendor failing for many lines."""

import json
import re
from types import SimpleNamespace

import pytest

from tests.world import link_in, post

UNWATCHED = "+12025559999"


def agency(world, lines, *later_steps):
    """Each line pages the engineer. The first three have a front desk of their own as well."""
    del world.line["agent"]["id"]
    world.line["probe"] |= {"every": "1d"}
    world.with_people({"notify": ["engineer"]}, *later_steps).with_every_page()
    for n in range(1, lines):
        world.add_line(f"line{n}", number(n))
    for n in (1, 2, 3):
        world.config["people"][f"desk{n}"] = {"notify": world.net.inbox_url(f"desk{n}")}
        world.config["on_call"][f"client{n}"] = [{"notify": ["engineer", f"desk{n}"]}, *later_steps]
        world.config["lines"][f"line{n}"]["on_call"] = f"client{n}"
    return world.poll_every("1d")


def number(n):
    return f"+1202556{n:04}"


def titles(pages, to):
    return [title for _, person, title in pages if person == to]


def test_two_hundred_lines_are_one_page_and_one_summary_and_each_client_hears_only_of_its_own(world):
    for line in agency(world, 200).config["lines"].values():
        del line["telephony"]
    pages = world.without_probes().start().break_account(to_number=UNWATCHED).pages_during("14m")

    [(first_at, _, _), (summary_at, _, summary)] = [each for each in pages if each[1] == "engineer"]
    assert (first_at, summary_at, summary) == (
        0,
        1.5,
        "DOWN: 200 lines: the voice platform is refusing calls",
    )
    for n in (1, 2, 3):
        [page] = [each for each in world.net.pages if each.to == f"desk{n}"]
        assert set(re.findall(r"line\d+|\d+ lines|clinic", page.title + page.message)) == {f"line{n}"}
    assert len(world.net.pages[-1].message) < 800


def test_a_storm_escalates_is_owned_and_recovers_as_one(world):
    agency(world, 8, {"after": "10m", "notify": ["boss"]}).taking_turns().without_probes().start()
    for n in range(1, 7):
        world.break_account(to_number=number(n)).wait("10s")
    pages = world.pages_during("13m")
    assert [len(titles(pages, to)) for to in ("engineer", "boss")] == [2, 2]

    summary = [page for page in world.net.pages if page.to == "boss"][-1]
    assert post(link_in(summary), data={"take": "yes"}).status_code == 303
    pages = world.pages_during("3m")
    assert titles(pages, "engineer") == ["ACKNOWLEDGED: 6 lines: boss has it"]
    assert titles(pages, "desk2") == ["ACKNOWLEDGED: line2: boss has it"]

    pages = world.break_account(to_number=number(7)).pages_during("40m")
    assert [(to, title[:13]) for _, to, title in pages] == [("engineer", "DOWN: 7 lines")]
    assert {each["acknowledged_by"] for each in world.report("incidents")} == {"boss"}

    for n in range(1, 8):
        world.mend_account(to_number=number(n))
    assert titles(world.pages_during("3m"), "engineer") == [
        "RECOVERED: line1 is answering again",
        "RECOVERED: 6 lines are answering again",
    ]


def test_the_link_of_a_single_page_takes_only_that_line_and_the_command_can_take_all(world):
    agency(world, 5).taking_turns().without_probes().start()
    for n in (1, 2, 4):
        world.break_account(to_number=number(n))
    post(link_in(world.expect_page("line1", to="desk1")), data={"take": "yes"})

    assert [each["acknowledged_by"] for each in world.report("incidents")] == [None, None, "desk1"]
    assert "1 other opened with it" in world.cli("ack", 2, "--by", "engineer").out
    assert len(world.report("ack", 2, "--all", "--by", "engineer")) == 3
    world.pages_during("5m")


def test_an_old_outage_on_another_line_holds_up_no_page(world):
    agency(world, 6).without_probes().start()
    for n in (1, 2, 3):
        world.break_account(to_number=number(n))
    world.cli("ack", 1, "--all", "--by", "engineer")
    world.pages_during("31m")

    world.break_account(to_number=number(5)).expect_page("DOWN: line5", "watchdog ack 4")


def test_platform_and_api_down_on_ten_lines(world):
    agency(world, 10).net.set_fault("platform-down")
    pages = world.start().pages_during("14m")

    assert [title.split(": ")[1][-5:] == "lines" for title in titles(pages, "engineer")] == [False, True]
    assert "10 lines" in titles(pages, "engineer")[1]
    # One probe finds each line. Only a sample gets a second, and is watched for the recovery.
    assert len(world.net.placed) < 3 * 10

    world.net.clear_fault("platform-down")
    world.pages_during("25m")
    assert {each["state"] for each in world.report("incidents")} == {"closed"}


def test_a_call_to_somebody_on_call_does_not_queue_behind_probes(world):
    phone = "+12025550150"
    agency(world, 30).config["accounts"]["platform"]["probes_at_once"] = 30
    world.config["people"]["engineer"]["phone"] = phone
    world.config["on_call"]["default"] = [{"call": ["engineer"]}]
    world.net.add_phone(phone, "listens")
    world.net.calls_per_second = 1
    began = world.start().break_account().clock.now()
    world.pages_during("20s")

    assert (world.net.calls_to(phone)[0].answered_at - began).total_seconds() <= 12


@pytest.fixture
def pagerduty(world, monkeypatch):
    sent = []
    accepted = SimpleNamespace(status_code=202, content=b"{}", text="{}", headers={})
    monkeypatch.setattr("requests.post", lambda url, data, **_: sent.append(json.loads(data)) or accepted)
    agency(world, 7).config["people"]["engineer"]["notify"] = "pagerduty://integration@key"
    return sent


def test_a_pager_closes_a_summary_only_when_its_last_line_recovers(world, pagerduty):
    def still_open():
        world.wait("2m")
        last = {event["dedup_key"]: event["event_action"] for event in pagerduty}
        return [action == "trigger" for action in last.values()]

    world.without_probes().start()
    for n in (4, 5, 6):
        world.break_account(to_number=number(n))
    assert still_open() == [True, True]
    for n, expected in ((4, [False, True]), (5, [False, True]), (6, [False, False])):
        world.mend_account(to_number=number(n))
        assert still_open() == expected
