"""Changing the config of a running watchdog."""

import sqlite3

import pytest
from sqlalchemy.exc import OperationalError

from tests.test_daemon import real_process
from watchdog.daemon import daemon
from watchdog.daemon.config_file import ConfigFile

ANNEX = "+12025550120"


@pytest.fixture
def world(world):
    del world.line["agent"]["id"]
    return world.poll_every("1d")


def test_a_new_line_is_probed_and_the_others_are_left_in_peace(world):
    world.start().wait("2m")
    world.add_line("annex", ANNEX)
    world.reconfigure()
    world.wait("2m")

    assert [each["state"] for each in world.report("status")["lines"]] == ["ok", "ok"]
    assert len(world.net.placed) == 2


def test_a_corrected_key_and_address_take_effect(world):
    platform, engineer = world.config["accounts"]["platform"], world.config["people"]["engineer"]
    platform["api_key"], engineer["notify"] = "typo", world.net.url.replace("http", "json") + "/typo"
    world.without_probes().start().wait("20m")

    platform["api_key"], engineer["notify"] = world.net.api_key, world.net.inbox_url("engineer")
    world.reconfigure()
    world.expect_page("cannot read the call log")
    world.expect_page("RECOVERED", within="1m")


@pytest.mark.parametrize(
    ("key", "value", "told"),
    [("lines", {"secret_client": {}}, "mistakes, at line"), ("listen", "127.0.0.1:9", "needs a restart")],
)
def test_a_bad_config_is_reported_once_and_the_old_one_keeps_running(world, caplog, key, value, told):
    world.without_probes().start().config[key] = value
    world.reconfigure()

    assert "secret_client" not in world.expect_page("the changed config is not used", told).message
    assert "the old one keeps running" in caplog.text
    world.break_account().expect_page("DOWN: Example Dental")


def test_a_file_that_is_still_being_written_is_not_used(world):
    world.add_line("annex", ANNEX)
    whole, file = world.without_probes().start().config_file.read_text(), ConfigFile(world.config_file)
    for text in (whole.partition("  annex:")[0], whole, whole):
        if text != world.config_file.read_text():
            world.config_file.write_text(text)
        file.follow(world.daemon)
        assert "annex" in world.daemon.context.settings.lines


def test_the_real_process_follows_its_file(world):
    with real_process(world.without_probes()) as (process, _):
        world.add_line("annex", ANNEX)
        world.save()

        assert "with 2 lines" in next(line for line in process.stderr if "changed config" in line)


def test_an_incident_whose_owner_is_removed_goes_to_whoever_is_on_call_now(world):
    world.with_every_page().without_probes().start().break_account().expect_page("DOWN")
    world.cli("ack", 1, "--by", "engineer")
    world.config["people"] = {}
    world.with_people({"notify": ["successor"]}).reconfigure()

    world.expect_page("DOWN", "watchdog ack 1", to="successor")
    assert "engineer has left the config" in world.cli("incidents", 1).out
    world.expect_page("STILL DOWN", to="successor", within="15m")
    world.mend_account().expect_page("RECOVERED", to="successor")


def test_an_undelivered_page_to_a_removed_person_is_not_owed_for_ever(world):
    world.config["people"]["engineer"]["notify"] = world.net.url.replace("http", "json") + "/nowhere"
    world.without_probes().start().break_account().config["people"] = {}
    world.with_people({"notify": ["successor"]}).reconfigure()

    world.expect_page("DOWN", to="successor")
    assert world.report("status")["pages_owed"] == 0


def test_a_removed_line_orphans_neither_its_incident_nor_its_callers_nor_its_bypass(world):
    world.add_line("annex", ANNEX)
    world.taking_turns().without_probes().line["fallback"] = {"ring": "+12025550102"}
    world.start().break_account().expect_page("DOWN")
    world.cli("bypass", "clinic", "--yes", "--by", "engineer")
    world.wait("2h")

    del world.config["lines"]["clinic"]
    world.reconfigure()
    world.expect_page("CLOSED", "The line is no longer in the config.")
    assert "clinic" not in world.expect_page("unfinished business", within="3m").message
    assert "`watchdog restore clinic`" in world.cli("status").out
    assert (len(world.report("status")["leftovers"]), len(world.backlog())) == (2, 1)

    assert "clinic is restored" in world.cli("restore", "clinic", "--yes").out
    world.cli("backlog", "close", world.backlog()[0]["id"])
    world.restart()
    world.expect_no_page(during="5m")
    assert world.report("status")["leftovers"] == []


def test_a_line_added_while_the_database_is_busy_is_probed(world, monkeypatch):
    world.start().wait("2m")
    genuine = daemon.ask_for_first_jobs

    def busy_once(*_):
        monkeypatch.setattr(daemon, "ask_for_first_jobs", genuine)
        raise OperationalError("", (), sqlite3.OperationalError("database is locked"))

    monkeypatch.setattr(daemon, "ask_for_first_jobs", busy_once)
    file = ConfigFile(world.config_file)
    world.add_line("annex", "+12025550120")
    world.save()
    for _ in range(3):
        file.follow(world.daemon)
    world.pages_during("20m")
    assert len(world.net.placed) == 2
