"""Runs TwiML on the calling side of a call, over simulated time."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlencode, urljoin, urlsplit
from xml.etree.ElementTree import Element, ParseError, fromstring

from watchdog.sandbox import talk
from watchdog.sandbox.callback import Callback
from watchdog.sandbox.calls import Leg
from watchdog.sandbox.server import FORM
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.twiml.signature import sign
from watchdog.sandbox.world import World

FETCH_SECONDS = 0.1  # also keeps a loop of redirects from stopping time
LONGEST_SPEECH_SECONDS = 60
TWIML_TYPES = {"text/xml", "application/xml", "text/html"}


class Interpreter:
    def __init__(self, world: World, leg: Leg) -> None:
        self._world, self._leg, self._call = world, leg, leg.call
        self._verbs: deque[Element] = deque()
        self._url = ""  # of the current document; inline TwiML has none
        self._handlers: dict[str, Callable[[Element], Process]] = {
            "Say": self._say,
            "Pause": self._pause,
            "Gather": self._gather,
            "Redirect": self._redirect,
        }

    def run(self, url: str = "") -> Process:
        """Ends at Hangup, after the last verb, or at anything that cannot be fetched or understood."""
        with suppress(ParseError, ValueError):
            if url:
                yield from self._fetch(url, "POST", {})
            else:
                self._load(self._leg.twiml.encode())
            while self._verbs and (verb := self._verbs.popleft()).tag != "Hangup":
                yield from self._execute(verb)

    def _load(self, document: bytes) -> None:
        root = fromstring(document)
        self._verbs = deque(root if root.tag == "Response" else [])

    def _execute(self, verb: Element) -> Process:
        if verb.tag not in self._handlers:
            raise ValueError(f"The sandbox cannot run <{verb.tag}>.")
        return self._handlers[verb.tag](verb)

    def _now(self) -> float:
        return self._call.offset(self._world.timeline.now())

    def _say(self, verb: Element) -> Process:
        if text := " ".join("".join(verb.itertext()).split()):
            yield talk.caller_says(self._call, text, self._now()).end - self._now()

    def _pause(self, verb: Element) -> Process:
        yield _whole_seconds(verb.get("length", "1"))

    def _redirect(self, verb: Element) -> Process:
        yield from self._fetch((verb.text or "").strip(), verb.get("method", "POST"), {})

    def _gather(self, verb: Element) -> Process:
        for prompt in verb:
            yield from self._execute(prompt)
        opens = self._now()
        closes, heard = self._listen(verb, opens)
        yield closes - opens
        if heard or verb.get("actionOnEmptyResult") == "true":
            result = {"SpeechResult": heard, "Confidence": "0.92"} if heard else {}
            yield from self._fetch(verb.get("action", ""), verb.get("method", "POST"), result)

    def _listen(self, gather: Element, opens: float) -> tuple[float, str]:
        """When a Gather will close, and what it will have heard by then."""
        timeout = gather.get("timeout", "5")
        closes = opens + _whole_seconds(timeout)
        if "speech" not in gather.get("input", "dtmf"):
            return closes, ""
        pause = _whole_seconds(gather.get("speechTimeout", timeout).replace("auto", "1"))
        heard = []
        for speech in self._call.speech:
            if speech.speaker != "caller" and speech.audible and speech.end > opens and speech.start < closes:
                closes = min(speech.end + pause, opens + LONGEST_SPEECH_SECONDS)
                heard.append(speech.between(opens, closes))
        return closes, " ".join(filter(None, heard))

    def _fetch(self, address: str, method: str, extra: dict[str, str]) -> Process:
        """Ask for the document that replaces this one."""
        parts = urlsplit(urljoin(self._url, address))
        parts = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="")  # neither is signed
        self._url, form = parts.geturl(), self._call_fields() | extra
        url = self._url
        if method == "GET":
            url, form = f"{url}{'&' if parts.query else '?'}{urlencode(form)}", {}
        headers = {"Content-Type": FORM, "X-Twilio-Signature": sign(self._world.auth_token, url, form)}
        callback = Callback(url, urlencode(form).encode(), headers, method)
        yield callback
        if not callback.succeeded or callback.reply_type not in TWIML_TYPES:
            raise ValueError(f"No TwiML came from {url}.")
        self._load(callback.reply)
        yield FETCH_SECONDS

    def _call_fields(self) -> dict[str, str]:
        leg = self._leg
        return {
            "AccountSid": self._world.account_sid,
            "ApiVersion": "2010-04-01",
            "CallSid": leg.sid,
            "CallStatus": self._call.status,
            "Direction": leg.direction,
            "From": leg.from_,
            "To": leg.to,
            "Caller": leg.from_,
            "Called": leg.to,
            "FromCity": "",  # Twilio sends blank fields, and they count in the signature
        }


def _whole_seconds(text: str) -> int:
    if not text.isdecimal() or len(text) > 6:
        raise ValueError(f"{text!r} is not a whole number of seconds.")
    return int(text)
