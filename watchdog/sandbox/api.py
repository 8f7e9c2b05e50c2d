"""What every pretend service shares: routes, a gate before them, and errors in its own format."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from watchdog.sandbox.server import Request, Response


class Refusal(Exception):
    def __init__(
        self, status: int, message: str, *, code: int | None = None, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.message, self.code, self.headers = status, message, code, headers or {}


class Api:
    def routes(self) -> dict[str, Callable[..., object]]:
        """Patterns over "METHOD /path". A handler gets the request and the pattern's groups."""
        raise NotImplementedError

    def admit(self, request: Request) -> None:
        """Raise a Refusal if the service is down or the credentials are wrong."""

    def error_body(self, refusal: Refusal) -> object:
        return {"message": refusal.message}

    def respond(self, request: Request) -> Response | None:
        """The answer, or None if the request is for another service."""
        for pattern, handler in self.routes().items():
            if match := re.fullmatch(pattern, f"{request.method} {request.path}"):
                try:
                    self.admit(request)
                    answer = handler(request, *map(unquote, match.groups()))
                except Refusal as refusal:
                    return self._refuse(refusal)
                except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
                    return self._refuse(Refusal(400, f"Malformed request: {error!r}"))
                return answer if isinstance(answer, Response) else Response(answer)
        return None

    def _refuse(self, refusal: Refusal) -> Response:
        return Response(self.error_body(refusal), refusal.status, refusal.headers)


def page_size(asked: str | int | None, *, default: int, most: int) -> int:
    size = default if asked is None else int(asked)
    if not 1 <= size <= most:
        raise Refusal(400, f"The page size must be between 1 and {most}.")
    return size
