"""A graph of steps, whichever product runs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum, auto

from watchdog.core.place import Place, Text
from watchdog.core.tool import Tool, Transfer


class Kind(Enum):
    SAY = auto()  # speaks, and goes straight on
    LISTEN = auto()  # waits for a person, having perhaps spoken first
    CALL = auto()  # calls out, and waits for the outcome
    CONDITION = auto()  # true or false
    ROUTER = auto()  # one of several cases
    EACH = auto()  # goes round once for each item of a list, so a loop through it ends
    PAUSE = auto()
    TRANSFER = auto()
    VOICEMAIL = auto()
    HANG_UP = auto()
    JUMP = auto()  # into another flow
    REPLY = auto()  # answers the request that started the run
    OTHER = auto()


class On(Enum):
    """When an exit is taken."""

    NEXT = auto()  # when the step ends, unless it fails
    ANY = auto()  # whether or not it fails
    SUCCESS = auto()  # as NEXT, but labelled so
    FAILURE = auto()
    TRUE = auto()
    FALSE = auto()
    CASE = auto()  # when its condition holds
    DEFAULT = auto()  # when no case does
    EXHAUSTED = auto()  # when the step has used up its visits


@dataclass(frozen=True)
class Exit:
    on: On
    to: str  # the id of a step in the same flow; an exit that leads nowhere is left out
    condition: str = field(default="", repr=False)  # prose or an expression, for TRUE, FALSE and CASE


class Unhandled(Enum):
    """What follows when a step fails, or has no exit to take, and the flow says nothing about it."""

    UNKNOWN = auto()
    HANGS_UP = auto()
    RUN_FAILS = auto()
    STOCK_APOLOGY = auto()  # and the run ends
    OWN_APOLOGY = auto()  # the step's own message, and the run ends
    HTTP_ERROR = auto()  # to whoever waits for the run's reply
    SWALLOWED = auto()  # that branch stops, and the run counts as a success
    ERROR_FLOW = auto()  # the agent's error flow takes over


@dataclass(frozen=True, eq=False)
class Step:
    id: str
    name: str
    kind: Kind
    at: Place
    exits: tuple[Exit, ...] = ()
    unhandled: Unhandled = Unhandled.UNKNOWN
    tools: tuple[Tool, ...] = ()  # those that it calls itself; the same objects as in Agent.tools
    transfer: Transfer | None = None
    says: tuple[Text, ...] = ()  # its words for the caller, or its instruction to the model
    pause_ms: int = 0
    max_visits: int | None = None
    visits_at: Place | None = None
    lost_failure_edge: Place | None = None  # a setting that names its failure edge, and matches none
    jumps_to: str = ""  # the name of a flow
    reads_errors: bool = False  # its code or template may act on an earlier step's failure

    @property
    def leaves_the_file(self) -> bool:
        """For something that may talk with the caller."""
        return self.kind is Kind.CALL and not self.tools

    @property
    def longest_ms(self) -> int:
        """As far as it is known."""
        return self.pause_ms + max((tool.longest_ms or 0 for tool in self.tools), default=0)


class Replies(Enum):
    """When a webhook answers."""

    AT_ONCE = auto()
    AT_END = auto()
    AT_REPLY_STEP = auto()


@dataclass(frozen=True)
class Endpoint:
    """A webhook that starts a flow."""

    step: str
    path: str = field(repr=False)  # what follows /webhook/; a segment that starts with ":" matches any
    methods: tuple[str, ...]
    replies: Replies


class Purpose(Enum):
    MAIN = auto()
    ERROR = auto()
    HANG_UP = auto()


@dataclass(frozen=True)
class Engine:
    """The laws of the product that runs a flow. Most products have none of these."""

    counts_visits: bool = False  # a step runs once, unless its max_visits is raised
    max_steps: int | None = None
    max_time: timedelta | None = None
    needs_success_edge: bool = False  # beside a failure edge
    needs_first_reply: bool = False  # or a side effect may be skipped
    needs_error_flow: bool = False
    error_variables: tuple[str, ...] = ()  # these hold the raw error


@dataclass(frozen=True, eq=False)
class Flow:
    name: str
    at: Place
    steps: Mapping[str, Step]
    starts: tuple[str, ...]  # only where a call, or a request on a caller's behalf, comes in
    anywhere: tuple[Exit, ...] = ()  # can be taken from every step
    engine: Engine = Engine()
    purpose: Purpose = Purpose.MAIN
    is_default: bool = False
    is_subflow: bool = False
    endpoints: tuple[Endpoint, ...] = ()
    switched_off: Place | None = None  # the setting that says so
    reports_errors: bool = False  # a failed run starts another workflow, which can tell somebody
