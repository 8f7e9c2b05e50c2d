"""A loopback server for replies that the sandbox, being well behaved, would never give."""

from contextlib import contextmanager

from watchdog.sandbox.server import Response, Server


@contextmanager
def stub_server(clock, respond):
    """`respond` takes the request and returns (body,), (body, status) or (body, status, headers)."""
    server = Server(0, clock, lambda request: Response(*respond(request)))
    server.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.stop()
