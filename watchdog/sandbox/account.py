"""What the Twilio account holds: numbers, and everything that a number can point at."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from watchdog.sandbox.calls import Line
from watchdog.sandbox.hosts import DOORS
from watchdog.sandbox.server import Json

BINS = "https://handler.twilio.com"


@dataclass(kw_only=True, slots=True)
class Voice:
    """The settings that a number and a TwiML App have in common."""

    sid: str
    voice_url: str = ""
    voice_method: str = "POST"
    voice_fallback_url: str = ""
    voice_fallback_method: str = "POST"
    status_callback: str = ""
    status_callback_method: str = "POST"


@dataclass(kw_only=True, slots=True)
class App(Voice):
    pass


@dataclass(kw_only=True, slots=True)
class Number(Voice):
    phone_number: str
    voice_application_sid: str = ""
    trunk_sid: str | None = None


@dataclass(slots=True)
class Origination:
    sid: str
    sip_url: str
    priority: int
    weight: int = 10
    enabled: bool = True


@dataclass(slots=True)
class Trunk:
    sid: str
    origination: list[Origination]
    disaster_recovery_url: str = ""
    disaster_recovery_method: str = "POST"

    def uris_in_order(self) -> list[str]:
        ranked = sorted(self.origination, key=lambda each: (each.priority, -each.weight))
        return [each.sip_url for each in ranked if each.enabled]


class Account:
    def __init__(self, sid: str, lines: Mapping[str, Line], new_id: Callable[[str], str]) -> None:
        self._sid, self._lines, self._new_id = sid, lines, new_id
        self._numbers: dict[str, Number] = {}
        self.apps: dict[str, App] = {}
        self.trunks: dict[str, Trunk] = {}
        self.bins: dict[str, str] = {}  # templates, by URL
        self.flows: dict[str, list[Json]] = {}  # the published definition, then any draft

    def number_of(self, line: Line) -> Number:
        """Made on first use, because a line's platform and trunk may be changed after it is added."""
        if line.twilio_number not in self._numbers:
            door = DOORS[line.platform]
            if line.trunk:
                self.add_number(line.twilio_number, trunk_sid=self.add_trunk(f"sip:{door.sip_host}").sid)
            else:
                self.add_number(line.twilio_number, voice_url=door.webhook)
        return self._numbers[line.twilio_number]

    def numbers(self) -> list[Number]:
        for line in self._lines.values():
            self.number_of(line)
        return [number for number in self._numbers.values() if self.holds(number)]

    def holds(self, number: Number) -> bool:
        line = self._lines.get(number.phone_number)
        return line is None or line.at_twilio

    def owned(self, phone_number: str) -> Number | None:
        line = self._lines.get(phone_number)
        if line and line.twilio_number == phone_number:
            return self.number_of(line)
        return self._numbers.get(phone_number)

    def add_number(self, phone_number: str, **fields: Any) -> Number:
        number = Number(phone_number=phone_number, **{"sid": self._new_id("PN"), **fields})
        self._numbers[phone_number] = number
        return number

    def add_app(self, voice_url: str, voice_fallback_url: str) -> App:
        app = App(sid=self._new_id("AP"), voice_url=voice_url, voice_fallback_url=voice_fallback_url)
        self.apps[app.sid] = app
        return app

    def add_trunk(self, *uris: str, disaster_recovery_url: str = "") -> Trunk:
        origination = [Origination(self._new_id("OU"), uri, 10 * rank) for rank, uri in enumerate(uris, 1)]
        trunk = Trunk(self._new_id("TK"), origination, disaster_recovery_url)
        self.trunks[trunk.sid] = trunk
        return trunk

    def add_bin(self, twiml: str) -> str:
        url = f"{BINS}/twiml/{self._new_id('EH')}"
        self.bins[url] = twiml
        return url

    def add_flow(self, definition: Json, draft: Json | None) -> str:
        sid = self._new_id("FW")
        self.flows[sid] = [definition] if draft is None else [definition, draft]
        return self.flow_url(sid)

    def flow_url(self, sid: str) -> str:
        return f"https://webhooks.twilio.com/v1/Accounts/{self._sid}/Flows/{sid}"
