"""Read a request within limits of size and time."""

import asyncio

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from watchdog.vendors.source import Delivery

MAX_BODY_BYTES = 5_000_000  # a long call's report is about 1 MB
BODY_SECONDS = 10
# For a reply to an address that holds a token.
PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}


async def read_delivery(request: Request, public_url: str | None, limit: int | None = None) -> Delivery:
    limit = limit or MAX_BODY_BYTES
    too_large = HTTPException(413, f"The body is over the limit of {limit // 10**6} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The body did not arrive in time.") from None
    # Twilio signs the address that it dialled, which a proxy will have rewritten.
    origin, query = public_url or str(request.base_url).rstrip("/"), request.url.query
    return Delivery(origin + request.url.path + (query and f"?{query}"), dict(request.headers), bytes(body))
