"""Read a request within limits of size and time."""

import asyncio

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from watchdog.vendors.source import Delivery

MAX_BODY_BYTES = 5_000_000  # a long call's report is about 1 MB
BODY_SECONDS = 10


async def read_delivery(request: Request, public_url: str | None) -> Delivery:
    too_large = HTTPException(413, f"The body is over the limit of {MAX_BODY_BYTES // 10**6} MB.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The body did not arrive in time.") from None
    # Twilio signs the address that it dialled, which a proxy will have rewritten.
    origin, query = public_url or str(request.base_url).rstrip("/"), request.url.query
    return Delivery(origin + request.url.path + (query and f"?{query}"), dict(request.headers), bytes(body))
