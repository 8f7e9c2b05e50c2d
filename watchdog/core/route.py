"""Where a number's calls go, as its vendors' settings have it."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum, auto

from watchdog.core.finding import Finding
from watchdog.core.layer import Layer
from watchdog.core.words import printable


@dataclass(frozen=True)
class Handler:
    """An address that is asked what to do with a call. Its query may hold a key, so `str` leaves that out."""

    url: str = field(default="", repr=False)
    method: str = "POST"

    def __bool__(self) -> bool:
        return bool(self.url)

    def __str__(self) -> str:
        return shown_address(self.url) or "nothing"


@dataclass(frozen=True)
class Number:
    """All that a kill switch must put back. A trunk wins over an app, and an app over the two handlers."""

    id: str
    number: str
    voice: Handler
    fallback: Handler
    status_callback: Handler
    app: str
    trunk: str


@dataclass(frozen=True)
class Entry:
    """The part of the settings that really takes a number's calls: its trunk, its app or itself."""

    kind: str
    id: str
    voice: Handler  # none on a trunk
    fallback: Handler
    origins: tuple[str, ...] = field(default=(), repr=False)  # a trunk's SIP addresses, in the order tried

    def __str__(self) -> str:
        return "the number" if self.kind == "number" else f"{self.kind} {printable(self.id)}"


class Does(Enum):
    NOTHING = auto()  # that decides where the call goes
    DIAL = auto()
    STREAM = auto()
    FETCH = auto()
    QUEUE = auto()
    RECORD = auto()
    UNSEEN = auto()


@dataclass(frozen=True)
class Act:
    """One verb of a TwiML document, or one widget of a Studio flow. With nothing after it, the call ends."""

    does: Does
    targets: tuple[str, ...] = field(default=(), repr=False)
    then: tuple[str, ...] = ()  # the acts that may follow
    if_fails: tuple[str, ...] | None = None  # None where the number's fallback takes over
    method: str = "POST"
    rings_again: bool = False  # a recording after which the document starts over, dial and all


@dataclass(frozen=True)
class Script:
    acts: dict[str, Act]
    starts: tuple[str, ...]

    def mentions(self, text: str) -> bool:
        return any(text in target for act in self.acts.values() for target in act.targets)


@dataclass(frozen=True)
class Binding:
    """What a voice platform does with the calls to one number."""

    agents: dict[str, str]  # the version of each, by id; empty text for the newest
    asks_a_server: bool = False  # which may pick an agent for each call
    is_blocked: bool = False
    may_ask_the_account: bool = False  # whose own server, which no API shows, can pick an agent too


@dataclass(frozen=True)
class Signpost:
    """A place where an agent sends its caller on: by a transfer, or by telling them to ring."""

    is_transfer: bool
    subject: str
    dials: str | None  # None for "call us back"
    file: str
    lineno: int
    pointer: str
    in_open_hours: bool = False
    is_the_dialled_number: bool = False  # through the platform's variable for it
    says: str = ""  # the sentence that tells the caller to ring


class IfDown(StrEnum):
    """What a caller gets, worst first."""

    LOOP = "loop"
    DEAD_AIR = "dead-air"
    UNKNOWN = "unknown"
    VOICEMAIL = "voicemail"
    STAFF = "staff"


@dataclass(frozen=True)
class Branch:
    label: str
    below: tuple["Branch", ...] = ()


@dataclass(frozen=True)
class Setting:
    """What takes a number's calls, as somebody who changes it by hand sees it."""

    kind: str  # as of an Entry
    value: str  # the id of its trunk or app, or else its voice URL
    method: str
    is_whole: bool  # false where a query or a password has been left out of `value`

    @classmethod
    def of(cls, number: Number) -> "Setting":
        kind = "trunk" if number.trunk else "app" if number.app else "number"
        value = number.trunk or number.app or number.voice.url
        return cls(kind, shown_address(value), number.voice.method, shown_address(value) == value)


@dataclass(frozen=True)
class Wiring:
    """What a runbook needs of a number at Twilio. It is safe to show to the line's client."""

    read_at: datetime
    setting: Setting
    spare: Handler  # a fit fallback that needs neither the agent nor the watchdog, and hides no secret
    has_our_fallback: bool
    without_agent: IfDown
    without_staff: IfDown


@dataclass(frozen=True)
class Proof:
    """All of it is safe to show."""

    tree: Branch
    if_down: dict[Layer, IfDown]
    because: dict[Layer, str]
    findings: tuple[Finding, ...]
    unread: tuple[str, ...]  # why a vendor's settings could not be read
    outline: dict[str, str]  # the settings that were read, to tell when they change
    never_ring: tuple[str, ...]  # the numbers in fallback.ring that lead to the agent
    skips_the_agent: bool  # no call to agent_number gets there
    may_ring_for_probes: bool  # a fallback is in force that cannot tell a probe from a caller
    wiring: Wiring | None = None  # as last read, which may have been for an earlier proof
    usual_wiring: Wiring | None = None  # the last that led to the agent


def shown_address(address: str) -> str:
    """A URL or SIP address without its credentials, query or parameters."""
    if "//" in address:
        bare = re.sub(r"(?<=//)[^/]*@", "", address, count=1)
    else:
        bare = re.sub(r"^(\w+:[^:@]*):.*@", r"\1@", address)
    return printable(re.split(r"[?#;]", bare, maxsplit=1)[0])


def host_of(address: str) -> str:
    """Of a URL or a SIP address, with its port."""
    bare = re.sub(r"^\w+:(//)?", "", shown_address(address.strip()).lower())
    return bare.partition("/")[0].rpartition("@")[2].removesuffix(":443").removesuffix(":5060")
