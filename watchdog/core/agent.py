"""A voice agent as its export describes it, whichever platform runs it.

It holds no address, header or prompt, so nothing made from it can leak a secret.
"""

from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto


@dataclass(frozen=True)
class Place:
    file: str
    pointer: str  # RFC 6901


class Heard(Enum):
    """What is on the line while a tool runs."""

    SPEECH = auto()
    SOUND = auto()
    SILENCE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Wait:
    """A point in the conversation at which the caller is kept waiting for a tool."""

    at: Place
    heard: Heard


@dataclass(frozen=True)
class Timeout:
    at: Place
    ms: int  # for each attempt
    is_default: bool


@dataclass(frozen=True)
class Tool:
    name: str
    at: Place
    timeout: Timeout | None  # None where neither the export nor the vendor states one
    retries: int  # made by the platform, unseen by the agent
    waits: tuple[Wait, ...]  # empty for a tool that is unused or runs in the background

    @property
    def longest_wait(self) -> timedelta | None:
        return timedelta(milliseconds=self.timeout.ms * (self.retries + 1)) if self.timeout else None


@dataclass(frozen=True)
class Transfer:
    """A way to a person. A hand-over to another AI agent is not one."""

    name: str
    at: Place


@dataclass(frozen=True)
class Unseen:
    """A part of the agent that the files do not show. It may hold tools and transfers."""

    subject: str
    at: Place
    why: str  # continues a sentence that opens with the subject
    fix: str


class Role(Enum):
    PHONE = auto()
    HELPER = auto()  # serves another agent's calls: a shared component, the briefing in a warm transfer
    CHAT = auto()


@dataclass(frozen=True)
class Agent:
    platform: str
    name: str
    role: Role
    at: Place
    logic_at: Place  # its prompt or flow, which may be in another file and shared with other agents
    tools: tuple[Tool, ...]
    transfers: tuple[Transfer, ...]
    unseen: tuple[Unseen, ...]
