"""Time the daemon and its commands, each beside a baseline in the same run: python benchmarks/daemon.py"""

import hmac
import http.client
import itertools
import json
import queue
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
from pathlib import Path

from watchdog.core.clock import SystemClock
from watchdog.sandbox.server import Request, Response, Server

WATCHDOG = str(Path(sys.executable).with_name("watchdog"))
KEY, CONNECTIONS, EVENTS, PAGES = "key", 16, 3000, 40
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
        "people": {f"person{n}": {"notify": f"json://127.0.0.1:{outside}/page"} for n in range(PAGES)},
        "on_call": {f"policy{n}": [{"notify": f"person{n}"}] for n in range(PAGES)},
        "public_url": PUBLIC_URL,
        "defaults": {"timezone": "America/New_York", "country": "US", "agent": {"account": "retell"}},
        "lines": {
            f"line{line}": {"public_number": number(line), "on_call": f"policy{line % PAGES}"}
            for line in range(lines)
        },
    }
    (path := folder / "watchdog.yaml").write_text(json.dumps(config, indent=1))
    return path


def event(line: int, kilobytes: int, reason: str = "user_hangup") -> bytes:
    words = [{"word": "something ", "start": 1.25, "end": 1.75}] * 8
    turn = {"content": "something " * 8, "words": words}
    call = {
        "call_id": f"call_{next(call_ids)}",
        "direction": "inbound",
        "from_number": "+13015550177",
        "to_number": number(line),
        "call_status": "ended",
        "disconnection_reason": reason,
        "start_timestamp": int(time.time() * 1000),
        "duration_ms": 60_000,
        "transcript_with_tool_calls": [turn | {"role": role} for role in ("user", "agent") * kilobytes],
    }
    return json.dumps({"event": "call_analyzed", "call": call}).encode()


def signed(body: bytes) -> dict[str, str]:
    stamp = str(int(time.time() * 1000))
    digest = hmac.new(KEY.encode(), body + stamp.encode(), "sha256").hexdigest()
    return {"X-Retell-Signature": f"v={stamp},d={digest}"}


def send(port: int, bodies: list[bytes]) -> None:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        for body in bodies:
            connection.request("POST", "/hooks/retell", body, signed(body))
            reply = connection.getresponse()
            assert (reply.status, reply.read()) == (200, b"{}")


def flood(port: int, bodies: list[bytes]) -> None:
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(send, [port] * CONNECTIONS, [bodies[n::CONNECTIONS] for n in range(CONNECTIONS)]))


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


def load(port: int, lines: int, idle: Callable[[], bool]) -> dict[str, float]:
    figures = {}
    wait_until(idle)
    delays = []
    for line in range(PAGES):
        began = time.perf_counter()
        send(port, [event(line, 1, "no_valid_payment")])
        delays.append(pages.get(timeout=30) - began)
        time.sleep(0.1)
    wait_until(idle)
    figures["fatal event to page, median ms"] = statistics.median(delays) * 1000
    for kilobytes, count in ((4, EVENTS), (50, EVENTS // 3)):
        bodies = [event(PAGES + n % (lines - PAGES), kilobytes) for n in range(count)]
        began = time.perf_counter()
        flood(port, bodies)
        figures[f"{kilobytes} KB webhooks stored, per s"] = count / (time.perf_counter() - began)
        wait_until(idle)
        figures[f"{kilobytes} KB webhooks fully processed, per s"] = count / (time.perf_counter() - began)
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


def main() -> None:
    outside = Server(0, SystemClock(), vendor_and_inbox)
    outside.start()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), 100
        bare = [sys.executable, str(Path(__file__).with_name("bare_server.py")), str(port), f"{name}/bare.db"]
        with running([*bare, f"json://127.0.0.1:{outside.port}/page"], port):
            baseline = load(port, lines, lambda: True)
        with running(
            [WATCHDOG, "run", "--config", str(write_config(folder, lines, port, outside.port))], port
        ):
            ours = load(port, lines, lambda: is_idle(folder / "watchdog.db"))

        imports = min(seconds(sys.executable, "-c", "import sqlmodel, apprise") for _ in range(3))
        for lines in (1, 5000):
            config = write_config(folder, lines, port, outside.port)
            for command in (["run", "--once"], ["status"]):
                title = f"`{' '.join(command)}` on {lines:,} line{'s' * (lines > 1)}, s"
                ours[title], baseline[title] = seconds(WATCHDOG, *command, "--config", config), imports
    outside.stop()
    print_table({title: (figure, baseline[title]) for title, figure in ours.items()})


if __name__ == "__main__":
    main()
