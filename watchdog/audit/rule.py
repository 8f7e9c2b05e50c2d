"""What a rule is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta

from watchdog.core.agent import Agent
from watchdog.core.finding import Level
from watchdog.core.place import Place


@dataclass(frozen=True)
class Expectations:
    caller_patience: timedelta = timedelta(seconds=8)
    no_transfer_reason: str | None = None


@dataclass(frozen=True)
class Fault:
    level: Level
    at: Place
    subject: str
    says: str  # continues a sentence that opens with the subject, so that like faults fold into one
    fix: str


Rule = Callable[[Agent, Expectations], Iterator[Fault]]
