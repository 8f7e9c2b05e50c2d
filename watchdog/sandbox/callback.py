"""Requests that the sandbox sends: TwiML fetches and webhooks. They never leave this machine."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from urllib.parse import urlsplit, urlunsplit

TIMEOUT_SECONDS = 15


@dataclass
class Callback:
    url: str
    body: bytes
    headers: dict[str, str]
    method: str = "POST"
    status: int | None = field(default=None, init=False)  # None when nothing answered
    reply: bytes = field(default=b"", init=False)
    reply_type: str = field(default="", init=False)

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    def send(self) -> None:
        """Make the request and keep its answer. `http.client` follows neither proxies nor redirects."""
        if (address := loopback_address(self.url)) is None:
            return
        parts = urlsplit(self.url)
        target = urlunsplit(("", "", parts.path or "/", parts.query, ""))
        connection = HTTPConnection(*address, timeout=TIMEOUT_SECONDS)
        with closing(connection), suppress(OSError, HTTPException, UnicodeError):
            connection.request(self.method, target, self.body, self.headers)
            response = connection.getresponse()
            self.reply, self.reply_type = response.read(), response.headers.get_content_type()
            self.status = response.status


def loopback_address(url: str) -> tuple[str, int] | None:
    """The host and port of a plain HTTP URL on this machine. No name is ever looked up."""
    with suppress(ValueError):
        parts = urlsplit(url)
        host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname or ""
        if parts.scheme == "http" and ip_address(host).is_loopback:
            return host, parts.port or 80
    return None
