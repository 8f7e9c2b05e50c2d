"""The life of a call: where it is routed, who answers, how it ends, and which logs it reaches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from watchdog.sandbox import talk
from watchdog.sandbox.calls import Call, Conversation, Leg, Line, Status
from watchdog.sandbox.hosts import DOORS
from watchdog.sandbox.platform import Platform
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.world import World

RING_SECONDS = 2.0
UNPAID_SECONDS = 1.0
VOICEMAIL_SECONDS = 60.0


@dataclass(frozen=True)
class Limits:
    ring_seconds: float = 60
    call_seconds: float = 4 * 3600


class Exchange:
    def __init__(self, world: World, platforms: Mapping[str, Platform]) -> None:
        self._world, self._timeline, self._platforms = world, world.timeline, platforms

    def dial(self, call: Call, script: Process, limits: Limits, at: datetime | None = None) -> None:
        """Ring the number. `script` is the caller's side: it starts at the answer, and its end hangs up."""
        self._timeline.start(self._connect(call, script, limits), at=at, only_while=call.is_live)

    def ring(self, number: str, at: datetime | None, caller: str | None, says: str | None) -> None:
        call = Call(caller or self._some_customer(), number)

        def customer() -> Process:
            yield talk.customer_talks(call, says)

        self.dial(call, customer(), Limits(ring_seconds=30), at)

    def add_past_call(self, line: Line, at: datetime) -> None:
        call = Call(self._some_customer(), line.public_number, "completed")
        call.answered_at = at + timedelta(seconds=RING_SECONDS)
        self._reach_agent(call, line, self._log_inbound(call, line, at), call.answered_at)
        call.ended_at = call.answered_at + timedelta(seconds=talk.customer_talks(call))
        if call.conversation:
            call.conversation.analysed = True

    def end(self, call: Call, status: Status = "completed") -> None:
        if call.is_live():
            call.status, call.ended_at = status, self._timeline.now()
            call.cut_at(call.seconds)
            self._tell_platform(call, Platform.after_call)

    def _connect(self, call: Call, script: Process, limits: Limits) -> Process:
        line = self._world.lines.get(call.dialled)
        call.status, call.faults = "ringing", self._world.faults.of(line)
        at_carrier = call.faults if line and call.dialled == line.public_number else frozenset()

        if line is None or "broken-forwarding" in at_carrier or limits.ring_seconds < RING_SECONDS:
            yield limits.ring_seconds
            self.end(call, "no-answer")
            return
        if "forwarding-to-voicemail" in at_carrier:
            yield from self._answer(call, min(limits.call_seconds, VOICEMAIL_SECONDS))
            talk.voicemail_greets(call)
        else:
            leg = self._log_inbound(call, line, self._timeline.now())
            if "trunk-refused" in call.faults:
                self.end(call, "failed")
                return
            yield from self._answer(call, UNPAID_SECONDS if "unpaid" in call.faults else limits.call_seconds)
            self._reach_agent(call, line, leg, self._timeline.now())
            self._tell_platform(call, Platform.at_answer)
        yield from script
        self.end(call)

    def _answer(self, call: Call, longest_seconds: float) -> Process:
        def cut_off() -> Process:
            yield longest_seconds
            self.end(call)

        yield RING_SECONDS
        call.status, call.answered_at = "in-progress", self._timeline.now()
        self._timeline.start(cut_off(), only_while=call.is_live)

    def _log_inbound(self, call: Call, line: Line, at: datetime) -> Leg:
        rewritten = call.dialled != line.twilio_number and "rewritten-caller-id" in call.faults
        caller = line.public_number if rewritten else call.caller
        leg = Leg(self._world.new_id("CA"), at, call, "inbound", caller, line.twilio_number)
        if trunk_sid := self._world.account.number_of(line).trunk_sid:
            leg.direction, leg.trunk_sid = "trunking-originating", trunk_sid
            leg.to = f"sip:{leg.to}@{DOORS[line.platform].sip_host};region=us1"
        self._world.legs.add(leg)
        return leg

    def _reach_agent(self, call: Call, line: Line, leg: Leg, at: datetime) -> None:
        call.line = line
        talk.agent_greets(call)
        if line.platform:
            platform = self._platforms[line.platform]
            call.conversation = Conversation(platform.new_id(), at, call, line, leg)
            platform.log.add(call.conversation)

    def _tell_platform(self, call: Call, reaction: Callable[[Platform, Conversation], Process]) -> None:
        if call.conversation and (name := call.conversation.line.platform):
            self._timeline.start(reaction(self._platforms[name], call.conversation))

    def _some_customer(self) -> str:
        return f"+1415555{self._world.random.randrange(100, 200):04}"
