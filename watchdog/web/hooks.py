"""What vendors post to us."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from watchdog.core.errors import OutsideError
from watchdog.intake import arrivals, messages
from watchdog.intake.arrivals import Arrival, NotAuthentic, Question
from watchdog.jobs.context import Context
from watchdog.outbox.post import LIVE_TIMEOUT, exchange
from watchdog.probe.conversation import take_turn
from watchdog.vendors.source import MalformedEvent
from watchdog.web.group_commit import GroupCommit
from watchdog.web.requests import read_delivery
from watchdog.web.scribe import Scribe

log = logging.getLogger(__name__)


MESSAGE_SECONDS = 0.06  # for the database, of the 100 ms in which the agent has its answer
LIVE_REQUESTS = 64
CHECKED_IN_A_MOMENT = 200_000  # bytes; a larger body gets a thread, so that live callers need not wait
_NOT_AUTHENTIC = "The signature is missing, stale or wrong, or the account has no webhook_secret."


def hooks(context: Context, scribe: Scribe) -> APIRouter:
    router = APIRouter()

    logged: set[tuple[str, int]] = set()
    live = ThreadPoolExecutor(LIVE_REQUESTS, "live-relay")  # so that a slow automation holds up no webhook

    together = GroupCommit(partial(arrivals.store, context))

    @contextmanager
    def refusing(account: str) -> Iterator[None]:
        try:
            yield
        except (NotAuthentic, MalformedEvent) as error:
            status, why = (401, _NOT_AUTHENTIC) if isinstance(error, NotAuthentic) else (400, str(error))
            if (account, status) not in logged:  # once, since anybody can make this happen
                logged.add((account, status))
                log.warning("An event for account %s was refused. %s", account, why)
            raise HTTPException(status, why) from None

    async def call_event(request: Request) -> Response:
        if (account := request.path_params["account"]) not in context.settings.accounts:
            raise HTTPException(404, "The config has no account of that name.")
        platform = context.vendors.platforms.get(account)
        limit = (
            platform.largest_event_bytes
            if platform and account in context.settings.relaying_accounts
            else None
        )
        delivery = await read_delivery(request, context.settings.public_url, limit)
        receive = partial(arrivals.receive, context, account, delivery)
        with refusing(account):
            is_small = len(delivery.body) <= CHECKED_IN_A_MOMENT
            received = receive() if is_small else await run_in_threadpool(receive)
        match received:
            case Question():
                return await asyncio.wrap_future(live.submit(_ask, context, received))
            case Arrival():
                await together.store(received)
        # Exactly 200, for ElevenLabs; an empty object, so that a live Retell call goes on unchanged.
        return Response(b"{}", media_type="application/json")

    router.add_route("/hooks/{account}", call_event, ["POST"])  # plain, to spare FastAPI's injection

    @router.post(messages.PATH)
    async def take_message(account: str, request: Request) -> Response:
        if account not in context.vendors.platforms:
            raise HTTPException(404, "The config has no voice platform account of that name.")
        delivery = await read_delivery(request, context.settings.public_url)
        with refusing(account):
            taken = messages.take(context, account, delivery, request.query_params.get("line"))
        if call := taken.call:
            await scribe.write(lambda tx: messages.store(tx, context, account, call), MESSAGE_SECONDS)
        return JSONResponse(taken.reply)

    @router.post("/probes/{token}/{turn:int}")
    async def probe_turn(token: str, turn: int, request: Request) -> Response:
        script = await run_in_threadpool(
            take_turn, context, token, turn, await read_delivery(request, context.settings.public_url)
        )
        if script is None:
            raise HTTPException(403, "This is not Twilio's report on a probe that is under way.")
        return Response(script, media_type="text/xml")

    return router


def _ask(context: Context, question: Question) -> Response:
    """The automation's own answer, whatever it is. It is never asked twice."""
    try:
        reply, body = exchange(context, question.relay.url, question.letter, LIVE_TIMEOUT)
    except OutsideError as error:
        log.warning("A live request for account %s was not answered. %s", question.letter.account, error)
        raise HTTPException(504 if error.timed_out else 502, str(error)) from None
    return Response(body, reply.status_code, media_type=reply.headers.get("content-type"))
