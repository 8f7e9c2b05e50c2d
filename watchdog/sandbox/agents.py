"""An agent's part in a call, and what its platform learns of it."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from watchdog.sandbox import talk
from watchdog.sandbox.calls import Call, Conversation, Cut, Ending, Leg, Line
from watchdog.sandbox.platform import Platform
from watchdog.sandbox.timeline import Process, Timeline


class Agents:
    def __init__(self, timeline: Timeline, platforms: Mapping[str, Platform]) -> None:
        self._timeline, self._platforms = timeline, platforms

    def join(self, leg: Leg, line: Line) -> None:
        if conversation := self._begin(leg, line, self._timeline.now()):
            leg.call.conversation = conversation
            self._timeline.start(self._platforms[conversation.platform].at_answer(conversation))

    def leave(self, call: Call, ending: Ending = "hang-up") -> None:
        if conversation := call.conversation:
            conversation.finish(ending, self._timeline.now())
            call.conversation = None
            self._timeline.start(self._platforms[conversation.platform].after_call(conversation))

    def stay_until_cut(self, call: Call) -> Process:
        """Returns when the platform ends the call, which may be planned only as the caller speaks."""
        while call.cut is None:
            yield talk.GLANCE_SECONDS
        yield max(call.cut.offset - call.offset(self._timeline.now()), 0)
        call.cut_at(call.cut.offset)
        self.leave(call, call.cut.ending)

    def add_past_call(self, leg: Leg, line: Line, answered_at: datetime) -> None:
        call = leg.call
        call.answered_at = answered_at
        conversation = self._begin(leg, line, answered_at)
        hung_up = Cut(talk.customer_talks(call), "hang-up")
        offset, ending = min(hung_up, call.cut or hung_up)
        call.finish("completed", ended_at := answered_at + timedelta(seconds=offset))
        call.cut_at(offset)
        if conversation:
            conversation.finish(ending, ended_at)
            conversation.analysed = True

    def _begin(self, leg: Leg, line: Line, at: datetime) -> Conversation | None:
        call = leg.call
        call.line, call.agent_leg, call.agent_from = line, leg, call.offset(at)
        if line.playback and line.playback.by == "agent":
            call.playback, call.playback_from = line.playback, call.agent_from
        talk.agent_greets(call)
        if line.platform is None:
            return None
        platform = self._platforms[line.platform]
        conversation = Conversation(
            platform.new_id(),
            at,
            line,
            leg,
            platform=line.platform,
            agent_id=line.answering_agent_id,
            agent_version=line.version(line.bound_version),
            refusal=call.refusal,
        )
        platform.log.add(conversation)
        return conversation
