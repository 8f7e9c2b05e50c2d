"""Time webhooks and the first page, beside a bare server in the same run.

    python benchmarks/daemon.py FOLDER_OF_RETELL_CALLS

The folder's calls or events of 30 to 70 KB are the large payloads.
"""

import hmac
import http.client
import itertools
import json
import math
import multiprocessing
import queue
import random
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from watchdog.core.clock import SystemClock
from watchdog.sandbox.server import Request, Response, Server

WATCHDOG = str(Path(sys.executable).with_name("watchdog"))
KEY, CONNECTIONS, EVENTS, PAGES = "key", 16, 6000, 140
UNLOADED, BUSY_LINES, PAGE_EVERY = 40, 60, 0.3  # the other pages are timed under load
PUBLIC_URL = "https://watch.example.com"  # only written into links and signatures
RECURRING = ("poll", "prove-route", "audit", "fetch-call")
call_ids = itertools.count()
pages: queue.Queue[float] = queue.Queue()


def vendor_and_inbox(request: Request) -> Response:
    if request.path == "/page":
        pages.put(time.perf_counter())
    return Response({"items": [], "has_more": False})


def number(line: int) -> str:
    return f"+1202{5550000 + line}"


def write_config(folder: Path, lines: int, port: int, outside: int) -> Path:
    config = {
        "listen": f"127.0.0.1:{port}",
        "accounts": {
            "retell": {"provider": "retell", "api_key": KEY, "base_url": f"http://127.0.0.1:{outside}"}
        },
        # A person for each outage, since one person's pages would be summed up.
        # The busy lines' pages are not timed: a real call that is replayed repeats its failures.
        "people": {
            f"person{n}": {"notify": f"json://127.0.0.1:{outside}/{'page' if n < PAGES else 'other'}"}
            for n in range(lines)
        },
        "on_call": {f"policy{n}": [{"notify": f"person{n}"}] for n in range(lines)},
        "public_url": PUBLIC_URL,
        "defaults": {"timezone": "America/New_York", "country": "US", "agent": {"account": "retell"}},
        "lines": {
            f"line{line}": {"public_number": number(line), "on_call": f"policy{line}"}
            for line in range(lines)
        },
    }
    (path := folder / "watchdog.yaml").write_text(json.dumps(config, indent=1))
    return path


def event(line: int, kilobytes: int, reason: str = "user_hangup") -> bytes:
    words = [{"word": "something ", "start": 1.25, "end": 1.75}] * 8
    turn = {"content": "something " * 8, "words": words}
    call = {
        "call_status": "ended",
        "disconnection_reason": reason,
        "duration_ms": 60_000,
        "transcript_with_tool_calls": [turn | {"role": role} for role in ("user", "agent") * kilobytes],
    }
    return just_now(call, line)


def just_now(call: dict[str, object], line: int) -> bytes:
    own = {
        "call_id": f"call_{next(call_ids)}",
        "direction": "inbound",
        "from_number": f"+1301555{next(call_ids) % 10_000:04}",
        "to_number": number(line),
        "start_timestamp": int(time.time() * 1000),
    }
    return json.dumps({"event": "call_analyzed", "call": call | own}).encode()


def large_calls(folder: Path) -> list[dict[str, object]]:
    found = [json.loads(file.read_bytes()) for file in sorted(folder.glob("*.json"))]
    calls = [each.get("call", each) for each in found if isinstance(each, dict)]
    return [call for call in calls if 30_000 <= len(json.dumps(call)) <= 70_000]


def signed(body: bytes) -> dict[str, str]:
    stamp = str(int(time.time() * 1000))
    digest = hmac.new(KEY.encode(), body + stamp.encode(), "sha256").hexdigest()
    return {"X-Retell-Signature": f"v={stamp},d={digest}"}


def send(port: int, bodies: list[bytes], every: float = 0) -> None:
    began = time.perf_counter() + random.random() * every
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        for place, body in enumerate(bodies):
            if every:
                time.sleep(max(0, began + place * every - time.perf_counter()))
            connection.request("POST", "/hooks/retell", body, signed(body))
            reply = connection.getresponse()
            assert (reply.status, reply.read()) == (200, b"{}")


def flood(port: int, bodies: list[bytes], per_second: float = math.inf) -> None:
    shares = [bodies[n::CONNECTIONS] for n in range(CONNECTIONS)]
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(partial(send, port, every=CONNECTIONS / per_second), shares))


def wait_until(ready: Callable[[], object]) -> None:
    for _ in range(6000):
        with suppress(OSError, sqlite3.Error):
            if ready():
                return
        time.sleep(0.05)
    raise TimeoutError


@contextmanager
def running(command: list[str], port: int) -> Iterator[None]:
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
            yield
        finally:
            process.terminate()


def milliseconds_to_page(port: int, lines: range) -> list[float]:
    delays = []
    for line in lines:
        assert pages.empty(), "A page came that no event had asked for."
        began = time.perf_counter()
        send(port, [event(line, 1, "no_valid_payment")])
        delays.append((pages.get(timeout=30) - began) * 1000)
        time.sleep(max(0, began + PAGE_EVERY - time.perf_counter()))
    return delays


def load(port: int, large: list[dict[str, object]], idle: Callable[[], bool]) -> dict[str, float]:
    def small_events(count: int) -> list[bytes]:
        return [event(PAGES + n % BUSY_LINES, 4) for n in range(count)]

    def large_events(count: int) -> list[bytes]:
        return [just_now(large[n % len(large)], PAGES + n % BUSY_LINES) for n in range(count)]

    figures = {}
    wait_until(idle)
    figures["fatal event to page, median ms"] = statistics.median(milliseconds_to_page(port, range(UNLOADED)))
    for size, make, count in (("4 KB", small_events, EVENTS), ("real 50 KB", large_events, EVENTS // 3)):
        wait_until(idle)
        bodies, began = make(count), time.perf_counter()
        flood(port, bodies)
        figures[f"{size} webhooks stored, per s"] = count / (time.perf_counter() - began)
        wait_until(idle)
        figures[f"{size} webhooks fully processed, per s"] = count / (time.perf_counter() - began)

    rate = figures["4 KB webhooks stored, per s"] / 2
    bodies = small_events(round(rate * (3 + (PAGES - UNLOADED) * PAGE_EVERY)))
    (sender := multiprocessing.get_context("fork").Process(target=flood, args=(port, bodies, rate))).start()
    time.sleep(2)
    delays = milliseconds_to_page(port, range(UNLOADED, PAGES))
    sender.join()
    figures["fatal event to page at half the 4 KB rate, median ms"] = statistics.median(delays)
    figures["the same, p99 ms"] = statistics.quantiles(delays, n=100, method="inclusive")[-1]
    return figures


def seconds(*command: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, capture_output=True, check=False)
    return time.perf_counter() - began


def is_idle(database: Path) -> bool:
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db:
        soon = "due_at IS NULL OR due_at < datetime('now', '+10 seconds')"
        jobs = db.execute(f"SELECT count(*) FROM jobs WHERE kind NOT IN {RECURRING} AND ({soon})").fetchone()[
            0
        ]
        return not jobs and bool(db.execute("SELECT count(*) FROM polls WHERE history_done").fetchone()[0])


def print_table(rows: dict[str, tuple[float, float]]) -> None:
    print("| | Watchdog | Baseline | Ratio |\n|---|--:|--:|--:|")
    for title, (figure, baseline) in rows.items():
        print(f"| {title} | {figure:,.1f} | {baseline:,.1f} | {figure / baseline:.2f} |")


def main(calls: str) -> None:
    large = large_calls(Path(calls))
    outside = Server(0, SystemClock(), vendor_and_inbox)
    outside.start()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        bare = [sys.executable, str(Path(__file__).with_name("bare_server.py")), str(port), f"{name}/bare.db"]
        with running([*bare, f"json://127.0.0.1:{outside.port}/page"], port):
            baseline = load(port, large, lambda: True)
        config = write_config(Path(name), PAGES + BUSY_LINES, port, outside.port)
        with running([WATCHDOG, "run", "--config", str(config)], port):
            ours = load(port, large, lambda: is_idle(Path(name, "watchdog.db")))
    outside.stop()
    size = statistics.mean(len(json.dumps(call)) for call in large)
    print(f"{len(large)} large calls, {size:,.0f} bytes on average")
    print_table({title: (figure, baseline[title]) for title, figure in ours.items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
