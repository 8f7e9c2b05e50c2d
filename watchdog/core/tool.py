"""A request that an agent or a flow makes to something outside it, and what a caller gets meanwhile."""

from dataclasses import dataclass, field
from enum import Enum, auto

from watchdog.core.place import Edit, Place, Text


class Effect(Enum):
    READS = auto()
    SETS = auto()  # a repeat leaves the same state: cancel, update
    CREATES = auto()  # a repeat makes a second one: book, send, charge
    VARIES = auto()  # a whole server of tools, whatever its name


class Heard(Enum):
    """What is on the line while a tool runs."""

    SPEECH = auto()
    SOUND = auto()
    SILENCE = auto()
    UNKNOWN = auto()
    ELSEWHERE = auto()  # up to the agent that runs this workflow, whose own timeout ends the wait too


@dataclass(frozen=True)
class Wait:
    """A point in the conversation at which the caller is kept waiting for a tool."""

    at: Place
    heard: Heard
    filler: tuple[Edit, ...] = ()  # would have the agent speak here


@dataclass(frozen=True)
class TimeoutSetting:
    """Where a timeout is set, whether or not the key is there yet, and what the vendor accepts."""

    at: Place
    unit_ms: int
    least_ms: int
    most_ms: int


@dataclass(frozen=True)
class Timeout:
    at: Place
    ms: int | None  # for each attempt; None where the export switches the limit off
    is_default: bool
    setting: TimeoutSetting | None = None  # None where writing one is not known to be safe
    is_fixed: bool = False  # the platform has no such setting


@dataclass(frozen=True)
class Retries:
    """Further attempts that the platform makes by itself."""

    at: Place
    count: int | None  # None for no bound
    pause_ms: int | None = None  # between two attempts; None where the vendor does not say


@dataclass(frozen=True)
class Address:
    """Where a request goes. Paths hold secrets, so this is compared and never shown."""

    at: Place
    host: str = field(repr=False)  # empty where it is a variable
    path: str = field(repr=False)
    method: str | None = None


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    at: Place
    timeout: Timeout | None  # None where neither the export nor the vendor states one
    waits: tuple[Wait, ...]  # empty for a tool that is unused or runs in the background
    retries: Retries | None = None
    address: Address | None = None
    effect: Effect | None = None  # only where the format states it; otherwise the rules guess
    description: str = field(default="", repr=False)
    parameters: tuple[str, ...] = ()  # their names
    prompts: tuple[Text, ...] = ()  # under which a model chooses to call it; none if only steps do
    announces_failure: bool = False  # it has words of its own for the caller when it fails
    drops_answer: Place | None = None  # the setting by which the agent never gets its answer
    passes_raw_errors: Place | None = None  # the setting by which the model gets them unfiltered

    @property
    def attempts(self) -> int | None:
        """By the platform alone. None for no bound."""
        if self.retries is None:
            return 1
        return None if self.retries.count is None else self.retries.count + 1

    @property
    def longest_ms(self) -> int | None:
        """From one request for it until the platform gives up. None if unknown or unbounded."""
        if not (self.timeout and self.timeout.ms and self.attempts):
            return None
        pause = (self.retries and self.retries.pause_ms) or 0
        return self.timeout.ms * self.attempts + pause * (self.attempts - 1)


@dataclass(frozen=True)
class Destination:
    at: Place
    dials: str = field(repr=False)  # a number, SIP address or variable as written; empty if missing
    is_number: bool = True  # as opposed to a queue, a client or an extension, which cannot be checked
    is_default: bool = False  # of a variable


@dataclass(frozen=True, eq=False)
class Transfer:
    """A way to a person. A hand-over to another AI agent is not one."""

    name: str
    at: Place
    destinations: tuple[Destination, ...]  # empty where a model or a server picks one during the call
    has_fallback: bool = False  # a setting of its own keeps the call when nobody answers
