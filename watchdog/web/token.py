"""The bearer token that guards the API and the metrics."""

import hmac

from fastapi import HTTPException, Request

from watchdog.jobs.context import Context


def require_token(request: Request, context: Context) -> None:
    token = context.settings.api_token
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    matches = token and hmac.compare_digest(given.strip().encode(), token.get_secret_value().encode())
    if not (scheme.lower() == "bearer" and matches):
        raise HTTPException(401, "Send the api_token as a bearer token.", {"WWW-Authenticate": "Bearer"})
