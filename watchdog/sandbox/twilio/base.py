"""What Twilio's APIs share: the login, errors, dates, paging and the hooks around a write."""

import base64
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import format_datetime
from typing import TypeVar
from urllib.parse import urlencode

from watchdog.sandbox.api import Api, Refusal, page_size
from watchdog.sandbox.server import Json, Request
from watchdog.sandbox.world import World

ACCOUNTS = "/2010-04-01/Accounts"
ANY_ACCOUNT = rf"{ACCOUNTS}/\w+"

T = TypeVar("T")


class TwilioApi(Api):
    def __init__(self, world: World) -> None:
        self._world, self._faults, self._account = world, world.faults, world.account
        self._root = f"{ACCOUNTS}/{world.account_sid}"
        self._opened_at = world.timeline.now()

    def admit(self, request: Request) -> None:
        if self._faults.anywhere("twilio-api-down"):
            raise Refusal(503, "Service unavailable")
        if self._faults.anywhere("twilio-bad-credentials") or not self._is_authentic(request):
            raise Refusal(401, "Authenticate", code=20003)

    def error_body(self, refusal: Refusal) -> object:
        code = refusal.code or (20001 if refusal.status == 400 else 20000 + refusal.status)
        more_info = f"https://www.twilio.com/docs/errors/{code}"
        return {"code": code, "message": refusal.message, "more_info": more_info, "status": refusal.status}

    def _is_authentic(self, request: Request) -> bool:
        login = base64.b64encode(f"{self._world.account_sid}:{self._world.auth_token}".encode()).decode()
        path = request.path
        ours = not path.startswith(ACCOUNTS) or path.startswith((f"{self._root}/", f"{self._root}."))
        return ours and request.headers["Authorization"] == f"Basic {login}"

    def _write(self, handler: Callable[..., object]) -> Callable[..., object]:
        def hooked(request: Request, *sids: str) -> object:
            controls = self._world.controls
            if controls.before_write:
                controls.before_write(request)
            answer = handler(request, *sids)
            if controls.on_write:
                controls.on_write(request)
            return answer

        return hooked

    def _stamps(self, written: Callable[[datetime], str]) -> Json:
        dates = dict.fromkeys(("date_created", "date_updated"), written(self._opened_at))
        return {"account_sid": self._world.account_sid, **dates}


class Paging:
    def __init__(self, request: Request) -> None:
        self._request = request
        self.size = page_size(request.params.get("PageSize"), default=50, most=1000)
        self._number = int(request.params.get("Page", 0))
        self._start = self._number * self.size

    def cut(self, items: list[T]) -> tuple[list[T], str | None]:
        """This page of a short list, and the cursor of the next if there is one."""
        end = self._start + self.size
        return items[self._start : end], str(end) if items[end:] else None

    def with_uris(self, key: str, items: list[Json], cursor: str | None) -> Json:
        """The 2010 API's form, whose links are relative."""
        links = {f"{name}uri": link for name, link in self._links("", cursor).items()}
        span = {"start": self._start, "end": self._start + max(len(items) - 1, 0)}
        return {key: items, "page": self._number, "page_size": self.size, **span, **links}

    def with_meta(self, host: str, key: str, items: list[Json], cursor: str | None) -> Json:
        """The newer APIs' form, whose links name the real host."""
        links = {f"{name}url": link for name, link in self._links(host, cursor).items()}
        return {key: items, "meta": {"key": key, "page": self._number, "page_size": self.size, **links}}

    def _links(self, host: str, cursor: str | None) -> dict[str, str | None]:
        params, address = self._request.params, host + self._request.path
        filters = {name: value for name, value in params.items() if not name.startswith("Page")}

        def link(**paging: object) -> str:
            return f"{address}?{urlencode({**filters, 'PageSize': self.size, **paging})}"

        return {
            "": f"{address}?{urlencode(params)}",
            "first_page_": link(Page=0),
            "previous_page_": None,
            "next_page_": cursor and link(Page=self._number + 1, PageToken=f"PA{cursor}"),
        }


def find(resources: Mapping[str, T], sid: str, status: int = 404) -> T:
    if sid not in resources:
        raise Refusal(status, f"The requested resource {sid} was not found.")
    return resources[sid]


def parse_moment(text: str | None) -> datetime | None:
    if not text:
        return None
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def rfc_2822(moment: datetime) -> str:
    return format_datetime(moment.astimezone(UTC))


def iso_8601(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
