"""A small keep-alive HTTP server on loopback that starts and stops at once."""

import json
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.message import Message
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qs

from watchdog.core.clock import Clock

HOST = "127.0.0.1"
FORM = "application/x-www-form-urlencoded"

Json = dict[str, Any]


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, list[str]]
    form: dict[str, list[str]]
    body: bytes
    headers: Message  # names match in any case
    at: datetime
    target: str  # the path and query, exactly as sent
    status: int = 0

    @property
    def params(self) -> dict[str, str]:
        """The last value of each query and form field."""
        return {name: values[-1] for name, values in (self.query | self.form).items()}


@dataclass
class Response:
    body: object  # sent as JSON, unless it is bytes
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay_seconds: float = 0  # of real time, as a client's timeout is


class Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, port: int, clock: Clock, respond: Callable[[Request], Response]) -> None:
        super().__init__((HOST, port), _Handler)
        self.port: int = self.server_address[1]
        self.clock, self.respond = clock, respond
        self._connections: set[socket.socket] = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._accept, name="sandbox", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        # `shutdown()` would wait out a polling interval; a last connection wakes the thread now.
        self._stopping = True
        with socket.create_connection((HOST, self.port)):
            self._thread.join()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def _accept(self) -> None:
        while not self._stopping:
            self.handle_request()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client may be killed at any moment
            super().handle()

    def _serve(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or "Transfer-Encoding" in self.headers:
            self.send_error(411)
            return
        response = self.server.respond(self._request(self.rfile.read(int(length))))
        if response.delay_seconds:
            time.sleep(response.delay_seconds)
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        for name, value in (usual | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _request(self, body: bytes) -> Request:
        path, _, query = self.path.partition("?")
        form = body.decode(errors="replace") if self.headers.get_content_type() == FORM else ""
        query_fields, form_fields = (parse_qs(text, keep_blank_values=True) for text in (query, form))
        at = self.server.clock.now()
        return Request(self.command, path, query_fields, form_fields, body, self.headers, at, self.path)

    def date_time_string(self, timestamp: float | None = None) -> str:
        """The Date header tells the network's own time."""
        return super().date_time_string(self.server.clock.now().timestamp())

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: the sandbox keeps its own list of requests."""
