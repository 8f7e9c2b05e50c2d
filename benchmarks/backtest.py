"""How long `watchdog backtest` takes, from start-up to its last line, on made-up logs.

.venv/bin/python benchmarks/backtest.py [--runs 5]
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from zoneinfo import ZoneInfo

from watchdog.cli.output import Exit, print_table

WATCHDOG = Path(sys.executable).with_name("watchdog")
ZONE = ZoneInfo("America/New_York")
FIRST_DAY = datetime(2025, 1, 6, tzinfo=ZONE)
WEEKDAY_SHARES = (1.4, 1.3, 1.2, 1.2, 1.2, 0.5, 0.2)

# A header, and a row for the call's number and time.
FORMS = {
    "Times only": ("started_at", "{at:%Y-%m-%dT%H:%M:%S%z}"),
    "Retell": (
        "Time,Call Duration,Type,Cost,Call ID,Disconnection Reason,From,To",
        "{at:%m/%d/%Y %H:%M},1:04,phone_call,$0.082,call_{n:027x},user_hangup,+1202{n:07},+12025550100",
    ),
    "Twilio": (
        "Sid,ParentCallSid,To,From,Status,StartTime,Duration,Direction",
        'CA{n:032x},,+12025550100,+1202{n:07},completed,"{at:%a, %d %b %Y %H:%M:%S %z}",64,inbound',
    ),
}
CASES = (  # form, days, calls a day, whether to write HTML
    ("Times only", 28, 20, False),
    ("Times only", 365, 200, False),
    ("Times only", 365, 200, True),
    ("Retell", 365, 200, False),
    ("Twilio", 365, 200, False),
    ("Times only", 365, 2000, False),
)


def calls(days: int, per_day: int) -> Iterator[datetime]:
    chance = random.Random(1)
    for day in range(days):
        usual = per_day * WEEKDAY_SHARES[day % 7]
        hours = [chance.gauss(13, 3) % 24 for _ in range(round(chance.gauss(usual, usual**0.5)))]
        yield from (FIRST_DAY + timedelta(days=day, hours=hour) for hour in sorted(hours))


def timed(command: list[str | Path]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    wall_before, cpu_before = time.perf_counter(), cpu()
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == Exit.COULD_NOT_CHECK or result.stderr:
        sys.exit(result.stderr)
    return time.perf_counter() - wall_before, cpu() - cpu_before


def measure(folder: Path, runs: int, form: str, days: int, per_day: int, html: bool) -> list[str]:
    header, row = FORMS[form]
    rows = [row.format(n=n, at=at) for n, at in enumerate(calls(days, per_day))]
    log = folder / "calls.csv"
    log.write_text("\n".join([header, *rows]))
    command: list[str | Path] = [WATCHDOG, "backtest", log, f"--timezone={ZONE.key}", "--country=US"]
    command += ["--html", folder / "out.html"] if html else []
    seconds = zip(*(timed(command) for _ in range(runs)), strict=True)
    return [form + ", with --html" * html, str(days), str(len(rows)), *(f"{median(s):.2f}" for s in seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=5, help="the median of so many is shown")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(Path(folder), runs, *case) for case in CASES]
    print_table(("Log", "Days", "Calls", "Seconds", "CPU seconds"), rows)


if __name__ == "__main__":
    main()
