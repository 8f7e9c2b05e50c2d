"""Junk from a vendor, in an event, a reply or a TwiML document, stops nothing. See docs/limits.md."""

import json
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest

from tests.junk import damaged, mutants
from tests.routes import RECORD, STAFF, dial, twiml
from tests.stubs import stub_server
from tests.test_take_message import request_of
from tests.world import AGENT, PLATFORMS, START, retell_event
from watchdog.core.errors import OutsideError
from watchdog.vendors.http import Http
from watchdog.vendors.twilio.scripts import NotTwiml, read_twiml


@pytest.fixture
def world(world):
    return world.without_probes().poll_every("1d")


@pytest.mark.parametrize("platform", PLATFORMS)
def test_mangled_events_and_messages_are_stored_or_refused(world, platform):
    """The fixture fails on any job that crashes over one later."""
    world.ring(name="Pat Example", faults=["tool-404"])
    world.on(platform, webhooks=True).start().wait("2m")
    events, statuses = [json.loads(callback.body) for callback in world.net.callbacks], Counter()
    for path, bodies in {"": events, "/take-message": [request_of(platform)]}.items():
        statuses.update(world.post_event(each, path=path).status_code for each in mutants(bodies, 12))
    world.pages_during("10s")

    assert set(statuses) <= {200, 400}
    assert statuses[200] > 12
    assert world.backlog()


@pytest.mark.parametrize("vendor", [*PLATFORMS, "twilio"])
def test_mangled_replies_are_read_or_called_garbled(world, monkeypatch, vendor):
    world.ring(name="Pat Example")
    world.on("retell" if vendor == "twilio" else vendor).start().wait("2m")
    world.daemon.runner.stop()
    source = world.daemon.context.vendors.sources["twilio" if vendor == "twilio" else "platform"]
    since, now, replies, send = START - timedelta(hours=1), world.clock.now(), {}, Http.send
    [call] = source.list_calls(since, None, now).calls
    readings = [lambda: source.list_calls(since, None, now), lambda: source.fetch_call(call.vendor_id, now)]
    if vendor != "twilio":
        readings += [source.bindings, lambda: source.fetch_agent(world.phone.agent_id, AGENT)]

    def recording(http, method, path, **request):
        status, body = send(http, method, path, **request)
        replies[path] = json.loads(body)
        return status, body

    for reading in readings:
        replies.clear()
        monkeypatch.setattr(Http, "send", recording)
        reading()
        read = 0
        for mutant in mutants([replies], 50):
            monkeypatch.setattr(
                Http,
                "send",
                lambda _, __, path, sent=mutant, **___: (200, json.dumps(sent.get(path)).encode()),
            )
            with suppress(OutsideError):
                read += reading() is not None
        assert read > 10


@pytest.mark.parametrize(
    "junk",
    [
        {"from": 1},
        {"status": []},
        {"start_time": "Mon, 01 Jan 9999 00:00:00 +0000"},
        {"sid": "CA\ud800"},
        {"sid": ["CA"]},
    ],
    ids=str,
)
def test_one_odd_entry_in_twilios_log_hides_no_other(world, junk):
    entry = {"direction": "inbound", "to": AGENT, "status": "completed", "duration": "30"}
    entry["start_time"] = "Tue, 02 Mar 2027 13:59:00 +0000"
    page = {"calls": [entry | {"sid": "CA1"} | junk, entry | {"sid": "CA2"}], "next_page_uri": None}
    with stub_server(world.clock, lambda _: (page,)) as url:
        world.config["accounts"]["twilio"]["base_url"] = url
        del world.line["agent"]
        calls = world.start().calls()

    assert len(calls) == (1 if junk == {"sid": ["CA"]} else 2)


def test_damaged_twiml_is_read_or_refused():
    verbs = '<Gather action="/a"><Say loop="0">Hello.</Say></Gather>', dial("<Sip>sip:a@b</Sip>", action="b")
    onward = '<Connect><Stream url="wss://a"/></Connect><Redirect method="get">//a/b</Redirect>'
    document = f'<?xml version="1.0" encoding="UTF-8"?>{twiml(*verbs, RECORD, onward)}'.encode()
    acts = []
    for content in damaged([document], 3000):
        with suppress(NotTwiml):
            acts += read_twiml(content, "http://127.0.0.1/").acts.values()

    assert len(acts) > 500
    assert {act.method for act in acts} == {"GET", "POST"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_twiml_may_not_define_entities(encoding):
    plain = twiml(dial(STAFF))
    assert read_twiml(plain.encode(encoding), "").acts
    with pytest.raises(NotTwiml):
        read_twiml(
            f'<!DOCTYPE Response [<!ENTITY all "{dial(STAFF)}">]>{twiml("&all;")}'.encode(encoding), ""
        )


@pytest.mark.parametrize(("pauses", "gets"), [(7900, "staff"), (8000, "dead-air")])
def test_the_longest_twiml_is_followed_to_its_end(world, pauses, gets):
    world.on("vapi").line["staff_numbers"] = [STAFF]
    document = twiml("<Pause/>" * pauses, dial(STAFF), RECORD)
    world.net.number(world.phone).voice_fallback_url = world.net.add_bin(document)

    assert world.report("route", "clinic")["if_down"]["platform"] == gets


def test_an_event_nested_beyond_the_parser_is_refused_and_one_just_within_is_read(world):
    world.start()
    body = json.dumps(retell_event(START, collected_dynamic_variables={"deep": "HERE"}))
    statuses = [
        world.post_event(body.replace('"HERE"', "[" * depth + "]" * depth).encode()).status_code
        for depth in (100_000, 900)
    ]

    assert (statuses, len(world.calls())) == ([400, 200], 1)
