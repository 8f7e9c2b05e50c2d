"""What the Record verb took: the list, and the audio."""

import io
import math
import struct
import wave
from collections.abc import Callable

from watchdog.sandbox.api import Refusal
from watchdog.sandbox.calls import Recording
from watchdog.sandbox.server import Json, Request, Response
from watchdog.sandbox.twilio.base import ANY_ACCOUNT, Paging, TwilioApi, parse_moment, rfc_2822

SAMPLES_PER_SECOND = 8000
TONE_HERTZ = 400


class Recordings(TwilioApi):
    def routes(self) -> dict[str, Callable[..., object]]:
        return {
            rf"GET {ANY_ACCOUNT}/Recordings\.json": self._list,
            rf"GET {ANY_ACCOUNT}/Recordings/(\w+)\.wav": self._media,
        }

    def _list(self, request: Request) -> Json:
        params, paging = request.params, Paging(request)
        found, cursor = self._world.recordings.page(
            paging.size,
            since=parse_moment(params.get("DateCreated>")),
            before=parse_moment(params.get("DateCreated<")),
            cursor=params.get("PageToken", "").removeprefix("PA"),
            where=lambda recording: params.get("CallSid") in (None, recording.call_sid),
        )
        return paging.with_uris("recordings", list(map(self._describe, found)), cursor)

    def _media(self, request: Request, sid: str) -> Response:
        recording = self._world.recordings.get(sid)
        if recording.status(request.at) != "completed":
            raise Refusal(404, f"The requested resource {request.path} was not found.")
        if request.params.get("RequestedChannels", "1") != "1":
            raise Refusal(400, "This recording has only one channel.")
        return Response(_tone(recording.seconds), headers={"Content-Type": "audio/x-wav"})

    def _describe(self, recording: Recording) -> Json:
        status, path = recording.status(self._world.timeline.now()), f"{self._root}/Recordings/{recording.id}"
        return {
            **dict.fromkeys(["conference_sid", "encryption_details", "error_code", "price"]),
            "sid": recording.id,
            "account_sid": self._world.account_sid,
            "api_version": "2010-04-01",
            "call_sid": recording.call_sid,
            "source": "RecordVerb",
            "status": status,
            "channels": 1,
            "duration": str(recording.seconds) if status == "completed" else None,
            "date_created": rfc_2822(recording.at),
            "date_updated": rfc_2822(recording.ended_at or recording.at),
            "start_time": rfc_2822(recording.at),
            "price_unit": "USD",
            "media_url": f"https://api.twilio.com{path}",
            "subresource_uris": {},
            "uri": f"{path}.json",
        }


def _tone(seconds: int) -> bytes:
    period = SAMPLES_PER_SECOND // TONE_HERTZ
    cycle = b"".join(struct.pack("h", round(2000 * math.sin(math.tau * n / period))) for n in range(period))
    file = io.BytesIO()
    with wave.open(file, "wb") as audio:
        audio.setnchannels(1)
        audio.setsampwidth(2)
        audio.setframerate(SAMPLES_PER_SECOND)
        audio.writeframes(cycle * TONE_HERTZ * seconds)
    return file.getvalue()
