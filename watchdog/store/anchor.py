"""Hold on to an SQLite file. SQLite itself goes on writing to one that has been deleted or replaced."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from watchdog.store.ailments import Ailment, ailment_in


class Anchor:
    """A connection that stays open, through which the data can be read when its name has gone."""

    def __init__(self, file: Path) -> None:
        self._file = file = file.resolve()
        self._log, self._index = Path(f"{file}-wal"), Path(f"{file}-shm")
        self._held = sqlite3.connect(file, check_same_thread=False)
        self._held.execute("SELECT count(*) FROM sqlite_master").fetchall()  # opens the other two
        self._identities = {each: _identity(each) for each in (file, self._log, self._index)}

    def holds(self) -> bool:
        return all(map(self._is_ours, self._identities))

    @property
    def is_replaced(self) -> bool:
        return self._file.exists() and not self._is_ours(self._file)

    def in_its_place(self) -> tuple[int, int] | None:
        """Changes for as long as somebody is writing a file of that name."""
        with suppress(OSError):
            found = self._file.stat()
            return found.st_size, found.st_mtime_ns
        return None

    def empty_the_log(self) -> None:
        """Whoever opened a new file of that name would take the old one's log for part of it."""
        with suppress(sqlite3.Error):
            self._held.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def rescue(self, stamp: str) -> Path | None:
        """Write the data back, and let go. If another file has its place, return where it went instead."""
        copy = self._copy_to(self._file.with_name(f"{self._file.name}.until-{stamp}"))
        is_replaced = self.is_replaced
        for side_file in (self._log, self._index):
            if self._is_ours(side_file) or not is_replaced:
                side_file.unlink(missing_ok=True)
        if copy and not is_replaced:
            copy.replace(self._file)
        self.close()
        return copy if is_replaced else None

    def _copy_to(self, file: Path) -> Path | None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(file)) as copy:
                self._held.backup(copy)
        except sqlite3.Error as error:
            file.unlink()
            if self.is_replaced and ailment_in(error) is Ailment.DAMAGED:  # which is why it was replaced
                return None
            raise
        return file

    def close(self) -> None:
        self._held.close()

    def _is_ours(self, file: Path) -> bool:
        return _identity(file) == self._identities[file]


def _identity(file: Path) -> tuple[int, int] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino
