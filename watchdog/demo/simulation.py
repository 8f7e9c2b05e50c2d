"""Run the watchdog and the sandbox together on the stepped clock: finish what is due, then jump."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

from watchdog.config.load import load_settings
from watchdog.core.clock import SteppedClock
from watchdog.daemon.daemon import Daemon
from watchdog.sandbox import Sandbox
from watchdog.store import jobs
from watchdog.web.server import listen_on, serving


class Stopped(Exception):
    """Somebody asked for the simulation to end."""


class Simulation:
    daemon: Daemon

    def __init__(self, folder: Path, start: datetime, stopped: threading.Event | None = None) -> None:
        self._stopped = stopped or threading.Event()
        self.clock = SteppedClock(start)
        self.network = Sandbox(self.clock)
        self.config_file = folder / "watchdog.yaml"
        self._listener = listen_on("127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._running = ExitStack()

    def __enter__(self) -> Self:
        self.network.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._listener.close()
        self.network.__exit__(None, None, None)

    def start(self) -> None:
        """Start the daemon on what `config_file` holds now."""
        self.daemon = self._running.enter_context(
            closing(Daemon(load_settings(self.config_file), self.clock, serving=True))
        )
        self._running.enter_context(serving(self.daemon, self._listener.dup()))
        self._running.enter_context(self.daemon.watching())
        self.daemon.runner.settle()

    def stop(self) -> None:
        self._running.close()

    def run(self, length: timedelta, until: Callable[[], object] = lambda: False) -> bool:
        """Let time pass, and return whether `until` came true before it was up."""
        end = self.clock.now() + length
        self.daemon.runner.settle()
        while not until():
            if self.clock.now() >= end:
                return False
            self.step(end)
        return True

    def step(self, no_later_than: datetime) -> None:
        """Jump to the next thing that happens, and finish all that is due then."""
        if self._stopped.is_set():
            raise Stopped
        with self.daemon.context.db.read() as tx:
            next_job_at = jobs.next_due_at(tx, self.clock.now())
        self.clock.move_to(min(filter(None, (next_job_at, self.network.next_event_at(), no_later_than))))
        self.network.run_due()
        self.daemon.runner.settle()
