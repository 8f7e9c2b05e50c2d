"""Who watches the watchdog."""

import stat
import threading
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.stubs import stub_server
from tests.world import get
from watchdog.daemon.handlers import HANDLERS
from watchdog.jobs.kinds import Kind
from watchdog.vendors import status_pages


@pytest.fixture
def beats(world):
    received = []
    with stub_server(world.clock, lambda request: received.append(request.at) or ({},)) as url:
        world.config["heartbeat"] = f"{url}/beat"
        del world.line["agent"]["id"]
        world.without_probes()
        yield received


def health(world, beats):
    """What /healthz says, provided that the heartbeat agrees."""
    reply = get(f"{world.url}/healthz")
    assert (reply.status_code == 200) == (world.clock.now() - beats[-1] <= timedelta(minutes=1))
    return reply.json()["why"]


def test_alert_loop_dead(world, beats):
    world.start().wait("2m")
    assert (health(world, beats), len(beats)) == ([], 3)

    world.daemon.runner.stop()
    world.pass_unwatched("2m")
    assert health(world, beats) == ["No job is being started."]


def test_an_alert_that_reaches_nobody_stops_the_heartbeat_until_one_does(world, beats):
    world.net.set_fault("inbox-down")
    world.start().break_account().wait("8m")
    assert health(world, beats) == ["An alert has reached nobody."]

    world.net.clear_fault("inbox-down")
    world.expect_page("DOWN", within="1m")
    world.wait("1m")
    assert health(world, beats) == []


def test_one_broken_address_or_account_is_not_our_failure_but_every_log_is(world, beats):
    world.config["people"]["engineer"]["notify"].append(world.net.url.replace("http", "json") + "/nowhere")
    world.start().net.set_fault("platform-api-down")
    world.expect_page("cannot read the call log", within="25m")
    world.wait("8m")
    assert health(world, beats) == []

    world.net.set_fault("twilio-api-down")
    world.pages_during("25m")
    assert health(world, beats) == ["No call log can be read."]


def test_a_sender_that_hangs_for_good_is_noticed(world, beats, monkeypatch):
    hanging, release = threading.Event(), threading.Event()
    monkeypatch.setitem(HANDLERS, Kind.SEND_PAGE, lambda *_: (hanging.set(), release.wait(30))[0])
    runner = world.start().daemon.runner
    monkeypatch.setattr(runner, "settle", lambda: None)
    world.break_account()
    assert hanging.wait(30)
    world.pass_unwatched("6m")

    assert "Delivery has been stuck for over 5 min." in get(f"{world.url}/healthz").json()["why"]
    release.set()


@pytest.mark.on("sqlite")
def test_metrics_need_the_token_which_is_made_once_and_kept_private(world):
    world.net.set_fault("mute-agent")
    world.net.set_fault("inbox-down")
    world.start().wait("4m")
    token = (file := world.folder / "watchdog.token").read_text().strip()
    world.restart()

    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert [
        get(f"{world.url}/metrics", headers=each).status_code for each in ({}, {"Authorization": "Bearer x"})
    ] == [401, 401]
    text = get(f"{world.url}/metrics", headers={"Authorization": f"Bearer {token}"}).text
    samples = (each for family in text_string_to_metric_families(text) for each in family.samples)
    values = {(each.name.removeprefix("watchdog_"), *each.labels.values()): each.value for each in samples}
    assert (values["lines", "down"], values["open_incidents", "false", "down"], values["pages_owed",]) == (
        1,
        1,
        1,
    )
    assert values["probes_total",] == len(world.net.placed)
    assert 0.05 < values["probe_spend_dollars_total",] < 1
    assert values["delivery_failures_total",] > 3
    assert values["queue_age_seconds", "delivery"] == 0


def test_a_restart_says_once_how_long_we_were_blind(world):
    world.with_every_page().without_probes().start().wait("10m")
    world.restart(after="1m")
    world.expect_no_page()

    world.restart(after="3h")
    world.expect_page("blind for 3 h", "from 09:11 EST")
    world.restart()
    world.expect_no_page(during="5m")


def test_the_gaps_between_rounds_from_cron_are_no_news_but_missed_rounds_are(world):
    world.with_every_page().without_probes()
    for gap in ("30m", "30m", "3h"):
        world.cli("run", "--once")
        assert world.unclaimed == []
        world.pass_unwatched(gap)

    world.cli("run", "--once")
    world.expect_page("blind for 3 h")


SUMMARY = {"incidents": [{"name": "SMS delays to one network"}, {"name": "Inbound calls failing"}]}
FEED = "<rss><channel><item><title>Inbound calls failing</title><pubDate>{}</pubDate></item></channel></rss>"


@pytest.mark.parametrize(
    ("path", "reply", "is_told"),
    [
        ("/summary.json", SUMMARY, True),
        ("/summary.json", {"incidents": []}, False),
        ("/summary.json", b"<html>", False),
        ("/feed.rss", FEED.format("Tue, 02 Mar 2027 13:50:00 GMT").encode(), True),
        ("/feed.rss", FEED.format("Mon, 01 Mar 2027 13:50:00 GMT").encode(), False),
        ("/feed.rss", FEED.format("soon").encode(), False),
    ],
)
def test_a_status_page_is_context_and_never_the_verdict(world, monkeypatch, path, reply, is_told):
    with stub_server(world.clock, lambda request: (reply,)) as url:
        monkeypatch.setitem(status_pages.PAGES, "retell", ("Retell", url + path))
        monkeypatch.setattr("watchdog.incidents.status_pages._providers", lambda *_: {"retell"})
        world.with_every_page().without_probes().start().expect_no_page(during="15m")

        assert "status page" not in world.break_account().expect_page("DOWN").message
        reminder = world.expect_page("STILL DOWN", "Layer: platform", within="15m")
    assert ('Retell\'s status page reports "Inbound calls failing".' in reminder.message) == is_told


def test_cron_stops_the_heartbeat_when_no_log_can_be_read(world):
    beats = []
    with stub_server(world.clock, lambda request: beats.append(request.at) or ({},)) as url:
        world.config["heartbeat"] = f"{url}/beat"
        del world.line["agent"]["id"]
        world.without_probes().cli("run", "--once")
        world.net.set_fault("platform-api-down")
        world.net.set_fault("twilio-api-down")
        for _ in range(6):
            world.pass_unwatched("10m")
            world.cli("run", "--once")
    for _ in world.config["accounts"]:
        world.expect_page("cannot read the call log")
    assert len(beats) <= 3
