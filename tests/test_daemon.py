"""The watchdog as a process: starting, stopping, being killed, and running from cron."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

from tests.stubs import stub_server
from tests.world import get, post, signed, unpaid_event
from watchdog.config.load import load_settings
from watchdog.daemon.daemon import Daemon
from watchdog.daemon.lookout import Lookout

WATCHDOG = Path(sys.executable).with_name("watchdog")


@contextmanager
def real_process(world):
    """`watchdog run` on the real clock, and its URL."""
    world.config["listen"] = "127.0.0.1:0"
    world.net._server.clock = SimpleNamespace(now=lambda: datetime.now(UTC))  # it checks its own by this
    command = [WATCHDOG, "run", "--config", world.save().config_file]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(
                found[1] for line in process.stderr if (found := re.search(r"on ([\d.]+:\d+)", line))
            )
            yield process, f"http://{address}"
        finally:
            process.kill()
            world.net._server.clock = world.clock


def test_a_hundred_pages_owed_survive_kill_9_with_the_receiver_down(world):
    people, delivered = [f"person{n}" for n in range(100)], []
    receiver_up, half_tried, refused = threading.Event(), threading.Event(), set()

    def receive(request):
        if receiver_up.is_set():
            delivered.append(request.path[1:])
            return ({},)
        refused.add(request.path)
        if len(refused) >= 50:
            half_tried.set()
        return {}, 503

    with stub_server(world.clock, receive) as url:
        world.config["people"] = {
            name: {"notify": f"{url.replace('http', 'json')}/{name}"} for name in people
        }
        world.config["on_call"] = {"default": [{"notify": people}]}
        with real_process(world.without_probes()) as (process, watchdog):
            body = json.dumps(unpaid_event(now := datetime.now(UTC))).encode()
            assert post(
                f"{watchdog}/hooks/platform", content=body, headers=signed("retell", body, world.net, now)
            ).is_success
            assert half_tried.wait(30)
            process.send_signal(signal.SIGKILL)
            process.wait()

        receiver_up.set()
        world.clock.move_to(datetime.now(UTC))
        world.start().wait("20s")

    assert sorted(set(delivered)) == sorted(people)
    assert world.report("status")["pages_owed"] == 0


def test_sigterm_lets_a_page_in_flight_finish_and_exits_cleanly(world):
    sending, terminated, received = threading.Event(), threading.Event(), []

    def receive_slowly(request):
        sending.set()
        terminated.wait(3)
        received.append(request.path)
        return ({},)

    with stub_server(world.clock, receive_slowly) as url:
        world.config["people"]["engineer"]["notify"] = url.replace("http", "json")
        with real_process(world.without_probes()) as (process, watchdog):
            assert get(f"{watchdog}/healthz").status_code in (200, 503)
            body = json.dumps(unpaid_event(now := datetime.now(UTC))).encode()
            post(f"{watchdog}/hooks/platform", content=body, headers=signed("retell", body, world.net, now))
            assert sending.wait(30)
            process.terminate()
            next(line for line in process.stderr if "Finishing" in line)
            terminated.set()
            assert (process.wait(20), "Traceback" in process.stderr.read()) == (0, False)

    assert len(received) == 1
    assert world.sql("SELECT count(*) FROM pages WHERE sent_at IS NOT NULL") == [(1,)]
    assert world.sql("SELECT key FROM jobs WHERE leased_until IS NOT NULL") == []


def test_one_run_probes_with_inline_twiml_and_waits_for_the_verdict(world):
    world.add_weeks_of_calls(weeks=1, per_day=3)
    result = world.taking_turns().cli("run", "--once", "--json")

    assert (result.code, result.json()["lines"][0]["state"]) == (0, "ok")
    assert ["<Gather" in call.twiml for call in world.net.placed] == [False]
    assert len(world.calls()) == 15
    assert (world.cli("run", "--once").code, len(world.net.placed)) == (0, 1)


def test_runs_from_cron_confirm_page_and_announce_the_recovery(world):
    world.net.set_fault("mute-agent")
    assert world.cli("run", "--once").code == 1
    world.expect_page("DOWN")

    world.net.clear_fault("mute-agent")
    world.pass_unwatched("5m")
    assert world.cli("run", "--once").code == 0
    world.expect_page("RECOVERED")


def test_one_run_ends_however_short_the_interval_and_leaves_undelivered_pages_to_the_next(world):
    world.line["probe"]["every"] = "1m"
    world.net.set_fault("mute-agent")
    world.net.set_fault("inbox-down")
    began = world.clock.now()

    assert "1 page not delivered" in world.cli("run", "--once").out
    assert world.clock.now() - began < timedelta(minutes=3)
    world.net.clear_fault("inbox-down")
    world.cli("run", "--once")
    world.expect_page("DOWN")


def test_one_run_that_could_not_check_says_so(world):
    world.net.set_fault("twilio-bad-credentials")
    result = world.cli("run", "--once")

    assert (result.code, "rejected the credentials" in result.out) == (2, True)


def test_an_interrupted_probe_is_finished_by_the_next_command(world):
    world.interrupted = lambda: bool(world.net.placed)
    assert "without dialling again" in world.cli("probe", "clinic").err

    world.interrupted = lambda: False
    assert (world.report("probe", "clinic")["outcome"], len(world.net.placed)) == ("pass", 1)


def test_overlapping_runs_on_a_new_database_dial_and_page_once(world):
    world.net.set_fault("unpaid")
    settings, jumping = load_settings(world.save().config_file), threading.Lock()

    def run_once(_):
        with closing(Daemon(settings, world.clock, serving=False)) as daemon:

            def wait():
                daemon.runner.settle()
                with jumping:
                    if not world.sql("SELECT 1 FROM jobs WHERE leased_by IS NOT NULL"):
                        world.pass_unwatched("1s")
                return True

            Lookout(daemon).watch_once(wait)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run_once, range(4)))

    assert len(world.net.placed) == 1
    world.expect_page("refusing calls")


def test_nothing_but_health_answers_without_credentials(world):
    world.start()

    for path in ("/", "/docs", "/openapi.json", "/hooks/platform", "/probes/1.x/0", "/page/1.x", "/ring/1.x"):
        assert get(world.url + path).status_code in (404, 405)


def test_a_port_in_use_is_a_clear_error(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        world.config["listen"] = f"127.0.0.1:{taken.getsockname()[1]}"
        result = world.cli("run")

    assert (result.code, "Could not listen" in result.err) == (2, True)


def test_status_never_vouches_for_a_line_without_fresh_proof(world):
    assert (world.cli("status").code, world.status()["state"]) == (1, "unknown")
    world.start().wait("2m")
    assert world.cli("status").code == 0

    world.stop()
    world.pass_unwatched("1h")
    assert "Is the watchdog running?" in world.cli("status").out
    assert "Did you mean clinic?" in world.cli("status", "clinc").err
