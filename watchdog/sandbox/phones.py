"""What may answer other than an agent: people's phones, and the carrier's own equipment."""

import math
from typing import NamedTuple

from watchdog.sandbox import sentences
from watchdog.sandbox.calls import Playback, Speaker, Status


class Phone(NamedTuple):
    answers_after: float
    speaker: Speaker
    greeting: str
    stays_seconds: float  # once a caller is put through
    presses: str = ""
    hears_it_out: bool = False  # stays to the end of a call placed through the API
    before: str = ""  # a signal ahead of the greeting
    after: str = ""  # and one that follows it
    plays: Playback | None = None
    refuses: Status | None = None


VOICEMAIL = Phone(3, "voicemail", sentences.UNAVAILABLE, 60, after="beep")  # switched off, it answers first
PERSON = Phone(4, "staff", "Front desk, how can I help?", 30, hears_it_out=True)
BUSY = Phone(1, "carrier", "", 0, refuses="busy")
PLAYER = Phone(2, "carrier", "", 120)
PHONES = {
    "accepts": PERSON._replace(presses="1"),
    "listens": PERSON,
    "hangs-up": PERSON._replace(stays_seconds=3, hears_it_out=False),
    "rings-out": None,
    "voicemail": VOICEMAIL,
    "busy": BUSY,
}
CARRIER = {  # what takes a call to the public number, by fault
    "broken-forwarding": PLAYER._replace(answers_after=math.inf),
    "forwarding-to-voicemail": VOICEMAIL,
    "forwarding-to-queue": Phone(2, "carrier", sentences.PLEASE_HOLD, 600, after="music"),
    "number-disconnected": Phone(2, "carrier", sentences.DISCONNECTED, 10, before="sit"),
    "number-unreachable": BUSY._replace(refuses="failed"),
    "number-busy": BUSY,
    "ringing-after-answer": PLAYER._replace(after="ringback"),
    "carrier-silence": PLAYER,
}
