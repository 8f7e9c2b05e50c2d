"""One vendor's account of one call, and the merge that makes many reports of it into one."""

from collections.abc import Sized
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, timedelta
from enum import Enum, StrEnum
from typing import Any, TypeVar

from watchdog.core.layer import Layer
from watchdog.core.prose.wording import name_words

HISTORY = timedelta(weeks=8)  # read on first start, and learnt from
PUSHED = "(pushed)"  # stands for the account of a call sent to our API; no real one can have this name
_LEAVING = {"transfer", "hangup", "endcall"}


class Direction(StrEnum):
    INBOUND = "inbound"
    OUTBOUND = "outbound"


class Origin(StrEnum):
    CUSTOMER = "customer"
    PROBE = "probe"
    WEB_TEST = "web-test"


class AnsweredBy(StrEnum):
    NOBODY = "nobody"
    SOMEONE = "someone"  # all that a carrier's log can say
    AGENT = "agent"


class Ending(StrEnum):
    """Every vendor's end reasons, sorted into our own few."""

    NORMAL = "normal"
    GAVE_UP = "gave-up"
    TELEPHONY_FAILED = "telephony-failed"
    PLATFORM_FAILED = "platform-failed"
    MODELS_FAILED = "models-failed"
    TRANSFER_FAILED = "transfer-failed"
    OVER_LIMIT = "over-limit"  # this call was refused; the next may not be
    ACCOUNT_BLOCKED = "account-blocked"  # every call will be refused until somebody pays
    UNCLASSIFIED = "unclassified"

    @property
    def layer(self) -> Layer | None:
        """The layer that failed, if the ending blames one."""
        return {
            Ending.TELEPHONY_FAILED: Layer.TELEPHONY,
            Ending.PLATFORM_FAILED: Layer.PLATFORM,
            Ending.OVER_LIMIT: Layer.PLATFORM,
            Ending.ACCOUNT_BLOCKED: Layer.PLATFORM,
            Ending.MODELS_FAILED: Layer.MODELS,
            Ending.TRANSFER_FAILED: Layer.FALLBACK,
        }.get(self)


class Speaker(StrEnum):
    AGENT = "agent"
    CALLER = "caller"


class ToolOutcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    REPORTED_FAILURE = "reported-failure"  # the vendor says success, the reply says otherwise
    NOT_RUN = "not-run"  # the caller spoke over it, or the model named a tool that does not exist
    NO_RESULT = "no-result"
    UNKNOWN = "unknown"

    @property
    def is_failure(self) -> bool:
        return self in (ToolOutcome.FAILED, ToolOutcome.REPORTED_FAILURE, ToolOutcome.NO_RESULT)


class TransferOutcome(StrEnum):
    CONNECTED = "connected"
    FAILED = "failed"
    UNCONFIRMED = "unconfirmed"


class FellBack(StrEnum):
    """How far a call got at our own fallback, least first."""

    REACHED = "reached"
    UNANSWERED = "unanswered"  # by staff
    VOICEMAIL = "voicemail"
    STAFF = "staff"


class Onward(StrEnum):
    """What Twilio's log shows of the phones that a call was passed on to, least first."""

    NOWHERE = "nowhere"
    UNANSWERED = "unanswered"
    BRIEFLY = "briefly"  # for no longer than a screening prompt, which a mobile's voicemail answers too
    ANSWERED = "answered"

    @property
    def connects_a_transfer(self) -> bool:
        """A transfer has no screening prompt, so a brief answer counts."""
        return self in (Onward.BRIEFLY, Onward.ANSWERED)


@dataclass(frozen=True)
class End:
    reason: str  # the vendor's own words, for people to read
    kind: Ending


@dataclass(frozen=True)
class Turn:
    speaker: Speaker
    start_ms: int | None
    end_ms: int | None


@dataclass(frozen=True)
class ToolRun:
    name: str
    outcome: ToolOutcome
    start_ms: int | None
    latency_ms: int | None
    built_in: bool = False  # run by the platform itself, such as hanging up

    @property
    def leaves_the_call(self) -> bool:
        words = name_words(self.name)
        return bool(_LEAVING & {*words, "".join(words)})


@dataclass(frozen=True)
class Transfer:
    outcome: TransferOutcome
    destination: str | None = None


@dataclass(frozen=True)
class Utterance:
    speaker: Speaker
    text: str


@dataclass(frozen=True)
class ToolExchange:
    name: str
    arguments: str
    result: str | None


@dataclass(frozen=True, order=True)
class Message:
    """What the agent handed to our `take_message` tool."""

    at: datetime
    arguments: str  # a JSON object


