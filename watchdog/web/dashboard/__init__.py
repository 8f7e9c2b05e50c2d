"""The dashboard. A link's token is in every address, so no cookie is needed and two links never clash."""

from fastapi import FastAPI, Request, Response

from watchdog.jobs.context import Context
from watchdog.outbox.pages import PAGE_SCOPE
from watchdog.reports.dashboard.access import NotYoursError
from watchdog.reports.views import compile_ahead
from watchdog.store.links import DASHBOARD
from watchdog.web.dashboard import actions, switch, views
from watchdog.web.dashboard.visit import NOT_FOUND, RefusedError, refusal


def add_dashboard(app: FastAPI, context: Context) -> None:
    app.state.context = context
    compile_ahead("dashboard", "client")
    # All of it is also below a page's link, which then needs no further path through a proxy.
    for door in (DASHBOARD, PAGE_SCOPE):
        for router in (views.router, actions.router, switch.router):
            app.include_router(router, prefix=f"/{door}/{{token}}")

    @app.exception_handler(RefusedError)
    def refused(request: Request, error: RefusedError) -> Response:
        return refusal(request, error)

    @app.exception_handler(NotYoursError)
    def not_found(request: Request, _: NotYoursError) -> Response:
        return refusal(request, RefusedError(404, *NOT_FOUND))
