"""What really happens on a call, before any vendor describes it. Offsets are seconds from the answer."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple

from watchdog.sandbox import sentences
from watchdog.sandbox.timeline import Process

E164 = re.compile(r"\+[1-9]\d{6,14}")
SECONDS_PER_WORD = 0.4
PUBLISHED_VERSION = 1
PROCESSING_SECONDS = 2.0  # from the end of a recording until its file exists
LATE_PROCESSING_SECONDS = 300.0

Speaker = Literal["caller", "agent", "voicemail", "staff", "twilio", "carrier"]
Status = Literal["queued", "ringing", "in-progress", "completed", "no-answer", "busy", "failed", "canceled"]
Manner = Literal["books", "asks", "hangs-up", "silent", "robocall"]
ToolFailure = Literal["404", "503", "timeout"]
Ending = Literal[
    "hang-up",
    "agent-hang-up",
    "silence",
    "transfer",
    "transfer-failed",
    "unpaid",
    "at-capacity",
    "dropped",
    "llm-error",
    "voice-error",
    "transcriber-error",
]
REFUSALS: tuple[Ending, ...] = ("unpaid", "at-capacity")  # each is also the name of its fault
ERRORS: tuple[Ending, ...] = (*REFUSALS, "dropped", "llm-error", "voice-error", "transcriber-error")


@dataclass
class Pace:
    """The seconds that each part of an agent takes."""

    transcriber: float = 0.2
    model: float = 0.55
    voice: float = 0.25
    tool: float = 0.3


class Playback(NamedTuple):
    file: Path
    channel: int
    by: Literal["carrier", "agent"]
    words: str  # what a Gather hears of a carrier's


@dataclass(eq=False)
class Line:
    public_number: str
    agent_number: str | None  # None: the public number is not forwarded
    platform: str | None  # None: a platform whose API the sandbox does not serve
    agent_id: str
    webhook_url: str | None
    trunk: bool
    greeting: str = sentences.GREETING
    reply: str = sentences.REPLY
    tool_on_question: str | None = None
    agent_timeout_ms: int = 5000
    prompt: str | None = None  # None: the platform's stock prompt
    has_draft: bool = False  # a newer version of the agent exists, unpublished
    bound_agent_id: str | None = None  # None: the number is bound to `agent_id`
    bound_version: int | str | None = PUBLISHED_VERSION  # None: the binding names no version
    pace: Pace = field(default_factory=Pace)
    menu_digits: str = ""  # the keys that a menu on the public number waits for
    playback: Playback | None = None
    at_twilio: bool = True  # False: the platform holds the number, so the account neither lists nor logs it

    @property
    def twilio_number(self) -> str:
        return self.agent_number or self.public_number

    @property
    def answering_agent_id(self) -> str:
        return self.bound_agent_id or self.agent_id

    def version(self, reference: int | str | None) -> int:
        """The version meant by a number, a tag or nothing. No tag is assigned, so each means the newest."""
        if reference == "latest_published":
            return PUBLISHED_VERSION
        return int(str(reference)) if str(reference).isdecimal() else PUBLISHED_VERSION + self.has_draft


class Word(NamedTuple):
    text: str
    start: float
    end: float


class Lag(NamedTuple):
    """The seconds from the caller's last word to the agent's first, by where they went."""

    transcriber: float
    model: float
    voice: float


class Cut(NamedTuple):
    offset: float
    ending: Ending


@dataclass(slots=True)
class Sound:
    name: str  # a signal, or a key
    start: float
    until: float | None = None  # None: it plays once
    ours: bool = False

    @classmethod
    def endless(cls, name: str, start: float) -> "Sound":
        return cls(name, start, math.inf)


@dataclass(slots=True)
class Speech:
    speaker: Speaker
    text: str
    start: float
    audible: bool = True  # whether the other end hears it
    transcribed: bool = True
    lag: Lag | None = None
    intended: str = ""  # the whole text, if it was cut off
    cut_off_at: float | None = None

    @property
    def end(self) -> float:
        return self._after(len(self.text.split()))

    def words(self) -> list[Word]:
        return [Word(text, self._after(n), self._after(n + 1)) for n, text in enumerate(self.text.split())]

    def between(self, start: float, end: float) -> str:
        """The words spoken in full within that time."""
        return " ".join(word.text for word in self.words() if start <= word.start and word.end <= end)

    def cut_at(self, offset: float) -> None:
        if self.end > offset:
            self.intended, self.cut_off_at = self.intended or self.text, offset
            self.text = self.between(0, offset)

    def _after(self, words: int) -> float:
        return round(self.start + words * SECONDS_PER_WORD, 3)


@dataclass(slots=True)
class ToolRun:
    name: str
    start: float
    seconds: float = 0.3
    result: str = '{"success": true}'
    arguments: str = "{}"
    failure: ToolFailure | None = None
    finished: bool = True  # False: the call ended first

    @property
    def end(self) -> float:
        return round(self.start + self.seconds, 3)


@dataclass(frozen=True)
class Errand:
    """What a customer rings for, beyond the stock booking."""

    name: str | None = None
    wants: str | None = None
    transfer_to: str | None = None
    manner: Manner = "books"
    questions: int = 0  # asked on the way
    faults: frozenset[str] = frozenset()  # for this call alone
    chance: Random | None = None  # varies every delay


@dataclass(eq=False, kw_only=True)
class Progress:
    status: Status = "queued"
    answered_at: datetime | None = None
    ended_at: datetime | None = None

    def is_live(self) -> bool:
        return self.ended_at is None

    def finish(self, status: Status, at: datetime) -> None:
        if self.is_live():
            self.status, self.ended_at = status, at

    def offset(self, moment: datetime) -> float:
        return round((moment - self.answered_at).total_seconds(), 3) if self.answered_at else 0.0

    @property
    def seconds(self) -> float:
        return self.offset(self.ended_at) if self.ended_at else 0.0


@dataclass(eq=False)
class Call(Progress):
    """One call from end to end.

    Speech and tool runs are planned as soon as they are known, so they can lie ahead of the clock.
    """

    caller: str
    dialled: str
    by_customer: bool = False
    errand: Errand = Errand()
    speech: list[Speech] = field(default_factory=list)
    tool_runs: list[ToolRun] = field(default_factory=list)
    sounds: list[Sound] = field(default_factory=list)
    playback: Playback | None = None  # takes the place of all that the far end says from `playback_from`
    playback_from: float = 0

    line: Line | None = None  # set if it gets through to that line's agent
    faults: frozenset[str] = frozenset()  # that line's, and until then those of the line that was dialled
    faults_met: dict[Line | None, frozenset[str]] = field(default_factory=dict, repr=False)  # drawn once each
    cut: Cut | None = None  # when the platform will end the call
    agent_from: float = 0  # when the agent joined
    agent_leg: "Leg | None" = field(default=None, repr=False)  # the leg that reached the agent
    ends_in_transfer: bool = False  # the talk, as planned, gets as far as the errand's transfer
    conversation: "Conversation | None" = field(default=None, repr=False)  # while the agent is on the call

    in_twiml: bool = False  # the called number's TwiML has the call, and no agent has taken it over
    heard: list[str] = field(default_factory=list)  # what TwiML said to the person on the call
    pressed: str = ""  # the keys that that person pressed
    bridged_to: str | None = None  # where a Dial or a transfer last put it through
    voicemail: bool = False  # the customer left a message
    rounds: int = 0  # how often it has arrived at one of the account's numbers
    branches: list[Progress] = field(default_factory=list)  # of every Dial
    if_cut_off: list[Callable[[], Process]] = field(default_factory=list, repr=False)  # verbs' last reports

    @property
    def refusal(self) -> Ending | None:
        return next((ending for ending in REFUSALS if ending in self.faults), None)

    def cut_at(self, offset: float) -> None:
        """Drop whatever was planned for later."""
        for speech in self.speech:
            speech.cut_at(offset)
        self.speech = [speech for speech in self.speech if speech.text]
        self.tool_runs = [run for run in self.tool_runs if run.start < offset]
        for run in self.tool_runs:
            run.finished = run.finished and run.end <= offset


class Fetch(NamedTuple):
    """One request for TwiML."""

    at: datetime
    method: str
    url: str
    form: dict[str, str]
    status: int


class Alert(NamedTuple):
    id: str
    at: datetime
    code: str
    call_sid: str
    url: str


@dataclass(eq=False)
class Leg:
    """One record of a call in Twilio's log."""

    sid: str
    at: datetime
    call: Call
    progress: Progress  # the call itself, or one of its branches
    direction: str
    from_: str
    to: str
    trunk_sid: str | None = None
    parent_sid: str | None = None
    twiml: str = ""
    queued_for: timedelta = timedelta()
    fetches: list[Fetch] = field(default_factory=list, repr=False)

    @property
    def id(self) -> str:
        return self.sid


