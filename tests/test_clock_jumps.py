"""The machine's clock is wrong, by minutes or by years."""

import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tests.troubles import Machine
from tests.world import retell_event
from watchdog.daemon.ticker import Ticker

MINUTES, DAYS, YEAR = timedelta(minutes=40), timedelta(days=3), timedelta(days=365)
APIS_DOWN = ("platform-api-down", "twilio-api-down")
WRONG, RIGHT = "WATCHDOG: its machine's clock is", "clock is right again"


@pytest.fixture
def machine(world, monkeypatch):
    world.line["probe"]["every"] = "6h"
    return Machine(world, monkeypatch, looks_every="20s")


@contextmanager
def vendors_out_of_reach(world):
    """In a wrong year no certificate is valid, so nothing tells the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("watchdog.vendors.http._date_in", lambda _: None)
        for fault in APIS_DOWN:
            world.net.set_fault(fault)
        yield
    for fault in APIS_DOWN:
        world.net.clear_fault(fault)


def details_held(world):
    return world.sql("SELECT count(*) FROM caller_details")[0][0]


@pytest.mark.parametrize(
    ("error", "words", "while_stopped"),
    [
        (-DAYS, "3 days slow", False),
        (YEAR, "365 days fast", False),
        (-MINUTES, "40 min slow", True),
    ],
)
def test_a_wrong_clock_changes_nothing_but_one_notice(world, machine, error, words, while_stopped):
    world.with_every_page().on("retell", webhooks=True).start().wait("2m")
    held = details_held(world)
    if while_stopped:
        world.stop()
    machine.error = error
    if while_stopped:
        world.start()
    world.expect_page(WRONG, words, "goes by the vendors' time", within="20s")
    assert world.post_event(retell_event(world.clock.now())).status_code == 200
    world.restart()
    world.net.set_fault("no-webhook")
    world.ring()
    world.expect_no_page(during="6m")

    machine.error = timedelta(0)
    world.expect_page(RIGHT, within="20s")
    assert (len(world.net.placed), len(world.calls()), world.status()["state"]) == (1, 2, "ok")
    assert details_held(world) > held > 0
    world.break_account().expect_page("DOWN", within="5s")


def test_a_first_start_on_a_wrong_clock_is_put_right_by_the_first_poll(world, machine):
    machine.error = MINUTES
    world.start().ring()
    world.expect_page(WRONG, "40 min fast", within="20s")
    world.expect_no_page(during="6m")
    machine.error = timedelta(0)
    assert (len(world.net.placed), len(world.calls()), world.status()["state"]) == (1, 1, "ok")


def test_cron_on_a_clock_that_is_a_day_fast_places_no_extra_probe(world, machine):
    world.with_every_page().cli("run", "--once")
    machine.error = timedelta(days=1)
    for _ in range(3):
        world.pass_unwatched("5m")
        world.cli("run", "--once")
    world.expect_page(WRONG, "24 h fast")
    assert len(world.net.placed) == 1


def test_a_machine_that_was_asleep_takes_up_the_new_time(world, machine):
    world.with_every_page().without_probes().start().wait("1m")
    machine.sleep("3h")
    world.expect_page("blind for 3 h", within="20s")
    assert world.post_event(retell_event(world.clock.now())).status_code == 200


def test_a_machine_that_wakes_before_its_network_is_not_said_to_be_wrong(world, machine):
    world.without_probes().poll_every("1h").start().wait("1m")
    with vendors_out_of_reach(world):
        machine.sleep("3h")
        world.expect_no_page(during="20s")
    world.expect_no_page(during="1m")
    assert world.daemon.clock.now() == world.clock.now()


@pytest.mark.parametrize("has_a_prober", [True, False])
def test_a_machine_that_polls_nobody_takes_up_the_new_time_too(world, machine, has_a_prober):
    del world.line["telephony"], world.line["agent"], world.config["accounts"]["platform"]
    if not has_a_prober:
        del world.config["accounts"]
    world.start().pages_during("2m")
    machine.sleep("3h")
    world.expect_no_page(during="20s")
    assert world.daemon.clock.now() == world.clock.now()


@pytest.mark.parametrize("error", [YEAR, -50 * YEAR])
def test_a_start_in_a_wrong_year_that_nobody_can_dispute_loses_and_strands_nothing(world, machine, error):
    world.start().ring()
    world.wait("6m")
    held, calls = details_held(world), world.calls()
    machine.error = error
    with vendors_out_of_reach(world):
        for _ in range(2):
            world.restart()
            world.wait("1m")
        world.ring()
        world.pages_during("2m")
    machine.error = timedelta(0)
    world.pages_during("10m")

    assert (details_held(world) > held, calls[0] in world.calls(), len(world.calls())) == (True, True, 2)
    assert world.status()["state"] == "ok"
    world.break_account().expect_page("DOWN", within="5s")


def test_after_a_first_start_in_the_distant_past_old_calls_are_still_history(world, machine):
    world.net.add_history(world.phone, [world.clock.now() - DAYS])
    machine.error = -50 * YEAR
    with vendors_out_of_reach(world):
        world.without_probes().start()
    machine.error = timedelta(0)
    world.pages_during("1m")
    assert [call["backfilled"] for call in world.calls()] == [True]


def test_details_expire_after_real_downtime_once_a_vendor_has_vouched_for_it(world, machine):
    world.without_probes().start().post_event(retell_event(world.clock.now()))
    world.wait("5m")
    with vendors_out_of_reach(world):
        world.restart(after="40d")
        assert details_held(world) == 1
    world.pages_during("11m")
    assert details_held(world) == 0


def test_one_vendor_with_a_wrong_clock_is_not_believed(world, machine):
    platform = world.without_probes().start().daemon.context.vendors.platforms["platform"]
    for _ in range(2):
        platform.http.on_date(world.clock.now() + YEAR)
        world.expect_no_page(during="20s")
    assert world.daemon.clock.now() == world.clock.now()


@pytest.mark.parametrize("jump", [YEAR, -YEAR])
def test_ticks_go_on_after_a_jump(jump):
    ticker, ticked = Ticker(), threading.Event()
    ticker.every(0.5, ticked.set)
    ticker.start()
    ticker.get_jobs()[0].modify(next_run_time=datetime.now(UTC) - jump)
    ticker.recall()
    assert ticked.wait(30)
    ticker.shutdown()
