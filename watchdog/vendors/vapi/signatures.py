"""A Vapi user chooses among a bearer token, a plain secret and an HMAC, so accept each and relay in kind."""

import re
from datetime import datetime, timedelta

from watchdog.vendors.source import Delivery, same_secret, signature_of, signs

WINDOW = timedelta(minutes=30)  # Vapi states none
_ALGORITHMS = {40: "sha1", 64: "sha256", 128: "sha512"}  # by the length of the signature
_IN_THE_CLEAR = {"x-vapi-secret": "", "authorization": "Bearer "}  # each header, and what precedes the secret
_UNLESS_KNOWN = "x-vapi-secret authorization sha256/s"


def is_authentic(delivery: Delivery, secret: str, now: datetime) -> bool:
    if _headers_with(delivery, secret):
        return True
    signature, stamp = delivery.headers.get("x-signature", ""), delivery.headers.get("x-timestamp", "")
    if len(signature) not in _ALGORITHMS or not re.fullmatch(r"[0-9]{1,15}", stamp):
        return False
    seconds = int(stamp) / 1000 if _is_in_ms(stamp) else int(stamp)
    fresh = abs(now.timestamp() - seconds) <= WINDOW.total_seconds()
    return fresh and signs(
        signature, secret, f"{stamp}.".encode() + delivery.body, _ALGORITHMS[len(signature)]
    )


def signing_of(delivery: Delivery, secret: str) -> str:
    """The ways in which an authentic delivery was signed, as words."""
    ways = _headers_with(delivery, secret)
    if algorithm := _ALGORITHMS.get(len(delivery.headers.get("x-signature", ""))):
        ways.append(f"{algorithm}/{'ms' if _is_in_ms(delivery.headers.get('x-timestamp', '')) else 's'}")
    return " ".join(ways)


def sign(body: bytes, secret: str, now: datetime, signing: str | None) -> dict[str, str]:
    headers = {}
    for way in (signing or _UNLESS_KNOWN).split():
        if way in _IN_THE_CLEAR:
            headers[way] = _IN_THE_CLEAR[way] + secret
        else:
            algorithm, unit = way.split("/")
            stamp = headers["x-timestamp"] = str(int(now.timestamp() * (1000 if unit == "ms" else 1)))
            headers["x-signature"] = signature_of(secret, f"{stamp}.".encode() + body, algorithm)
    return headers


def _headers_with(delivery: Delivery, secret: str) -> list[str]:
    offered = {
        name: delivery.headers.get(name, "").removeprefix(lead) for name, lead in _IN_THE_CLEAR.items()
    }
    return [name for name, value in offered.items() if same_secret(value, secret)]


def _is_in_ms(stamp: str) -> bool:
    return len(stamp) > 11
