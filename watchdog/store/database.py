"""The connection, and the one seam that every write passes."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from watchdog.core.errors import UserError
from watchdog.store.migrate import migrate

BUSY_SECONDS = 10


class Database:
    def __init__(self, path: Path) -> None:
        self.on_new_job: Callable[[], None] = lambda: None
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            pool_size=8,
            max_overflow=-1,  # the thread pools are the bound
            hide_parameters=True,  # errors would quote callers' details
        )
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)
        self._writer = self._engine.execution_options(writes=True)
        self._turn = threading.Lock()  # fairer and quicker than SQLite's own sleep-and-retry
        with failures_explained(path), _set_up_alone(path):
            migrate(self._writer)

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self._engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends. No network request belongs inside it."""
        with self._turn, Session(self._writer, expire_on_commit=False) as session:
            yield session
            session.commit()
        if session.info.get("new_job"):
            self.on_new_job()

    def flush_log(self) -> None:
        """Deleted rows linger in the write-ahead log until it is emptied."""
        with self._turn, closing(self._engine.raw_connection()) as connection:
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()


@contextmanager
def failures_explained(path: Path) -> Iterator[None]:
    """A locked, full or damaged database is the user's to mend, and no bug of ours."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        raise _unusable(path, getattr(error, "orig", error)) from None


def _unusable(path: Path, why: object) -> UserError:
    fix = (
        "Check `database` in the config, that its folder is writable and has room, and that nothing locks it."
    )
    return UserError(f"Could not use the database {path}.", cause=f"{why}.", fix=fix)


@contextmanager
def _set_up_alone(path: Path) -> Iterator[None]:
    """Two first runs at once would trip over each other's switch to write-ahead logging."""
    with ExitStack() as locked:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            locked.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
            fcntl.flock(folder, fcntl.LOCK_EX)
            if not path.exists():
                path.touch(mode=0o600)  # SQLite gives its side files the same mode
        except OSError as error:
            raise _unusable(path, error.strerror) from None
        yield


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A writer locks before it reads, or another process could change what it has read.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )
