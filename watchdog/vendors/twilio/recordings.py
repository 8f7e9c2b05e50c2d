"""Recordings, which Twilio keeps and bills for until they are deleted."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from urllib.parse import quote

from twilio.rest import Client

from watchdog.core.errors import OutsideError
from watchdog.vendors.http import Http


@dataclass(frozen=True)
class Recording:
    sid: str
    is_pending: bool  # so it can be neither fetched nor deleted yet
    has_audio: bool  # that we can play: an account may encrypt its recordings


class Recordings:
    def __init__(
        self,
        sdk: Client,
        http: Http,
        base_url: str | None,
        reading: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._sdk, self._http, self._reading = sdk, http, reading
        self._media = f"{base_url or sdk.get_hostname('https://api.twilio.com')}/2010-04-01/Accounts/{sdk.account_sid}/Recordings"

    def of_call(self, call_sid: str) -> list[Recording]:
        with self._reading(), _unless_gone():
            return [
                Recording(
                    each.sid,
                    is_pending=each.status not in ("completed", "absent"),
                    has_audio=each.status == "completed" and not each.encryption_details,
                )
                for each in self._sdk.recordings.page(call_sid=call_sid, page_size=20)
                if each.call_sid == call_sid and each.status != "deleted"
            ]
        return []

    def wav(self, sid: str, *, both_sides: bool = False) -> bytes:
        url = f"{self._media}/{quote(sid, safe='')}.wav" + "?RequestedChannels=2" * both_sides
        # It may redirect to signed storage. httpx does not pass the credentials on to another host.
        _, wav = self._http.send("GET", url, auth=self._sdk.auth, follow_redirects=True)
        if not wav.startswith(b"RIFF"):
            raise self._http.garbled()
        return wav

    def delete(self, sid: str) -> None:
        with self._reading(), _unless_gone():
            self._sdk.recordings(sid).delete()


@contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except OutsideError as error:
        if error.status != 404:
            raise
