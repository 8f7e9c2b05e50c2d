"""Mutes, planned windows, waking hours and the digest."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.world import START, ZONE


@pytest.fixture
def world(world):
    del world.line["agent"]["id"]
    return world.poll_every("1d").without_probes()


def jump_to(world, *local):
    world.clock.move_to(datetime(2027, *local, tzinfo=ZONE))
    return world


def test_what_is_still_broken_when_a_mute_ends_pages_then_from_the_first_step(world):
    world.with_people({"notify": ["engineer"]}, {"after": "10m", "notify": ["desk"]}).start()
    assert "muted until 11:00" in world.cli("mute", "clinic", "--for", "2h").out
    assert "muted until 11:00" in world.cli("status").out

    world.break_account().restart(after="30m")
    assert [(at, to) for at, to, _ in world.pages_during("2h")] == [(120, "engineer"), (130, "desk")]


def test_a_mute_on_a_known_outage_ends_with_a_reminder_also_when_it_is_cut_short(world):
    world.with_every_page().start().break_account().expect_page("DOWN")
    world.cli("mute", "clinic", "--for", "1d", "--by", "engineer", "--reason", "Waiting for the bank.")
    world.expect_no_page(during="3h")

    assert world.report("mute", "clinic", "--off")["muted_until"] is None
    world.expect_page("STILL DOWN", "Incident 1", within="1s")
    assert (
        "engineer muted the line until Wed 3 Mar 09:00. Waiting for the bank."
        in world.cli("incidents", 1).out
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "always has an end"), (["--for", "2"], "not a length"), (["--for", "60d"], "at most 14 days")],
)
def test_a_mute_always_has_an_end(world, options, cause):
    result = world.cli("mute", "clinic", *options)

    assert (result.code, cause in result.err, world.status()["muted_until"]) == (2, True, None)


@pytest.mark.parametrize(
    ("before", "during", "at_the_end"),
    [
        ("down", "up", ["RECOVERED"]),
        ("up", "down", ["DOWN"]),
        ("down", "", ["STILL DOWN"]),
        ("down", "up down", ["STILL DOWN"]),
        ("up", "down up", []),
        ("up", "down up down", ["DOWN"]),
    ],
)
def test_maintenance_edges(world, before, during, at_the_end):
    world.line["maintenance"] = "Tu 09:10-12:00"
    world.with_every_page().start()
    if before == "down":
        world.break_account().expect_page("DOWN")
    world.wait("20m")
    for state in during.split():
        (world.break_account() if state == "down" else world.mend_account()).wait("40m")

    left = START + timedelta(minutes=190) - world.clock.now()
    pages = world.pages_during(f"{left.total_seconds()}s")
    assert [(at, title.partition(":")[0]) for at, _, title in pages] == [(180, news) for news in at_the_end]
    assert len(world.report("incidents")) == 1


@pytest.mark.parametrize(("day", "utc_hour"), [((3, 13), 11), ((3, 14), 10), ((11, 6), 10), ((11, 7), 11)])
def test_dst_shifts_window_of_maintenance(world, day, utc_hour):
    world.line["maintenance"] = "05:00-06:00"
    page = jump_to(world, *day, 5, 1).start().break_account().expect_page("DOWN", within="1h")

    assert page.at == datetime(2027, *day, utc_hour, tzinfo=UTC)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"maintenance": "24/7"}, "more than 7 days"),
        ({"maintenance": "sometimes"}, "cannot be read"),
        ({"wake": "open-hours", "hours": None}, "no hours to wait for"),
    ],
)
def test_a_hold_that_could_never_end_is_a_mistake(world, keys, cause):
    world.line |= keys

    assert cause in world.cli("status").err


@pytest.mark.parametrize(
    ("broken", "paged"),
    [
        ((3, 2, 23), (3, 3, 7)),
        ((3, 3, 7, 30), (3, 3, 7, 30)),
        ((3, 5, 18), (3, 8, 7)),
        ((3, 9, 18), (3, 11, 7)),
    ],
)
def test_wake_open_hours_holds_an_outage_until_an_hour_before_opening(world, broken, paged):
    world.line |= {"wake": "open-hours", "closed": "2027-03-10"}
    page = jump_to(world, *broken).start().break_account().expect_page("DOWN", within="3d")

    assert page.at == datetime(2027, *paged, tzinfo=ZONE)


def test_degraded_waits_for_each_persons_waking_hours_and_down_does_not(world):
    sleepers = {
        "engineer": {"awake": "10:00-22:00"},
        "west": {"awake": "08:30-22:00", "timezone": "America/Denver"},
    }
    world.with_people({"notify": ["engineer", "west", "desk"]}, **sleepers)
    world.line["agent"]["id"] = "agent_typo"
    world.start().expect_page("cannot audit", to="desk", within="20m")

    pages = world.break_account().pages_during("2h")
    assert {to for _, to, title in pages[:3] if "DOWN" in title} == {"engineer", "west", "desk"}
    assert [(at, to, title[:8]) for at, to, title in pages[3:]] == [
        (60, "engineer", "DEGRADED"),
        (90, "west", "DEGRADED"),
    ]


def test_a_sleeper_never_hears_of_what_was_over_by_morning(world):
    world.config["people"]["engineer"]["awake"] = "12:00-22:00"
    world.line["agent"]["id"] = "agent_typo"
    world.start().wait("20m")
    assert world.status()["state"] == "degraded"

    del world.line["agent"]["id"]
    world.reconfigure()
    world.expect_no_page(during="4h")


def test_risks_come_in_one_digest_a_day_and_only_when_they_change(world, monkeypatch):
    monkeypatch.setattr("watchdog.routing.watch.LOOK_EVERY", timedelta(days=9))
    world.with_people({"notify": ["engineer"]}, desk={}).add_line("annex", "+12025550120", on_call="client")
    world.config["on_call"]["client"] = [{"notify": ["engineer", "desk"]}]
    world.with_every_page().start().expect_no_page(during="23h59m")

    world.expect_page(
        "RISK: 2 new findings", "Example Dental: error no-fallback", "annex: error", within="1m"
    )
    assert "Example Dental" not in world.expect_page("RISK: 1 new finding", to="desk").message
    world.expect_no_page(during="25h")

    world.taking_turns().line["fallback"] = {"ring": "+12025550102"}
    world.line["backlog_owner"] = "engineer"
    world.cli("route", "clinic", "--install", "--yes")
    world.reconfigure()
    world.expect_page("RISK: 1 gone", "Example Dental: gone: error no-fallback", within="24h")
