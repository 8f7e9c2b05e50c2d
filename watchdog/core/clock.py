"""The one source of time. Only socket timeouts look at the real clock by themselves."""

import time
from datetime import UTC, datetime
from typing import Protocol


class Clock(Protocol):
    def now(self) -> datetime:
        """The present moment, in UTC."""


class MachineClock(Clock, Protocol):
    def uptime(self) -> float:
        """Seconds from some fixed moment, which go on evenly when somebody sets the clock."""


class SystemClock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def uptime(self) -> float:
        return time.monotonic()


class SteppedClock:
    """Stands still until it is moved, so that a day passes in seconds."""

    def __init__(self, start: datetime) -> None:
        self._now = start.astimezone(UTC)

    def now(self) -> datetime:
        return self._now

    def uptime(self) -> float:
        return self._now.timestamp()

    def move_to(self, moment: datetime) -> None:
        self._now = max(self._now, moment.astimezone(UTC))
