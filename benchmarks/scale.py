"""The daemon at size, as a real process: python benchmarks/scale.py [FLEET_FOLDER ...]

By default it fills a fleet of 500 lines and one of 5,000. Folders that fleet.py filled are copied instead.
"""

import itertools
import json
import os
import random
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from fleet import fill, write_config
from stand_in import StandIn

from watchdog.core.clock import SystemClock
from watchdog.sandbox.server import Server

SIZES, DAYS = ((500, 100_000), (5000, 1_000_000)), 28
PHASE_SECONDS = 60  # one round of polls
CALLS_A_SECOND = 0.0003  # on each line: the busiest hour of that history
# The daemon, noting how late each job begins.
TIMED_DAEMON = """
import json, sys, time
from watchdog.cli.main import main
from watchdog.jobs.runner import Runner
run, notes = Runner._run, open(sys.argv[1], "a", buffering=1)
def timed(runner, job):
    notes.write(json.dumps([time.time(), time.time() - job.due_at.timestamp(), job.kind]) + "\\n")
    run(runner, job)
Runner._run = timed
main(["run", "--config", sys.argv[2]])
"""


class Trial:
    def __init__(self, folder: Path, vendors: StandIn, address: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.config = write_config(folder, vendors.lines, vendors=address, port=port)
        # The stand-in neither calls back nor records.
        text = self.config.read_text().replace("public_url:", "#")
        self.config.write_text(text.replace("defaults:\n", "defaults:\n  probe: {record: false}\n"))
        self.folder, self.vendors, self.figures = folder, vendors, dict[str, float]()

    def run(self) -> dict[str, float]:
        with self.daemon("first start"):
            with self.phase("first start"):
                time.sleep(PHASE_SECONDS)
            self.finish_the_first_look()
            with self.without_probes(), self.phase("idle"):
                time.sleep(PHASE_SECONDS)
            self.wait_until_drained()
            with self.phase("busiest hour"):
                self.ring_for(PHASE_SECONDS)
            self.figures["peak memory, MB"] = self.peak_megabytes()
        with self.daemon("restart"), self.phase("restart"):
            time.sleep(PHASE_SECONDS / 2)
        return self.figures

    @contextmanager
    def daemon(self, title: str) -> Iterator[None]:
        notes, began = self.folder / "lateness", time.time()
        notes.write_text("")
        command = [sys.executable, "-c", TIMED_DAEMON, notes, self.config]
        with (self.folder / "log").open("a") as log, subprocess.Popen(command, stderr=log) as self.process:
            try:
                while not notes.stat().st_size:
                    assert self.process.poll() is None, (self.folder / "log").read_text()
                    time.sleep(0.05)
                self.figures[f"{title}: until the first job, s"] = time.time() - began
                yield
            finally:
                self.process.terminate()

    @contextmanager
    def phase(self, title: str) -> Iterator[None]:
        began, cpu, requests = time.time(), self.cpu_seconds(), self.vendors.requests
        yield
        length, notes = time.time() - began, (self.folder / "lateness").read_text().split("\n")[:-1]
        late = [seconds for at, seconds, _ in map(json.loads, notes) if at >= began - 1]
        self.figures |= {
            f"{title}: jobs late at p99, s": float(np.quantile(late, 0.99)),
            f"{title}: share of a core, %": 100 * (self.cpu_seconds() - cpu) / length,
            f"{title}: vendor requests a second": (self.vendors.requests - requests) / length,
        }

    def finish_the_first_look(self) -> None:
        """Without waiting a quarter of an hour for each line's turn. Every line is then learnt."""
        self.sql("UPDATE jobs SET due_at = datetime('now') WHERE claimed_at IS NULL AND subject LIKE 'line%'")
        self.wait_until_drained()

    def wait_until_drained(self) -> None:
        waiting = "SELECT count(*) FROM jobs WHERE due_at IS NULL OR due_at <= datetime('now')"
        while self.sql(waiting) > [(5,)]:
            time.sleep(1)

    @contextmanager
    def without_probes(self) -> Iterator[None]:
        """Those that would fall due meanwhile come that much later."""
        later = f"datetime(due_at, '+{2 * PHASE_SECONDS} seconds')"
        self.sql(f"UPDATE jobs SET due_at = {later} WHERE kind = 'plan-probe'")
        while self.sql("SELECT count(*) FROM probes WHERE stage IN ('planned', 'calling', 'ended')") > [(0,)]:
            time.sleep(1)
        yield

    def ring_for(self, seconds: float) -> None:
        chance, end = random.Random(3), time.time() + seconds
        for caller in itertools.count(2000000):
            time.sleep(
                min(chance.expovariate(CALLS_A_SECOND * self.vendors.lines), max(end - time.time(), 0))
            )
            if time.time() >= end:
                return
            self.vendors.ring(chance.randrange(self.vendors.lines), f"+1443{caller}", began=time.time() - 90)

    def sql(self, statement: str) -> list[tuple[int]]:
        with closing(sqlite3.connect(self.folder / "watchdog.db", timeout=60)) as db, db:
            return db.execute(statement).fetchall()

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def measure(folder: Path) -> tuple[str, dict[str, float]]:
    vendors = StandIn((folder / "watchdog.yaml").read_text().count("public_number"))
    server = Server(0, SystemClock(), vendors.respond)
    server.start()
    try:
        figures = Trial(folder, vendors, f"http://127.0.0.1:{server.port}").run()
    finally:
        server.stop()
    return f"{vendors.lines:,} lines", figures


def main(filled: list[str]) -> None:
    columns = {}
    for source in filled or SIZES:
        with tempfile.TemporaryDirectory() as name:
            if isinstance(source, str):
                shutil.copytree(source, name, dirs_exist_ok=True)
            else:
                fill(write_config(Path(name), source[0]), source[1], DAYS)
            title, columns[title] = measure(Path(name))
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in columns[title]:
        print(f"| {row} | {' | '.join(f'{figures[row]:,.1f}' for figures in columns.values())} |")


if __name__ == "__main__":
    main(sys.argv[1:])
