"""The words for probes."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Observation, Outcome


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
    ENDED = "ended"  # waiting for the platform's record, and for our recording
    DONE = "done"


class Tape(StrEnum):
    """How far a probe's recording has come."""

    AT_TWILIO = "at-twilio"
    FETCHED = "fetched"
    PLAYING = "playing"  # never started again, in case it was this that crashed us
    DONE = "done"  # heard, or given up on


class Pickup(StrEnum):
    """How the call that we placed ended."""

    ANSWERED = "answered"
    RANG_OUT = "rang out"
    BUSY = "got a busy tone"
    FAILED = "could not be connected"
    CANCELLED = "was cancelled"


@dataclass(frozen=True)
class Alert:
    """An error that Twilio logged for a call."""

    words: str
    layer: Layer
    cause: Cause = Cause.REFUSED_BEFORE_PLATFORM


@dataclass(frozen=True)
class Verdict:
    observation: Observation  # of whether the agent answers
    greeting_ms: int | None = None
    reply_ms: int | None = None
    longest_silence_ms: int | None = None
    greeting_ended_ms: int | None = None  # tells the next scripted probe how long to wait
    besides: tuple[Observation, ...] = ()  # of its pace and its tool
    timed_by_ear: bool = False  # rather than by the platform's transcript
    greeted: bool = False
    spoilt: bool = False  # by the way in which we called, so it is worth one more try
    arrived: bool | None = None  # whether a log has the call; None if none could say

    @property
    def worst(self) -> Observation:
        every = (self.observation, *self.besides)
        return next((seen for seen in every if seen.outcome is not Outcome.PASS), self.observation)


class Placed(NamedTuple):
    """So many probes of one price."""

    greeting_only: bool
    scripted: bool
    calls: int
