"""Ways to make trouble for the watchdog itself, on the stepped clock."""

import sqlite3
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

from sqlalchemy import event
from sqlalchemy.exc import DBAPIError

from watchdog.config.load import load_settings
from watchdog.core.clock import SystemClock
from watchdog.core.durations import parse_duration
from watchdog.daemon.daemon import Daemon
from watchdog.daemon.lookout import Lookout
from watchdog.store import jobs
from watchdog.web.server import serving


class Machine:
    """Runs a world's daemon as `watchdog run` does, lookout and all. Its clock and its disk can fail."""

    def __init__(self, world, monkeypatch, *, looks_every="10s"):
        self.world, self.error, self.slept, self.is_full = world, timedelta(0), 0, False
        self._pace = parse_duration(looks_every)
        monkeypatch.setattr("watchdog.store.database.BUSY_SECONDS", 0)
        monkeypatch.setattr("watchdog.daemon.lookout.PATIENCE_SECONDS", 60)
        monkeypatch.setattr("watchdog.daemon.timekeeper.ASK_SECONDS", 60)
        monkeypatch.setattr("watchdog.web.scribe.RETRY_SECONDS", 0.02)
        monkeypatch.setattr(SystemClock, "now", lambda _: world.clock.now() + self.error)
        monkeypatch.setattr(SystemClock, "uptime", lambda _: world.clock.uptime() - self.slept)
        monkeypatch.setenv("TMPDIR", str(world.folder))
        world.start, world.step, world.run = self.start, self._step, self._run

    def start(self):
        world = self.world
        world.save()._is_up, enter = True, world._running.enter_context
        daemon = Daemon(load_settings(world.config_file), SystemClock(), serving=True, opened=False)
        world.daemon, self.lookout = enter(closing(daemon)), Lookout(daemon)
        event.listen(daemon.context.db.engine, "before_cursor_execute", self._write_to_the_disk)
        enter(self.lookout.opened())
        enter(serving(daemon, world._listener.dup()))
        enter(self.lookout.watching())
        self.settle()
        return world

    def settle(self):
        for _ in range(2):  # the lookout may have begun afresh
            if self.world.daemon.ticker.running and not self.world.daemon.context.ailment():
                self._finish_what_is_due()
            self.lookout.look()

    def sleep(self, length):
        """As a virtual machine that is paused: its uptime stands still."""
        self.slept += parse_duration(length).total_seconds()
        self.world.clock.move_to(self.world.clock.now() + parse_duration(length))

    @contextmanager
    def full_disk(self):
        self.is_full = True
        yield
        self.is_full = False

    def _write_to_the_disk(self, connection, cursor, statement, *_):
        if self.is_full and statement.startswith(("INSERT", "UPDATE", "DELETE")):
            raise sqlite3.OperationalError("database or disk is full")

    def _finish_what_is_due(self):
        """As `settle`, which would wait for ever on results that cannot be recorded."""
        runner = self.world.daemon.runner
        with suppress(DBAPIError), runner._dispatched:
            runner._dispatch()
            while runner._running:
                if not runner._dispatched.wait(0.05):
                    runner._dispatch()

    def _run(self, length, until=lambda: False):
        end = self.world.clock.now() + length
        self.settle()
        while not until() and self.world.clock.now() < end:
            self._step(end)
        return bool(until())

    def _step(self, no_later_than):
        world, context = self.world, self.world.daemon.context
        times = [no_later_than, world.net.next_event_at(), world.clock.now() + self._pace]
        with suppress(DBAPIError), context.db.read() as tx:
            if not context.ailment() and (due_at := jobs.next_due_at(tx, now := context.clock.now())):
                times.append(world.clock.now() + (due_at - now))
        world.clock.move_to(min(filter(None, times)))
        world.net.run_due()
        self.settle()
