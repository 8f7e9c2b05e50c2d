import json
import logging
import socket

import pytest

from tests import twilio_spec
from tests.support import cli
from tests.world import World


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A request that ignored `base_url` must fail here, not reach a vendor."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        assert host in ("127.0.0.1", "localhost", "::1"), f"a test tried to reach {host}"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.delenv("WATCHDOG_CONFIG", raising=False)


@pytest.fixture
def world(tmp_path, monkeypatch, caplog):
    """A clinic on the sandbox. Fails on a stray page, a crashed job or a request outside Twilio's spec."""
    caplog.set_level(logging.INFO, "watchdog")
    with World(tmp_path, monkeypatch) as world:
        yield world
    assert [page.title for page in world.unclaimed] == [], "Somebody got an unexpected page."
    records = caplog.get_records("call")
    assert [record.exc_text for record in records if record.exc_info] == []
    told = " ".join([record.getMessage() for record in records] + [page.message for page in world.net.pages])
    assert not any(secret in told for secret in (world.net.api_key, world.net.auth_token))
    twilio_spec.check_all(world.net.requests)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes an export into the working folder, which starts empty."""
    monkeypatch.chdir(tmp_path)

    def write(export, name="agent.json"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(export if isinstance(export, bytes) else json.dumps(export, indent=2).encode())
        return name

    return write


@pytest.fixture
def audit(write):
    return lambda export, *options: cli("audit", write(export), "--json", *options).json()
