"""The fallback's side of a call: what Twilio reports of it, and its answers as TwiML."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from email.utils import format_datetime
from urllib.parse import urlencode

from twilio.twiml.voice_response import VoiceResponse

from watchdog.config.settings import Fallback
from watchdog.core.call import FellBack
from watchdog.core.phones import reported_number
from watchdog.vendors.twilio.calls import FALLBACK_FIELD
from watchdog.vendors.twilio.forms import read_form

RING_SECONDS, SCREEN_SECONDS, LONGEST_MESSAGE_SECONDS = 20, 6, 180
_KEPT = ("CallSid", "From", "To", "RecordingSid", "RecordingDuration")


@dataclass(frozen=True)
class Report:
    """One of Twilio's requests about a call at the fallback."""

    form: dict[str, str]

    @classmethod
    def read(cls, body: bytes) -> "Report":
        return cls(read_form(body))

    @property
    def account_id(self) -> str:
        return self.form.get("AccountSid", "")

    @property
    def caller(self) -> str | None:
        return reported_number(self.form.get("From"))

    @property
    def dialled(self) -> str | None:
        return reported_number(self.form.get("To") or self.form.get("Called"))

    @property
    def forwarded_from(self) -> str | None:
        return reported_number(self.form.get("ForwardedFrom"))

    @property
    def may_pass_on_caller_id(self) -> bool:
        """Twilio refuses a dial that shows a withheld number, or the caller of a trunk or SIP call."""
        plain = all(self.form.get(end, "").startswith("+") for end in ("From", "To"))
        return plain and bool(self.caller) and self.form.get("Direction", "inbound") == "inbound"

    @property
    def was_taken(self) -> bool:
        """A leg that declined, or that a voicemail answered, is "completed" too."""
        return self.form.get("DialBridged", "").lower() == "true"

    @property
    def was_picked_up(self) -> bool:
        return self.form.get("DialCallStatus") in ("completed", "answered")

    @property
    def has_message(self) -> bool:
        lasts = self.form.get("RecordingDuration") != "0"
        return bool(self.form.get("RecordingSid") or self.form.get("RecordingUrl")) and lasts

    def as_event(self, reached: FellBack, now: datetime, dialled: str | None) -> bytes:
        """In the form of a status callback, to be read into the call's record like any other."""
        fields = {name: self.form[name] for name in _KEPT if name in self.form} | {FALLBACK_FIELD: reached}
        fields |= {"To": dialled} if dialled else {}
        began = {"Timestamp": format_datetime(now)} if reached is FellBack.REACHED else {}
        return urlencode(fields | began | {"Direction": "inbound"}).encode()


class Answer:
    """The SDK's builder escapes all text."""

    def __init__(self, words: Fallback) -> None:
        self._words, self._script = words, VoiceResponse()

    def __str__(self) -> str:
        return str(self._script)

    def apologise(self) -> "Answer":
        self._script.say(self._words.apology, language=self._words.language)
        return self

    def ring(
        self, numbers: Sequence[str], *, caller_id: str | None, screen: str, then: str | None
    ) -> "Answer":
        dial = self._script.dial(timeout=RING_SECONDS, caller_id=caller_id, action=then)
        for number in numbers:
            dial.number(number, url=screen)
        return self

    def screen(self, business: str, *, accept: str) -> "Answer":
        """A mobile's voicemail answers too, but presses no key."""
        gather = self._script.gather(num_digits=1, timeout=SCREEN_SECONDS, action=accept)
        gather.say(f"{business}. {self._words.screening}", language=self._words.language)
        return self.hang_up()

    def take_voicemail(self, *, then: str, when_ready: str | None = None) -> "Answer":
        self._script.say(self._words.voicemail, language=self._words.language)
        # Without an action, Twilio would start this document again.
        self._script.record(
            action=then, max_length=LONGEST_MESSAGE_SECONDS, recording_status_callback=when_ready
        )
        return self.hang_up()

    def hang_up(self) -> "Answer":
        self._script.hangup()
        return self
