"""The connection, and the one seam that every write passes."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlmodel import Session

from watchdog.config.database import Location
from watchdog.core.errors import UserError
from watchdog.store import sqlite
from watchdog.store.migrate import migrate, stored_format

BUSY_SECONDS = 10  # that a writer waits for another process
TURN_SECONDS = 15  # and for other threads, one of which may be waiting so
_ENGINE_OPTIONS = {
    "pool_size": 8,
    "max_overflow": -1,  # the thread pools are the bound
    "hide_parameters": True,  # errors would quote callers' details
}


class DatabaseUnusable(UserError):
    """Locked, full, damaged or out of reach: the user's to mend, and no bug of ours."""


class Database:
    """In any number of processes, a read sees one moment, and writers take turns."""

    def __init__(self, location: Location, *, opened: bool = True) -> None:
        """Unless `opened`, nothing is touched until `open`."""
        self.location = location
        self.file = location if isinstance(location, Path) else None
        self.on_new_job: Callable[[datetime], None] = lambda _: None
        self.engine = _engine_for(location)
        self._writer = self.engine.execution_options(writes=True)
        self._turn = threading.Lock()  # fairer and quicker than SQLite's own sleep-and-retry
        if opened:
            self.open()

    def open(self) -> None:
        """Connect afresh, and create the tables or bring them up to date."""
        self.engine.dispose()
        try:
            with (
                failures_explained(self.location),
                sqlite.set_up_alone(self.file) if self.file else nullcontext(),
            ):
                migrate(self._writer)
        except OSError as error:
            raise _unusable(self.location, error.strerror) from None

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends. No network request belongs inside it."""
        with self._our_turn(), Session(self._writer, expire_on_commit=False) as session:
            yield session
            session.commit()
        if due_at := session.info.get("new_job"):
            self.on_new_job(due_at)

    def flush_log(self) -> None:
        """Deleted rows linger in SQLite's write-ahead log until it is emptied."""
        if self.file:
            with self._our_turn(), closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _our_turn(self) -> Iterator[None]:
        """With a limit, or writers would wait out each other's timeouts one by one."""
        if not self._turn.acquire(timeout=TURN_SECONDS):
            raise OperationalError(None, None, TimeoutError("database is locked"))
        try:
            yield
        finally:
            self._turn.release()


@contextmanager
def open_existing(location: Location) -> Iterator[Database]:
    """For a copy or a backup, where a slip in `database` must not pass for a watchdog without data."""
    with closing(Database(location, opened=False)) as db:
        if (db.file and not db.file.is_file()) or stored_format(db.engine) is None:
            raise UserError(
                f"There is no database of Voice Watchdog's at {location}.",
                fix="Check `database` in the config.",
            )
        db.open()
        yield db


def _engine_for(location: Location) -> Engine:
    if isinstance(location, Path):
        return sqlite.open_engine(location, BUSY_SECONDS, **_ENGINE_OPTIONS)
    try:
        from watchdog.store import postgres
    except ImportError:
        raise UserError(
            f"Could not use the database {location}.",
            cause="PostgreSQL's driver is not installed.",
            fix="Install voice-watchdog with its extra: pip install 'voice-watchdog[postgres]'",
        ) from None
    return postgres.open_engine(location, BUSY_SECONDS, **_ENGINE_OPTIONS)


@contextmanager
def failures_explained(location: Location) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        raise _unusable(location, getattr(error, "orig", error)) from None


def _unusable(location: Location, why: object) -> DatabaseUnusable:
    needs = (
        "its folder is writable and has room"
        if isinstance(location, Path)
        else "the server is up and lets this user create tables"
    )
    return DatabaseUnusable(
        f"Could not use the database {location}.",
        cause=f"{why}.",
        fix=f"Check `database` in the config, that {needs}, and that nothing locks it.",
    )
