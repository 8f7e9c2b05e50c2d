"""Callers lost before an outage is noticed, against the usual rules, on real call logs.

    .venv/bin/python benchmarks/detection.py [SHARED]

SHARED holds samples/traces and tools/score_detection.py. Ratios above 1 favour the watchdog.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, geometric_mean

from watchdog.cli.output import Exit, print_table

Command = list[str | Path]

WATCHDOG = Path(sys.executable).with_name("watchdog")
COLUMNS = {
    "Timer, 4 a day": geometric_mean,
    "Timer, 8 a day": geometric_mean,
    "Zero-hour rule": geometric_mean,
    "Grace period": geometric_mean,
    "False pages a year": fmean,
    "Budget used": fmean,
}


def score(shared: Path, trace: dict[str, str], budget: int) -> dict[str, float]:
    traces = shared / "samples/traces"
    log = traces / f"{trace['name']}.csv.gz"
    place = [f"--timezone={trace['time_zone']}", f"--country={trace['country']}"]
    place += [f"--subdivision={trace['subdivision']}"] if "subdivision" in trace else []
    with tempfile.TemporaryDirectory() as folder:
        deadlines = Path(folder, "deadlines.csv")
        backtest: Command = [
            WATCHDOG,
            "backtest",
            log,
            *place,
            f"--probes-per-day={budget}",
            "--deadlines",
            deadlines,
        ]
        if subprocess.run(backtest, stdout=subprocess.DEVNULL).returncode == Exit.COULD_NOT_CHECK:
            sys.exit(Exit.COULD_NOT_CHECK)
        scorer: Command = [sys.executable, shared / "tools/score_detection.py", log, deadlines]
        scores: dict[str, float] = json.loads(
            subprocess.check_output([*scorer, f"--budget={budget}", "--gaps", traces / "manifest.json"])
        )
    return scores


def measure(shared: Path, trace: dict[str, str]) -> list[float]:
    """One figure for each of the columns."""
    four, eight = score(shared, trace, 4), score(shared, trace, 8)
    return [
        four["lost_timer_open_hours"] / four["lost"],
        eight["lost_timer_open_hours"] / eight["lost"],
        four["silence_lost_zero_hour_rule"] / four["silence_lost"],
        four["silence_lost_grace_rule"] / four["silence_lost"],
        four["silence_false_pages_per_year"],
        max(four["probes_per_day"] / 4, eight["probes_per_day"] / 8),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path, nargs="?", default=Path("../shared"))
    shared = parser.parse_args().shared
    manifest = shared / "samples/traces/manifest.json"
    if not manifest.is_file():
        parser.error(f"{manifest} is missing")
    rows = {trace["name"]: measure(shared, trace) for trace in json.loads(manifest.read_text())}
    columns = zip(*rows.values(), strict=True)
    rows["mean"] = [mean(column) for mean, column in zip(COLUMNS.values(), columns, strict=True)]
    print_table(("Trace", *COLUMNS), ([name, *(f"{x:.2f}" for x in row)] for name, row in rows.items()))
    print("\nThe means of the four ratios are geometric.")


if __name__ == "__main__":
    main()
