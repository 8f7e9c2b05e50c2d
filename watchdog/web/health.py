"""The watchdog's own health."""

from types import SimpleNamespace

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from watchdog.daemon.daemon import Daemon
from watchdog.daemon.metrics import collect
from watchdog.daemon.vitals import stalls
from watchdog.web.scribe import Scribe
from watchdog.web.token import require_token

DATABASE_SECONDS = 3


def health(daemon: Daemon, scribe: Scribe) -> APIRouter:
    router, context = APIRouter(), daemon.context

    @router.get("/healthz")
    async def healthz() -> Response:
        troubles = await scribe.read(lambda: stalls(context), DATABASE_SECONDS)
        troubles = ["The database does not answer."] if troubles is None else troubles
        if not daemon.is_dispatching:
            troubles.append("No job is being started.")
        return JSONResponse(
            {"status": "stalled" if troubles else "ok", "why": troubles}, 503 if troubles else 200
        )

    @router.get("/metrics")
    def metrics(request: Request) -> Response:
        require_token(request, context)
        return Response(
            generate_latest(SimpleNamespace(collect=lambda: collect(context))), media_type=CONTENT_TYPE_LATEST
        )

    return router
