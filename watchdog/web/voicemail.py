"""A voicemail's audio, for whoever has its link."""

import re

from fastapi import APIRouter, HTTPException, Request, Response

from watchdog.jobs.context import Context
from watchdog.store import voicemails
from watchdog.web.requests import PRIVATE


def voicemail(context: Context) -> APIRouter:
    router = APIRouter()

    @router.get(voicemails.PATH + "/{token}")
    def audio(token: str, request: Request) -> Response:
        with context.db.read() as tx:
            if (opened := voicemails.opened_by(tx, token, context.clock.now())) is None:
                raise HTTPException(404, "This link is wrong, or the voicemail has been deleted.")
            if (wav := voicemails.wav_of(tx, opened.id)) is None:
                raise HTTPException(503, "Twilio has not handed it over yet. Try again in a minute.")
        return in_part(wav, request.headers.get("range", ""))

    return router


def in_part(wav: bytes, asked: str) -> Response:
    """Safari plays nothing from a server that ignores ranges."""
    headers = PRIVATE | {"Accept-Ranges": "bytes"}
    if (wanted := re.fullmatch(r"bytes=([0-9]{1,12})-([0-9]{0,12})", asked)) is None:
        return Response(wav, media_type="audio/wav", headers=headers)
    first, last = int(wanted[1]), min(int(wanted[2] or len(wav)), len(wav) - 1)
    if first > last:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{len(wav)}"})
    headers["Content-Range"] = f"bytes {first}-{last}/{len(wav)}"
    return Response(wav[first : last + 1], 206, headers, "audio/wav")
