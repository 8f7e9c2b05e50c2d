"""Stand between the watchdog and the sandbox's vendors, and make them misbehave."""

import json
import threading
from collections.abc import Callable
from itertools import count

from watchdog.sandbox import Sandbox
from watchdog.sandbox.server import Request, Response

HANG_SECONDS = 12  # of real time, and longer than the watchdog waits
MANNERS = (
    "throttles",
    "html",
    "empty body",
    "empty list",
    "endless pages",
    "repeating pages",
    "loses replies",
)
_NOT_VENDORS = ("/inbox/", "/crm")
_LISTS = {"/v3/list-calls": "items", "/conversations": "conversations", "/Calls.json": "calls", "/call": ""}
_SIGN_IN = Response(b"<html><body>Sign in to continue</body></html>", headers={"Content-Type": "text/html"})


class BadVendors:
    def __init__(self, net: Sandbox) -> None:
        self.manner: str | None = None
        self.only = ""  # a part of the paths that it applies to
        self._honest, net._server.respond = net._server.respond, self._respond
        self._serials, self._lock = count(), threading.Lock()
        self._ambush: tuple[int, Callable[[], None]] | None = None

    def ambush(self, after: int, strike: Callable[[], None]) -> None:
        """Strike when so many more requests that change something have taken effect, before the reply."""
        self._ambush = after, strike

    def call_off(self) -> None:
        self._ambush = None

    def _respond(self, request: Request) -> Response:
        is_vendors = not request.path.startswith(_NOT_VENDORS)
        response = self._answer(request, self.manner if is_vendors and self.only in request.path else None)
        with self._lock:
            if self._ambush and request.method == "POST" and _list_key(request) is None:
                after, strike = self._ambush
                self._ambush = (after - 1, strike) if after else None
                if not after:
                    strike()
        return response

    def _answer(self, request: Request, manner: str | None) -> Response:
        match manner:
            case "throttles":
                return Response({"message": "Too many requests."}, 429, {"Retry-After": "20"})
            case "html":
                return _SIGN_IN
            case "empty body":
                return Response(b"")
            case "loses replies":
                self._honest(request)
                return _SIGN_IN
            case "hangs":
                response = self._honest(request)
                return Response(response.body, response.status, response.headers, HANG_SECONDS)
            case str() if (key := _list_key(request)) is not None:
                return Response(self._page(request, key, manner))
        return self._honest(request)

    def _page(self, request: Request, key: str, manner: str) -> object:
        calls = self._first_page(request, key) if manner == "repeating pages" else []
        if not key:  # Vapi has no cursor, and says that there is more by filling the page
            return (calls * 100)[:100]
        cursor = None if manner == "empty list" else f"more{next(self._serials)}"
        if key == "calls":
            return {key: calls, "next_page_uri": cursor and f"{request.path}?PageToken={cursor}"}
        return {key: calls, "has_more": bool(cursor), "pagination_key": cursor, "next_cursor": cursor}

    def _first_page(self, request: Request, key: str) -> list[object]:
        """The newest call alone, whichever page was asked for."""
        request.query, request.body = {}, b"{}"
        page = json.loads(json.dumps(self._honest(request).body))
        return list(page[key] if key else page)[:1]


def _list_key(request: Request) -> str | None:
    """Where the reply has its calls, if this asks for a page of them."""
    is_dialling = request.method == "POST" and request.path.endswith("/Calls.json")
    return (
        None
        if is_dialling
        else next((key for end, key in _LISTS.items() if request.path.endswith(end)), None)
    )
