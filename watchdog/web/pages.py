"""Acknowledging with a key press on a call. A page's link opens the dashboard."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlmodel import Session

from watchdog.incidents.acknowledge import acknowledge, opened_by, up_for_taking
from watchdog.jobs.context import Context
from watchdog.outbox.ring import RING_SCOPE
from watchdog.store.incidents import Incident
from watchdog.vendors.twilio import paging
from watchdog.web.requests import read_delivery
from watchdog.web.scribe import Scribe

KEY_PRESS_SECONDS = 5  # for the database: a large storm takes longer than Twilio waits


def pages(context: Context, scribe: Scribe) -> APIRouter:
    router = APIRouter()

    def opened(tx: Session, token: str) -> tuple[str, list[Incident]]:
        if not (found := opened_by(tx, context.settings, RING_SCOPE, token, context.clock.now())):
            raise HTTPException(404, "This link is wrong, or has expired. See `watchdog incidents`.")
        person, about = found
        return person, up_for_taking(about, person)

    def take(tx: Session, token: str) -> None:
        person, to_take = opened(tx, token)
        for incident in to_take:
            acknowledge(tx, context.settings, incident, person, "with a key press", context.clock.now())

    def check(token: str) -> None:
        with context.db.read() as tx:
            opened(tx, token)

    @router.post(f"/{RING_SCOPE}/{{token}}")
    async def key_press(token: str, request: Request) -> Response:
        delivery, twilios = await read_delivery(request, context.settings.public_url), context.vendors.twilios
        if not any(
            twilios[name].is_authentic(delivery, context.clock.now()) for name in context.settings.probers
        ):
            raise HTTPException(403, "This is not Twilio's report on a call to somebody on call.")
        if acknowledged := paging.was_acknowledged(delivery.body):
            await run_in_threadpool(check, token)
            await scribe.write(lambda tx: take(tx, token), KEY_PRESS_SECONDS)
        return Response(paging.answer(acknowledged=acknowledged, action=delivery.url), media_type="text/xml")

    return router
