"""The phones of staff."""

from typing import NamedTuple

from watchdog.sandbox.calls import Speaker


class Phone(NamedTuple):
    answers_after: float
    speaker: Speaker
    greeting: str
    stays_seconds: float  # once a caller is put through
    presses: str = ""


UNAVAILABLE = "The person you are calling is not available. Please leave a message after the tone."
VOICEMAIL = Phone(3, "voicemail", UNAVAILABLE, 60)  # a phone that is switched off answers first
PHONES = {
    "accepts": Phone(4, "staff", "Front desk, how can I help?", 30, presses="1"),
    "rings-out": None,
    "voicemail": VOICEMAIL,
}
