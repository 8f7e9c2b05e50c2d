"""Every request to a vendor: bounded in time and size, and failing with words that are safe to show."""

import json
import re
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx

from watchdog.core.errors import OutsideError
from watchdog.core.route import shown_address
from watchdog.core.words import printable
from watchdog.vendors import loose

TIMEOUT = httpx.Timeout(10, connect=5)
WHOLE_REPLY_SECONDS = 30  # the timeouts above restart at every byte
MAX_REPLY_BYTES = 100_000_000
BREATHER = timedelta(seconds=3)
THROTTLED_SECONDS, LONGEST_PAUSE_SECONDS = 10, 600
PROMPT_SECONDS = 5  # the time that a slower reply tells may be old
_GATEWAY_TIMEOUTS = (504, 524)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_deadline = ContextVar[float]("deadline")


class Http:
    def __init__(
        self, vendor: str, base_url: str, *, secret: str = "", headers: dict[str, str] | None = None
    ) -> None:
        self.vendor, self._base_url, self._secret = vendor, base_url, secret
        self._client = httpx.Client(headers=headers, timeout=TIMEOUT, verify=_trust())
        self.on_date: Callable[[datetime], None] = lambda _: None  # given the time that a reply tells

    def send(self, method: str, path: str, **request: Any) -> tuple[int, bytes]:
        """The status and body of a successful reply."""
        reply, body = self.exchange(method, path, **request)
        if not reply.is_success:
            raise self.refusal(reply, body)
        return reply.status_code, body

    def exchange(self, method: str, path: str, **request: Any) -> tuple[httpx.Response, bytes]:
        """Any reply, and its body. Redirects are not followed unless the request says so."""
        reply, body, is_whole = self.read_up_to(MAX_REPLY_BYTES, WHOLE_REPLY_SECONDS, method, path, **request)
        if not is_whole:
            raise self.garbled()
        return reply, body

    def read_up_to(
        self, size: int, seconds: float, method: str, path: str, **request: Any
    ) -> tuple[httpx.Response, bytes, bool]:
        """Any reply, as much of its body as the limits allow, and whether that was all of it."""
        body, began, traced = bytearray(), time.monotonic(), {"trace": _hold_to_the_deadline}
        first_byte = httpx.Timeout(request.get("timeout", TIMEOUT)).read or 0
        _deadline.set(began + first_byte + seconds)
        try:
            with self._client.stream(method, self._base_url + path, extensions=traced, **request) as reply:
                deadline = time.monotonic() + seconds
                if time.monotonic() - began < PROMPT_SECONDS and (date := _date_in(reply)):
                    self.on_date(date)
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > size or time.monotonic() > deadline:
                        del body[size:]
                        return reply, bytes(body), False
        except httpx.HTTPError as error:
            slow, sent = isinstance(error, httpx.TimeoutException), not isinstance(error, _NEVER_SENT)
            message = f"{self.vendor} {'did not answer in time' if slow else 'could not be reached'}."
            raise OutsideError(
                message, temporary=True, maybe_done=sent, timed_out=slow and sent, pause=BREATHER
            ) from None
        return reply, bytes(body), True

    def json(self, method: str, path: str, **request: Any) -> object:
        try:
            return json.loads(self.send(method, path, **request)[1])
        except (ValueError, RecursionError):
            raise self.garbled() from None

    def garbled(self) -> OutsideError:
        """For a 200 that is not what was asked for, which must never pass as "no calls"."""
        message = f"{self.vendor} sent a reply that could not be read."
        return OutsideError(message, temporary=True, maybe_done=True, pause=BREATHER)

    def close(self) -> None:
        self._client.close()

    def refusal(self, reply: httpx.Response, body: bytes = b"") -> OutsideError:
        status = reply.status_code
        pause = BREATHER if status >= 500 or status == 408 else None
        if status == 429:
            asked = reply.headers.get("retry-after", "")[:9]
            seconds = int(asked) if asked.isdecimal() else THROTTLED_SECONDS
            pause = timedelta(seconds=min(seconds, LONGEST_PAUSE_SECONDS))
        what = "rejected the credentials" if status == 401 else "refused the request"
        what = "did not answer in time" if status in _GATEWAY_TIMEOUTS else what
        code, reason = self._reason(body)
        return OutsideError(
            f"{self.vendor} {what} (HTTP {status}{reason}).",
            code=code,
            temporary=pause is not None,
            status=status,
            maybe_done=status >= 500,
            timed_out=status in _GATEWAY_TIMEOUTS,
            pause=pause,
        )

    def _reason(self, body: bytes) -> tuple[int | None, str]:
        try:
            error = json.loads(body)
        except (ValueError, RecursionError):
            return None, ""
        code = int(loose.number(error, "code") or 0) or None
        said = loose.text(error, "message") or loose.text(error, "detail", "message") or ""
        said = re.sub(r"\w+://\S+", lambda url: shown_address(url[0]), said)  # it may echo one of ours
        said = printable(said.replace(self._secret, "***") if self._secret else said, 160).rstrip(".")
        return code, (f", error {code}" if code else "") + (f": {said}" if said else "")


def _hold_to_the_deadline(event: str, about: dict[str, Any]) -> None:
    """Headers that come a byte at a time would never time out, and httpx has no limit on the whole."""
    if not event.endswith(("connect_tcp.complete", "start_tls.complete")):
        return
    stream = about["return_value"]
    read = stream.read

    def read_in_time(max_bytes: int, timeout: float | None = None) -> Any:
        if time.monotonic() > _deadline.get():
            raise httpx.ReadTimeout("The reply took too long.")
        return read(max_bytes, timeout)

    stream.read = read_in_time


def _date_in(reply: httpx.Response) -> datetime | None:
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(reply.headers.get("date", ""))
        return date.astimezone(UTC) if date.tzinfo else None
    return None


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # slow to build, and the same for every account
