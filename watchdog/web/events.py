"""Errors, calls and run records pushed by workflows."""

from dataclasses import asdict

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from watchdog.intake.pushed import WrongLine, push
from watchdog.jobs.context import Context
from watchdog.vendors.events import TooMany
from watchdog.vendors.source import MalformedEvent
from watchdog.web.requests import read_delivery
from watchdog.web.token import require_token

MAX_BODY_BYTES = 1_000_000


def events(context: Context) -> APIRouter:
    router = APIRouter()

    @router.post("/api/v1/events")
    async def take_events(request: Request) -> JSONResponse:
        require_token(request, context)
        delivery = await read_delivery(request, context.settings.public_url, MAX_BODY_BYTES)
        try:
            receipt = await run_in_threadpool(push, context, delivery, request.query_params.get("line"))
        except (MalformedEvent, WrongLine) as error:
            status = {TooMany: 413, WrongLine: 422}.get(type(error), 400)
            raise HTTPException(status, f"{error} Nothing was stored.") from None
        return JSONResponse(asdict(receipt))

    return router
