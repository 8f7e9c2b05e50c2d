"""An agent's part in a call, and what its platform learns of it."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from watchdog.sandbox import talk
from watchdog.sandbox.calls import Call, Conversation, Leg, Line
from watchdog.sandbox.platform import Platform
from watchdog.sandbox.timeline import Timeline


class Agents:
    def __init__(self, timeline: Timeline, platforms: Mapping[str, Platform]) -> None:
        self._timeline, self._platforms = timeline, platforms

    def join(self, leg: Leg, line: Line) -> None:
        if conversation := self._begin(leg, line, self._timeline.now()):
            leg.call.conversation = conversation
            self._timeline.start(self._platforms[conversation.platform].at_answer(conversation))

    def leave(self, call: Call, transferred_to: str | None = None) -> None:
        if conversation := call.conversation:
            conversation.transferred_to = transferred_to
            conversation.ended_at, call.conversation = self._timeline.now(), None
            self._timeline.start(self._platforms[conversation.platform].after_call(conversation))

    def add_past_call(self, leg: Leg, line: Line, answered_at: datetime) -> None:
        call = leg.call
        call.answered_at = answered_at
        conversation = self._begin(leg, line, answered_at)
        call.finish("completed", answered_at + timedelta(seconds=talk.customer_talks(call)))
        if conversation:
            conversation.ended_at, conversation.analysed = call.ended_at, True

    def _begin(self, leg: Leg, line: Line, at: datetime) -> Conversation | None:
        call = leg.call
        call.line, call.agent_leg, call.agent_from = line, leg, call.offset(at)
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
            unpaid="unpaid" in call.faults,
        )
        platform.log.add(conversation)
        return conversation
