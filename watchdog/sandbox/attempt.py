"""One ringing of one number or SIP address: a whole call, or a branch that a Dial adds to it."""

from collections.abc import Callable
from dataclasses import dataclass

from watchdog.sandbox.calls import Call, Line, Progress, Status
from watchdog.sandbox.hosts import leads_to_an_agent, sip_address
from watchdog.sandbox.timeline import Process


@dataclass(eq=False)
class Attempt:
    call: Call
    progress: Progress  # the call itself, unless this is a branch
    caller: str
    dialled: str
    line: Line | None  # the line that was dialled
    ring_seconds: float
    on_answer: Callable[[], Process]
    faults: frozenset[str] = frozenset()  # the line's, when it began to ring
    if_unanswered: Status = "failed"

    @property
    def outcome(self) -> Status:
        return "completed" if self.progress.answered_at else self.if_unanswered

    @property
    def is_sip(self) -> bool:
        return bool(sip_address(self.dialled).host)

    @property
    def public_line(self) -> Line | None:
        """The line, if its public number was dialled. A call to the agent's own skips the carrier."""
        return self.line if self.line and self.dialled == self.line.public_number else None

    @property
    def platform_is_up(self) -> bool:
        """A platform also takes no call for a number that is not one of its lines."""
        return self.line is not None and "platform-down" not in self.faults

    def reaches_over_sip(self, uri: str) -> bool:
        return leads_to_an_agent(uri) and self.platform_is_up and "sip-503" not in self.faults
