"""Remember a moment from one run to the next, without the database."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path


class Mark:
    """The date of an empty file, which even a full disk has room for."""

    def __init__(self, database: object, name: str) -> None:
        whose = database.absolute() if isinstance(database, Path) else database
        label = sha256(f"{os.getuid()} {whose}".encode()).hexdigest()[:16]
        # Not tempfile's folder, which it finds by writing to it.
        self._files = [Path(os.environ.get("TMPDIR") or "/tmp", f"voice-watchdog-{label}.{name}")]
        if isinstance(database, Path):
            self._files.insert(0, database.with_suffix(f".{name}"))
        self.at = next(filter(None, map(_date_of, self._files)), None)

    def set(self, at: datetime) -> None:
        self.clear()
        self.at = at
        for file in self._files:
            with suppress(OSError):
                file.touch(mode=0o600, exist_ok=False)
                os.utime(file, (at.timestamp(), at.timestamp()))
                return

    def clear(self) -> None:
        for file in self._files if self.at else ():
            with suppress(OSError):
                file.unlink()
        self.at = None


def _date_of(file: Path) -> datetime | None:
    try:
        found = file.lstat()
    except OSError:
        return None
    return datetime.fromtimestamp(found.st_mtime, UTC) if found.st_uid == os.getuid() else None
