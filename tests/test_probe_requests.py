"""Read-only requests to the services behind an agent."""

import threading
from types import SimpleNamespace

import pytest

from watchdog.sandbox.server import Response, Server

SLOTS = Response({"slots": ["09:30"]})


@pytest.fixture
def serve(world):
    """Starts a service, and has the clinic ask it."""
    servers = []

    def serve(name="calendar", **keys):
        service = SimpleNamespace(asked=[], reply=SLOTS)

        def respond(request):
            service.asked.append(request)
            return service.reply() if callable(service.reply) else service.reply

        servers.append(server := Server(0, world.clock, respond))
        server.start()
        service.url = f"http://127.0.0.1:{server.port}/webhook/s3cret-path?key=a@s3cret-query"
        request = {"url": service.url, "headers": {"Authorization": "Bearer s3cret-token"}, "expect": "slots"}
        world.line["probe"].setdefault("requests", {})[name] = request | keys
        return service

    world.without_probes().poll_every("1h")
    yield serve
    for server in servers:
        server.stop()


@pytest.mark.parametrize(
    ("reply", "saying"),
    [
        (Response({"message": "Invalid JWT s3cret-token"}, 401), "HTTP 401: its token has expired"),
        (Response({"error": "Access token has expired"}), "reports a failure: its token has expired"),
        (Response({"message": "The webhook s3cret-path is not registered."}, 404), "answered HTTP 404."),
        (Response(b" " * 1_100_000 + b"slots"), "without the expected words"),
        (Response(b"", 302, {"Location": "/login"}), "a redirect, which is not followed"),
    ],
)
def test_a_failing_service_is_named_without_its_secrets_and_seen_to_recover(
    world, serve, caplog, reply, saying
):
    service = serve()
    service.reply = reply

    world.start().expect_page("DEGRADED", "request calendar", saying, "Layer: tools", within="2m")
    assert len(service.asked) == 3
    assert "s3cret" not in caplog.text + world.cli("incidents", "--json").out + world.cli("status").out
    service.reply = SLOTS
    world.expect_page("RECOVERED", within="6m")


def test_blips_page_nobody_and_one_good_reply_does_not_end_an_outage(world, serve):
    service, down = serve(), Response(b"", 503)
    service.reply = lambda: down if len(service.asked) % 3 else SLOTS
    world.start().expect_no_page(during="10m")

    service.reply = down
    world.expect_page("HTTP 503", within="3m")
    service.reply = lambda: down if len(service.asked) % 2 else SLOTS
    world.expect_no_page(during="15m")


def test_a_body_is_posted_with_fresh_dates_and_no_cookies_and_a_restart_adds_no_request(world, serve):
    service = serve(body='{"from": "{today}", "until": {next_week_ms}, "keep": "{this}"}', every="10m")
    service.reply = Response(SLOTS.body, headers={"Set-Cookie": "session=1"})
    world.start().wait("5m")
    world.restart()
    world.wait("7m")

    first, _, last = service.asked
    assert first.body == b'{"from": "2027-03-02", "until": 1804600800000, "keep": "{this}"}'
    sent = [last.headers[name] for name in ("Authorization", "Content-Type", "Cookie")]
    assert (last.method, sent) == ("POST", ["Bearer s3cret-token", "application/json", None])


def test_a_hanging_host_holds_up_no_other_and_is_reported_as_slow(world, serve):
    hanging, other = serve("hanging", within="1s"), serve("other")
    entered, released, overtaken = threading.Event(), threading.Event(), []
    hanging.reply = lambda: (entered.set(), released.wait(5), SLOTS)[-1]
    other.reply = lambda: (overtaken.append(entered.wait(0.5)), SLOTS)[-1]

    world.start().expect_page("request hanging", "did not answer within 1 s", within="2m")
    released.set()
    assert overtaken[0]


def test_a_request_that_leaves_the_config_takes_its_incident_along(world, serve):
    serve().reply, _ = Response(b"", 500), serve("other")
    world.start().expect_page("request calendar", within="2m")

    del world.line["probe"]["requests"]["calendar"]
    world.restart()
    world.expect_page("CLOSED", "no longer in the config")


@pytest.mark.parametrize(
    ("keys", "saying"),
    [
        ({"headers": {"X-Key": "s3cret\nX-Other: 1"}}, "header X-Key"),
        ({"headers": {"X Key": "s3cret"}}, "header's name"),
        ({"url": "file:///s3cret"}, "not a web address"),
        ({"every": "5s"}, "out of range"),
        ({"body": {"day": "s3cret"}}, "body takes a single value"),
    ],
)
def test_a_mistake_in_a_request_is_named_and_not_quoted(world, serve, keys, saying):
    serve(**keys)
    result = world.cli("status")

    assert (result.code, saying in result.err, "s3cret" in result.err) == (2, True, False)
