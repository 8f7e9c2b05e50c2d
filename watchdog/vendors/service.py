"""Ask a service behind an agent, such as a calendar. What passes may be secret, and is never quoted."""

import re
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta

import httpx

from watchdog.config.probing import Request
from watchdog.core.call import ToolOutcome
from watchdog.core.errors import OutsideError
from watchdog.core.words import span
from watchdog.vendors.http import Http
from watchdog.vendors.replies import outcome_of_reply

MOST_BYTES = 1_000_000  # the rest of a longer reply is not read
_ABOUT_A_TOKEN = re.compile(
    r"(token|jwt|credentials?|api.?key)\b.{0,40}\b(expired|invalid|revoked)|invalid_grant|unauthori[sz]ed"
    r"|(expired|invalid|revoked).{0,30}(token|jwt|credential|api.?key)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Trouble:
    words: str  # what follows "It"
    connected: bool = True


def try_request(request: Request, blanks: Mapping[str, str], within: timedelta) -> Trouble | None:
    """`blanks` are filled in wherever the URL or the body has `{name}`."""
    url = _filled(request.url.get_secret_value(), blanks)
    body = _filled(request.body.get_secret_value(), blanks).encode() if request.body is not None else None
    headers = httpx.Headers({} if body is None else {"Content-Type": "application/json"})
    headers.update({name: value.get_secret_value() for name, value in request.headers.items()})
    method, seconds = "GET" if body is None else "POST", within.total_seconds()
    late = f"did not answer within {span(within)}"
    try:
        with closing(
            Http("It", "")
        ) as http:  # a client of its own, so that no line is sent another's cookies
            began = time.monotonic()
            reply, start, _ = http.read_up_to(
                MOST_BYTES, seconds, method, url, content=body, headers=headers, timeout=seconds
            )
    except (httpx.InvalidURL, UnicodeError):
        return Trouble("has a URL that cannot be requested")
    except OutsideError as error:
        return Trouble(late if error.timed_out else "could not be reached", connected=error.maybe_done)
    if time.monotonic() - began > seconds:
        return Trouble(late)
    words = _fault_in(request, reply, start.decode(reply.encoding or "utf-8", errors="replace"))
    return Trouble(words) if words else None


def _fault_in(request: Request, reply: httpx.Response, text: str) -> str | None:
    answered = f"answered HTTP {reply.status_code}"
    if not (reply.status_code == request.status if request.status else reply.is_success):
        fault = answered + ", a redirect, which is not followed" * reply.has_redirect_location
    elif reply.is_success and outcome_of_reply(text) is not ToolOutcome.OK:
        fault = f"{answered}, but its reply reports a failure"
    elif request.expect and not any(words.casefold() in text.casefold() for words in request.expect):
        fault = f"{answered}, but without the expected words"
    else:
        return None
    if reply.status_code == httpx.codes.UNAUTHORIZED or _ABOUT_A_TOKEN.search(text[:2000]):
        return f"{fault}: its token has expired or is wrong"
    if reply.status_code == httpx.codes.FORBIDDEN:
        return f"{fault}: its token has expired or lacks a permission"
    return fault


def _filled(text: str, blanks: Mapping[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda blank: blanks.get(blank[1], blank[0]), text)
