"""Twilio's requests to the hosted fallback. A caller is waiting on each."""

import asyncio
from concurrent.futures import Future
from typing import TypeVar

from fastapi import APIRouter, HTTPException, Request, Response

from watchdog.jobs.context import Context
from watchdog.routing.desk import Hints, Turn, admit, answer
from watchdog.routing.scribe import Scribe
from watchdog.routing.targets import PATH
from watchdog.web.requests import read_delivery

DATABASE_SECONDS = 0.4
Result = TypeVar("Result")


def fallback(context: Context, scribe: Scribe) -> APIRouter:
    router = APIRouter()

    async def respond(turn: Turn, request: Request) -> Response:
        if not (visit := admit(context, turn, await read_delivery(request, context.settings.public_url))):
            raise HTTPException(403, "This is not signed by a Twilio account in the config.")
        _, hints = await asyncio.gather(_if_in_time(scribe.keep(visit)), _if_in_time(scribe.hints(visit)))
        return Response(str(answer(context, visit, hints or Hints())), media_type="text/xml")

    @router.post(PATH)
    async def arrived(request: Request) -> Response:
        return await respond(Turn.ARRIVED, request)

    router.post(PATH + "/{turn}")(respond)
    return router


async def _if_in_time(work: Future[Result] | None) -> Result | None:
    """Work that is late goes on without us."""
    if work is None:
        return None
    waiting = asyncio.wrap_future(work)
    waiting.add_done_callback(lambda done: done.cancelled() or done.exception())  # or asyncio logs it as lost
    await asyncio.wait([waiting], timeout=DATABASE_SECONDS)
    return waiting.result() if waiting.done() and not (waiting.cancelled() or waiting.exception()) else None
