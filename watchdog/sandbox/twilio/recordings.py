"""Recordings of whole calls, and of what the Record verb took: the list, the audio, and deletion."""

from collections.abc import Callable

from watchdog.sandbox.api import Refusal
from watchdog.sandbox.calls import Recording
from watchdog.sandbox.server import Json, Request, Response
from watchdog.sandbox.twilio.base import ANY_ACCOUNT, Paging, TwilioApi, parse_moment, rfc_2822

RECORDINGS = rf"{ANY_ACCOUNT}(?:/Calls/\w+)?/Recordings"


class Recordings(TwilioApi):
    def routes(self) -> dict[str, Callable[..., object]]:
        return {
            rf"GET {ANY_ACCOUNT}/Recordings\.json": self._list,
            rf"GET {ANY_ACCOUNT}/Calls/(\w+)/Recordings\.json": self._list,
            rf"GET {RECORDINGS}/(\w+)\.json": lambda request, sid: self._describe(self._find(sid)),
            rf"DELETE {RECORDINGS}/(\w+)\.json": self._delete,
            rf"GET {ANY_ACCOUNT}/Recordings/(\w+)\.wav": self._media,
        }

    def _list(self, request: Request, call_sid: str | None = None) -> Json:
        params, paging = request.params, Paging(request)
        call_sid = call_sid or params.get("CallSid")
        found, cursor = self._world.recordings.page(
            paging.size,
            since=parse_moment(params.get("DateCreated>")),
            before=parse_moment(params.get("DateCreated<")),
            cursor=params.get("PageToken", "").removeprefix("PA"),
            where=lambda recording: not recording.deleted and call_sid in (None, recording.call_sid),
        )
        return paging.with_uris("recordings", list(map(self._describe, found)), cursor)

    def _find(self, sid: str) -> Recording:
        recording = self._world.recordings.get(sid)
        if recording.deleted:
            raise Refusal(404, f"{sid} was not found.")
        return recording

    def _delete(self, request: Request, sid: str) -> Response:
        recording = self._find(sid)
        if self._faults.anywhere("recording-undeletable"):
            raise Refusal(503, "Service unavailable")
        if recording.status(request.at) in ("in-progress", "processing"):
            raise Refusal(409, "The recording is not complete, so it cannot be deleted.")
        recording.deleted = True
        return Response(b"", 204)

    def _media(self, request: Request, sid: str) -> Response:
        from watchdog.sandbox import mixer  # the audio libraries are slow to load, and most runs need none

        recording, channels = self._find(sid), int(request.params.get("RequestedChannels", 1))
        if self._faults.anywhere("recording-unfetchable"):
            raise Refusal(503, "Service unavailable")
        if recording.status(request.at) != "completed":
            raise Refusal(404, f"The requested resource {request.path} was not found.")
        if channels not in (1, recording.channels):
            raise Refusal(400, f"This recording does not have {channels} channels.")
        audio = mixer.wav(recording, channels, ours_first=self._world.controls.ours_first)
        return Response(audio, headers={"Content-Type": "audio/x-wav"})

    def _describe(self, recording: Recording) -> Json:
        from watchdog.sandbox import mixer

        status, path = recording.status(self._world.timeline.now()), f"{self._root}/Recordings/{recording.id}"
        return {
            **dict.fromkeys(["conference_sid", "encryption_details", "error_code", "price"]),
            "sid": recording.id,
            "account_sid": self._world.account_sid,
            "api_version": "2010-04-01",
            "call_sid": recording.call_sid,
            "source": "OutboundAPI" if recording.call else "RecordVerb",
            "status": status,
            "channels": recording.channels,
            "duration": str(mixer.seconds(recording)) if status == "completed" else None,
            "date_created": rfc_2822(recording.at),
            "date_updated": rfc_2822(recording.ended_at or recording.at),
            "start_time": rfc_2822(recording.at),
            "price_unit": "USD",
            "media_url": f"https://api.twilio.com{path}",
            "subresource_uris": {},
            "uri": f"{path}.json",
        }
