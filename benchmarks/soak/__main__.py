"""python -m benchmarks.soak [--seed N] [--postgres]: about a quarter of an hour, on Linux."""

import argparse
import os
import secrets
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.soak.ledger import CHECKS, Ledger
from benchmarks.soak.processes import Processes
from benchmarks.soak.story import Story
from watchdog.core.clock import SystemClock
from watchdog.sandbox import Sandbox

APART = "SOAK_HAS_ITS_OWN_MOUNTS"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument(
        "--postgres", action="store_true", help="on a server that the soak starts and restarts"
    )
    for name, default in (("kills", 6), ("jumps", 2), ("manners", 4)):
        parser.add_argument(f"--{name}", type=int, default=default)
    asked = parser.parse_args()
    if not (asked.postgres or os.environ.get(APART)):
        again = [
            "unshare",
            "--map-root-user",
            "--mount",
            sys.executable,
            "-m",
            "benchmarks.soak",
            *sys.argv[1:],
        ]
        os.execvpe(again[0], again, os.environ | {APART: "yes"})

    folder, clock = Path(tempfile.mkdtemp(prefix="watchdog-soak-")), SystemClock()
    os.environ["TMPDIR"] = str(folder)  # the watchdog's, so that it leaves nothing elsewhere
    print(f"Seed {asked.seed}. The watchdog's log is {folder / 'log'}.", flush=True)
    with ExitStack() as stack:
        server = None
        if asked.postgres:
            from tests.postgres import Server

            server = stack.enter_context(closing(Server()))
        net = stack.enter_context(Sandbox(clock, seed=asked.seed))
        rig = stack.enter_context(closing(Processes(folder, net, server)))
        story = Story(rig, asked.seed, lambda news: print(f"{clock.now():%T} {news}", flush=True))
        ledger = story.run(kills=asked.kills, jumps=asked.jumps, manners=asked.manners)
    crashes = (folder / "log").read_text().count("Traceback (most recent call last)")
    return int(not show(ledger, crashes))


def show(ledger: Ledger, crashes: int) -> bool:
    for page in ledger.pages:
        print(f"{page.at:%T} to {page.to}: {page.title}")
    print(
        f"{len(ledger.kills)} kills, {len(ledger.events)} events answered 2xx, {len(ledger.logged)} calls,"
        f" {len(ledger.messages)} messages ({len(ledger.held_in_memory)} perhaps only in memory at a kill),"
        f" {len(ledger.broken)} outages, {len(ledger.acknowledged)} acknowledged,"
        f" {ledger.placed} of {ledger.cap} probes, {crashes} tracebacks."
    )
    broken = ledger.broken_promises()
    for name in (check.__name__ for check in CHECKS):
        print(
            f"{'FAIL' if name in broken else 'ok':4} {name.replace('_', ' ')}",
            *broken.get(name, ()),
            sep="\n     ",
        )
    return not (broken or crashes)


sys.exit(main())
