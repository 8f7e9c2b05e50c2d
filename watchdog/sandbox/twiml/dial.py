"""The Dial verb: ring numbers at once, screen the first to answer, and put the caller through."""

import math
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from watchdog.sandbox.attempt import Attempt
from watchdog.sandbox.calls import E164, Leg, Line, Progress, Sound, Status
from watchdog.sandbox.hosts import sip_address
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.twiml.documents import Documents, TwimlError, address_in, text_of, whole_seconds
from watchdog.sandbox.twiml.script import Script

if TYPE_CHECKING:
    from watchdog.sandbox.exchange import Exchange

MOST_AT_ONCE = 10
SHORTEST_RING_SECONDS = 5


class _Declined(Exception):
    """Screening hung up, so whatever answered goes no further."""


class Dial:
    def __init__(self, exchange: "Exchange", script: Script, verb: Element, line: Line | None) -> None:
        self._exchange, self._script, self._verb, self._line = exchange, script, verb, line
        self._world, self._call, self._parent = script.world, script.call, script.leg
        self._caller_id = verb.get("callerId", script.leg.from_)
        self._ring_seconds = max(whole_seconds(verb.get("timeout", "30")), SHORTEST_RING_SECONDS)
        self._legs: dict[Attempt, Leg] = {}
        self._leading: Leg | None = None  # the leg that the `action` hears about
        self._bridged = False
        self._ringing = Sound.endless("ringback", script.now())

    def run(self) -> Process:
        nouns = list(self._verb) or [self._verb]  # a bare number may stand in for the noun
        if len(nouns) > MOST_AT_ONCE or {noun.tag for noun in self._verb} - {"Number", "Sip"}:
            raise TwimlError
        for noun in filter(self._can_ring, nouns):
            self._ring(noun)
        self._call.if_cut_off.append(self._report_after_the_end)
        self._call.sounds.append(self._ringing)
        yield from self._wait_for_the_legs()
        self._stop_ringing()
        self._call.if_cut_off.remove(self._report_after_the_end)
        if self._verb.get("action"):
            yield from self._script.go_to(address_in(self._verb), self._outcome())

    def _can_ring(self, noun: Element) -> bool:
        if noun.tag == "Sip":
            return bool(sip_address(text_of(noun)).host)
        caller_id, parent = self._caller_id, self._parent
        of_this_call = not parent.trunk_sid and caller_id in (parent.from_, parent.to)
        allowed = "callerId" not in self._verb.attrib or of_this_call or self._world.may_call_from(caller_id)
        return allowed and all(map(E164.fullmatch, (caller_id, text_of(noun))))

    def _ring(self, noun: Element) -> None:
        world, call, to, progress = self._world, self._call, text_of(noun), Progress()
        leg = Leg(
            world.new_id("CA"), world.timeline.now(), call, progress, "outbound-dial", self._caller_id, to
        )
        leg.parent_sid = self._parent.sid
        world.legs.add(leg)
        call.branches.append(progress)
        if noun.tag == "Sip":
            line = world.lines.get(sip_address(to).user, self._line)
        else:
            line = world.lines.get(to)
            world.rung.append(to)
        attempt = Attempt(
            call, progress, leg.from_, to, line, self._ring_seconds, partial(self._put_through, leg, noun)
        )
        self._exchange.start_ringing(attempt)
        self._legs[attempt] = leg

    def _wait_for_the_legs(self) -> Process:
        for attempt in sorted(self._legs, key=self._exchange.seconds_to_answer):
            self._leading = self._legs[attempt]
            with suppress(_Declined):
                yield from self._exchange.reach(attempt, self._leading)
            attempt.progress.finish(attempt.outcome, self._world.timeline.now())
            # One that is refused leaves the others ringing.
            if attempt.progress.answered_at or self._exchange.rings_out(attempt):
                break
        self._drop_unanswered("no-answer")

    def _put_through(self, leg: Leg, noun: Element) -> Process:
        self._drop_unanswered("canceled")
        if noun.get("url"):
            screening = Script(self._world, leg, Documents(self._world, leg, url=self._script.documents.url))
            yield from screening.run(address_in(noun, "url"))
            if screening.hung_up:
                raise _Declined
        self._bridged, self._call.bridged_to = True, leg.to
        self._stop_ringing()

    def _stop_ringing(self) -> None:
        if self._ringing.until == math.inf:
            self._ringing.until = self._script.now()

    def _drop_unanswered(self, status: Status) -> None:
        for leg in self._legs.values():
            if leg.progress.answered_at is None:
                leg.progress.finish(status, self._world.timeline.now())

    def _report_after_the_end(self) -> Process:
        if self._verb.get("action"):
            yield from self._script.documents.notify(address_in(self._verb), self._outcome())

    def _outcome(self) -> dict[str, str]:
        fields = {"DialCallStatus": "failed", "DialBridged": str(self._bridged).lower()}
        if leg := self._leading:
            fields |= {"DialCallStatus": leg.progress.status, "DialCallSid": leg.sid}
            if leg.progress.answered_at:
                fields["DialCallDuration"] = str(round(leg.progress.seconds))
        return fields
