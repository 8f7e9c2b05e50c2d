"""`watchdog db`: backups, the way back, and the move to another database."""

import sqlite3
from contextlib import closing

import pytest
from sqlmodel import SQLModel

from tests.postgres import PASSWORD, location
from tests.support import ROOT
from tests.world import START, get, link_in
from watchdog.store import backlog, copy
from watchdog.store.database import Database

on_both = pytest.mark.on("sqlite", "postgres")


def contents(url):
    with closing(Database(location(url))) as db, db.read() as tx:
        tables = [table for table in SQLModel.metadata.sorted_tables if table.name != "api_token"]
        return {table.name: tx.exec(table.select().order_by(*table.primary_key)).all() for table in tables}


def new_entry(url, *, kept):
    with closing(Database(location(url))) as db, db.write() as tx:
        (entry := backlog.Entry(line="clinic", number="\0\uffff0", opened_at=START)).insert(tx)
        if not kept:
            tx.delete(entry)
    return entry.id


def in_an_outage(world):
    """Returns the link in its page."""
    world.taking_turns().without_probes().start().break_account()
    return link_in(world.expect_page("DOWN"))


def carries_on(world, link, token):
    world.start().expect_no_page(during="1m")
    assert "Example Dental" in get(link).text
    assert get(f"{world.url}/metrics", headers={"Authorization": f"Bearer {token}"}).is_success
    world.mend_account().expect_page("RECOVERED")


def test_the_move_to_postgresql_keeps_every_row_link_and_token_and_reuses_no_id(world, new_postgres):
    old, new = f"sqlite:///{world.folder}/watchdog.db", new_postgres("")
    world.config["database"] = old
    link, token = in_an_outage(world), world.report("db", "token")["api_token"]
    assert "A watchdog is running" in world.cli("db", "copy", new).err
    world.stop()
    new_entry(old, kept=True)
    gone, before = new_entry(old, kept=False), contents(old)
    result = world.cli("db", "copy", new, "--json")

    assert (result.code, PASSWORD in result.out + result.err) == (0, False)
    assert contents(new) == contents(old) == before
    assert result.json()["rows"]["pages"] == len(before["pages"]) == 1
    assert new_entry(new, kept=False) == gone + 1
    world.config["database"] = new
    world.sql("DELETE FROM backlog WHERE id NOT IN (SELECT entry_id FROM backlog_calls)")
    carries_on(world, link, token)


@on_both
def test_a_backup_taken_while_running_brings_everything_back(world, backend, database_url, request):
    link, token = in_an_outage(world), world.report("db", "token")["api_token"]
    gone = new_entry(database_url, kept=False)
    (safe := world.folder / "safe").mkdir()
    file = safe / "monday?.db"
    assert world.cli("db", "backup", file).code == 0
    world.stop()
    saved = file.read_bytes()
    assert (list(safe.iterdir()), file.stat().st_mode & 0o777) == ([file], 0o600)

    assert "already holds data" in world.cli("db", "restore", file).err
    world.config["database"] = new = (
        request.getfixturevalue("new_postgres")()
        if backend == "postgres"
        else f"sqlite:///{world.folder}/new/x.db"
    )
    assert world.report("db", "restore", file)["rows"]["incidents"] == 1
    assert (list(safe.iterdir()), file.read_bytes() == saved) == ([file], True)
    assert new_entry(new, kept=False) == gone + 1
    carries_on(world, link, token)


@pytest.mark.on("postgres")
def test_a_backup_is_of_one_moment(world, database_url, monkeypatch):
    new_entry(database_url, kept=True)
    stream = copy._stream
    monkeypatch.setattr(copy, "_stream", lambda *which: (world.sql("DELETE FROM backlog"), stream(*which)))

    assert world.report("db", "backup", world.folder / "backup.db")["rows"]["backlog"] == 1


@on_both
def test_a_backup_replaces_nothing_and_leaves_nothing_when_it_fails(world, database_url, monkeypatch):
    new_entry(database_url, kept=True)
    (safe := world.folder / "safe").mkdir()
    (taken := safe / "taken.db").write_text("Last week's.")
    assert "already exists" in world.cli("db", "backup", taken).err
    assert "No such file or directory" in world.cli("db", "backup", safe / "absent/new.db").err

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    result = world.cli("db", "backup", safe / "new.db")
    assert (result.code, "No space left" in result.err) == (2, True)
    assert (list(safe.iterdir()), taken.read_text()) == ([taken], "Last week's.")


@on_both
def test_a_database_that_was_never_used_is_not_backed_up_or_copied(world, backend, request):
    if backend == "postgres":
        world.config["database"] = request.getfixturevalue("new_postgres")("")
    for command in (("backup", world.folder / "b.db"), ("copy", f"sqlite:///{world.folder}/c.db")):
        assert "There is no database" in world.cli("db", *command).err
    assert list(world.folder.glob("*.db")) == []


@pytest.mark.parametrize("held", [b"", b"These are somebody's notes."])
def test_a_file_that_is_no_backup_is_not_restored(world, held):
    (file := world.folder / "notes.db").write_bytes(held)
    result = world.cli("db", "restore", file)

    assert (result.code, "notes.db" in result.err, file.read_bytes()) == (2, True, held)
    assert list(world.folder.glob("*.db")) == [file]


@pytest.mark.on("postgres")
def test_a_backup_by_the_first_release_is_restored_and_not_changed(world):
    with closing(sqlite3.connect(file := world.folder / "old.db")) as old:
        old.executescript((ROOT / "tests/data/format-0001.sql").read_text())
    saved = file.read_bytes()
    assert (world.cli("db", "restore", file).code, file.read_bytes() == saved) == (0, True)

    world.pass_unwatched("40m")
    world.start().expect_page("RECOVERED", within="10m")


@pytest.mark.on("sqlite")
def test_a_copy_that_loses_a_row_leaves_the_target_empty(world, database_url, new_postgres):
    world.without_probes().start().stop()
    new_entry(database_url, kept=True)
    world.config["database"] = new = new_postgres()
    world.sql("CREATE RULE lose AS ON INSERT TO backlog DO INSTEAD NOTHING")
    world.config["database"] = database_url

    assert "Of 1 row in backlog, 0 arrived" in world.cli("db", "copy", new).err
    assert not any(contents(new).values())
