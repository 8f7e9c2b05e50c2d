"""Acknowledging from a page's link, or with a key press on a call."""

from collections.abc import Sequence

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlmodel import Session

from watchdog.incidents.acknowledge import acknowledge, opened_by, up_for_taking
from watchdog.jobs.context import Context
from watchdog.outbox.pages import PAGE_SCOPE
from watchdog.outbox.ring import RING_SCOPE
from watchdog.reports.page_view import page_view
from watchdog.store.incidents import Incident
from watchdog.vendors.twilio import paging
from watchdog.web.requests import PRIVATE, read_delivery
from watchdog.web.scribe import Scribe

KEY_PRESS_SECONDS = 5  # for the database: a large storm takes longer than Twilio waits
_HEADERS = PRIVATE | {
    "Content-Security-Policy": "form-action 'self'; frame-ancestors 'none'",
    "X-Robots-Tag": "none",
}


def pages(context: Context, scribe: Scribe) -> APIRouter:
    router = APIRouter()

    def opened(tx: Session, scope: str, token: str) -> tuple[str, Sequence[Incident]]:
        if not (found := opened_by(tx, context.settings, scope, token, context.clock.now())):
            raise HTTPException(404, "This link is wrong, or has expired. See `watchdog incidents`.")
        return found

    def take(tx: Session, scope: str, token: str, how: str) -> None:
        person, about = opened(tx, scope, token)
        for incident in up_for_taking(about, person):
            acknowledge(tx, context.settings, incident, person, how, context.clock.now())

    def press_button(token: str) -> None:
        with context.db.write() as tx:
            take(tx, PAGE_SCOPE, token, "from the page's link")

    def check_ring(token: str) -> None:
        with context.db.read() as tx:
            opened(tx, RING_SCOPE, token)

    @router.get(f"/{PAGE_SCOPE}/{{token}}")
    def view(token: str) -> Response:
        """Changes nothing: chat previews and mail scanners open every link."""
        with context.db.read() as tx:
            html = page_view(tx, context.settings, *opened(tx, PAGE_SCOPE, token), context.clock.now())
        return HTMLResponse(html, headers=_HEADERS)

    @router.post(f"/{PAGE_SCOPE}/{{token}}")
    async def button(token: str, request: Request) -> Response:
        if (await read_delivery(request, context.settings.public_url)).body != b"take=yes":
            raise HTTPException(400, "Open the link, and press its button.")
        await run_in_threadpool(press_button, token)
        return RedirectResponse(token, 303, PRIVATE)

    @router.post(f"/{RING_SCOPE}/{{token}}")
    async def key_press(token: str, request: Request) -> Response:
        delivery, twilios = await read_delivery(request, context.settings.public_url), context.vendors.twilios
        if not any(
            twilios[name].is_authentic(delivery, context.clock.now()) for name in context.settings.probers
        ):
            raise HTTPException(403, "This is not Twilio's report on a call to somebody on call.")
        if acknowledged := paging.was_acknowledged(delivery.body):
            await run_in_threadpool(check_ring, token)
            await scribe.write(lambda tx: take(tx, RING_SCOPE, token, "with a key press"), KEY_PRESS_SECONDS)
        return Response(paging.answer(acknowledged=acknowledged, action=delivery.url), media_type="text/xml")

    return router
