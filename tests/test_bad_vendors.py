"""Vendors that hang, flood or lie. It is our blindness, it ends, and no call is lost."""

import socket
import threading
from contextlib import closing, contextmanager, suppress

import pytest

from benchmarks.soak.vendors import BadVendors
from watchdog.core.errors import OutsideError
from watchdog.vendors import http

LISTS = {"retell": "/list-calls", "vapi": "/call", "elevenlabs": "/conversations", "twilio": "/Calls.json"}
OK = b"HTTP/1.1 200 OK\r\n"


@pytest.mark.parametrize(
    ("vendor", "manner", "words"),
    [
        ("retell", "empty list", "lists no calls, although it has some"),
        ("twilio", "empty list", "lists no calls, although it has some"),
        ("retell", "endless pages", "keeps sending empty pages"),
        ("vapi", "repeating pages", "keeps sending the same page"),
        ("elevenlabs", "repeating pages", "keeps sending the same page"),
    ],
)
def test_a_log_that_misleads_is_blindness_and_loses_no_call(world, monkeypatch, vendor, manner, words):
    monkeypatch.setattr("watchdog.vendors.paging.MOST_EMPTY", 2)
    vendors = BadVendors(world.net)
    world.on("retell" if vendor == "twilio" else vendor).without_probes().start().ring(after="1s")
    world.wait("6m")
    vendors.manner, vendors.only = manner, LISTS[vendor]
    world.ring()

    world.expect_page("DEGRADED", "cannot read the call log", words, within="25m")
    assert world.status()["state"] != "ok"
    vendors.manner = None
    world.expect_page("RECOVERED", within="3m")
    assert [sorted(call["seen_by"]) for call in world.calls()] == [["platform", "twilio"]] * 2


def test_the_first_calls_that_an_empty_list_hid_are_found_later(world):
    vendors = BadVendors(world.net)
    vendors.manner = "empty list"
    world.without_probes().start().ring(after="1s")
    world.wait("30m")
    vendors.manner = None
    world.wait("5m")
    assert len(world.calls()) == 1


def test_a_vendor_that_keeps_no_calls_is_not_taken_for_a_liar(world):
    world.without_probes().start().ring(after="1s")
    world.wait("6m")
    world.net._platforms["retell"].log.__init__()
    world.expect_no_page(during="25m")


@contextmanager
def without_end(start, piece, pause):
    """Answers one request well, so that the next uses the same connection, and then never finishes."""
    over = threading.Event()

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            for reply in (OK + b"Content-Length: 0\r\n\r\n", start):
                connection.recv(9999)
                connection.sendall(reply)
            while not over.wait(pause):
                connection.sendall(piece)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        over.set()


@pytest.mark.parametrize(
    ("start", "piece", "pause"),
    [
        (b"", b"", 1),
        (OK + b"X-Slow: ", b"x", 0.01),
        (OK + b"\r\n", b" ", 0.01),
        (OK + b"\r\n", b" " * 9999, 0),
    ],
    ids=["silence", "dripping headers", "a dripping body", "a flood"],
)
def test_a_reply_without_end_is_given_up(monkeypatch, start, piece, pause):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 100_000)
    with without_end(start, piece, pause) as url, closing(http.Http("It", url)) as client:
        client.send("GET", "/")
        monkeypatch.setattr(http, "WHOLE_REPLY_SECONDS", 0.1 if pause else 600)
        with pytest.raises(OutsideError) as failure:
            client.send("POST", "/", timeout=0.3)
    assert (failure.value.temporary, failure.value.maybe_done) == (True, True)


def test_a_probe_that_an_empty_list_hides_does_not_blame_the_agent(world):
    vendors = BadVendors(world.net)
    world.line["probe"]["every"] = "10m"
    world.start().wait("3m")
    vendors.manner = "empty list"
    world.pages_during("22m")
    assert [each["concern"] for each in world.report("incidents")] == ["blindness"]
