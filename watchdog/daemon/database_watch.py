"""Notice that the database has failed, and that it works again."""

import logging
import sqlite3
import threading
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import OperationalError

from watchdog.core.clock import Clock
from watchdog.core.incident import Bulletin
from watchdog.store import told
from watchdog.store.ailments import Ailment, ailment_in
from watchdog.store.anchor import Anchor
from watchdog.store.database import Database

log = logging.getLogger(__name__)

REMEMBERED_FOR = timedelta(minutes=1)
HANGS_AFTER = timedelta(seconds=25)  # longer than a write waits for its turn and then for the lock
SETTLES_IN = timedelta(seconds=10)  # so that a backup that is being copied into place is left to arrive
ROOM_BYTES = 200_000  # a full disk may still take a small write


class DatabaseWatch:
    def __init__(self, db: Database, clock: Clock) -> None:
        self.is_open = False
        self._db, self._clock = db, clock
        self._failure: tuple[Ailment, datetime] | None = None
        self._asked_at: datetime | None = None
        self._anchor: Anchor | None = None
        self._opener: threading.Thread | None = None
        self._unsettled: tuple[object, datetime] | None = None
        event.listen(db.engine, "handle_error", self._on_error)
        for name in ("do_connect", "begin"):
            event.listen(db.engine, name, self._refuse_unless_there, insert=True)

    def ailment(self) -> Ailment | None:
        """What is wrong now. It asks the database nothing, so it never waits."""
        now, failure, asked_at = self._clock.now(), self._failure, self._asked_at
        if failure and abs(now - failure[1]) < REMEMBERED_FOR:
            return failure[0]
        return Ailment.UNREACHABLE if asked_at and now - asked_at > HANGS_AFTER else None

    def note(self, ailment: Ailment) -> None:
        self._failure = ailment, self._clock.now()

    def open(self) -> None:
        if not self.is_open:
            self._opener = threading.current_thread()
            self._db.open()
            self._anchor = Anchor(self._db.file) if self._db.file else None
            self.is_open = True

    def try_a_write(self) -> None:
        """Raises if it fails."""
        before = self._failure
        padding = ROOM_BYTES if before and not before[0].may_pass else 0
        self._asked_at = self._clock.now()
        try:
            with self._db.write() as tx:
                told.exchange(tx, "pulse", {self._clock.now().isoformat() + " " * padding})
        finally:
            self._asked_at = None
        self._failure = None

    @property
    def is_gone(self) -> bool:
        anchor = self._anchor
        return anchor is not None and not anchor.holds()

    def has_settled(self) -> bool:
        """Whether whoever took the file away seems to have finished."""
        assert self._anchor
        now, in_its_place = self._clock.now(), self._anchor.in_its_place()
        if self._unsettled is None:
            self._anchor.empty_the_log()
        if self._unsettled is None or self._unsettled[0] != in_its_place:
            self._unsettled = in_its_place, now
        if now - self._unsettled[1] < SETTLES_IN:
            return False
        self._unsettled = in_its_place, now  # should the rescue fail, it is not tried again at once
        return True

    def rescue(self) -> Bulletin:
        """Save what the file held, and be ready to open what has its name. No job may be running."""
        assert self._anchor
        was_replaced = self._anchor.is_replaced
        kept = self._anchor.rescue(f"{self._clock.now():%Y%m%d-%H%M%S}")
        self.is_open, self._anchor, self._unsettled = False, None, None
        news = _replaced(kept) if was_replaced else _WRITTEN_BACK
        log.warning("%s. %s", news.title, news.body)
        return news

    def close(self) -> None:
        if self._anchor:
            self._anchor.close()

    def _on_error(self, about: ExceptionContext) -> None:
        error = about.original_exception
        if about.sqlalchemy_exception and not about.is_pre_ping and (ailment := ailment_in(error)):
            self.note(ailment)

    def _refuse_unless_there(self, *_: object) -> None:
        """Or an event would be acknowledged, and stored in a file that nobody will open again."""
        if self.is_gone:
            self.note(Ailment.GONE)
        elif self.is_open or threading.current_thread() is self._opener:
            return
        raise OperationalError(None, None, sqlite3.OperationalError(self.ailment() or Ailment.UNREACHABLE))


_WRITTEN_BACK = Bulletin(
    "WATCHDOG: its database was deleted, and has been written back",
    "The watchdog still had it open, so nothing is lost. Find out what deleted it. To start afresh, stop the"
    " watchdog first.",
)


def _replaced(kept: Path | None) -> Bulletin:
    old = f"is kept beside it as {kept.name}" if kept else "was damaged, and could not be kept"
    return Bulletin(
        "WATCHDOG: its database was replaced",
        f"The new file is in use, and may lack the latest callers to ring back. The old one {old}.",
    )