@dataclass(frozen=True)
class Caller:
    """All that could identify the other party. Stored apart from the call, so that it can be erased."""

    number: str | None = None
    transcript: tuple[Utterance, ...] | None = None
    tools: tuple[ToolExchange, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    analysis: dict[str, str] = field(default_factory=dict)
    messages: tuple[Message, ...] = ()


@dataclass(frozen=True)
class Call:
    """None means that no report has said. Readers leave the end of an unfinished call unsaid."""

    vendor_id: str
    agent_id: str | None = None
    twilio_sid: str | None = None
    direction: Direction | None = None
    on_web: bool = False
    business_number: str | None = None  # the one dialled, on an inbound call
    line_hint: str | None = None  # from our tool's address, for want of anything better
    created_at: datetime | None = None
    started_at: datetime | None = None
    finished: bool = False
    detailed: bool = False  # fetching it by itself would add nothing
    duration_ms: int | None = None
    answered_by: AnsweredBy | None = None
    end: End | None = None
    turns: tuple[Turn, ...] | None = None  # None when the vendor keeps no transcript
    tools: tuple[ToolRun, ...] = ()
    transfers: tuple[Transfer, ...] = ()
    fell_back: FellBack | None = None
    voicemail_id: str | None = None  # the recording at Twilio
    voicemail_ms: int | None = None
    onward: Onward | None = None
    model_ms: int | None = None  # the median over its turns, by the platform's own measure
    voice_ms: int | None = None
    longest_wait_ms: int | None = None  # of silence while it was the agent's turn
    left_waiting_ms: int | None = None  # of such silence, at the end of the call
    caller: Caller = field(default_factory=Caller)

    @property
    def began_at(self) -> datetime | None:
        return self.started_at or self.created_at

    @property
    def duration(self) -> timedelta:
        return timedelta(milliseconds=self.duration_ms or 0)

    @property
    def ending(self) -> Ending:
        return self.end.kind if self.end else Ending.UNCLASSIFIED

    @property
    def conversed(self) -> bool:
        """The caller spoke, the agent answered, and no layer under the agent broke the call."""
        speakers = [turn.speaker for turn in self.turns or ()]
        answered = Speaker.CALLER in speakers and Speaker.AGENT in speakers[speakers.index(Speaker.CALLER) :]
        return answered and self.ending.layer in (None, Layer.FALLBACK)

    def ended_in_dead_air(self, patience: timedelta) -> bool:
        """The caller gave up, or was cut off, after waiting that long for a word from the agent."""
        patience_ms = patience.total_seconds() * 1000
        spoke = next((turn for turn in self.turns or () if turn.speaker is Speaker.CALLER), None)
        # One who has never had an answer gives up sooner.
        if (self.left_waiting_ms or 0) >= (patience_ms / 2 if spoke and not self.conversed else patience_ms):
            return True
        asked_ms = (spoke.end_ms or spoke.start_ms) if spoke else None
        if asked_ms is None or self.conversed or self.transfers or self.tools:
            return False
        return (self.duration_ms or 0) - asked_ms >= patience_ms

    def is_errand(self, run: ToolRun) -> bool:
        """Whether the caller depended on the run's answer. One that ends the call never gets to give any."""
        return not (run.built_in or (run.leaves_the_call and (self.transfers or not run.latency_ms)))


Report = TypeVar("Report", Call, Caller)


def merge(one: Report, other: Report) -> Report:
    """Keep the fuller value of each field, and every message.

    That is a maximum under a total order, so neither the order of the reports nor repeats can matter.
    """
    merged: dict[str, Any] = {}
    for name in (part.name for part in fields(one)):
        mine, theirs = getattr(one, name), getattr(other, name)
        if mine != theirs and name == "messages":
            merged[name] = _all_of(mine, theirs)
        elif mine != theirs:
            nested = isinstance(mine, Caller)
            merged[name] = merge(mine, theirs) if nested else max(mine, theirs, key=_fullness)
    return replace(one, **merged)


def _all_of(mine: tuple[Message, ...], theirs: tuple[Message, ...]) -> tuple[Message, ...]:
    return tuple(sorted({*mine, *theirs}))


def _fullness(value: object) -> tuple[object, ...]:
    match value:
        case None:
            return ()
        case Enum():
            return (list(type(value)).index(value),)
        case int() | datetime():
            return (value,)
    spelt = repr(sorted(value.items()) if isinstance(value, dict) else value)
    return (len(value) if isinstance(value, Sized) else 0, len(spelt), spelt)
