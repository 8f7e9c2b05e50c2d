"""Simulated time. Whatever unfolds during a call is a generator that says what it waits for."""

import heapq
import itertools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from watchdog.core.clock import Clock
from watchdog.sandbox.callback import Callback

Process = Iterator[float | Callback]
"""Yields seconds to let pass, or a callback to send; it resumes once the callback holds its answer."""


@dataclass(order=True)
class _Event:
    at: datetime
    serial: int
    process: Process = field(compare=False)
    wanted: Callable[[], bool] = field(compare=False)


class Timeline:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.lock = threading.RLock()  # guards all of the sandbox's state
        self.callbacks: list[Callback] = []
        self._events: list[_Event] = []
        self._serials = itertools.count()
        self._event_time: datetime | None = None

    def now(self) -> datetime:
        """Inside an event, the time it was due: a clock that jumps far does not stretch a call."""
        return self._event_time or self.clock.now()

    def start(
        self, process: Process, *, at: datetime | None = None, only_while: Callable[[], bool] = lambda: True
    ) -> None:
        with self.lock:
            heapq.heappush(self._events, _Event(at or self.now(), next(self._serials), process, only_while))

    def next_event_at(self) -> datetime | None:
        with self.lock:
            while self._events and not self._events[0].wanted():
                heapq.heappop(self._events)
            return self._events[0].at if self._events else None

    def run_due(self) -> None:
        while True:
            with self.lock:
                due = self.next_event_at()
                if due is None or due > self.clock.now():
                    return
                event = heapq.heappop(self._events)
                step = self._advance(event)
            if isinstance(step, Callback):
                step.send()  # outside the lock, because the receiver may call our API before it answers
                self.callbacks.append(step)
                step = 0
            if step is not None:
                self.start(event.process, at=event.at + timedelta(seconds=step), only_while=event.wanted)

    def _advance(self, event: _Event) -> float | Callback | None:
        self._event_time = event.at
        try:
            return next(event.process, None)
        finally:
            self._event_time = None
