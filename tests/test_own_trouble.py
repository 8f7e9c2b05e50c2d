"""The database fails, or the work stalls: the operators are told, and live callers are still answered."""

import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import timedelta
from itertools import pairwise

import pytest

from tests.routes import with_hosted_fallback
from tests.stubs import stub_server
from tests.test_fallback import request, verbs
from tests.test_take_message import CALLER, request_of
from tests.troubles import Machine
from tests.world import call_with, get, retell_event, tool_run
from watchdog.daemon.handlers import HANDLERS
from watchdog.jobs.kinds import Kind
from watchdog.outbox import pages

SID = "CA" + "1" * 32


@pytest.fixture
def machine(world, monkeypatch):
    world.without_probes().config["api_token"] = "a-token-for-the-metrics"
    return Machine(world, monkeypatch)


def why(world):
    reply = get(f"{world.url}/healthz")
    assert reply.status_code == (503 if reply.json()["why"] else 200)
    return reply.json()["why"]


def gauges(world):
    text = get(f"{world.url}/metrics", headers={"Authorization": f"Bearer {world.config['api_token']}"}).text
    return {name for name in ("healthy", "database_up") if f"watchdog_{name} 1.0" in text}


def post(world, event, **how):
    world.daemon.runner.settle = lambda: None  # which would raise
    return world.post_event(event, **how)


def files(world):
    return list(world.folder.glob("watchdog.db*"))


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def carries_on_through(world, trouble, words):
    beats = []
    with stub_server(world.clock, lambda request: beats.append(request.at) or ({},)) as url:
        with_hosted_fallback(world).config["heartbeat"] = url
        world.start().wait("20s")
        assert (why(world), gauges(world)) == ([], {"healthy", "database_up"})

        with trouble():
            world.expect_page(f"WATCHDOG DOWN: its database {words}", "Since 09:00 EST", within="1m")
            assert (why(world), gauges(world)) == ([f"The database {words}."], set())
            assert post(world, {"message": {"type": "hang"}}).status_code == 503
            assert "Dial" in verbs(request(world, CallSid=SID))
            assert post(world, request_of("vapi"), path="/take-message").json()["results"][0]["result"]
            world.ring()
            world.expect_no_page(during="3m")
            assert len(beats) == 1

        both_are_told(world)
        assert (why(world), gauges(world), len(beats) > 1) == ([], {"healthy", "database_up"}, True)
    assert len([call for call in world.calls() if call["seen_by"].keys() == {"platform", "twilio"}]) == 1
    assert (CALLER, "Pat Example") in world.backlog("number", "name")


def both_are_told(world):
    world.wait("1m")
    world.restart()  # which waits for what the live callers left
    titles = [title for *_, title in world.pages_during("1m")]
    assert [each for each in titles if "WATCHDOG" in each] == ["WATCHDOG RECOVERED: it is working again"]
    assert any("got the fallback" in each for each in titles)


@pytest.mark.on("sqlite")
def test_a_full_disk(world, machine):
    carries_on_through(world, machine.full_disk, "has no room")


def test_a_lock(world, machine):
    carries_on_through(world, world.database_locked, "is locked")


@pytest.mark.on("postgres")
def test_a_server_that_restarts(world, machine, postgres_server):
    carries_on_through(world, lambda: stopped(postgres_server), "does not answer")


def test_a_blip_is_no_news_and_reminders_come_ever_more_slowly(world, machine):
    world.start()
    with world.database_locked():
        world.wait("25s")
    world.expect_no_page(during="1m")

    with world.database_locked():
        world.wait("1m")
        machine._pace = timedelta(minutes=30)
        told = world.pages_during("72h")
    gaps = [round((later[0] - earlier[0]) / 60) for earlier, later in pairwise(told)]
    assert (len(gaps) < 7, gaps == sorted(gaps), gaps[0] <= 1, gaps[-1]) == (True, True, True, 24)
    assert {title for *_, title in told[1:]} == {"WATCHDOG STILL DOWN: its database is locked"}


def test_an_alarm_that_is_not_taken_is_sent_again(world, machine):
    world.start().net.set_fault("inbox-down")
    with world.database_locked():
        world.expect_no_page(during="2m")
        world.net.clear_fault("inbox-down")
        world.expect_page("WATCHDOG DOWN", within="40s")
        world.net.set_fault("inbox-down")
    world.expect_no_page(during="2m")
    world.net.clear_fault("inbox-down")
    world.expect_page("WATCHDOG RECOVERED", within="40s")


@pytest.mark.on("sqlite")
def test_what_was_sent_just_before_the_disk_filled_is_not_sent_again(world, machine, monkeypatch):
    notify = pages.notify

    def then_fill_the_disk(*arguments, **options):
        machine.is_full = True
        return notify(*arguments, **options)

    monkeypatch.setattr(pages, "notify", then_fill_the_disk)
    world.start().daemon.runner.settle = machine.settle
    world.break_account().expect_page("DOWN", within="5s")
    machine.is_full = False
    world.expect_no_page(during="3m")
    assert world.report("status")["pages_owed"] == 0


