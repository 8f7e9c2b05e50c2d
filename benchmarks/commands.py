"""Time the commands as whole processes, on fleets of three sizes: python benchmarks/commands.py

`audit`, `backtest` and `listen` on large files have benchmarks of their own.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fleet import fill, write_config
from stand_in import StandIn

from watchdog.core.clock import SystemClock
from watchdog.sandbox.server import Server

WATCHDOG = str(Path(sys.executable).with_name("watchdog"))
EXPORT = Path(__file__).parents[1] / "docs/examples/wetel-bad.json"
FLEETS, CALLS_A_LINE, DAYS, ROUNDS = (1, 500, 5000), 30, 4, 2
WITHOUT_A_CONFIG = ("--help", f"audit {shlex.quote(str(EXPORT))}")
WITH_A_CONFIG = (
    "status",
    "status line0",
    "calls",
    "errors",
    "incidents",
    "backlog",
    "report line0",
    "runbook line0",
    "route line0",
    "check line0",
    "link",
    "mute line0 --for 1m",
    "import line0 calls.csv",
    "db backup {round}.db",
)
ONLY_PARSE = "import sqlmodel, apprise, yaml; yaml.load(open('watchdog.yaml'), yaml.CBaseLoader)"


def seconds(folder: Path, command: str, program: str = WATCHDOG, rounds: int = ROUNDS) -> float:
    """The best of some runs, with compiled modules kept as in an installed package."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    environment.setdefault("PYTHONPYCACHEPREFIX", str(folder.parent / "compiled"))
    times = []
    for each in range(rounds):
        arguments, began = [program, *shlex.split(command.format(round=each))], time.perf_counter()
        run = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, check=False)
        times.append(time.perf_counter() - began)
        assert run.returncode in (0, 1) and b"Traceback" not in run.stderr, (command, run.stderr)
    return min(times)


def on_a_fleet(folder: Path, lines: int) -> dict[str, float]:
    server = Server(0, SystemClock(), StandIn(lines).respond)
    server.start()
    try:
        config = write_config(folder, lines, vendors=f"http://127.0.0.1:{server.port}")
        fill(config, lines * CALLS_A_LINE, DAYS)
        times = (time.gmtime(time.time() - 1800 * ago) for ago in range(1, 1000))
        rows = (time.strftime("%Y-%m-%dT%H:%M:%SZ", at) for at in times)
        (folder / "calls.csv").write_text("\n".join(["started_at", *rows]))
        figures = {"baseline": seconds(folder, f'-c "{ONLY_PARSE}"', sys.executable)}
        figures |= {
            f"`{command.format(round='FILE')}`": seconds(folder, command) for command in WITH_A_CONFIG
        }
        if lines < max(FLEETS):  # ten times the lines take ten times as long, which is minutes
            config.write_text(config.read_text().replace("defaults:\n", "defaults:\n  probe: {per_day: 0}\n"))
            for title in ("first", "next"):
                figures[f"`run --once`, {title} round, without probes"] = seconds(
                    folder, "run --once", rounds=1
                )
    finally:
        server.stop()
    return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        (empty := Path(name, "empty")).mkdir()
        baseline = seconds(empty, "-c 'import typer'", sys.executable, rounds=5)
        print("| | Watchdog, s | Baseline, s | Ratio |\n|---|--:|--:|--:|")
        for command in WITHOUT_A_CONFIG:
            ours = seconds(empty, command, rounds=5)
            print(f"| `{command.split()[0]}` | {ours:.2f} | {baseline:.2f} | {ours / baseline:.1f} |")
        columns = {lines: on_a_fleet(Path(tempfile.mkdtemp(dir=name)), lines) for lines in FLEETS}
    print(f"\n| s (ratio), by lines | {' | '.join(f'{lines:,}' for lines in FLEETS)} |")
    print(f"|---|{'--:|' * len(FLEETS)}")
    for row in columns[1]:
        cells = (
            f"{each[row]:.1f} ({each[row] / each['baseline']:.1f})" if row in each else ""
            for each in columns.values()
        )
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
