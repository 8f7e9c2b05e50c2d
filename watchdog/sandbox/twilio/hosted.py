"""Call handlers that Twilio hosts: Studio flows and TwiML Bins."""

from collections.abc import Callable

from watchdog.sandbox.account import BINS
from watchdog.sandbox.server import Json, Request, Response
from watchdog.sandbox.twilio.base import Paging, TwilioApi, find, iso_8601
from watchdog.sandbox.twiml import signature
from watchdog.sandbox.twiml.template import fill

STUDIO = "https://studio.twilio.com"


class Studio(TwilioApi):
    def routes(self) -> dict[str, Callable[..., object]]:
        flow = r"GET /v2/Flows/(\w+)"
        return {
            flow: self._newest,
            f"{flow}/Revisions": self._list,
            rf"{flow}/Revisions/(\w+)": lambda request, sid, revision: find(self._revisions(sid), revision),
        }

    def _newest(self, request: Request, sid: str) -> Json:
        url, newest = STUDIO + request.path, next(iter(self._revisions(sid).values()))
        links = {"revisions": f"{url}/Revisions"}
        return newest | {"url": url, "links": links, "webhook_url": self._account.flow_url(sid)}

    def _list(self, request: Request, sid: str) -> Json:
        paging = Paging(request)
        found, cursor = paging.cut(list(self._revisions(sid).values()))
        # Twilio's example of this list leaves the definitions out.
        return paging.with_meta(STUDIO, "revisions", [each | {"definition": None} for each in found], cursor)

    def _revisions(self, sid: str) -> dict[str, Json]:
        """Newest first."""
        return {
            str(revision): {
                "sid": sid,
                "friendly_name": "Voice flow",
                "definition": definition,
                "status": "published" if revision == 1 else "draft",
                "revision": revision,
                "commit_message": None,
                "valid": True,
                "errors": [],
                "url": f"{STUDIO}/v2/Flows/{sid}/Revisions/{revision}",
                **self._stamps(iso_8601),
            }
            for revision, definition in reversed(list(enumerate(find(self._account.flows, sid), 1)))
        }


class Bins(TwilioApi):
    def routes(self) -> dict[str, Callable[..., object]]:
        return {r"(?:GET|POST) /twiml/EH\w+": self._render}

    def _is_authentic(self, request: Request) -> bool:
        form = {name: values[-1] for name, values in request.form.items()}
        expected = signature.sign(self._world.auth_token, BINS + request.target, form)
        ours = request.params.get("AccountSid") == self._world.account_sid
        return ours and request.headers[signature.HEADER] == expected

    def _render(self, request: Request) -> Response:
        twiml = fill(find(self._account.bins, BINS + request.path), request.params)
        return Response(twiml.encode(), headers={"Content-Type": "text/xml"})
