"""An SQLite file: durable, private, and with one writer at a time."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event


def open_engine(path: Path, busy_seconds: float, **options: Any) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": busy_seconds, "isolation_level": None},
        **options,
    )
    event.listen(engine, "connect", _configure)
    event.listen(engine, "begin", _begin)
    return engine


@contextmanager
def set_up_alone(path: Path) -> Iterator[None]:
    """Two first runs at once would trip over each other's switch to write-ahead logging."""
    with ExitStack() as locked:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        locked.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
        fcntl.flock(folder, fcntl.LOCK_EX)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its side files the same mode
        yield


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A writer locks before it reads, or another process could change what it has read.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )
