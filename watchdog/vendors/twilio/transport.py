"""Carries the SDK's requests, which by themselves have no timeout and would follow a reply to any host."""

import logging
from typing import Any
from urllib.parse import urlsplit

from twilio.http import HttpClient
from twilio.http.response import Response

from watchdog.vendors.http import Http


class Transport(HttpClient):  # type: ignore[misc]
    def __init__(self, http: Http, base_url: str | None) -> None:
        super().__init__(logging.getLogger(__name__), is_async=False)
        self._http, self._base_url = http, base_url

    def request(self, method: str, uri: str, **request: Any) -> Response:
        target = urlsplit(uri)
        if not self._base_url and not (target.hostname or "").endswith(".twilio.com"):
            raise self._http.garbled()
        origin = self._base_url or f"https://{target.hostname}"
        status, body = self._http.send(
            method,
            origin + target._replace(scheme="", netloc="").geturl(),
            **{part: request[part] for part in ("params", "data", "headers", "auth") if request.get(part)},
        )
        return Response(status, body.decode(errors="replace"))
