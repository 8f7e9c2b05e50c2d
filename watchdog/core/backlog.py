"""The words for callers whom somebody must ring back."""

from dataclasses import dataclass
from enum import StrEnum

TAKE_MESSAGE = "take_message"


class Why(StrEnum):
    """The most telling comes first."""

    VOICEMAIL = "voicemail"
    TOOL_FAILED = "tool-failed"
    NOT_BOOKED = "confirmed-not-booked"
    BOOKED_TWICE = "possible-duplicate"
    TRANSFER_FAILED = "transfer-failed"
    CALL_FAILED = "call-failed"
    DEAD_AIR = "dead-air"
    MESSAGE = "message"
    PROMISED = "call-back-promised"
    MISSED_AT_FALLBACK = "missed-at-fallback"
    NEVER_ARRIVED = "never-reached-agent"
    HUNG_UP = "hung-up-ringing"


@dataclass(frozen=True)
class Grievance:
    """One way in which a call let its caller down."""

    why: Why
    told: str  # a sentence without callers' details
    tool: str | None = None


@dataclass(frozen=True)
class Particulars:
    """What a caller told the agent. None where they did not say: nothing here is guessed."""

    name: str | None = None
    given_number: str | None = None
    reason: str | None = None
