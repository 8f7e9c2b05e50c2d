"""What vendors post to us."""

import logging

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from watchdog.intake.webhooks import NotAuthentic, receive
from watchdog.jobs.context import Context
from watchdog.probe.conversation import take_turn
from watchdog.vendors.source import MalformedEvent
from watchdog.web.requests import read_delivery

log = logging.getLogger(__name__)


def hooks(context: Context) -> APIRouter:
    router, public_url = APIRouter(), context.settings.public_url

    logged: set[tuple[str, int]] = set()

    def refuse(account: str, status: int, why: str) -> HTTPException:
        if (account, status) not in logged:  # once, since anybody can make this happen
            logged.add((account, status))
            log.warning("An event for account %s was refused. %s", account, why)
        return HTTPException(status, why)

    @router.post("/hooks/{account}")
    async def call_event(account: str, request: Request) -> Response:
        if account not in context.settings.accounts:
            raise HTTPException(404, "The config has no account of that name.")
        try:
            await run_in_threadpool(receive, context, account, await read_delivery(request, public_url))
        except NotAuthentic:
            why = "The signature is missing, stale or wrong, or the account has no webhook_secret."
            raise refuse(account, 401, why) from None
        except MalformedEvent as error:
            raise refuse(account, 400, str(error)) from None
        # Exactly 200, for ElevenLabs; an empty object, so that a live Retell call goes on unchanged.
        return Response(b"{}", media_type="application/json")

    @router.post("/probes/{token}/{turn:int}")
    async def probe_turn(token: str, turn: int, request: Request) -> Response:
        script = await run_in_threadpool(
            take_turn, context, token, turn, await read_delivery(request, public_url)
        )
        if script is None:
            raise HTTPException(403, "This is not Twilio's report on a probe that is under way.")
        return Response(script, media_type="text/xml")

    return router
