"""What is particular to PostgreSQL: its URL, its failures, and behaving as SQLite does."""

import json
import random
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import func
from sqlalchemy.exc import OperationalError
from sqlmodel import select

from tests.postgres import PASSWORD, location, run_sql
from tests.world import START, call_with, post, said, tool_run
from watchdog import store
from watchdog.store.database import Database
from watchdog.store.requests import Streak

pytestmark = pytest.mark.on("postgres")


@pytest.fixture
def db(database_url):
    with closing(Database(location(database_url))) as db:
        yield db


def streak(name, length=0, tried_at=START):
    return Streak(line="clinic", name=name, failing=False, length=length, tried_at=tried_at)


@pytest.mark.parametrize(
    ("password", "end", "says"),
    [
        ("hunter2", "", "password authentication failed"),
        ("hunter2%40%2F", "", "password authentication failed"),
        ("x", "?password=hunter2", "password authentication failed"),
        ("hunter2%zz", "", "starts no code"),
        ("x", "?password=x&hunter2=y", "unknown parameter"),
        ("x@hunter2", "", "not a PostgreSQL URL"),
        ("1/hunter2", "", "not a PostgreSQL URL"),
        (PASSWORD, "_misspelt", "does not exist"),
    ],
)
def test_a_wrong_url_names_its_cause_and_not_its_password(world, database_url, password, end, says):
    world.config["database"] = database_url.replace(PASSWORD, password) + end
    result = world.cli("status")

    assert (result.code, says in result.err) == (2, True)
    assert not any(secret in result.err for secret in ("hunter2", PASSWORD))


def test_without_the_extra_the_error_says_what_to_install(world, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "watchdog.store.postgres")
    monkeypatch.delattr(store, "postgres")

    assert "voice-watchdog[postgres]" in world.cli("status").err


def test_a_server_that_never_answers_is_given_up(world):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        world.config["database"] = f"postgresql://127.0.0.1:{mute.getsockname()[1]}/x?connect_timeout=2"

        assert "timeout expired" in world.cli("status").err


def test_an_encoding_that_cannot_hold_every_name_is_refused(world, new_postgres):
    world.config["database"] = new_postgres("ENCODING LATIN1 TEMPLATE template0")

    assert "Its encoding is LATIN1" in world.cli("status").err


def test_the_daemon_outlives_a_restart_of_the_server(world, postgres_server):
    world.without_probes().start()
    postgres_server.stop()
    try:
        token = {"Authorization": f"Bearer {world.daemon.context.settings.api_token.get_secret_value()}"}
        event = {"type": "error", "step": "book", "message": "No."}
        assert post(f"{world.url}/api/v1/events", json=event, headers=token).status_code == 503
    finally:
        postgres_server.start()

    world.break_account().expect_page("DOWN")


def test_writers_in_different_copies_lose_no_update(db):
    def count_up(_):
        with closing(Database(db.location)) as own:
            for _ in range(10):
                with own.write() as tx:
                    tx.get_one(Streak, ("clinic", "a")).length += 1

    with db.write() as tx:
        tx.add(streak("a"))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(count_up, range(3)))

    with db.read() as tx:
        assert tx.exec(select(Streak.length)).all() == [30]


def test_two_first_starts_make_the_tables_once(new_postgres):
    blank = location(url := new_postgres(""))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: Database(blank).close(), range(2)))

    assert run_sql(url, "SELECT count(*) FROM alembic_version") == [(1,)]


def test_a_server_that_has_become_read_only_is_an_outage_and_is_connected_to_afresh(db, postgres_server):
    name = str(db.location).rpartition("/")[2]
    postgres_server.sql(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    db.open()
    postgres_server.sql(f"ALTER DATABASE {name} RESET ALL")
    with pytest.raises(OperationalError), db.write() as tx:
        tx.add(streak("refused"))
    with db.write() as tx:
        tx.add(streak("taken"))


def test_a_frozen_copy_loses_its_turn_and_its_write(db, monkeypatch):
    monkeypatch.setattr("watchdog.store.postgres.FROZEN_SECONDS", 0.5)
    with closing(Database(db.location)) as frozen, pytest.raises(OperationalError), frozen.write() as stale:
        stale.add(streak("stale"))
        stale.flush()
        with db.write() as tx:
            tx.add(streak("fresh"))

    with db.read() as tx:
        assert tx.exec(select(Streak.name)).all() == ["fresh"]


@pytest.mark.on("sqlite", "postgres")
def test_both_databases_give_the_same_values(db):
    chance, late = random.Random(1), START + timedelta(hours=9)  # another day where the server is
    names = {"".join(chance.choices("\0\uffff01aB é\U0001f9b7\\'%", k=4)) for _ in range(200)}
    with db.write() as tx:
        tx.add_all([*(streak(name, 2**40) for name in names), streak("", 2**40, late)])

    with db.read() as tx:
        assert all(tx.get_one(Streak, ("clinic", name)).name == name for name in names)
        found = tx.exec(select(Streak.name).order_by(Streak.name)).all()
        assert set(found) == {*names, ""}
        assert (ordinary := [name for name in found if "\0" not in name]) == sorted(ordinary)
        total, mean = tx.exec(select(func.sum(Streak.length), func.avg(Streak.length - 2**40))).one()
        assert (type(total), total, type(mean)) == (int, len(found) * 2**40, float)
        assert tx.exec(select(func.count(func.date(Streak.tried_at).distinct()))).one() == 1


def test_a_call_is_kept_whatever_its_text_and_however_long_its_names(world):
    odd = "a\0b\ud83d" + "".join(map(chr, random.Random(1).sample(range(0x4E00, 0x9FFF), 3000)))
    world.line["relay_to"] = world.net.url + "/nowhere"
    world.without_probes().start().wait("1s")
    steps = said(odd, "user"), tool_run(odd, reply=odd, ok=False, name=odd)
    event = call_with(world.clock.now(), *steps, call_id=odd[-200:], agent_id=odd, from_number=odd)
    assert world.post_event(event).is_success
    assert world.post_event(event | {"event": odd}).status_code < 500
    token = {"Authorization": f"Bearer {world.daemon.context.settings.api_token.get_secret_value()}"}
    for pushed in (
        {"type": "error", "step": "a\0b", "message": "a\0b", "call_id": "a\0b"},
        {
            "workflow": {"name": odd},
            "execution": {"id": odd, "lastNodeExecuted": odd, "error": {"message": odd}},
        },
    ):
        reply = post(f"{world.url}/api/v1/events", content=json.dumps(pushed), headers=token)
        assert reply.is_success, reply.text
    world.wait("5s")

    assert (len(world.calls()), world.sql("SELECT count(*) FROM errors")) == (1, [(3,)])
    assert world.sql("SELECT id FROM raw_events WHERE NOT read") == []
