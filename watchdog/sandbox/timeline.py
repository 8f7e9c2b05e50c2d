"""Simulated time. Whatever unfolds during a call is a generator that says what it waits for."""

import heapq
import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    unhurried: bool = field(compare=False)


class Timeline:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.lock = threading.RLock()  # guards all of the sandbox's state
        self.callbacks: list[Callback] = []
        self._events: list[_Event] = []
        self._unhurried_events: list[_Event] = []
        self._unhurried = False
        self._serials = itertools.count()
        self._event_time: datetime | None = None

    def now(self) -> datetime:
        """Inside an event, the time it was due: a clock that jumps far does not stretch a call."""
        return self._event_time or self.clock.now()

    def start(
        self, process: Process, *, at: datetime | None = None, only_while: Callable[[], bool] = lambda: True
    ) -> None:
        with self.lock:
            self._push(_Event(at or self.now(), next(self._serials), process, only_while, self._unhurried))

    @contextmanager
    def unhurried(self, unhurried: bool = True) -> Iterator[None]:
        """What starts here, and all that follows from it, runs when due but is never the next event."""
        with self.lock:
            self._unhurried = unhurried
            try:
                yield
            finally:
                self._unhurried = False

    def next_event_at(self) -> datetime | None:
        with self.lock:
            return event.at if (event := _first(self._events)) else None

    def run_due(self) -> None:
        while True:
            with self.lock:
                event = min(filter(None, map(_first, (self._events, self._unhurried_events))), default=None)
                if event is None or event.at > self.clock.now():
                    return
                heapq.heappop(self._heap(event))
                step = self._advance(event)
            if isinstance(step, Callback):
                step.send()  # outside the lock, because the receiver may call our API before it answers
                self.callbacks.append(step)
                step = 0
            if step is not None:
                with self.lock:
                    event.at, event.serial = event.at + timedelta(seconds=step), next(self._serials)
                    self._push(event)

    def _heap(self, event: _Event) -> list[_Event]:
        return self._unhurried_events if event.unhurried else self._events

    def _push(self, event: _Event) -> None:
        heapq.heappush(self._heap(event), event)

    def _advance(self, event: _Event) -> float | Callback | None:
        self._event_time, self._unhurried = event.at, event.unhurried
        try:
            return next(event.process, None)
        finally:
            self._event_time, self._unhurried = None, False


def _first(events: list[_Event]) -> _Event | None:
    while events and not events[0].wanted():
        heapq.heappop(events)
    return events[0] if events else None
