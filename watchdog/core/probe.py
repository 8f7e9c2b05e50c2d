"""The words for probes."""

from dataclasses import dataclass
from enum import StrEnum

from watchdog.core.observation import Observation


class Purpose(StrEnum):
    ROUTINE = "routine"
    CONFIRMATION = "confirmation"
    DIAGNOSIS = "diagnosis"  # of the agent's own number, after the public one has failed
    SUSPICION = "suspicion"  # a real call went badly
    RECOVERY = "recovery"
    CHANGE = "change"  # of the routing or the agent
    MANUAL = "manual"


class Stage(StrEnum):
    PLANNED = "planned"
    DIALLING = "dialling"  # Twilio may or may not have the call, so it is never dialled again
    CALLING = "calling"
    ENDED = "ended"  # waiting for the platform's record
    DONE = "done"


class Pickup(StrEnum):
    """How the call that we placed ended."""

    ANSWERED = "answered"
    RANG_OUT = "rang out"
    BUSY = "got a busy tone"
    FAILED = "could not be connected"
    CANCELLED = "was cancelled"


@dataclass(frozen=True)
class Verdict:
    observation: Observation
    greeting_ms: int | None = None
    reply_ms: int | None = None
    longest_silence_ms: int | None = None
    greeting_ended_ms: int | None = None  # tells the next scripted probe how long to wait
