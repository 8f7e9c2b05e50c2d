"""A read-only endpoint behind a token, which stands for an n8n availability webhook or a calendar."""

from collections.abc import Callable
from datetime import timedelta

from watchdog.sandbox.api import Api, Refusal
from watchdog.sandbox.server import Request, Response
from watchdog.sandbox.world import World

PATH = "/calendar/availability"
SIGN_IN_PAGE = b"<!doctype html><title>Sign in</title><h1>Sign in to continue</h1>"


class Calendar(Api):
    def __init__(self, world: World) -> None:
        self._world, self._faults = world, world.faults
        self.requests: list[Request] = []

    def routes(self) -> dict[str, Callable[..., object]]:
        return {f"(?:GET|POST) {PATH}": self._free_slots}

    def admit(self, request: Request) -> None:
        self.requests.append(request)
        if self._faults.anywhere("calendar-down"):
            raise Refusal(503, "Service unavailable")
        if self._faults.anywhere("calendar-404"):
            raise Refusal(404, f'The requested webhook "{request.method} availability" is not registered.')
        if request.headers["Authorization"] != f"Bearer {self._world.calendar_token}":
            raise Refusal(401, "Invalid token")
        if self._faults.anywhere("calendar-token-expired"):
            raise Refusal(401, "The token has expired.")

    def error_body(self, refusal: Refusal) -> object:
        return {"code": refusal.status, "message": refusal.message}

    def _free_slots(self, request: Request) -> Response:
        if self._faults.anywhere("calendar-wrong-content"):
            return Response(SIGN_IN_PAGE, headers={"Content-Type": "text/html"})
        slots = [f"{request.at + timedelta(days=1):%Y-%m-%d}T{time}" for time in ("09:30", "11:00", "14:15")]
        delay = self._world.controls.slow_calendar_seconds if self._faults.anywhere("calendar-slow") else 0
        return Response({"available": True, "slots": slots}, delay_seconds=delay)
