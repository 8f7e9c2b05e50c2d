"""Follow the config file while running. A bad one is reported, and the old one stays."""

import logging
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from watchdog.config.load import ConfigError, load_settings
from watchdog.core.errors import UserError
from watchdog.core.incident import Bulletin
from watchdog.core.words import count
from watchdog.daemon.daemon import Daemon
from watchdog.outbox.owed import announce
from watchdog.store import pages

log = logging.getLogger(__name__)
BY_ANOTHER_COPY_WITHIN = timedelta(minutes=2)
Stamps = list[tuple[int, int, int]]


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._applied = self._last_seen = self._stamps()

    def follow(self, daemon: Daemon) -> None:
        """A change counts once it is seen twice: half of a file can be a valid config that lacks lines."""
        seen, before = self._stamps(), self._last_seen
        self._last_seen = seen
        if seen == self._applied or seen != before or daemon.context.ailment():
            return
        with suppress(DBAPIError):  # the runner reports that, and the next look tries again
            self._apply(daemon, seen)
            self._applied = seen

    def _apply(self, daemon: Daemon, seen: Stamps) -> None:
        try:
            settings = load_settings(self._path)
            if self._stamps() == seen:
                daemon.reconfigure(settings)
        except UserError as error:
            self._report(daemon, error)

    def _report(self, daemon: Daemon, error: UserError) -> None:
        log.error("The changed config is not used, and the old one keeps running.\n%s", error)
        # The mistakes themselves stay in the log: they may name one client to another.
        what = error.message
        if isinstance(error, ConfigError):
            where = ", ".join(dict.fromkeys(str(each.lineno) for each in error.mistakes[:10]))
            what = f"{self._path.name} has {count(len(error.mistakes), 'mistake')}, at line {where}."
        body = f"{what} The old config keeps running until the watchdog stops. The log says what to fix."
        context = daemon.context
        with context.db.write() as tx:
            bulletin = Bulletin("WATCHDOG: the changed config is not used", body)
            if not pages.was_announced(tx, bulletin, (now := context.clock.now()) - BY_ANOTHER_COPY_WITHIN):
                announce(tx, context.settings, context.settings.operators, bulletin, now)

    def _stamps(self) -> Stamps:
        stamps = []
        for file in (self._path, self._path.parent / ".env"):
            with suppress(OSError):
                stat = file.stat()
                stamps.append((stat.st_ino, stat.st_mtime_ns, stat.st_size))
        return stamps