@pytest.mark.on("sqlite")
@pytest.mark.parametrize("deleted", ["watchdog.db-wal", "watchdog.db*"])
def test_a_deleted_database_takes_no_event_and_is_written_back(world, machine, deleted):
    world.start().post_event(call_with(world.clock.now(), tool_run(ok=False)))
    for file in list(world.folder.glob(deleted)):
        file.unlink()

    assert post(world, retell_event(world.clock.now(), call_id="call_2")).status_code == 503
    assert why(world) == ["The database has been deleted or replaced."]
    world.expect_page("its database was deleted, and has been written back", within="30s")
    assert (why(world), world.post_event(retell_event(world.clock.now(), call_id="call_3")).status_code) == (
        [],
        200,
    )
    assert (len(world.calls()), len(world.backlog())) == (2, 1)
    assert {file.stat().st_mode & 0o777 for file in files(world)} == {0o600}


@pytest.mark.on("sqlite")
def test_a_database_that_is_deleted_just_before_a_stop_is_written_back(world, machine):
    world.start().post_event(retell_event(world.clock.now()))
    for file in files(world):
        file.unlink()
    world.stop()
    assert len(world.calls()) == 1


@pytest.mark.on("sqlite")
def test_a_backup_put_in_its_place_is_taken_up_whole_and_the_old_data_is_kept(world, machine):
    world.start().post_event(retell_event(world.clock.now()))
    world.sql(f"VACUUM INTO '{world.folder}/backup'")
    for number in range(20):
        world.post_event(retell_event(world.clock.now(), call_id=f"later_{number}"))
    shutil.move(world.folder / "backup", world.folder / "watchdog.db")

    page = world.expect_page("its database was replaced", within="30s")
    assert (world.sql("PRAGMA integrity_check"), len(world.calls()), why(world)) == ([("ok",)], 1, [])
    [kept] = world.folder.glob("watchdog.db.until-*")
    with closing(sqlite3.connect(kept)) as old:
        assert (old.execute("SELECT count(*) FROM calls").fetchone(), kept.name in page.message) == (
            (21,),
            True,
        )


@pytest.mark.on("sqlite")
def test_a_start_without_its_database_answers_callers_and_begins_when_it_can(world, machine):
    (file := world.folder / "watchdog.db").write_text("These are somebody's notes." * 10)
    with_hosted_fallback(world).start()
    assert (why(world), "Dial" in verbs(request(world, CallSid=SID))) == (["The database is damaged."], True)
    world.expect_page("WATCHDOG DOWN: its database is damaged", "backup", within="1m")

    file.unlink()
    both_are_told(world)


@pytest.mark.on("sqlite")
@pytest.mark.parametrize("place", ["watchdog.db", "no-folder/watchdog.db"])
def test_cron_tells_once_that_it_cannot_open_the_database_and_once_that_it_can(world, machine, place):
    world.config["database"] = f"sqlite:///{place}"
    (in_the_way := world.folder / place.partition("/")[0]).write_text("These are somebody's notes." * 10)
    for _ in range(13):
        assert world.cli("run", "--once").code == 2
        world.pass_unwatched("5m")
    in_the_way.unlink()
    for _ in range(2):
        world.cli("run", "--once")

    told = [world.expect_page().title.partition(":")[0] for _ in world.unclaimed]
    assert told == ["WATCHDOG DOWN", "WATCHDOG STILL DOWN", "WATCHDOG STILL DOWN", "WATCHDOG RECOVERED"]


def test_cron_tells_of_a_lock_only_when_it_meets_it_twice_running(world, machine):
    world.cli("run", "--once")
    for runs in (1, 2):
        assert world.unclaimed == []
        with world.database_locked():
            for _ in range(runs):
                world.pass_unwatched("5m")
                assert world.cli("run", "--once").code == 2
        world.cli("run", "--once")
    world.expect_page("WATCHDOG DOWN: its database is locked")
    world.expect_page("WATCHDOG RECOVERED")


def test_time_without_a_pulse_does_not_count_as_watched(world, machine, monkeypatch):
    monkeypatch.setattr("watchdog.daemon.daemon.A_GAP_SECONDS", 0)
    world.start().wait("1m")
    world.stop()
    assert world.sql("SELECT count(*) FROM runs WHERE seen_at > began_at") == [(0,)]


def test_a_dispatcher_that_has_stalled_is_reported(world, machine, monkeypatch):
    runner = world.start().daemon.runner
    with monkeypatch.context() as patch:
        patch.setattr(runner, "_dispatch", lambda: None)
        world.expect_page("WATCHDOG DOWN: its work has stalled", "No job is being started", within="70s")
        assert gauges(world) == {"database_up"}
    world.expect_page("WATCHDOG RECOVERED", within="1m")


def test_a_sender_that_hangs_is_reported_by_another_way(world, machine, monkeypatch):
    hanging, release = threading.Event(), threading.Event()
    monkeypatch.setitem(HANDLERS, Kind.SEND_PAGE, lambda *_: (hanging.set(), release.wait(60))[0] or None)
    runner = world.start().daemon.runner

    def dispatch():
        with runner._dispatched:
            runner._dispatch()

    runner.settle = machine._finish_what_is_due = dispatch
    world.break_account()
    assert hanging.wait(30)
    world.expect_page("its work has stalled", "Delivery has been stuck", within="7m")
    release.set()
