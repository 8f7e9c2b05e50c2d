"""A fleet too large to look at all at once. The limits are lowered, so that a few lines make one."""

import random
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import phonenumbers
import pytest

from tests.support import ROOT
from watchdog.config.load import load_settings
from watchdog.core.errors import UserError
from watchdog.core.phones import parse_number
from watchdog.daemon.handlers import HANDLERS
from watchdog.jobs import pace
from watchdog.jobs.kinds import Kind
from watchdog.reports import schedule
from watchdog.store import links

LINES = ["clinic", "a", "b", "c"]


@pytest.fixture
def fleet(world, monkeypatch):
    """`fleet.looks` holds each audit and route proof, as (kind, line, time)."""
    monkeypatch.setattr(pace, "AT_ONCE", 1)
    monkeypatch.setattr("watchdog.daemon.first_looks.REFRESHED", 1)
    monkeypatch.setattr(pace, "LOOK_GAP", timedelta(hours=1))
    world.without_probes().proving_routes().looks = []
    world.phones = {key: world.add_line(key, f"+1202555011{n}") for n, key in enumerate(LINES[1:])}
    for kind in (Kind.AUDIT, Kind.PROVE_ROUTE):

        def noting(context, line, kind=kind, genuine=HANDLERS[kind]):
            world.looks.append((kind, line, world.clock.now()))
            return genuine(context, line)

        monkeypatch.setitem(HANDLERS, kind, noting)
    return world


def audits(fleet):
    """Since the last time of asking."""
    found = [(line, at) for kind, line, at in fleet.looks if kind is Kind.AUDIT]
    fleet.looks.clear()
    return found


def test_a_first_start_reaches_every_line_at_a_steady_pace(fleet):
    began = fleet.clock.now()
    fleet.start().wait("1s")

    assert audits(fleet) == [(line, began + place * pace.START_GAP) for place, line in enumerate(LINES)]


def test_a_restart_looks_at_what_changed_and_at_the_line_that_has_waited_longest(fleet):
    fleet.start().wait("1s")
    audits(fleet)
    fleet.config["lines"]["c"]["name"] = "Renamed Dental"
    fleet.restart()
    fleet.wait("1s")
    first, second = (line for line, _ in audits(fleet))
    fleet.restart()
    fleet.wait("1s")
    [(third, _)] = audits(fleet)

    assert (first, len({first, second, third})) == ("c", 3)


def test_after_a_long_stop_overdue_audits_are_neither_dropped_nor_fired_together(fleet):
    fleet.start().wait("1s")
    audits(fleet)
    fleet.restart(after="5h")
    fleet.wait("1s")
    done = audits(fleet)

    assert sorted(line for line, _ in done) == sorted(LINES)
    assert len({at for _, at in done}) >= 3


def test_each_line_has_one_turn_in_a_round(fleet):
    fleet.poll_every("1h").start().wait("1s")
    audits(fleet)
    fleet.wait("4h")

    assert sorted(line for line, _ in audits(fleet)) == sorted(LINES)


def test_a_number_that_loses_its_agent_does_not_wait_for_its_turn(fleet):
    fleet.start().wait("6m")
    fleet.looks.clear()
    fleet.net.set_fault("unbound-number", fleet.phones["b"])

    fleet.expect_page("DOWN", "b", within="5m")
    assert {line for kind, line, _ in fleet.looks if kind is Kind.PROVE_ROUTE} == {"b"}


def test_a_list_that_cannot_be_read_for_a_while_is_no_change_to_every_line(fleet):
    fleet.start().wait("6m")
    fleet.looks.clear()
    fleet.refuse("IncomingPhoneNumbers", 403)
    fleet.wait("5m")
    fleet.net.set_fault("unbound-number", fleet.phones["b"])

    fleet.expect_page("DOWN", "b", within="5m")
    fleet.refuse("IncomingPhoneNumbers", None)
    fleet.wait("5m")
    assert {line for kind, line, _ in fleet.looks if kind is Kind.PROVE_ROUTE} == {"b"}


@pytest.mark.parametrize("kind", [Kind.AUDIT, Kind.PROVE_ROUTE])
def test_a_start_brings_back_work_that_a_copy_on_an_older_config_dropped(fleet, kind):
    fleet.start().wait("1s")
    fleet.looks.clear()
    fleet.sql(f"DELETE FROM jobs WHERE kind = '{kind}'")
    fleet.restart()
    fleet.wait("1s")

    assert sorted(line for done, line, _ in fleet.looks if done is kind) == sorted(LINES)


def test_a_schedule_that_cannot_be_met_names_its_limit_and_the_remedy(world):
    def tightest(**calls_a_day):
        settings = load_settings(world.save().config_file)
        return schedule.tightest(settings, schedule.loads(settings, calls_a_day), settings.lines["clinic"])

    assert tightest().is_met
    assert str(tightest(platform=360_000)).endswith(
        "10 calls fetched a second from account platform; the limit is 6."
    )

    world.line["probe"] |= {"every": "1m", "always_full": True}
    for n in range(3):
        world.add_line(f"line{n}", f"+1202555011{n}")
    assert str(tightest()) == "The schedule needs 3 test calls at once on account platform; the limit is 2."
    assert (tightest().is_met, "probes_at_once to 3" in tightest().fix) == (False, True)

    world.config["accounts"]["platform"]["probes_at_once"] = 3
    assert tightest().is_met


def test_an_idle_tick_writes_nothing(world, monkeypatch):
    daemon = world.without_probes().start().daemon
    world.pass_unwatched("10s")
    with monkeypatch.context() as patch:
        patch.setattr(daemon.context.db, "write", None)
        daemon.runner.settle()

    assert daemon.runner.dispatched_at == world.clock.now()


def test_links_are_deleted_some_time_after_they_expire(world):
    context = world.without_probes().start().daemon.context
    with context.db.write() as tx:
        for subject, days in (("old", -31), ("recent", -1), ("live", 1)):
            links.issue(tx, "page", subject, world.clock.now() + timedelta(days))
    world.restart()

    assert sorted(row[0] for row in world.sql("SELECT subject FROM links")) == ["live", "recent"]


def test_a_number_in_e164_is_read_as_the_full_parser_reads_it():
    def read(typed):
        try:
            return parse_number(typed, None)
        except UserError:
            return None

    chance = random.Random(1)
    for code in phonenumbers.COUNTRY_CODE_TO_REGION_CODE:
        for _ in range(20):
            national = "".join(chance.choices("0123456789", k=chance.randint(7, 12)))
            assert read(f"+{code}{national}") == read(f"+{code} {national}")


@pytest.mark.parametrize("has_config", [False, True])
@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["audit", "agent.json"], ["backtest", "calls.csv", "--timezone=UTC", "--country=US"]],
)
def test_commands_on_files_never_import_the_store(world, write, arguments, has_config):
    Path("calls.csv").write_text("started_at\n2025-01-06 09:00\n2025-01-07 09:00\n")
    write(
        {
            "name": "Clinic",
            "firstMessage": "Hello.",
            "voice": {"provider": "11labs"},
            "model": {"provider": "openai", "model": "gpt-4o", "messages": []},
        }
    )
    if has_config:
        world.save()
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        f"sys.path.insert(0, {str(ROOT)!r}); from watchdog.cli.main import main; main({arguments})"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    imported = result.stderr.split()

    assert result.returncode in (0, 1)
    assert "watchdog.cli.main" in imported
    assert [name for name in imported if name.startswith(("watchdog.store", "sqlalchemy", "sqlite3"))] == []
