"""The life of a call: what the dialled number leads to, who answers, and how it ends."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from watchdog.sandbox import inbound, menu, talk, transfer
from watchdog.sandbox.agents import Agents
from watchdog.sandbox.attempt import Attempt
from watchdog.sandbox.calls import Call, Errand, Leg, Line, Sound, Speech, Status
from watchdog.sandbox.phones import CARRIER, PLAYER, Phone
from watchdog.sandbox.platform import Platform
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.world import World

RING_SECONDS = 2.0
DROPPED_AFTER_SECONDS = 1.0
LONGEST_CALL_SECONDS = 4 * 3600
RETELL_QUEUE_SECONDS = 40  # how long a call rings while Retell waits for a free slot
LEAD_IN_SECONDS = 1.2  # for a signal ahead of a greeting


@dataclass(frozen=True)
class Limits:
    ring_seconds: float = 60
    call_seconds: float = LONGEST_CALL_SECONDS


CUSTOMERS_PATIENCE = Limits(ring_seconds=30, call_seconds=600)


class Exchange:
    def __init__(self, world: World, platforms: Mapping[str, Platform]) -> None:
        self.world, self._timeline = world, world.timeline
        self._agents = Agents(world.timeline, platforms)

    def dial(self, call: Call, script: Process, limits: Limits, at: datetime | None = None) -> None:
        """Ring the number. `script` is the caller's side: it starts at the answer, and its end hangs up."""

        def on_answer() -> Process:
            for process in (iter([limits.call_seconds]), script):
                self._timeline.start(self._end_after(process, call), only_while=call.is_live)
            return iter(())

        def connect() -> Process:
            line = self.world.lines.get(call.dialled)
            attempt = Attempt(call, call, call.caller, call.dialled, line, limits.ring_seconds, on_answer)
            self.start_ringing(attempt)
            yield from self.reach(attempt)
            self.end(call, attempt.outcome)

        self._timeline.start(connect(), at=at, only_while=call.is_live)

    def ring(
        self, number: str, at: datetime | None, caller: str | None, says: str | None, errand: Errand
    ) -> Call:
        call = Call(
            self._some_customer() if caller is None else caller, number, by_customer=True, errand=errand
        )

        def customer() -> Process:
            while call.in_twiml:
                yield talk.GLANCE_SECONDS
            yield talk.customer_talks(call, says) - call.offset(self._timeline.now())
            if not (call.ends_in_transfer and call.agent_leg and errand.transfer_to):
                return
            if "warm-transfer-fails" not in call.faults:
                self._agents.leave(call, "transfer")
            if "transfer-lost" not in call.faults:
                yield from transfer.ring_onward(self, call.agent_leg, errand.transfer_to)
            self._agents.leave(call, "transfer-failed")  # only in a warm transfer is it still there

        self.dial(call, customer(), CUSTOMERS_PATIENCE, at)
        return call

    def add_past_call(self, line: Line, at: datetime, errand: Errand) -> None:
        call = Call(self._some_customer(), line.public_number, errand=errand, faults=errand.faults)
        leg = Leg(self.world.new_id("CA"), at, call, call, "inbound", call.caller, "")
        inbound.log(self.world, leg, self.world.account.number_of(line))
        self._agents.add_past_call(leg, line, at + timedelta(seconds=RING_SECONDS))

    def end(self, call: Call, status: Status = "completed") -> None:
        if call.is_live():
            now = self._timeline.now()
            call.finish(status, now)
            for branch in call.branches:
                branch.finish("completed" if branch.answered_at else "canceled", now)
            call.cut_at(call.seconds)
            self._agents.leave(call)
            for parting in call.if_cut_off:
                self._timeline.start(parting())

    def start_ringing(self, attempt: Attempt) -> None:
        call, line = attempt.call, attempt.line
        if line not in call.faults_met:
            call.faults_met[line] = self.world.faults.of(line) | call.errand.faults
        attempt.progress.status, attempt.faults = "ringing", call.faults_met[line]
        if attempt.progress is call:
            call.faults = attempt.faults

    def seconds_to_answer(self, attempt: Attempt) -> float:
        if phone := self._phone(attempt):
            return phone.answers_after
        connected = attempt.line or attempt.is_sip or self.world.account.owned(attempt.dialled)
        return RING_SECONDS if connected else math.inf

    def rings_out(self, attempt: Attempt) -> bool:
        return self.seconds_to_answer(attempt) > attempt.ring_seconds

    def reach(self, attempt: Attempt, leg: Leg | None = None) -> Process:
        """Runs until the called side refuses the call or hangs up. A SIP address needs the `leg` to it."""
        account = self.world.account
        if self.rings_out(attempt):
            yield attempt.ring_seconds
            attempt.if_unanswered = "no-answer"
        elif phone := self._phone(attempt):
            yield from self._pick_up(attempt, phone)
        elif (line := attempt.public_line) and line.menu_digits:
            yield from menu.offer(self, attempt, line)
        elif attempt.is_sip:
            if leg and attempt.reaches_over_sip(attempt.dialled):
                yield from self.hand_to_agent(attempt, leg)
            elif leg:
                self.world.alert(leg, inbound.SIP_FAILED)
        elif number := account.owned(attempt.dialled) or (attempt.line and account.number_of(attempt.line)):
            yield from inbound.receive(self, attempt, number)

    def answer(self, attempt: Attempt) -> Process:
        if attempt.progress.answered_at is None:
            yield self.seconds_to_answer(attempt)
            attempt.progress.status, attempt.progress.answered_at = "in-progress", self._timeline.now()
            yield from attempt.on_answer()

    def hand_to_agent(self, attempt: Attempt, leg: Leg) -> Process:
        """Returns only if the platform refuses the call or drops it."""
        call, faults = attempt.call, attempt.faults
        if attempt.line is None or faults & {"trunk-refused", "unbound-number"}:
            return
        call.faults = faults
        if call.refusal == "at-capacity" and attempt.line.platform == "retell":
            self._agents.join(leg, attempt.line)
            yield min(RETELL_QUEUE_SECONDS, attempt.ring_seconds)
            self._agents.leave(call)
            attempt.if_unanswered = "no-answer"
            return
        yield from self.answer(attempt)
        if "stream-fails" in faults:
            yield DROPPED_AFTER_SECONDS
            if not leg.to.startswith("sip"):
                self.world.alert(leg, inbound.STREAM_CLOSED)
            return
        self._agents.join(leg, attempt.line)
        if call.refusal:
            yield DROPPED_AFTER_SECONDS
            self._agents.leave(call)
            return
        call.in_twiml = False
        if faults & talk.ENDS_CALLS or call.errand.manner == "silent":
            yield from self._agents.stay_until_cut(call)
        else:
            yield LONGEST_CALL_SECONDS

    def _phone(self, attempt: Attempt) -> Phone | None:
        """What takes the call, unless that is one of the account's numbers or nothing."""
        call = attempt.call
        if phone := self.world.phones.get(attempt.dialled):
            away = {"transfer-unanswered", "warm-transfer-fails"} if call.ends_in_transfer else {"staff-away"}
            return None if attempt.progress is not call and call.faults & away else phone
        if (line := attempt.public_line) is None:
            return None
        if line.playback and line.playback.by == "carrier":
            return PLAYER._replace(greeting=line.playback.words, plays=line.playback)
        return next((phone for fault, phone in CARRIER.items() if fault in attempt.faults), None)

    def _pick_up(self, attempt: Attempt, phone: Phone) -> Process:
        call = attempt.call
        if phone.refuses:
            yield phone.answers_after
            attempt.if_unanswered = phone.refuses
            return
        yield from self.answer(attempt)
        answered = call.offset(self._timeline.now())
        if phone.plays:
            call.playback, call.playback_from = phone.plays, answered
        start = answered + talk.TURN_GAP_SECONDS
        if phone.before:
            call.sounds.append(Sound(phone.before, start))
            start += LEAD_IN_SECONDS
        if phone.greeting:
            call.speech.append(greeting := Speech(phone.speaker, phone.greeting, start))
            start = greeting.end + talk.TURN_GAP_SECONDS / 2
        if phone.after:
            call.sounds.append(
                Sound("beep", start) if phone.after == "beep" else Sound.endless(phone.after, start)
            )
        yield LONGEST_CALL_SECONDS if phone.hears_it_out and attempt.progress is call else phone.stays_seconds

    def _end_after(self, process: Process, call: Call) -> Process:
        yield from process
        self.end(call)

    def _some_customer(self) -> str:
        return f"+1415555{self.world.random.randrange(100, 200):04}"
