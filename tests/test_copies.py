"""Two copies of the watchdog on one PostgreSQL database."""

import json
import threading
from collections import Counter
from contextlib import closing, contextmanager
from datetime import UTC, datetime

import pytest

from tests.stubs import stub_server
from tests.test_daemon import real_process
from tests.world import post, signed, unpaid_event
from watchdog.config.load import load_settings
from watchdog.daemon.config_file import ConfigFile
from watchdog.daemon.daemon import Daemon
from watchdog.jobs.runner import Runner

pytestmark = pytest.mark.on("postgres")


@contextmanager
def second_copy(world):
    """While it runs, the two race for whatever falls due."""
    with (
        closing(Daemon(load_settings(world.config_file), world.clock, serving=True)) as other,
        other.watching(),
    ):
        settles = [other.runner.settle, world.daemon.runner.settle]

        def settle_both():
            other.runner.wake()
            settles.reverse()
            for settle in settles * 2:
                settle()
            if world.sql("SELECT 1 FROM jobs WHERE leased_by IS NOT NULL"):
                settle_both()

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(world.daemon.runner, "settle", settle_both)
            settle_both()
            yield other


def test_two_copies_share_an_outage_and_repeat_no_probe_or_page(world, monkeypatch):
    done_by, run = Counter(), Runner._run
    world.start().wait("2m")
    monkeypatch.setattr(Runner, "_run", lambda runner, job: (done_by.update([runner]), run(runner, job)))
    with second_copy(world):
        world.net.set_fault("mute-agent")
        world.expect_page("DOWN", within="35m")
        world.net.clear_fault("mute-agent")
        world.expect_page("RECOVERED", within="10m")
        world.expect_no_page(during="1m")

    assert len(done_by) == 2
    dialled = [purpose for (purpose,) in world.sql("SELECT purpose FROM probes ORDER BY id")]
    assert (dialled, len(world.net.placed)) == (["routine", "routine", "confirmation", "recovery"], 4)


def test_a_copy_that_comes_and_goes_is_no_news_and_has_the_same_token(world, caplog):
    world.with_every_page().start().wait("2m")
    for _ in range(2):
        world.sql(
            f"UPDATE runs SET seen_at = '{world.clock.now()}' WHERE id = 1"
        )  # its pulse is in real time
        world.wait("10s")
        with second_copy(world) as other:
            assert other.context.settings.api_token == world.daemon.context.settings.api_token
        world.wait("6m")

    assert (len(world.net.placed), "Nothing was watched" in caplog.text) == (1, False)


def test_a_bad_config_is_told_once(world):
    file = world.without_probes().start().config_file
    with second_copy(world) as other:
        followers = [(ConfigFile(file), daemon) for daemon in (world.daemon, other)]
        file.write_text("lines: [")
        for follower, daemon in followers * 2:
            follower.follow(daemon)
        world.expect_page("the changed config is not used", within="1s")
        world.expect_no_page(during="1m")


def test_the_page_that_a_killed_copy_was_sending_goes_out_within_30_seconds(world):
    world.clock._now = datetime.now(UTC)  # copies must agree on the time
    sending, killed, tries = threading.Event(), threading.Event(), []

    def hold_the_first(request):
        tries.append(request.path)
        sending.set()
        killed.wait(30)
        return ({},)

    with stub_server(world.clock, hold_the_first) as url:
        world.config["people"]["engineer"]["notify"] = url.replace("http", "json") + "?rto=30"
        with real_process(world.without_probes()) as (process, watchdog):
            body = json.dumps(unpaid_event(now := datetime.now(UTC))).encode()
            post(f"{watchdog}/hooks/platform", content=body, headers=signed("retell", body, world.net, now))
            assert sending.wait(30)
            world.clock.move_to(datetime.now(UTC))
            world.start()
            assert len(tries) == 1
            process.kill()
            process.wait()
        killed.set()
        world.wait("30s")

    assert (len(tries), world.report("status")["pages_owed"]) == (2, 0)
