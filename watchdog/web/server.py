"""The HTTP server, on a thread beside the daemon."""

import gc
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from sqlalchemy.exc import DBAPIError

from watchdog.core.errors import UserError
from watchdog.daemon.daemon import Daemon
from watchdog.web.dashboard import add_dashboard
from watchdog.web.events import events
from watchdog.web.fallback import fallback
from watchdog.web.health import health
from watchdog.web.hooks import hooks
from watchdog.web.pages import pages
from watchdog.web.scribe import Scribe
from watchdog.web.voicemail import voicemail

log = logging.getLogger(__name__)


def listen_on(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UserError(
            f"Could not listen on {host}:{port}.",
            cause=f"{error.strerror}.",
            fix="Stop the watchdog that is already running, or change `listen` in the config.",
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply stalls for 40 ms
    return listener


def application(daemon: Daemon, scribe: Scribe) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.include_router(hooks(daemon.context, scribe))
    app.include_router(events(daemon.context))
    app.include_router(voicemail(daemon.context))
    app.include_router(fallback(daemon.context, scribe))
    app.include_router(pages(daemon.context, scribe))
    app.include_router(health(daemon, scribe))
    add_dashboard(app, daemon.context)

    @app.exception_handler(DBAPIError)
    async def could_not_store(_: Request, error: DBAPIError) -> JSONResponse:
        log.error("A request was refused, because the database failed: %s", error.orig)
        return JSONResponse({"detail": "It could not be stored. Send it again."}, 503)

    return app


def keep_pauses_short() -> None:
    """For a process that has started up. With a command's rare collections, each one stalls a request."""
    gc.freeze()
    gc.set_threshold(10_000)


@contextmanager
def serving(daemon: Daemon, listener: socket.socket) -> Iterator[None]:
    scribe = Scribe(daemon.context.db)
    config = uvicorn.Config(
        application(daemon, scribe),
        log_config=None,
        access_log=False,  # paths hold tokens
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
        scribe.close()
