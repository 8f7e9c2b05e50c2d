"""Twilio's requests to the hosted fallback. A caller is waiting on each."""

import asyncio

from fastapi import APIRouter, HTTPException, Request, Response

from watchdog.intake import arrivals
from watchdog.jobs.context import Context
from watchdog.routing.desk import Hints, Turn, Visit, admit, answer, look_up
from watchdog.routing.targets import PATH
from watchdog.web.requests import read_delivery
from watchdog.web.scribe import Scribe

DATABASE_SECONDS = 0.4


def fallback(context: Context, scribe: Scribe) -> APIRouter:
    router = APIRouter()

    async def keep(visit: Visit) -> None:
        if event := visit.as_event(context.clock.now()):
            arrival = arrivals.Arrival(visit.account, event)
            await scribe.write(lambda tx: arrivals.keep(tx, context, [arrival]), DATABASE_SECONDS)

    async def hints_for(visit: Visit) -> Hints | None:
        if (line := visit.line) and visit.turn in (Turn.ARRIVED, Turn.DIALLED):
            return await scribe.read(lambda: look_up(context, line), DATABASE_SECONDS)
        return None

    async def respond(turn: Turn, request: Request) -> Response:
        if not (visit := admit(context, turn, await read_delivery(request, context.settings.public_url))):
            raise HTTPException(403, "This is not signed by a Twilio account in the config.")
        _, hints = await asyncio.gather(keep(visit), hints_for(visit))
        return Response(str(answer(context, visit, hints or Hints())), media_type="text/xml")

    @router.post(PATH)
    async def arrived(request: Request) -> Response:
        return await respond(Turn.ARRIVED, request)

    router.post(PATH + "/{turn}")(respond)
    return router
