"""How often a drop is reported on real call logs, and how soon when most calls are taken away.

    .venv/bin/python benchmarks/drops.py [SHARED]

SHARED holds samples/traces. Each log is thinned for three days from 10:00 on every fifth Tuesday.
"""

import argparse
import json
import random
from datetime import datetime, time, timedelta
from pathlib import Path
from statistics import median
from zoneinfo import ZoneInfo

from watchdog.cli.output import print_table
from watchdog.core.calendar import Calendar
from watchdog.vendors.call_logs import read_call_log
from watchdog.volume.replay import replay

SHARES = (0.2, 0.3)
LASTS, EVERY, YEAR = timedelta(days=3), timedelta(weeks=5), timedelta(days=365)


def noticed(calls: list[datetime], calendar: Calendar, share: float) -> str:
    first = calendar.day_of(calls[0]) + EVERY
    tuesday = datetime.combine(first + timedelta((1 - first.weekday()) % 7), time(10), calendar.zone)
    starts = [tuesday + number * EVERY for number in range((calls[-1] - LASTS - tuesday) // EVERY + 1)]
    chance = random.Random(1)
    kept = [
        call
        for call in calls
        if call < tuesday or (call - tuesday) % EVERY > LASTS or chance.random() < share
    ]
    result = replay(kept, calendar, 0)
    pages = sorted([*(drop.paged_at for drop in result.drops), *(each.paged_at for each in result.silences)])
    firsts = [(start, next((page for page in pages if page > start), start + EVERY)) for start in starts]
    hours = [(page - start) / timedelta(hours=1) for start, page in firsts if page < start + LASTS]
    return f"{len(hours)} of {len(starts)}" + (f", after {median(hours):.0f} h" if hours else "")


def measure(traces: Path, trace: dict[str, str]) -> list[str]:
    calendar = Calendar(ZoneInfo(trace["time_zone"]), trace["country"], trace.get("subdivision"))
    calls = read_call_log(traces / f"{trace['name']}.csv.gz", calendar.zone).calls
    a_year = len(replay(calls, calendar, 0).drops) * YEAR / (calls[-1] - calls[0])
    return [trace["name"], f"{a_year:.1f}", *(noticed(calls, calendar, share) for share in SHARES)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path, nargs="?", default=Path("../shared"))
    manifest = parser.parse_args().shared / "samples/traces/manifest.json"
    if not manifest.is_file():
        parser.error(f"{manifest} is missing")
    rows = [measure(manifest.parent, trace) for trace in json.loads(manifest.read_text())]
    print_table(("Trace", "Drops a year", *(f"Thinned to {share:.0%}" for share in SHARES)), rows)
    print("\nA thinning is noticed by a page for a drop or for silence. Hours are medians.")


if __name__ == "__main__":
    main()
