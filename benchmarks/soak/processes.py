"""The rig of the long soak: real processes, real signals, real time, and a disk of its own to fill."""

import json
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Any

import httpx
import yaml

from benchmarks.soak.vendors import MANNERS
from watchdog.core.clock import SystemClock
from watchdog.sandbox import Sandbox

DISK_MB, START_SECONDS = 32, 120


class Processes:
    manners = (*MANNERS, "hangs")

    def __init__(self, folder: Path, net: Sandbox, server: Any = None) -> None:
        """With a PostgreSQL `server`, the data is kept there. Else it needs a mount namespace of its own."""
        self.net, self.clock, self._folder, self._server = net, SystemClock(), folder, server
        self._disk, self._stopping = folder / "disk", Event()
        self._process: subprocess.Popen[bytes] | None = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"http://{self._address}"
        if server:
            self._database = server.create()
            self.outages = {"restarting database": self._restarting, "locked database": self._locked_server}
        else:
            self._disk.mkdir()
            subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "soak", self._disk], check=True)
            self._database = f"sqlite:///{self._disk}/watchdog.db"
            self.outages = {"full disk": self._full, "locked database": self._locked_file}
        self.set_clock_wrong_by(timedelta(0))
        Thread(target=self._run_the_network, daemon=True).start()

    def start(self, config: dict[str, Any]) -> None:
        here = {"listen": self._address, "database": self._database}
        (self._folder / "watchdog.yaml").write_text(yaml.safe_dump(config | here))
        self.revive()

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)
        if self._process and (code := self._process.poll()) is not None:
            raise RuntimeError(f"The watchdog exited by itself, with {code}.")

    def kill(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()

    def revive(self) -> None:
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(self._command("run"), stderr=log)
        for _ in range(START_SECONDS):
            self.wait(1)
            with suppress(httpx.HTTPError):
                httpx.get(f"{self.url}/healthz", trust_env=False)
                return
        raise RuntimeError("The watchdog did not start.")

    def set_clock_wrong_by(self, error: timedelta) -> None:
        (draft := self._folder / "clock.new").write_text(str(error.total_seconds()))
        draft.replace(self._folder / "clock")

    def report(self, *command: str) -> Any:
        return json.loads(subprocess.run(self._command(*command, "--json"), stdout=subprocess.PIPE).stdout)

    def close(self) -> None:
        self._stopping.set()
        self.kill()

    def _command(self, *words: str) -> list[str | Path]:
        child = [sys.executable, "-m", "benchmarks.soak.child", self._folder / "clock"]
        return [*child, *words, "--config", self._folder / "watchdog.yaml"]

    def _run_the_network(self) -> None:
        while not self._stopping.wait(0.2):
            self.net.run_due()

    @contextmanager
    def _full(self) -> Iterator[None]:
        """SQLite reuses its log in place, so that is emptied first, or no write would fail for a while."""
        with closing(sqlite3.connect(self._disk / "watchdog.db", timeout=60)) as other:
            other.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with (ballast := self._disk / "ballast").open("wb", buffering=0) as file, suppress(OSError):
            for block in iter(partial(bytes, 1 << 20), None):
                file.write(block)
        yield
        ballast.unlink()

    @contextmanager
    def _locked_file(self) -> Iterator[None]:
        with closing(sqlite3.connect(self._disk / "watchdog.db", timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _locked_server(self) -> Iterator[None]:
        import psycopg

        from watchdog.store.postgres import WRITERS_LOCK

        with psycopg.connect(self._database) as other:
            other.execute(f"SELECT pg_advisory_xact_lock({WRITERS_LOCK})")
            yield

    @contextmanager
    def _restarting(self) -> Iterator[None]:
        self._server.stop()
        try:
            yield
        finally:
            self._server.start()
