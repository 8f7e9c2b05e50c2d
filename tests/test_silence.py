"""The daemon's watch on silence. The model itself is tested with the backtest."""

from datetime import datetime, timedelta

import pytest

from tests.support import cli
from tests.world import START
from watchdog.store.mutes import Mute


@pytest.fixture
def world(world):
    """Thirty calls each weekday, seen in Twilio's log, until this morning."""
    world.add_weeks_of_calls()
    world.phone.platform = None
    del world.line["agent"]
    world.line["probe"] = {"expect": "eight"}
    world.config["accounts"]["twilio"]["poll_every"] = "30m"
    return world.taking_turns()


def test_silence_with_a_passing_probe_is_degraded_and_the_next_caller_ends_it(world):
    world.start().expect_no_page(during="1h")

    page = world.expect_page(
        "DEGRADED", "calls have stopped", "expected by now", "answered as expected", within="5h"
    )
    assert page.at - world.net.placed[-1].at < timedelta(minutes=2)
    world.expect_no_page(during="1h")
    world.ring()
    world.expect_page("RECOVERED", "getting calls again", within="32m")


def test_silence_on_a_line_that_cannot_be_probed_is_down_and_pages_when_the_backtest_says(world):
    page = world.without_probes().start().expect_page("DOWN", "calls have stopped", within="6h")

    times = [call["started_at"] for call in world.calls()] + [(START + timedelta(days=1)).isoformat()]
    (world.folder / "calls.csv").write_text("\n".join(["started_at", *times]))
    replay = cli(
        "backtest",
        world.folder / "calls.csv",
        "--timezone",
        "America/New_York",
        "--country",
        "US",
        "--probes-per-day",
        0,
        "--json",
    )
    [silence] = replay.json()["silences"]
    assert abs(datetime.fromisoformat(silence["paged_at"]) - page.at) < timedelta(seconds=2)


def test_silence_is_down_when_no_probe_may_be_placed(world):
    world.line["probe"]["max_per_day"] = 1
    world.clock.move_to(START - timedelta(hours=1))
    world.start().wait("1m")
    world.ring()

    world.expect_page("DOWN", "no test call could check", within="7h")


def test_a_night_is_not_silence_and_the_budget_holds(world):
    world.clock.move_to(START - timedelta(hours=1))
    for minutes in range(5, 540, 18):
        world.ring(after=f"{minutes}m")
    world.start().expect_no_page(during="24h")

    assert 2 <= len(world.net.placed) <= 9


def test_broken_forwarding_is_one_incident_that_ends_with_the_probe(world):
    world.net.set_fault("broken-forwarding")
    world.start().expect_page("not being forwarded", within="3m")
    world.expect_no_page(during="6h")
    assert "No answered calls since" in world.report("incidents")[0]["evidence"]

    world.net.clear_fault("broken-forwarding")
    world.expect_page("RECOVERED", within="4h")
    world.expect_no_page(during="30m")


def test_a_log_that_cannot_be_read_is_not_silence(world):
    world.without_probes().start()
    world.net.set_fault("twilio-api-down")
    world.expect_page("cannot read the call log", within="1h")

    world.clock.move_to(START + timedelta(hours=7))
    world.expect_no_page(during="10m")
    world.net.clear_fault("twilio-api-down")
    world.wait("3m")
    assert sorted(page.title.split(":")[0] for page in world.unclaimed) == ["DOWN", "RECOVERED"]
    world.expect_page(), world.expect_page()


def test_a_fixed_interval_ignores_the_traffic(world):
    world.line["probe"]["every"] = "2h"
    world.start().expect_page("DEGRADED", "calls have stopped", within="6h")

    assert {(call.at - START) % timedelta(hours=2) for call in world.net.placed} == {timedelta(0)}


@pytest.mark.parametrize("probes", [True, False])
def test_a_single_run_notices_silence(world, probes):
    world.clock.move_to(START + timedelta(hours=7))
    result = (world if probes else world.without_probes()).cli("run", "--once")

    assert result.code == 1
    world.expect_page("calls have stopped")


