import gc
import json
import logging
import os
import socket
from contextlib import closing
from functools import cache

import pytest
from sqlalchemy.dialects import sqlite
from sqlalchemy.util import LRUCache

from tests import postgres, twilio_spec
from tests.support import cli
from tests.world import World
from watchdog.probe.audio import listen, transcriber
from watchdog.store import database, postgres_dialect
from watchdog.store import sqlite as sqlite_file

_hear_once = cache(listen.hear)  # the sandbox makes the same bytes for the same call
ON_BOTH = {"test_store", "test_daemon"}


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Keep every test's data in PostgreSQL.")


def pytest_configure(config):
    config.addinivalue_line("markers", "on(*databases): run on sqlite, on postgres, or on both")


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        if marked := metafunc.definition.get_closest_marker("on"):
            metafunc.parametrize("backend", marked.args)
        elif metafunc.config.option.postgres:
            metafunc.parametrize("backend", ["postgres"])
        elif metafunc.definition.path.stem in ON_BOTH:
            metafunc.parametrize("backend", ["sqlite", "postgres"])


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture(scope="session")
def postgres_server():
    if not postgres.programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's server is not installed.")
    with closing(postgres.Server()) as server:
        yield server


@pytest.fixture
def new_postgres(postgres_server):
    """Makes databases that last for one test, and returns the URL of each."""
    urls = []

    def create(*how):
        urls.append(postgres_server.create(*how))
        return urls[-1]

    yield create
    for url in urls:
        postgres_server.drop(url)


@pytest.fixture
def database_url(backend, request, tmp_path):
    if backend == "postgres":
        return request.getfixturevalue("new_postgres")()
    return f"sqlite:///{tmp_path}/watchdog.db"


@pytest.fixture(scope="session", autouse=True)
def quick_start(tmp_path_factory):
    """Hundreds of tests each start a watchdog: migrate and compile once; spare the disk and the collector."""
    with closing(database.Database(tmp_path_factory.mktemp("blank") / "watchdog.db")) as db, db.read() as tx:
        tables = "\n".join(tx.connection().connection.iterdump())
    migrate, configure = database.migrate, sqlite_file._configure

    def from_the_copy_if_new(engine):
        if engine.name == "sqlite":
            with closing(engine.raw_connection()) as connection:
                if not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
                    connection.executescript(tables)
        migrate(engine)

    def without_flushing(connection, record):
        configure(connection, record)
        connection.execute("PRAGMA synchronous=OFF")

    gc.freeze()
    gc.set_threshold(50_000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "migrate", from_the_copy_if_new)
        patch.setattr(sqlite_file, "_configure", without_flushing)
        # SQLAlchemy keeps compiled statements by dialect, of which each engine has its own.
        for dialect in (sqlite.dialect, postgres_dialect.Dialect):
            patch.setattr(dialect, "__eq__", lambda one, other: type(one) is type(other))
            patch.setattr(dialect, "__hash__", lambda _: 0)
        shared = {"compiled_cache": LRUCache(2000)}
        patch.setitem(database._ENGINE_OPTIONS, "execution_options", shared)
        yield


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
def world(tmp_path, monkeypatch, caplog, backend, database_url):
    """A clinic on the sandbox. Fails on a stray page, a crashed job or a request outside Twilio's spec."""
    caplog.set_level(logging.INFO, "watchdog")
    monkeypatch.setattr(listen, "hear", _hear_once)
    monkeypatch.setattr(transcriber, "transcriber", lambda: None)  # as without the speech extra
    with World(tmp_path, monkeypatch) as world:
        if backend == "postgres":
            world.config["database"] = database_url
        yield world
    assert [page.title for page in world.unclaimed] == [], "Somebody got an unexpected page."
    records = caplog.get_records("call")
    assert [record.exc_text for record in records if record.exc_info] == []
    told = " ".join([record.getMessage() for record in records] + [page.message for page in world.net.pages])
    assert not any(secret in told for secret in (world.net.api_key, world.net.auth_token, postgres.PASSWORD))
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
