"""What really happens on a call, before any vendor describes it. Offsets are seconds from the answer."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

SECONDS_PER_WORD = 0.4
PUBLISHED_VERSION = 1

Speaker = Literal["caller", "agent", "voicemail"]
Status = Literal["queued", "ringing", "in-progress", "completed", "no-answer", "failed", "canceled"]


@dataclass(eq=False)
class Line:
    public_number: str
    agent_number: str | None  # None: the public number is not forwarded
    platform: str | None  # None: a platform whose API the sandbox does not serve
    agent_id: str
    webhook_url: str | None
    trunk: bool
    greeting: str = "Thanks for calling. How can I help you today?"
    reply: str = "We are open from eight to five, Monday to Friday."
    tool_on_question: str | None = None
    agent_timeout_ms: int = 5000
    prompt: str | None = None  # None: the platform's stock prompt
    has_draft: bool = False  # a newer version of the agent exists, unpublished
    bound_agent_id: str | None = None  # None: the number is bound to `agent_id`
    bound_version: int | str | None = PUBLISHED_VERSION  # None: the binding names no version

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


@dataclass(slots=True)
class Speech:
    speaker: Speaker
    text: str
    start: float
    audible: bool = True  # whether the other end hears it
    transcribed: bool = True

    @property
    def end(self) -> float:
        return self._after(len(self.text.split()))

    def words(self) -> list[Word]:
        return [Word(text, self._after(n), self._after(n + 1)) for n, text in enumerate(self.text.split())]

    def between(self, start: float, end: float) -> str:
        """The words spoken in full within that time."""
        return " ".join(word.text for word in self.words() if start <= word.start and word.end <= end)

    def _after(self, words: int) -> float:
        return round(self.start + words * SECONDS_PER_WORD, 3)


@dataclass(slots=True)
class ToolRun:
    name: str
    start: float
    seconds: float = 0.3
    result: str = '{"success": true}'

    @property
    def end(self) -> float:
        return round(self.start + self.seconds, 3)


@dataclass(eq=False)
class Call:
    """One call from end to end.

    Speech and tool runs are planned as soon as they are known, so they can lie ahead of the clock.
    """

    caller: str
    dialled: str
    status: Status = "queued"
    faults: frozenset[str] = frozenset()  # those in force when it began to ring
    answered_at: datetime | None = None
    ended_at: datetime | None = None
    speech: list[Speech] = field(default_factory=list)
    tool_runs: list[ToolRun] = field(default_factory=list)
    line: Line | None = None  # set if it gets through to that line's agent
    conversation: "Conversation | None" = None

    def is_live(self) -> bool:
        return self.ended_at is None

    def offset(self, moment: datetime) -> float:
        return round((moment - self.answered_at).total_seconds(), 3) if self.answered_at else 0.0

    @property
    def seconds(self) -> float:
        return self.offset(self.ended_at) if self.ended_at else 0.0

    def cut_at(self, offset: float) -> None:
        """Drop whatever was planned for later."""
        for speech in self.speech:
            if speech.end > offset:
                speech.text = speech.between(0, offset)
        self.speech = [speech for speech in self.speech if speech.text]
        self.tool_runs = [run for run in self.tool_runs if run.end <= offset]


@dataclass(eq=False)
class Leg:
    """One record of a call in Twilio's log."""

    sid: str
    at: datetime
    call: Call
    direction: str
    from_: str
    to: str
    trunk_sid: str | None = None
    twiml: str = ""

    @property
    def id(self) -> str:
        return self.sid


@dataclass(eq=False)
class Conversation:
    """The voice platform's record of a call."""

    id: str
    at: datetime
    call: Call
    line: Line
    leg: Leg
    analysed: bool = False

    @property
    def ending(self) -> Literal["hang-up", "unpaid"] | None:
        if self.call.is_live():
            return None
        return "unpaid" if "unpaid" in self.call.faults else "hang-up"

    def time_of(self, offset: float) -> datetime:
        return self.at + timedelta(seconds=offset)

    def transcript(self) -> list[Speech | ToolRun]:
        """In order of time, and empty until the call is over."""
        if self.call.is_live():
            return []
        heard = [speech for speech in self.call.speech if speech.transcribed]
        entries: list[Speech | ToolRun] = [*heard, *self.call.tool_runs]
        return sorted(entries, key=lambda entry: entry.start)

    def text(self, *, agent: str, caller: str) -> str:
        spoken = (entry for entry in self.transcript() if isinstance(entry, Speech))
        return "".join(f"{agent if said.speaker == 'agent' else caller}: {said.text}\n" for said in spoken)