def test_calls_that_are_listed_but_cannot_be_fetched_are_not_silence(world):
    world.phone.platform, world.line["agent"] = "retell", {"account": "platform"}
    world.add_weeks_of_calls(weeks=2, per_day=20)
    world.poll_every("1h").without_probes().start().refuse("get-call", 403)
    for minutes in range(5, 400, 50):
        world.ring(after=f"{minutes}m")

    world.expect_page("DEGRADED", "cannot read the call log", "403", within="90m")
    world.pass_unwatched("330m")
    world.expect_no_page(during="30m")
    assert datetime.fromisoformat(world.status()["silence_page_at"]) < world.clock.now()
    world.refuse("get-call", None)
    world.wait("30m")
    told = sorted(page.title for page in world.unclaimed)  # so few calls are a drop, once they can be read
    assert len(told) == 2 and "far fewer calls" in told[0] and "watched in full" in told[1]
    world.expect_page(), world.expect_page()


def ring_every(world, minutes, *, hours):
    for after in range(minutes, hours * 60, minutes):
        world.ring(after=f"{after}m")


def mute(world, start, end):
    with world.daemon.context.db.write() as tx:
        tx.add(Mute(line="clinic", began_at=start, ends_at=end, by="engineer"))


def test_a_sharp_drop_is_degraded_until_the_calls_are_back(world):
    world.add_weeks_of_calls(weeks=3, per_day=70)
    world.net.add_history(world.phone, [START - timedelta(minutes=ago) for ago in range(2, 60, 5)])
    ring_every(world, 25, hours=7)
    world.without_probes().start().expect_no_page(during="2h")

    world.expect_page("DEGRADED", "far fewer calls", "answered calls since", "expected by now", within="4h")
    world.expect_no_page(during="40m")
    ring_every(world, 4, hours=2)
    world.expect_page("RECOVERED", "expected by now", within="150m")


def test_a_closure_is_not_silence_and_probes_go_on(world):
    world.line["closed"] = ["2027-03-01 16:00 to 2027-03-02 16:00"]
    world.poll_every("3h").start().expect_no_page(during="6h")

    assert len(world.net.placed) >= 2
    assert world.status()["silence_page_at"] > "2027-03-03"


def test_a_line_without_probes_is_watched_again_after_a_long_closure(world):
    world.line["closed"] = "2027-03-02 to 2027-03-26"
    world.without_probes().start().wait("1m")
    world.clock.move_to(START + timedelta(days=27, hours=-1))

    world.expect_no_page(during="1h")
    world.expect_page("calls have stopped", within="6h")


def test_a_mute_does_not_teach_that_silence_is_normal(world):
    morning = START + timedelta(days=7)
    world.net.add_history(world.phone, [morning - timedelta(minutes=1), morning - timedelta(hours=17)])
    world.clock.move_to(morning)
    world.without_probes().start().wait("1m")
    taught = datetime.fromisoformat(world.status()["silence_page_at"])

    mute(world, START - timedelta(hours=9), morning - timedelta(hours=9))
    world.restart()
    world.wait("1m")
    assert datetime.fromisoformat(world.status()["silence_page_at"]) < taught - timedelta(minutes=30)


def test_the_daily_probe_does_not_slip_by_the_length_of_the_last(world):
    world.line["probe"]["per_day"] = 1
    world.line["closed"] = "2027-03-02 to 2027-03-08"
    world.clock.move_to(START + timedelta(days=4, hours=-3))  # a Saturday, shortly before the usual probe
    world.poll_every("12h").start().wait("25h")

    first, second = world.net.placed
    assert second.at - first.at == timedelta(hours=24)


def test_a_caller_not_yet_polled_saves_a_routine_probe(world):
    world.config["accounts"]["twilio"]["poll_every"] = "1d"
    world.start().wait("2m")
    left = datetime.fromisoformat(world.status()["next_probe_at"]) - world.clock.now()
    world.ring(after=f"{left.total_seconds() - 180}s")

    world.wait(f"{left.total_seconds() + 60}s")
    assert len(world.net.placed) == 1
