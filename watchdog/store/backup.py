"""A backup is one SQLite file, whichever database it is of."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from watchdog.config.database import Location
from watchdog.core.errors import UserError
from watchdog.store.api_token import token_beside
from watchdog.store.copy import Counts, copy_rows
from watchdog.store.database import Database, failures_explained, open_existing

_OUR_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name"


def back_up(location: Location, file: Path) -> Counts:
    """The file appears whole or not at all, and never in place of another."""
    if os.path.lexists(file):
        raise UserError(f"{file} already exists, and was left alone.", fix="Name a new file.")
    with _draft(file.parent, f"Could not write {file}.") as draft:
        if isinstance(location, Path):
            _snapshot(location, draft)
        else:
            with (
                failures_explained(location),
                open_existing(location) as source,
                closing(Database(draft)) as target,
            ):
                copy_rows(source, target)
        with closing(sqlite3.connect(draft)) as written:
            written.execute("PRAGMA journal_mode=DELETE")  # so that reading it needs no side files
            counts = {
                name: written.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0]
                for name in _tables_in(written)
                if name != "alembic_version"
            }
        _sync(draft)
        file.touch(mode=0o600, exist_ok=False)
        draft.replace(file)
        _sync(file.parent)
    return counts


def restore(file: Path, location: Location) -> Counts:
    """Through a scratch copy, since a backup by an older release must be migrated, and is never changed."""
    folder = location.parent if isinstance(location, Path) and location.parent.is_dir() else None
    with _draft(folder, f"Could not restore {file}.") as draft:
        _snapshot(file, draft)
        with (
            closing(Database(draft)) as source,
            failures_explained(location),
            closing(Database(location)) as target,
        ):
            return copy_rows(source, target)


def _snapshot(file: Path, draft: Path) -> None:
    if not file.is_file():
        raise UserError(f"There is no database at {file}.")
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as source:
        if not {"alembic_version", "calls", "jobs"} <= set(_tables_in(source)):
            raise UserError(f"{file} holds no data of Voice Watchdog's.")
        source.execute("VACUUM INTO ?", [str(draft)])
    with closing(sqlite3.connect(draft)) as written, written:
        if (token := token_beside(file)) and "api_token" in _tables_in(written):
            written.execute("DELETE FROM api_token")
            written.execute("INSERT INTO api_token VALUES (?)", [token])


@contextmanager
def _draft(folder: Path | None, failure: str) -> Iterator[Path]:
    """A private, empty file, which is gone afterwards along with SQLite's side files."""
    try:
        with TemporaryDirectory(prefix=".watchdog-", dir=folder) as scratch:
            (draft := Path(scratch, "draft.db").absolute()).touch(mode=0o600)
            yield draft
    except (OSError, sqlite3.Error) as error:
        raise UserError(failure, cause=f"{getattr(error, 'strerror', None) or error}.") from None


def _tables_in(database: sqlite3.Connection) -> list[str]:
    return [name for (name,) in database.execute(_OUR_TABLES)]


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
