"""The user's own automation, such as an n8n webhook: it takes call events that are properly signed."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from watchdog.sandbox.api import Api, Refusal
from watchdog.sandbox.faults import Faults
from watchdog.sandbox.platform import Platform
from watchdog.sandbox.server import Json, Request

PATH = "/crm"


@dataclass(frozen=True)
class CrmEvent:
    body: bytes
    headers: dict[str, str]  # by lower-case name
    event: Json
    call_id: str | None
    at: datetime


class Crm(Api):
    def __init__(self, faults: Faults, platforms: Mapping[str, Platform]) -> None:
        self._faults, self._platforms = faults, platforms
        self.events: list[CrmEvent] = []

    def routes(self) -> dict[str, Callable[..., object]]:
        return {f"POST {PATH}": self._receive}

    def admit(self, request: Request) -> None:
        if self._faults.anywhere("crm-down"):
            raise Refusal(503, "Service unavailable")
        if self._faults.anywhere("crm-inactive"):
            raise Refusal(404, 'The requested webhook "POST crm" is not registered.')

    def error_body(self, refusal: Refusal) -> object:
        return {"code": refusal.status, "message": refusal.message}

    def _receive(self, request: Request) -> object:
        event = json.loads(request.body)
        platform, call_id = _origin(event)
        if not self._platforms[platform].signed(request):
            raise Refusal(401, "Invalid signature")
        if not self._faults.anywhere("crm-swallows"):
            headers = {name.lower(): value for name, value in request.headers.items()}
            self.events.append(CrmEvent(request.body, headers, event, call_id, request.at))
        return {"message": "Workflow was started"}


def _origin(event: object) -> tuple[str, str | None]:
    """The platform and the call. The body decides, so another platform's signature does not pass."""
    match event:
        case {"message": dict(message)}:
            return "vapi", message.get("call", {}).get("id")
        case {"type": str(), "data": dict(data)}:
            return "elevenlabs", data.get("conversation_id")
        case {"event": str(), "call": dict(call)}:
            return "retell", call.get("call_id")
    raise Refusal(400, "The body is not an event from Retell, Vapi or ElevenLabs.")
