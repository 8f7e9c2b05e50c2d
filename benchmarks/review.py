"""CPU time to judge a line, by how many calls are stored: python benchmarks/review.py"""

import json
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from random import Random
from types import SimpleNamespace

from sqlalchemy import insert

from watchdog.config.load import load_settings
from watchdog.core.call import Call, Origin
from watchdog.core.clock import SystemClock
from watchdog.core.error_log import Mishap
from watchdog.core.error_log import Path as PathTaken
from watchdog.core.vitals import Mark, Topic, Vital
from watchdog.daemon.daemon import Daemon
from watchdog.health.past import LEARNT_FROM
from watchdog.health.review import review_calls
from watchdog.jobs.context import Context
from watchdog.reports.errors import error_log
from watchdog.store import readings
from watchdog.store.calls import StoredCall
from watchdog.store.errors import LoggedError

BATCH = 10_000
LINE = {"timezone": "America/New_York", "country": "US", "public_number": "+12025550100"}


def fill(context: Context, calls: int) -> None:
    """Eight weeks of them. One in two has a long wait, and in one in a hundred a tool fails."""
    now, chance = context.clock.now(), Random(0)
    common = {
        "account": "a",
        "facts": Call(""),
        "line": "line",
        "backfilled": False,
        "origin": Origin.CUSTOMER,
    }
    for first in range(0, calls, BATCH):
        rows = [
            common | {"id": n + 1, "vendor_id": str(n), "at": now - LEARNT_FROM * (1 - n / calls)}
            for n in range(first, min(first + BATCH, calls))
        ]
        found, failures = [], []
        for row in rows:
            tool = Vital(Topic.TOOL, Mark.FAILED if chance.random() < 0.01 else Mark.GOOD, 900, "book")
            times = {Topic.WAIT: 3000, Topic.MODEL: 700, Topic.VOICE: 350, Topic.LENGTH: 90_000}
            timed = [
                Vital(topic, ms=round(ms * chance.lognormvariate(0, 0.3))) for topic, ms in times.items()
            ]
            found.append((SimpleNamespace(**row, is_history=False), [Vital(Topic.CALL), tool, *timed]))
            if tool.mark.is_bad:
                failures.append(
                    error := LoggedError.of(
                        Mishap("book", "HTTP 500", PathTaken.ENDED), "line", row["at"], now
                    )
                )
                error.call_id, error.topic = row["id"], Topic.TOOL
        with context.db.write() as tx:
            tx.connection().execute(insert(StoredCall), rows)
            readings.replace(tx, [], found)
            tx.add_all(failures)


def cpu_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times) * 1000


def measure(calls: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder) / "watchdog.yaml").write_text(json.dumps({"lines": {"line": LINE}}))
        with closing(Daemon(load_settings(config), SystemClock(), serving=False)) as daemon:
            fill(context := daemon.context, calls)
            lines, since = list(context.settings.lines.values()), context.clock.now() - timedelta(weeks=1)
            with context.db.read() as tx:
                log_ms = cpu_ms(lambda: error_log(tx, lines, since=since, limit=20))
            return cpu_ms(lambda: review_calls(context, "line")), log_ms


if __name__ == "__main__":
    print("| Calls stored | One review, ms | A week's error log, ms |\n|--:|--:|--:|")
    for calls in (100, 10_000, 1_000_000):
        print("| {:,} | {:.0f} | {:.0f} |".format(calls, *measure(calls)), flush=True)
