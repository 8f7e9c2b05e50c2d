"""Keep the daemon at work through trouble of its own, and tell the operators when it is not."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta

from sqlalchemy.exc import DBAPIError

from watchdog.core.errors import UserError
from watchdog.core.incident import Bulletin
from watchdog.daemon.daemon import Daemon, Wait
from watchdog.daemon.timekeeper import Timekeeper
from watchdog.daemon.vitals import stuck_work
from watchdog.outbox.alarm import A_BLIP, Alarm
from watchdog.outbox.owed import announce
from watchdog.store import jobs
from watchdog.store.ailments import Ailment, ailment_in
from watchdog.store.database import DatabaseUnusable

log = logging.getLogger(__name__)

EXAMINE_EVERY = timedelta(seconds=10)
PATIENCE_SECONDS = 2  # for a round, which then goes on by itself
_FAILURES = (DBAPIError, sqlite3.Error, DatabaseUnusable)
_UNWATCHED = "No line is being watched, and no page will come for an outage."
_REMEDIES = {
    Ailment.FULL: "Make room on its disk.",
    Ailment.LOCKED: "End the program that holds the lock.",
    Ailment.GONE: "Make room for it to be written back. Do not kill the watchdog: it has the only copy.",
    Ailment.DAMAGED: "Put a backup in its place.",
    Ailment.UNWRITABLE: "Check that its disk is sound and has room, and its permissions.",
    Ailment.UNREACHABLE: "Check its server and the network.",
}


class Lookout:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._context, self._database = daemon, daemon.context, daemon.database
        self._alarm = Alarm(daemon.context.settings.database)
        self._time = Timekeeper(daemon.context, daemon.clock)
        self._watch: ExitStack | None = None
        self._round: threading.Thread | None = None
        self._examined_at: datetime | None = None
        self._troubled_at = self._now()
        self._failing_since: datetime | None = None
        self._stuck: list[str] = []
        self._news: Bulletin | None = None
        self._last_error = ""

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Open the database. If it ends the run, now or later, the operators are told."""
        try:
            self._try(self._daemon.open)
            yield
        except _FAILURES as error:
            ailment, settings = self._note(error), self._context.settings
            self._alarm.sound(settings, self._about(ailment), self._now(), at_once=not ailment.may_pass)
            raise
        finally:
            if self._database.is_gone:
                self._database.rescue()

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            if not self._failing_since:
                self._try(self._begin)
            yield
        finally:
            if self._round:
                self._round.join()
            self._stop()

    def look(self) -> None:
        """To be called about every second. A database that hangs does not hold it up."""
        self._daemon.ticker.recall()
        if not (self._round and self._is_going_round):
            self._round = threading.Thread(target=self._go_round, name="lookout", daemon=True)
            self._round.start()
        self._round.join(PATIENCE_SECONDS)
        now = self._now()
        if trouble := self._trouble():
            self._troubled_at = now
            self._alarm.sound(self._context.settings, trouble, now, at_once=False)
        elif not self._alarm.is_sounding or abs(now - self._troubled_at) >= A_BLIP:
            self._alarm.end(self._context.settings, now)

    def watch_once(self, wait: Wait) -> None:
        """Do what is due now, and stay for the probes and pages that follow from it."""
        with self.opened(), self.watching():
            while wait():
                self.look()
                if not self._is_going_round and self._daemon.round_is_over():
                    break
            self._database.try_a_write()
            if not self._stuck:  # a single run cannot stay to see that it lasts
                self._alarm.end(self._context.settings, self._now())

    def _try(self, step: Callable[[], None]) -> None:
        try:
            step()
        except _FAILURES as error:
            if not self._serves_callers:  # nobody needs it to stay up, and its starter needs to know
                raise
            self._note(error)

    @property
    def _serves_callers(self) -> bool:
        return self._context.serving and self._context.settings.public_url is not None

    @property
    def _is_going_round(self) -> bool:
        return self._round is not None and self._round.is_alive()

    def _trouble(self) -> Bulletin | None:
        if ailment := self._database.ailment():
            return self._about(ailment)
        if stuck := self._stuck if self._daemon.is_dispatching else ["No job is being started."]:
            body = f"{' '.join(stuck)} An outage may go unseen or untold. Keep its log, and restart it."
            return Bulletin("its work has stalled", body)
        return None

    def _about(self, ailment: Ailment) -> Bulletin:
        callers = "Callers notice nothing."
        if self._context.settings.relaying_accounts:
            callers += " Their calls reach your automation afterwards."
        return Bulletin(f"its database {ailment}", f"{_UNWATCHED} {callers} {_REMEDIES[ailment]}")

    def _go_round(self) -> None:
        try:
            if self._database.ailment():
                self._failing_since = self._failing_since or self._now()
            if self._database.is_gone:
                self._database.note(Ailment.GONE)
                if not self._database.has_settled():
                    return
                self._stop()
                self._news = self._database.rescue()
                self._context.receipts.clear()  # their ids may mean something else now
            if not self._watch:
                self._begin()
            self._examine()
            if correction := self._time.correction():
                self._stop()
                self._time.set_to(self._now() + correction)
                self._begin()
            self._time.report()
        except (*_FAILURES, UserError, OSError) as error:
            self._note(error)

    def _begin(self) -> None:
        context = self._context
        self._daemon.open()
        self._time.before_work()
        if self._news:
            with context.db.write() as tx:
                announce(tx, context.settings, context.settings.operators, self._news, self._now())
            self._news = None
        watch = ExitStack()
        watch.enter_context(self._daemon.watching())
        self._watch = watch

    def _stop(self) -> None:
        watch, self._watch = self._watch, None
        if watch:
            watch.close()

    def _examine(self) -> None:
        context, last = self._context, self._examined_at
        if not self._failing_since and last and abs(self._now() - last) < EXAMINE_EVERY:
            return
        self._database.try_a_write()
        if self._failing_since:
            if self._now() - self._failing_since >= A_BLIP:
                context.started_at = self._now()  # as after a restart: what has waited is not stuck
                with context.db.write() as tx:
                    jobs.retry_failed(tx, self._now())
            log.info("The database works again.")
            self._failing_since, self._last_error = None, ""
        self._stuck, self._examined_at = stuck_work(context), self._now()

    def _note(self, error: Exception) -> Ailment:
        cause = error.cause if isinstance(error, UserError) else getattr(error, "orig", None)
        why = str(cause or error)
        self._database.note(ailment := ailment_in(why) or Ailment.UNWRITABLE)
        self._failing_since = self._failing_since or self._now()
        if why != self._last_error:
            log.error("The database %s: %s", ailment, why)
        self._last_error = why
        return ailment

    def _now(self) -> datetime:
        return self._context.clock.now()
