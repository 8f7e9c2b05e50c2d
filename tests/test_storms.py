"""One vendor failing for many lines."""

import json
import random
import re
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.world import START, link_in, post, titles
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check

BOSS = {"after": "10m", "notify": ["boss"]}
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
    agency(world, 8, BOSS).taking_turns().without_probes().start()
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
    assert [(to, title[:13]) for _, to, title in pages] == [
        ("engineer", "DOWN: 7 lines"),
        ("boss", "DOWN: 7 lines"),
    ]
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
    assert len(world.report("ack", 2, "--all", "--by", "engineer")) == 2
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


def break_lines(world, *lines):
    for n in lines:
        world.break_account(to_number=number(n)).wait("1s")


def test_an_unrelated_outage_is_not_swallowed_by_an_acknowledged_storm(world):
    agency(world, 9, BOSS).without_probes().start()
    break_lines(world, 4, 5, 6)
    world.cli("ack", 1, "--all", "--by", "engineer")
    world.pages_during("25m")
    break_lines(world, 7)
    world.pages_during("25m")

    world.see("line8", Check.PROBE, Cause.MUTE_AGENT, Layer.MODELS)
    pages = world.pages_during("20m")
    assert titles(pages, "boss")


def test_a_long_storm_does_not_hold_a_new_outage_for_an_hour(world):
    agency(world, 12).without_probes().start()
    break_lines(world, 4, 5, 6)
    world.cli("ack", 1, "--all", "--by", "engineer")
    for n in (7, 8, 9, 10):
        world.pages_during("20m")
        break_lines(world, n)
    while not world.pages_during("1m"):
        pass
    began = (world.clock.now() - START) / timedelta(minutes=1)
    world.see("line11", Check.PROBE, Cause.MUTE_AGENT, Layer.MODELS)
    pages = world.pages_during("70m")
    assert pages[0][0] - began < 5


def test_whoever_is_given_a_later_line_of_a_storm_is_told(world):
    agency(world, 9, BOSS).without_probes().start()
    break_lines(world, 4, 5, 6)
    world.pages_during("13m")
    world.cli("ack", 1, "--all", "--by", "boss")
    world.pages_during("1m")
    break_lines(world, 7)
    pages = world.pages_during("45m")
    assert titles(pages, "boss")


def test_a_line_that_fails_again_in_a_storm_is_not_announced_as_recovered(world):
    agency(world, 9).without_probes().start()
    break_lines(world, 4, 5, 6, 7, 8)
    world.pages_during("3m")
    world.mend_account(to_number=number(4)).mend_account(to_number=number(5)).pages_during("10s")
    break_lines(world, 5)
    pages = world.pages_during("10m")
    assert not any("RECOVERED" in title for *_, title in pages)


def test_a_blip_in_a_storm_wakes_nobody_else(world):
    agency(world, 7, BOSS).without_probes().start().net.set_fault("inbox-down")
    break_lines(world, 4, 5, 6)
    world.net.clear_fault("inbox-down")
    pages = world.pages_during("9m")
    assert titles(pages, "boss") == []


def test_a_summary_s_link_takes_nothing_from_another_owner(world):
    agency(world, 5).taking_turns().without_probes().start()
    break_lines(world, 1, 2, 3)
    world.cli("ack", 2, "--by", "desk2")
    world.pages_during("3m")
    summary = [page for page in world.net.pages if "DOWN: 3 lines" in page.title][-1]
    post(link_in(summary), data={"take": "yes"})
    world.pages_during("3m")
    assert world.report("incidents", 2)[0]["acknowledged_by"] == "desk2"


def test_ack_all_takes_only_the_lines_that_one_is_on_call_for(world):
    agency(world, 5).without_probes().start()
    break_lines(world, 1, 2, 3)
    world.cli("ack", 1, "--all", "--by", "desk1")
    pages = world.pages_during("3m")
    assert world.report("incidents", 2)[0]["acknowledged_by"] is None, titles(pages, "desk2")


def test_a_mute_holds_a_page_that_is_already_owed(world):
    agency(world, 6).without_probes().start()
    break_lines(world, 4, 5)
    world.expect_page("line4")
    world.cli("mute", "line5", "--for", "2h")
    assert world.pages_during("5m") == []


def test_a_single_run_sends_the_summary_before_it_exits(world):
    agency(world, 4).net.set_fault("platform-down")
    world.cli("run", "--once")
    assert world.report("status")["pages_owed"] == 0
    world.start().pages_during("0s")


@pytest.mark.parametrize("seed", (0, 2))
def test_whatever_happens_an_outage_escalates_and_its_end_is_told_once(world, seed):
    chance, lines, done = random.Random(seed), [f"line{n}" for n in range(1, 6)], []
    agency(world, 6, BOSS).without_probes().start()

    def ack(line):
        for (incident,) in world.sql(f"SELECT id FROM incidents WHERE line = '{line}' AND closed_at IS NULL"):
            world.cli("ack", incident, "--by", chance.choice(["engineer", "boss"]))

    def change_policy(line):
        world.config["lines"][line]["on_call"] = chance.choice(["default", "client1", "client2"])
        world.reconfigure()

    moves = {
        "break": lambda line: world.see(line, Check.CALLS, Cause.MUTE_AGENT, Layer.MODELS),
        "mend": lambda line: world.see(line, Check.CALLS),
        "ack": ack,
        "mute": lambda line: world.cli("mute", line, "--for", chance.choice(["5m", "50m"])),
        "restart": lambda _: world.restart(after=chance.choice(["0s", "40m"])),
        "change policy": change_policy,
        "fail": lambda _: world.net.set_fault("inbox-down"),
        "deliver": lambda _: world.net.clear_fault("inbox-down"),
    }
    for name in chance.choices(list(moves), [7, 6, 2, 1, 1, 1, 1, 3], k=30):
        done.append((name, line := chance.choice(lines), pause := chance.choice(["1s", "20s", "3m", "12m"])))
        moves[name](line)
        world.wait(pause)
        forgotten = world.sql(
            "SELECT id FROM incidents WHERE closed_at IS NULL"
            " AND 'escalate:' || id NOT IN (SELECT key FROM jobs WHERE due_at IS NOT NULL)"
        )
        assert forgotten == [], done

    world.net.clear_fault("inbox-down")
    for line in lines:
        moves["mend"](line)
    world.pages_during("3h")
    assert world.sql("SELECT key FROM jobs WHERE kind IN ('escalate', 'send-page')") == [], done
    assert world.sql("SELECT id FROM pages WHERE sent_at IS NULL") == [], done

    heard = {}
    for page in world.net.pages:
        news = page.title.partition(":")[0]
        if news in ("DOWN", "STILL DOWN", "RECOVERED"):
            named = page.message.splitlines()[-1]
            for incident in re.findall(r"^Incident (\d+)", named) or re.findall(r"\((\d+)\)", named):
                heard[page.to, incident] = heard.get((page.to, incident), "") + news.split()[-1][0]
    assert heard
    assert {who: news for who, news in heard.items() if not re.fullmatch("(D+R)+", news)} == {}, done