@dataclass(eq=False)
class Recording:
    id: str
    at: datetime
    call_sid: str
    ended_at: datetime | None = None
    call: Call | None = field(default=None, repr=False)  # None: the Record verb took it
    channels: int = 1
    track: str = "both"
    trim: bool = False
    deleted: bool = False

    @property
    def seconds(self) -> int:
        return round((self.ended_at - self.at).total_seconds()) if self.ended_at else 0

    def status(self, now: datetime) -> Literal["in-progress", "processing", "completed", "absent"]:
        if self.ended_at is None:
            return "in-progress"
        faults = self.call.faults if self.call else frozenset()
        delay = LATE_PROCESSING_SECONDS if "recording-late" in faults else PROCESSING_SECONDS
        if (now - self.ended_at).total_seconds() < delay:
            return "processing"
        return "absent" if "recording-absent" in faults else "completed"


@dataclass(eq=False)
class Conversation:
    """The voice platform's record of its part in a call. Its offsets start when the agent joins."""

    id: str
    at: datetime
    line: Line
    leg: Leg
    platform: str
    agent_id: str
    agent_version: int
    refusal: Ending | None
    ended_at: datetime | None = None
    ending: Ending | None = None
    analysed: bool = False

    def finish(self, ending: Ending, at: datetime) -> None:
        self.ending, self.ended_at = self.refusal or ending, at

    @property
    def failed(self) -> bool:
        return self.ending in ERRORS

    @property
    def transfer_target(self) -> str | None:
        """Where the agent handed the call on, or tried to."""
        return self.leg.call.errand.transfer_to if self.ending in ("transfer", "transfer-failed") else None

    @property
    def seconds(self) -> float:
        return round((self.ended_at - self.at).total_seconds(), 3) if self.ended_at else 0.0

    @property
    def over_sip(self) -> bool:
        return self.leg.to.startswith("sip")

    def time_of(self, offset: float) -> datetime:
        return self.at + timedelta(seconds=offset)

    def transcript(self) -> list[Speech | ToolRun]:
        """In order of time, and empty until the conversation is over."""
        if self.ended_at is None:
            return []
        call = self.leg.call
        joined, left = call.offset(self.at), call.offset(self.ended_at)
        heard = [said for said in call.speech if said.transcribed and said.speaker in ("agent", "caller")]
        entries: list[Speech | ToolRun] = [*heard, *call.tool_runs]
        during = [entry for entry in entries if joined <= entry.start < left]
        if joined:
            during = [replace(entry, start=round(entry.start - joined, 3)) for entry in during]
        return sorted(during, key=lambda entry: entry.start)

    def lags(self) -> list[Lag]:
        return [entry.lag for entry in self.transcript() if isinstance(entry, Speech) and entry.lag]

    def text(self, *, agent: str, caller: str) -> str:
        spoken = (entry for entry in self.transcript() if isinstance(entry, Speech))
        return "".join(f"{agent if said.speaker == 'agent' else caller}: {said.text}\n" for said in spoken)
