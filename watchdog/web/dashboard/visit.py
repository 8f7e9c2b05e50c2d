"""One request under a link: whose it is, whether its form is ours, and how it is answered."""

import hmac
import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.convertors import IntegerConvertor, register_url_convertor

from watchdog.jobs.context import Context
from watchdog.reports.dashboard.access import Access, NotYoursError, Part, access_for
from watchdog.reports.dashboard.callers import waiting_by_line
from watchdog.reports.dashboard.wording import Wording
from watchdog.reports.views import render
from watchdog.web.requests import PRIVATE, read_delivery

MAX_FORM_BYTES = 1_000_000
_POLICY = (
    "default-src 'none'; style-src 'sha256-{}'; img-src data:; media-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class _RowId(IntegerConvertor):
    regex = "[0-9]{1,9}"  # more may not fit a database's integer


register_url_convertor("id", _RowId())


class RefusedError(Exception):
    def __init__(self, status: int, title: str, advice: str) -> None:
        self.status, self.title, self.advice = status, title, advice


@dataclass(frozen=True)
class Visit:
    request: Request
    context: Context
    access: Access
    now: datetime

    @cached_property
    def _home(self) -> str:
        """Relative, so that it holds under whatever host and path a proxy has given us."""
        up = "../" * (self.request.scope["raw_path"].count(b"/") - 2)
        return f"{up or './'}{self.access.link.token}"

    def url(self, *parts: object, **query: object) -> str:
        path = "".join(f"/{part}" for part in parts)
        asked = urlencode({key: value for key, value in query.items() if value})
        return f"{self._home}{path}{asked and '?'}{asked}"

    def asked(self, name: str) -> str:
        return self.request.query_params.get(name, "")[:200].strip()

    def asked_number(self, name: str) -> int:
        return int(given) if (given := self.asked(name)).isdecimal() else 0

    def show(self, template: str, status: int = 200, /, **values: object) -> Response:
        with self.context.db.read() as tx:
            waiting = sum(waiting_by_line(tx, self.access).values())
        shared = {
            "access": self.access,
            "settings": self.access.settings,
            "Part": Part,
            "url": self.url,
            "words": Wording(self.access, self.now),
            "csrf": self.access.link.seal("form"),
            "to_ring_back": waiting,
            "was_posted": self.request.method == "POST",
            "did": self.asked("did"),
        }
        return html_page(render(f"dashboard/{template}.html", **shared | values), status)

    def go_to(self, *parts: object, **query: object) -> Response:
        return RedirectResponse(self.url(*parts, **query), 303, PRIVATE)


def html_page(html: str, status: int = 200) -> Response:
    """The policy allows the stylesheet in the head, which no user's text precedes, and nothing else."""
    style = re.search(r"<style>(.*?)</style>", html, re.DOTALL)
    policy = _POLICY.format(b64encode(sha256((style[1] if style else "").encode()).digest()).decode())
    return HTMLResponse(html, status, PRIVATE | {"Content-Security-Policy": policy, "X-Robots-Tag": "none"})


def refusal(request: Request, error: RefusedError) -> Response:
    visit: Visit | None = getattr(request.state, "visit", None)
    return html_page(render("dashboard/refusal.html", error=error, home=visit and visit.url()), error.status)


def _visit(token: str, request: Request) -> Visit:
    context: Context = replace(request.app.state.context)  # holds still if the config changes meanwhile
    with context.db.read() as tx:
        access = access_for(tx, context.settings, token, now := context.clock.now())
    if access is None:
        raise RefusedError(
            404,
            "This link does not work",
            "It has expired, was revoked or was not copied whole. Ask for a new one.",
        )
    request.state.visit = visit = Visit(request, context, access, now)
    return visit


AnyVisit = Annotated[Visit, Depends(_visit)]


def _to(part: Part) -> Callable[[Visit], Visit]:
    def admitted(visit: AnyVisit) -> Visit:
        if not visit.access.has(part):
            raise NotYoursError
        return visit

    return admitted


LinesVisit = Annotated[Visit, Depends(_to(Part.LINES))]
BacklogVisit = Annotated[Visit, Depends(_to(Part.BACKLOG))]
RunbookVisit = Annotated[Visit, Depends(_to(Part.RUNBOOK))]


def _not_our_form() -> RefusedError:
    return RefusedError(403, "Nothing was changed", "Open the page again, and press its button.")


async def _form(visit: AnyVisit) -> dict[str, str]:
    if visit.request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise _not_our_form()
    body = (await read_delivery(visit.request, None, MAX_FORM_BYTES)).body
    return dict(parse_qsl(body.decode(errors="replace")))


UnsealedForm = Annotated[dict[str, str], Depends(_form)]


async def _sealed_form(visit: AnyVisit, form: UnsealedForm) -> dict[str, str]:
    if not hmac.compare_digest(form.get("csrf", "").encode(), visit.access.link.seal("form").encode()):
        raise _not_our_form()
    return form


Form = Annotated[dict[str, str], Depends(_sealed_form)]
