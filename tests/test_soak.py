"""The soak of benchmarks/soak, in small, on the stepped clock."""

import os
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import pytest

from benchmarks.soak.ledger import CHECKS
from benchmarks.soak.story import Story
from benchmarks.soak.vendors import MANNERS
from tests.troubles import Machine

SEEDS = [int(each) for each in os.environ.get("SOAK_SEEDS", "1").split()]


class Stepped:
    """A kill is a disk that takes no more writes, and then a new daemon."""

    manners = MANNERS

    def __init__(self, world, monkeypatch):
        self.world, self.machine, self._disk_is_full = world, Machine(world, monkeypatch), False
        self.net, self.clock, self.url, self.report = world.net, world.clock, world.url, world.report
        self.outages = {"full disk": self._full_disk, "locked database": world.database_locked}

    def start(self, config):
        self.world.config |= config
        self.world.start()

    def wait(self, seconds):
        self.world.run(timedelta(seconds=round(seconds)))

    def kill(self):
        self.machine.is_full = True

    def revive(self):
        self.world.stop()
        self.machine.is_full = self._disk_is_full
        self.world.start()

    def set_clock_wrong_by(self, error):
        self.machine.error = error

    @contextmanager
    def _full_disk(self):
        self._disk_is_full = self.machine.is_full = True
        yield
        self._disk_is_full = self.machine.is_full = False


def spoilt(ledger):
    """For each check, the same ledger with one thing wrong."""
    far_from_kills = ledger.kills[-1] + timedelta(hours=1)
    return {
        "no_call_is_lost": {"calls": ledger.calls[:1]},
        "no_message_is_lost": {"backlog": []},
        "no_acknowledgement_is_lost": {"incidents": []},
        "every_outage_is_paged": {"pages": [page for page in ledger.pages if page.to != ledger.broken[0]]},
        "spend_stays_under_the_cap": {"placed": ledger.placed + 1, "admits_to_placing": ledger.placed},
        "only_a_kill_repeats_a_send": {"relayed": [replace(ledger.relayed[0], at=far_from_kills)] * 2},
        "the_agent_is_not_blamed": {"broken": []},
        "it_reports_its_own_trouble": {
            "pages": [page for page in ledger.pages if "database" not in page.title]
        },
        "it_recovers_by_itself": {"healthz": 503},
    }


@pytest.mark.on("sqlite")
@pytest.mark.parametrize("seed", SEEDS)
def test_no_promise_is_broken_and_each_check_can_fail(world, monkeypatch, seed):
    ledger = Story(Stepped(world, monkeypatch), seed, print).run(kills=4, jumps=2, manners=3)
    world.pages_during("0s")

    assert ledger.broken_promises() == {}
    for check in CHECKS:
        assert list(check(replace(ledger, **spoilt(ledger)[check.__name__]))), check.__name__
