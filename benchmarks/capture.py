"""Time the backlog, the relay and the answers that a live caller waits for: python benchmarks/capture.py"""

import http.client
import json
import queue
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import httpx
from daemon import (
    PUBLIC_URL,
    WATCHDOG,
    call_ids,
    event,
    flood,
    is_idle,
    number,
    print_table,
    running,
    seconds,
    send,
    signed,
    wait_until,
    write_config,
)
from twilio.request_validator import RequestValidator

from watchdog.core.clock import SystemClock
from watchdog.sandbox.server import Request, Response, Server

LINES, REQUESTS, RELAYED, ENTRIES = 50, 200, 1000, 5000
TWILIO = {"provider": "twilio", "account_sid": "AC" + "0" * 32, "auth_token": "token"}
arrivals: dict[str, queue.Queue[float]] = {"/desk": queue.Queue(), "/crm": queue.Queue()}
Asked = tuple[str, bytes, dict[str, str]]


def outside_world(request: Request) -> Response:
    if request.path in arrivals:
        arrivals[request.path].put(time.perf_counter())
    return Response({"items": [], "has_more": False})


def config_for(folder: Path, port: int, outside: str, *, relay: bool) -> Path:
    path = write_config(folder, LINES, port, int(outside.rpartition(":")[2]))
    config = json.loads(path.read_text())
    config["accounts"]["twilio"] = TWILIO | {"base_url": f"http://{outside}"}
    config["people"]["desk"] = {"notify": f"json://{outside}/desk"}
    config["defaults"] |= {"backlog_owner": "desk"} | ({"relay_to": f"http://{outside}/crm"} if relay else {})
    path.write_text(json.dumps(config))
    return path


def failed_call(line: int) -> bytes:
    failed = json.loads(event(line, 1, "transfer_cancelled"))
    failed["call"]["from_number"] = f"+1301{5550000 + next(call_ids)}"
    return json.dumps(failed).encode()


def message(_: int) -> Asked:
    call = {"call_id": f"call_{next(call_ids)}", "to_number": number(0), "from_number": "+13015550177"}
    body = json.dumps({"args": {"name": "Pat", "reason": "A filling."}, "call": call}).encode()
    return "/hooks/retell/take-message", body, signed(body)


def at_the_fallback(_: int) -> Asked:
    form = {"AccountSid": TWILIO["account_sid"], "CallSid": f"CA{next(call_ids):032}", "To": number(1)}
    signature = RequestValidator("token").compute_signature(f"{PUBLIC_URL}/fallback", form)
    return "/fallback", urlencode(form).encode(), {"X-Twilio-Signature": signature}


def p99_ms(port: int, ask: Callable[[int], Asked], path: str | None = None) -> float:
    delays = []
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for _ in range(REQUESTS):
            own_path, body, headers = ask(port)
            began = time.perf_counter()
            connection.request("POST", path or own_path, body, headers)
            reply = connection.getresponse()
            assert (reply.read(), reply.status)[1] == 200
            delays.append(time.perf_counter() - began)
            time.sleep(0.02)
    return statistics.quantiles(delays, n=100)[98] * 1000


def relayed_per_second(post: Callable[[list[bytes]], object]) -> float:
    bodies, began = [event(n % LINES, 4) for n in range(RELAYED)], time.perf_counter()
    post(bodies)
    return RELAYED / (max(arrivals["/crm"].get(timeout=120) for _ in bodies) - began)


def notice_ms(port: int) -> float:
    delays = []
    for line in range(2, 22):
        began = time.perf_counter()
        send(port, [failed_call(line)])
        delays.append(arrivals["/desk"].get(timeout=30) - began)
        time.sleep(0.1)
    return statistics.median(delays) * 1000


def main() -> None:
    server = Server(0, SystemClock(), outside_world)
    server.start()
    outside, rows = f"127.0.0.1:{server.port}", {}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name, httpx.Client(trust_env=False) as client:
        folder = Path(name)
        bare = [sys.executable, str(Path(__file__).with_name("bare_server.py")), str(port), f"{name}/bare.db"]
        with running([*bare, f"json://{outside}/page"], port):
            one_commit = p99_ms(port, message, "/hooks/retell")
        direct = relayed_per_second(
            lambda bodies: [client.post(f"http://{outside}/crm", content=each) for each in bodies]
        )
        imports = min(seconds(sys.executable, "-c", "import sqlmodel, apprise") for _ in range(3))

        with running([WATCHDOG, "run", "--config", str(config_for(folder, port, outside, relay=True))], port):
            wait_until(lambda: is_idle(folder / "watchdog.db"))
            rows["4 KB events relayed, per s"] = (
                relayed_per_second(lambda bodies: flood(port, bodies)),
                direct,
            )
        config = config_for(folder, port, outside, relay=False)
        with running([WATCHDOG, "run", "--config", str(config)], port):
            wait_until(lambda: is_idle(folder / "watchdog.db"))
            rows["failed call to notice, median ms"] = notice_ms(port), one_commit
            rows["`backlog` with 20 entries, s"] = seconds(WATCHDOG, "backlog", "--config", config), imports
            rows["`take_message` answered, p99 ms"] = p99_ms(port, message), one_commit
            flood(port, [failed_call(n % LINES) for n in range(ENTRIES)])
            wait_until(lambda: is_idle(folder / "watchdog.db"))
            rows["hosted fallback answered, p99 ms"] = p99_ms(port, at_the_fallback), one_commit
        rows[f"`backlog` with {ENTRIES:,} entries, s"] = (
            seconds(WATCHDOG, "backlog", "--config", config),
            imports,
        )
    server.stop()
    print_table(rows)


if __name__ == "__main__":
    main()
