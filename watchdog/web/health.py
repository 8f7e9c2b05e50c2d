"""The watchdog's own health."""

from types import SimpleNamespace

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from watchdog.daemon.daemon import Daemon
from watchdog.daemon.metrics import collect, own_health
from watchdog.daemon.vitals import stalls
from watchdog.store.ailments import Ailment
from watchdog.web.scribe import Scribe
from watchdog.web.token import require_token

DATABASE_SECONDS, FIGURES_SECONDS = 3, 6  # together within Prometheus's usual timeout


def health(daemon: Daemon, scribe: Scribe) -> APIRouter:
    router, context = APIRouter(), daemon.context
    counter = Scribe(context.db)  # apart, so that a slow count keeps no caller and no health check waiting

    async def troubles() -> list[str]:
        found = None if context.ailment() else await scribe.read(lambda: stalls(context), DATABASE_SECONDS)
        if found is None:
            return [(context.ailment() or Ailment.UNREACHABLE).sentence]
        return found if daemon.is_dispatching else [*found, "No job is being started."]

    @router.get("/healthz")
    async def healthz() -> Response:
        why = await troubles()
        return JSONResponse({"status": "stalled" if why else "ok", "why": why}, 503 if why else 200)

    @router.get("/metrics")
    async def metrics(request: Request) -> Response:
        require_token(request, context)
        why = await troubles()
        has_database = not any(each.sentence in why for each in Ailment)
        figures = (
            await counter.read(lambda: list(collect(context)), FIGURES_SECONDS) if has_database else None
        )
        families = [*own_health(is_healthy=not why, has_database=has_database), *(figures or ())]
        return Response(
            generate_latest(SimpleNamespace(collect=lambda: families)), media_type=CONTENT_TYPE_LATEST
        )

    return router
