"""`watchdog import`: history from a log, beside what polling finds."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.test_volume import clinic
from tests.world import PUBLIC, START

CALLS = clinic("2027-02-01", 29, 40)  # until yesterday evening


@pytest.fixture
def world(world):
    world.phone.platform = None
    del world.line["agent"]
    return world.poll_every("30m")


def load(world, calls, *options, rows=(), form="%Y-%m-%d %H:%M:%S"):
    log = world.folder / "calls.csv"
    lines = [f"{call:{form}},+12025550177,{PUBLIC}" for call in calls]
    log.write_text("\n".join(["Start Time,From,To", *lines, *rows]))
    return world.cli("import", "clinic", log, *options)


def page_at(world):
    world.wait("1m")
    return datetime.fromisoformat(world.status()["silence_page_at"])


def test_a_running_daemon_picks_it_up_and_only_times_are_kept(world):
    world.without_probes().start().wait("1m")
    assert world.status()["learning"]

    result = load(world, CALLS)
    assert (result.code, result.out.splitlines()[-1]) == (0, "clinic has enough history for silence to page.")
    world.expect_no_page(during="90m")
    world.expect_page("calls have stopped", "since 09:01", within="3h")
    assert "5550177" not in str(world.sql("SELECT * FROM imported_calls, imports"))
    assert world.calls() == world.backlog() == []


def test_no_call_counts_twice(world):
    world.net.add_history(world.phone, [call + timedelta(seconds=4) for call in CALLS[-400:]])
    world.without_probes().start().ring(after="1m")
    world.wait("31m")
    load(world, CALLS)
    once = page_at(world)

    load(world, CALLS[100:500], form="%Y-%m-%d %H:%M")
    load(world, CALLS)
    assert page_at(world) == once
    world.net.add_history(world.phone, CALLS[:-400])
    world.sql("UPDATE polls SET history_done = FALSE")
    world.restart()
    assert abs(page_at(world) - once) < timedelta(minutes=5)
    assert len(world.calls()) == len(CALLS) + 1


@pytest.mark.parametrize(
    "rows",
    [[call + timedelta(hours=5) for call in CALLS], sorted(CALLS + clinic("2027-02-01", 29, 100, seed=2))],
    ids=["saved in UTC", "with calls that staff took"],
)
def test_a_log_teaches_nothing_about_weeks_that_polling_has_seen(world, rows):
    world.net.add_history(world.phone, CALLS)
    world.without_probes().start().ring(after="1m")
    world.wait("31m")
    load(world, CALLS)
    before = page_at(world)

    load(world, rows)
    assert abs(page_at(world) - before) < timedelta(minutes=2)


@pytest.mark.parametrize("test_calls", [0, 2])
def test_the_time_since_an_old_export_is_neither_silence_nor_a_lesson(world, test_calls):
    world.net.add_history(world.phone, [START - timedelta(days=5 + 7 * ago) for ago in range(test_calls)])
    load(world, clinic("2027-01-11", 28, 40))
    world.without_probes().start().expect_no_page(during="30m")

    world.ring()
    world.wait("31m")
    assert timedelta(hours=2) < page_at(world) - START < timedelta(hours=4)
    world.clock.move_to(START + timedelta(days=1))
    world.ring()
    world.net.run_due()
    world.wait("31m")
    assert timedelta(hours=1.5) < page_at(world) - START - timedelta(days=1) < timedelta(hours=4)
    world._claimed += world.unclaimed  # yesterday was silent


def test_rows_that_teach_nothing_are_left_out_and_counted(world):
    rows = [f"2027-03-01 07:00,{world.net.probe_from},{PUBLIC}", "2027-03-01 07:30,+12025550177,+12025550190"]
    calls = [START - timedelta(days=90), *CALLS[-30:], START + timedelta(hours=2)]
    report = load(world, calls, "--json", rows=rows).json()

    assert (report["calls"], report["learning"]) == (30, True)
    left_out = {reason for reason, rows in report["left_out"].items() if rows == 1}
    assert left_out == {"too_old", "in_the_future", "probes", "other_numbers"}
    assert "Left out 1 row older than the eight weeks" in load(world, calls[:1]).out


def test_an_ambiguous_date_stores_nothing_until_its_order_is_given(world):
    calls = [call for call in CALLS if 3 <= call.day <= 12]
    result = load(world, calls, form="%d/%m/%Y %H:%M:%S")
    assert (result.code, "--day-first" in result.err) == (2, True)

    report = load(world, calls, "--day-first", "--json", form="%d/%m/%Y %H:%M:%S").json()
    assert datetime.fromisoformat(report["last_call_at"]) == calls[-1].astimezone(UTC)
    assert world.sql("SELECT count(*) FROM imported_calls") == [(report["calls"],)]


def test_a_drop_is_noticed_against_imported_history(world):
    load(world, [call for call in clinic("2027-02-01", 30, 100) if call < START])
    world.without_probes().start()
    for minutes in range(1, 480, 25):
        world.ring(after=f"{minutes}m")

    world.expect_page("DEGRADED", "far fewer calls", within="6h")
