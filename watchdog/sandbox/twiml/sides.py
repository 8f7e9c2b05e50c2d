"""The TwiML at the two ends of a call, which may also dial and record."""

import re
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from watchdog.sandbox import sentences, talk
from watchdog.sandbox.attempt import Attempt
from watchdog.sandbox.calls import Leg, Line, Recording, Sound, Speech
from watchdog.sandbox.hosts import leads_to_an_agent
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.twiml.dial import Dial
from watchdog.sandbox.twiml.documents import Address, Documents, TwimlError, address_in, whole_seconds
from watchdog.sandbox.twiml.record import Record
from watchdog.sandbox.twiml.script import Script

if TYPE_CHECKING:
    from watchdog.sandbox.exchange import Exchange

LONGEST_SPEECH_SECONDS = 60
KEYS = re.compile(r"[0-9A-D#*wW]*")
PAUSES = {"w": 0.5, "W": 1.0}
KEY_SECONDS = 0.3


class Side(Script):
    """Speaks to a person: whoever rang the number, or a phone rung through the API."""

    def __init__(self, exchange: "Exchange", leg: Leg, line: Line | None, documents: Documents) -> None:
        super().__init__(exchange.world, leg, documents)
        self._exchange = exchange
        self._handlers |= {
            "Dial": lambda verb: Dial(exchange, self, verb, line).run(),
            "Record": lambda verb: Record(exchange, self, verb).run(),
        }

    def _voice(self, text: str) -> Speech:
        speech = super()._voice(text)
        self.call.speech.append(speech)
        self.call.heard.append(text)
        return speech


class CallingSide(Side):
    """The TwiML of a call placed through the API. Unless it rang a staff phone, it is the caller."""

    def __init__(self, exchange: "Exchange", leg: Leg) -> None:
        super().__init__(exchange, leg, None, Documents(exchange.world, leg))
        self._handlers["Play"] = self._play_digits

    def record(self, channels: int, track: str, *, trim: bool) -> None:
        timeline = self.world.timeline
        recording = Recording(self.world.new_id("RE"), timeline.now(), self.leg.sid, call=self.call)
        recording.channels, recording.track, recording.trim = channels, track, trim

        def stop() -> Process:
            recording.ended_at = timeline.now()
            return iter(())

        self.world.recordings.add(recording)
        self.call.if_cut_off.append(stop)

    def press(self, keys: str) -> Process:
        for key in keys:
            if key not in PAUSES:
                self.call.sounds.append(Sound(key, self.now(), ours=True))
            yield PAUSES.get(key, KEY_SECONDS)

    def _play_digits(self, verb: Element) -> Process:
        if not (keys := verb.get("digits")) or not KEYS.fullmatch(keys):
            raise TwimlError
        return self.press(keys)

    def _voice(self, text: str) -> Speech:
        if not self._phone:
            return talk.caller_says(self.call, text, self.now())
        speech = super()._voice(text)
        speech.speaker = "caller"
        return speech

    def _collect(self, gather: Element, result: dict[str, str]) -> Process:
        if self._phone or "speech" not in gather.get("input", "dtmf"):
            yield from super()._collect(gather, result)
            return
        opens = self.now()
        while True:
            closes, heard = self._listen(gather, opens)
            if (left := round(closes - self.now(), 3)) <= 0:
                break
            # An agent's words are planned ahead, but TwiML's are known only as they are said.
            yield min(left, talk.GLANCE_SECONDS) if self.call.in_twiml else left
        if heard:
            result |= {"SpeechResult": heard, "Confidence": "0.92"}

    def _listen(self, gather: Element, opens: float) -> tuple[float, str]:
        """When a Gather will close, and what it will have heard by then."""
        timeout = gather.get("timeout", "5")
        closes = opens + whole_seconds(timeout)
        pause = whole_seconds(gather.get("speechTimeout", timeout).replace("auto", "1"))
        heard = []
        for speech in self.call.speech:
            if speech.speaker != "caller" and speech.audible and speech.end > opens and speech.start < closes:
                closes = min(speech.end + pause, opens + LONGEST_SPEECH_SECONDS)
                heard.append(speech.between(opens, closes))
        return closes, " ".join(filter(None, heard))


class CalledSide(Side):
    """The TwiML that a number runs. Any verb but Reject answers the call."""

    def __init__(self, exchange: "Exchange", leg: Leg, attempt: Attempt, fallback_url: str) -> None:
        documents = Documents(
            exchange.world,
            leg,
            platform_is_up=attempt.platform_is_up and "webhook-fails" not in attempt.faults,
            broken_url=fallback_url if "fallback-url-fails" in attempt.faults else "",
        )
        super().__init__(exchange, leg, attempt.line, documents)
        self._attempt, self._began = attempt, False
        self._handlers |= {"Connect": self._connect, "Reject": self._reject}

    def run(self, start: Address, fallback: Address | None = None) -> Process:
        self.call.in_twiml = True
        yield from super().run(start, fallback)
        if not self._began:  # an empty document answers, then hangs up
            yield from self._exchange.answer(self._attempt)

    def _execute(self, verb: Element) -> Process:
        self._began = True
        if verb.tag not in ("Connect", "Reject"):  # the platform may refuse what Connect offers it
            yield from self._exchange.answer(self._attempt)
        yield from super()._execute(verb)

    def _give_up(self) -> Process:
        yield from self._exchange.answer(self._attempt)
        yield from self._say(sentences.STOCK_APOLOGY)

    def _reject(self, verb: Element) -> Process:
        self._attempt.if_unanswered = "busy" if verb.get("reason") == "busy" else "no-answer"
        return self._hang_up(verb)

    def _connect(self, verb: Element) -> Process:
        """A stream that fails is no TwiML error: the next verb runs, and the fallback does not."""
        urls = [stream.get("url", "") for stream in verb.iter("Stream")]
        if self._attempt.platform_is_up and any(map(leads_to_an_agent, urls)):
            yield from self._exchange.hand_to_agent(self._attempt, self.leg)
        else:
            yield from self._exchange.answer(self._attempt)
        if verb.get("action"):
            yield from self.go_to(address_in(verb), {})
