"""What every account that knows about calls can do, whoever the vendor is."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from watchdog.core.call import Call
from watchdog.vendors.http import Http


class MalformedEvent(ValueError):
    """A webhook body that is not the vendor's format."""


@dataclass(frozen=True)
class Delivery:
    """A webhook as it arrived."""

    url: str  # as the sender saw it
    headers: Mapping[str, str]  # names in lower case
    body: bytes


@dataclass(frozen=True)
class Event:
    """As much of any webhook as it takes to pass it on."""

    name: str
    call: Call  # its id is empty when the event names no call
    key: str  # the same for every copy
    is_live: bool = False  # the call waits for the reply


@dataclass(frozen=True)
class ToolRequest:
    """A platform's request to our `take_message` tool."""

    call: Call  # its id is empty when the request names no call
    arguments: dict[str, dict[str, Any]]  # by the id of each use of the tool


@dataclass(frozen=True)
class Listing:
    calls: list[Call]
    cursor: str | None  # None on the last page


class CallSource(Protocol):
    http: Http

    def is_authentic(self, delivery: Delivery, now: datetime) -> bool: ...

    def read_event(self, body: bytes) -> Call | None:
        """The call that a webhook reports on, if it reports on one. Makes no request."""

    def list_calls(self, since: datetime, cursor: str | None, now: datetime) -> Listing:
        """One page of the calls begun since then, newest first."""

    def fetch_call(self, vendor_id: str, now: datetime) -> Call: ...

    def close(self) -> None: ...


def signs(signature: str, secret: str, message: bytes, algorithm: str = "sha256") -> bool:
    """Whether `signature` is the hexadecimal HMAC of the message."""
    return same_secret(signature.lower(), signature_of(secret, message, algorithm))


def signature_of(secret: str, message: bytes, algorithm: str = "sha256") -> str:
    return hmac.new(secret.encode(), message, algorithm).hexdigest()


def same_secret(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(), expected.encode())
