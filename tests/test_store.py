"""The database's format, and the links kept in it."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine
from sqlmodel import SQLModel

from tests.postgres import location
from tests.support import ROOT
from tests.world import START
from watchdog.store import links
from watchdog.store.database import Database


@pytest.fixture
def db(database_url):
    with closing(Database(location(database_url))) as db:
        yield db


def test_the_migrations_make_exactly_the_tables_that_the_code_expects(db, database_url):
    # Our PostgreSQL dialect widens types, and is not fit to read the catalogue.
    with create_engine(database_url, poolclass=NullPool).connect() as connection:
        stored = MigrationContext.configure(connection, opts={"compare_type": db.file is not None})
        assert compare_metadata(stored, SQLModel.metadata) == []


def test_a_newer_database_is_refused_and_left_alone(world):
    world.cli("incidents")
    world.sql("UPDATE alembic_version SET version_num = '9999'")
    result = world.cli("run", "--once")

    assert (result.code, "newer release" in result.err, world.sql("SELECT * FROM jobs")) == (2, True, [])


@pytest.mark.on("sqlite")
def test_a_file_that_is_no_database_is_refused_and_left_alone(world):
    (file := world.folder / "watchdog.db").write_text("These are somebody's notes.")
    result = world.cli("status")

    assert (result.code, "not a database" in result.err, file.read_text()) == (
        2,
        True,
        "These are somebody's notes.",
    )


def test_an_event_that_cannot_be_stored_is_not_acknowledged(world, monkeypatch):
    monkeypatch.setattr("watchdog.store.database.BUSY_SECONDS", 0)
    world.without_probes().start()
    with world.database_locked():
        monkeypatch.setattr(world.daemon.runner, "settle", lambda: None)

        assert world.post_event({"event": "ping"}).status_code == 503


def test_a_link_opens_one_thing_until_it_expires_or_is_revoked(db):
    with db.write() as tx:
        token = links.issue(tx, "probe", "7", expires_at=START + timedelta(hours=1))
        assert links.subject_of(tx, "probe", token, START) == "7"
        assert links.subject_of(tx, "runbook", token, START) is None
        assert links.subject_of(tx, "probe", token, START + timedelta(hours=1)) is None
        for forged in (token[:-3], "1", "", "1.é", "9" * 30, "٣.x"):
            assert links.subject_of(tx, "probe", forged, START) is None

        links.revoke(tx, "probe", "7")
        links.issue(tx, "probe", "8", expires_at=START + timedelta(hours=1))  # takes the same id
        assert links.subject_of(tx, "probe", token, START) is None


def test_a_locked_database_is_a_clear_error(world, monkeypatch):
    monkeypatch.setattr("watchdog.store.database.BUSY_SECONDS", 0)
    world.cli("incidents")
    with world.database_locked():
        result = world.cli("run", "--once")

    assert (result.code, "lock" in result.err.splitlines()[1]) == (2, True)


@pytest.mark.on("sqlite")
def test_a_database_of_the_first_release_opens_whole_and_carries_on(world):
    with closing(sqlite3.connect(world.folder / "watchdog.db")) as old:
        old.executescript((ROOT / "tests/data/format-0001.sql").read_text())
    tables = [name for (name,) in world.sql("SELECT name FROM sqlite_master WHERE type = 'table'")]
    before = {name: world.sql(f"SELECT * FROM {name}") for name in tables if name != "alembic_version"}
    world.pass_unwatched("40m")

    assert (world.status()["state"], len(world.calls()), len(world.status()["findings"])) == ("down", 1, 1)
    for name, rows in before.items():
        assert [row[: len(rows[0])] for row in world.sql(f"SELECT * FROM {name}")] == rows

    world.start().expect_page("RECOVERED", within="10m")
