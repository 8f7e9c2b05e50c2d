"""Time `watchdog audit` beside only parsing the same files: python benchmarks/audit.py FOLDER"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from watchdog.cli.output import print_table

WATCHDOG = str(Path(sys.executable).with_name("watchdog"))
ONLY_PARSE = """
import json, pathlib, sys, typer
path = pathlib.Path(sys.argv[1])
for file in path.rglob("*.json") if path.is_dir() else [path]:
    json.loads(file.read_bytes())
"""
ROUNDS = 5


def seconds(*command: str | Path) -> float:
    """The best of several runs."""
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        times.append(time.perf_counter() - start)
        assert run.returncode in (0, 1) and b"Traceback" not in run.stderr, run.stderr
    return min(times)


def row(name: str, path: Path, *options: str) -> list[str]:
    ours, baseline = (
        seconds(WATCHDOG, "audit", path, *options),
        seconds(sys.executable, "-c", ONLY_PARSE, path),
    )
    return [name, f"{ours:.2f}", f"{baseline:.2f}", f"{ours / baseline:.1f}"]


def main(folder: Path) -> None:
    by_size = sorted(folder.rglob("*.json"), key=lambda file: file.stat().st_size)
    with tempfile.TemporaryDirectory() as scratch:
        for copy in range(10):
            shutil.copytree(folder, Path(scratch, str(copy)))
        rows = [
            row("the median file", by_size[len(by_size) // 2]),
            row("the folder", folder),
            *(row(f"the folder, {option}", folder, option) for option in ("--json", "--sarif", "--fix")),
            row("ten copies of the folder", Path(scratch)),
        ]
    print_table(["Audit of", "Watchdog, s", "Baseline, s", "Ratio"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
