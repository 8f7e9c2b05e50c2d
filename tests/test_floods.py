"""Webhooks that come faster than they can be read."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.world import START, post, retell_event, signed
from watchdog.vendors.retell.api import Retell


@pytest.fixture
def world(world, monkeypatch):
    monkeypatch.setattr("watchdog.intake.webhooks.FLOOD", 3)
    monkeypatch.setattr("watchdog.intake.webhooks.BATCH", 2)
    return world.without_probes().start()


def flood(world, events):
    """With the runner kept from starting anything, as if it could not keep up."""

    def send(event):
        headers = signed("retell", body := json.dumps(event).encode(), world.net, START)
        return post(f"{world.url}/hooks/platform", content=body, headers=headers).status_code

    with world.daemon.runner._dispatched, ThreadPoolExecutor(8) as pool:
        return list(pool.map(send, events))


def test_every_event_of_a_flood_is_read_once_it_is_over(world):
    assert (
        flood(world, [retell_event(START, "call_analyzed", f"call_{n % 20}") for n in range(30)])
        == [200] * 30
    )
    world.daemon.runner.settle()
    assert not world.calls()

    world.wait("1s")
    assert len(world.calls()) == 20


def test_a_flood_that_goes_on_holds_an_event_back_for_a_minute_at_most(world):
    for second in range(61):
        assert not world.calls()
        world.clock.move_to(START + timedelta(seconds=second))
        flood(world, [retell_event(START, "call_analyzed", f"call_{second}_{n}") for n in range(4)])
        world.daemon.runner.settle()

    assert "call_0_0" in [call["seen_by"]["platform"] for call in world.calls()]


def test_a_fatal_event_does_not_wait_behind_a_flood(world):
    flood(world, [retell_event(START, "call_analyzed", f"call_{n}") for n in range(12)])
    world.wait("0s")
    fatal = retell_event(START, "call_ended", "refused")
    fatal["call"] |= {"disconnection_reason": "no_valid_payment"}
    world.post_event(fatal)

    world.expect_page("no_valid_payment")
    assert len(world.calls()) < 12


def test_an_event_that_breaks_its_reader_holds_up_no_other(world, monkeypatch, caplog):
    read = Retell.read_event

    def read_or_break(self, body):
        assert b"poison" not in body
        return read(self, body)

    monkeypatch.setattr(Retell, "read_event", read_or_break)
    events = [retell_event(START, "call_analyzed", f"call_{n}") for n in range(2)]
    events[0]["call"]["tool_calls"] = ["poison"] * 1000
    flood(world, events)
    world.wait("10s")

    assert [call["seen_by"]["platform"] for call in world.calls()] == ["call_1"]
    assert "could not be read" in caplog.text
    caplog.clear()


@pytest.mark.parametrize("odd", ['"\\ud83d"', "NaN", "1e999"])
def test_json_that_only_a_lenient_reader_takes_is_still_read(world, odd):
    event = retell_event(START, "call_analyzed")
    event["call"]["tool_calls"] = ["odd"]
    assert world.post_event(json.dumps(event).replace('"odd"', odd).encode()).status_code == 200
    assert len(world.calls()) == 1
