"""The dashboard. A link's token is in every address, so no cookie is needed and two links never clash."""

import logging
from collections.abc import AsyncIterator

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from sqlalchemy.exc import DBAPIError

from watchdog.jobs.context import Context
from watchdog.outbox.pages import PAGE_SCOPE
from watchdog.reports.dashboard.access import NotYoursError
from watchdog.reports.views import compile_ahead
from watchdog.store.links import DASHBOARD
from watchdog.web.dashboard import actions, switch, views
from watchdog.web.dashboard.visit import AnyVisit, RefusedError, refusal

log = logging.getLogger(__name__)
_elsewhere = APIRouter()


@_elsewhere.api_route("/{rest:path}", methods=["GET", "POST"], include_in_schema=False)
def no_such_page(_: AnyVisit) -> Response:
    raise NotYoursError


async def _in_words() -> AsyncIterator[None]:
    """A person is reading, so whatever goes wrong is told on a page."""
    try:
        yield
    except NotYoursError:
        raise RefusedError(
            404, "There is no such page", "It may have been removed, or this link may not open it."
        ) from None
    except DBAPIError as error:
        log.error("A page was refused, because the database failed: %s", error.orig)
        raise RefusedError(
            503,
            "The watchdog cannot use its database",
            "If you pressed a button, it may not have been carried out. Try again in a minute. "
            "If callers are not being answered, switch the line by hand, as its runbook says.",
        ) from None


def add_dashboard(app: FastAPI, context: Context) -> None:
    app.state.context = context
    compile_ahead("dashboard", "client")
    # All of it is also below a page's link, which then needs no further path through a proxy.
    for door in (DASHBOARD, PAGE_SCOPE):
        for router in (views.router, actions.router, switch.router, _elsewhere):
            app.include_router(router, prefix=f"/{door}/{{token}}", dependencies=[Depends(_in_words)])

    @app.exception_handler(RefusedError)
    def refused(request: Request, error: RefusedError) -> Response:
        return refusal(request, error)
