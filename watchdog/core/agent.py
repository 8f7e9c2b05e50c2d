"""A voice agent, or a workflow behind one, as its export describes it, whichever platform runs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from watchdog.core.flow import Flow
from watchdog.core.place import Place, Text
from watchdog.core.tool import Address, Tool, Transfer


@dataclass(frozen=True)
class Unseen:
    """A part of the agent that the files do not show. It may hold tools, prompts and transfers."""

    subject: str
    at: Place
    why: str  # continues a sentence that opens with the subject
    fix: str


@dataclass(frozen=True)
class Webhook:
    """Where the record of a finished call goes."""

    at: Place
    is_set: bool  # in these files; if not, the account may have one that no export shows
    address: Address | None = None
    unsubscribed: Place | None = None  # a list of events that leaves that record out


@dataclass(frozen=True)
class Voice:
    """A voice whose failure ends the call, as it has no fallback."""

    speaker: str  # the assistant
    at: Place


class Role(Enum):
    PHONE = auto()
    HELPER = auto()  # serves another agent's calls: a workflow, a shared component, a file of tools
    CHAT = auto()


@dataclass(frozen=True, eq=False)
class Agent:
    """Every name in it is one short line that is safe to show."""

    platform: str
    name: str
    role: Role
    at: Place
    logic_at: Place  # its prompt or flow, which may be in another file and shared with other agents
    joined: tuple[Place, ...] = ()  # further exports that are part of it: tools, the members of a squad
    id: str = ""  # the vendor's
    tools: tuple[Tool, ...] = ()
    transfers: tuple[Transfer, ...] = ()
    hands_over: bool = False  # to another AI agent
    prompts: tuple[Text, ...] = ()  # every instruction to the model, and every fixed line for a live caller
    failure_lines: tuple[Text, ...] = ()  # those of the prompts that a tool says when it fails
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)  # their defaults
    dialled_number_variable: str = ""  # the platform's name for the number that the caller rang
    flows: tuple[Flow, ...] = ()
    webhooks: tuple[Webhook, ...] = ()  # one for each assistant, where the platform has such a thing
    keeps_details: bool = False  # by some means that is no tool or webhook, such as an action after the call
    lone_voices: tuple[Voice, ...] = ()
    retired: str = ""  # why the platform no longer runs it; continues a sentence that opens with its name
    unseen: tuple[Unseen, ...] = ()
    unseen_prompts: tuple[Unseen, ...] = ()  # these hide no tool or transfer

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(place.file for place in (self.at, self.logic_at, *self.joined)))
