"""Where one leg's TwiML comes from: a Bin, an agent's webhook, or a signed request."""

from collections.abc import Generator, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit
from xml.etree.ElementTree import Element, ParseError, fromstring

from watchdog.sandbox.callback import Callback
from watchdog.sandbox.calls import Fetch, Leg
from watchdog.sandbox.hosts import leads_to_an_agent
from watchdog.sandbox.server import FORM
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.twiml import signature
from watchdog.sandbox.twiml.template import fill
from watchdog.sandbox.world import World

FETCH_SECONDS = 0.1
MOST_DOCUMENTS = 100  # ends a loop of redirects
TWIML_TYPES = {"text/xml", "application/xml", "text/html"}
AGENTS_TWIML = '<Response><Connect><Stream url="wss://agent.example.com/stream"/></Connect></Response>'
BAD_URL, NOT_FETCHED, NOT_UNDERSTOOD, WRONG_TYPE = "11100", "11200", "12100", "12300"


class Address(NamedTuple):
    url: str = ""  # may be relative; empty means the current document
    method: str = "POST"


def address_in(verb: Element, attribute: str = "action") -> Address:
    return Address(verb.get(attribute, ""), verb.get("method", "POST"))


class TwimlError(Exception):
    def __init__(self, code: str = NOT_UNDERSTOOD) -> None:
        self.code = code


class Documents:
    def __init__(
        self, world: World, leg: Leg, *, url: str = "", platform_is_up: bool = False, broken_url: str = ""
    ) -> None:
        self._world, self._leg, self._platform_is_up = world, leg, platform_is_up
        self._broken_url = broken_url
        self._fetched = 0
        self.url = url  # of the current document; inline TwiML has none

    def fetch(
        self, address: Address, extra: Mapping[str, str]
    ) -> Generator[float | Callback, None, list[Element]]:
        """The verbs of the document that replaces the current one."""
        self.url, form = self._resolve(address.url), self._call_fields() | dict(extra)
        self._fetched += 1
        if not urlsplit(self.url).scheme:  # inline TwiML has no URL for a relative one to start from
            raise TwimlError(BAD_URL)
        if self._fetched > MOST_DOCUMENTS or (self._broken_url and address.url == self._broken_url):
            raise TwimlError(NOT_FETCHED)
        if leads_to_an_agent(self.url) and self._platform_is_up:
            return parse(AGENTS_TWIML)
        place, _, query = self.url.partition("?")
        if (template := self._world.account.bins.get(place)) is not None:
            self._log(address, form, 200)
            verbs = parse(fill(template, dict(parse_qsl(query)) | form))
        else:
            yield (callback := self._signed(self.url, address.method, form))
            self._log(address, form, callback.status or 502)
            if not callback.succeeded:
                raise TwimlError(NOT_FETCHED)
            if callback.reply_type not in TWIML_TYPES:
                raise TwimlError(WRONG_TYPE)
            verbs = parse(callback.reply)
        yield FETCH_SECONDS
        return verbs

    def notify(self, address: Address, extra: Mapping[str, str]) -> Process:
        """Request an `action` after the call has ended, when its answer no longer matters."""
        return self.post(address, self._call_fields() | dict(extra))

    def post(self, address: Address, form: Mapping[str, str]) -> Process:
        """Send just these fields. The address is resolved now, against the current document."""
        return iter([self._signed(self._resolve(address.url), address.method, form)])

    def _log(self, address: Address, form: dict[str, str], status: int) -> None:
        self._leg.fetches.append(Fetch(self._world.timeline.now(), address.method, self.url, form, status))

    def _resolve(self, url: str) -> str:
        try:
            parts = urlsplit(urljoin(self.url, url))
        except ValueError:
            return ""  # which cannot be fetched
        return parts._replace(
            netloc=parts.netloc.rpartition("@")[2], fragment=""
        ).geturl()  # neither is signed

    def _signed(self, url: str, method: str, form: Mapping[str, str]) -> Callback:
        if method == "GET":
            url, form = f"{url}{'&' if '?' in url else '?'}{urlencode(form)}", {}
        headers = {"Content-Type": FORM, signature.HEADER: signature.sign(self._world.auth_token, url, form)}
        return Callback(url, urlencode(form).encode(), headers, method)

    def _call_fields(self) -> dict[str, str]:
        leg = self._leg
        return {
            "AccountSid": self._world.account_sid,
            "ApiVersion": "2010-04-01",
            "CallSid": leg.sid,
            "CallStatus": leg.progress.status,
            "Direction": leg.direction,
            "From": leg.from_,
            "To": leg.to,
            "Caller": leg.from_,
            "Called": leg.to,
            "FromCity": "",  # Twilio sends blank fields, and they count in the signature
            **({"ParentCallSid": leg.parent_sid} if leg.parent_sid else {}),
        }


def parse(document: str | bytes) -> list[Element]:
    try:
        root = fromstring(document)
    except (ParseError, ValueError, LookupError) as error:  # the last two, for an unusable encoding
        raise TwimlError from error
    if root.tag != "Response":
        raise TwimlError
    return list(root)


def text_of(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def whole_seconds(text: str) -> int:
    if not text.isdecimal() or len(text) > 6:
        raise TwimlError
    return int(text)
