"""Where pages arrive: the receiving end of Apprise's `json://` URLs."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from watchdog.sandbox.api import Api, Refusal
from watchdog.sandbox.faults import Faults
from watchdog.sandbox.server import Request


@dataclass(frozen=True)
class Page:
    to: str
    title: str
    message: str
    type: str
    at: datetime


class Inbox(Api):
    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self.pages: list[Page] = []

    def routes(self) -> dict[str, Callable[..., object]]:
        return {"POST /inbox/([^/]+)": self._receive}

    def admit(self, request: Request) -> None:
        if self._faults.anywhere("inbox-down"):
            raise Refusal(503, "The inbox is down.")

    def _receive(self, request: Request, name: str) -> object:
        sent = json.loads(request.body)
        title, message, kind = (str(sent[key]) for key in ("title", "message", "type"))
        self.pages.append(Page(name, title, message, kind, request.at))
        return {}
