"""Runs one leg's TwiML, with the verbs that every kind of leg may use."""

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from xml.etree.ElementTree import Element

from watchdog.sandbox import talk
from watchdog.sandbox.calls import Leg, Speech
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.twiml.documents import (
    Address,
    Documents,
    TwimlError,
    address_in,
    parse,
    text_of,
    whole_seconds,
)
from watchdog.sandbox.world import World


class Script:
    """As it stands, it screens a dialled phone: nobody else hears what it says."""

    def __init__(self, world: World, leg: Leg, documents: Documents) -> None:
        self.world, self.leg, self.call, self.documents = world, leg, leg.call, documents
        self.hung_up = False  # by a verb or an error, rather than by running out of verbs
        self._phone = world.phones.get(leg.to)
        self._verbs: deque[Element] = deque()
        self._handlers: dict[str, Callable[[Element], Process]] = {
            "Say": lambda verb: self._say(text_of(verb)),
            "Pause": lambda verb: iter([whole_seconds(verb.get("length", "1"))]),
            "Gather": self._gather,
            "Redirect": lambda verb: self.go_to(Address(text_of(verb), verb.get("method", "POST")), {}),
            "Hangup": self._hang_up,
        }

    def run(self, start: Address, fallback: Address | None = None) -> Process:
        """Without a URL, start from the leg's inline TwiML. The fallback gets one try."""
        try:
            yield from self._play(start, {})
        except TwimlError as error:
            yield from self._recover(fallback, {"ErrorCode": error.code, "ErrorUrl": self.documents.url})

    def go_to(self, address: Address, fields: Mapping[str, str]) -> Process:
        self._verbs = deque((yield from self.documents.fetch(address, fields)))

    def now(self) -> float:
        return self.call.offset(self.world.timeline.now())

    def _play(self, start: Address, fields: Mapping[str, str]) -> Process:
        try:
            if start.url:
                yield from self.go_to(start, fields)
            else:
                self._verbs = deque(parse(self.leg.twiml))
            while self._verbs:
                yield from self._execute(self._verbs.popleft())
        except TwimlError as error:
            self.world.alert(self.leg, error.code, self.documents.url)
            raise

    def _recover(self, fallback: Address | None, error: Mapping[str, str]) -> Process:
        if fallback and fallback.url:
            with suppress(TwimlError):
                yield from self._play(fallback, error)
                return
        yield from self._give_up()

    def _give_up(self) -> Process:
        return self._hang_up(Element("Hangup"))

    def _execute(self, verb: Element) -> Process:
        if verb.tag not in self._handlers:
            raise TwimlError
        return self._handlers[verb.tag](verb)

    def _hang_up(self, verb: Element) -> Process:
        self._verbs.clear()
        self.hung_up = True
        return iter(())

    def _say(self, text: str) -> Process:
        if text:
            yield self._voice(text).end - self.now()

    def _voice(self, text: str) -> Speech:
        return Speech("twilio", text, self.now())

    def _gather(self, verb: Element) -> Process:
        for prompt in verb:
            yield from self._execute(prompt)
        result: dict[str, str] = {}
        yield from self._collect(verb, result)
        if result or verb.get("actionOnEmptyResult") == "true":
            yield from self.go_to(address_in(verb), result)

    def _collect(self, gather: Element, result: dict[str, str]) -> Process:
        timeout = whole_seconds(gather.get("timeout", "5"))
        if not (self._phone and self._phone.presses and "dtmf" in gather.get("input", "dtmf")):
            yield timeout
            return
        yield talk.TURN_GAP_SECONDS
        self.call.pressed += self._phone.presses
        digits, finished = self._phone.presses, False
        if finish := gather.get("finishOnKey", "#"):
            digits, finished = digits.partition(finish)[0], finish in digits
        wanted = whole_seconds(gather.get("numDigits", "99"))
        if not finished and len(digits) < wanted:
            yield timeout  # in case more keys follow
        if digits:
            result["Digits"] = digits[:wanted]
