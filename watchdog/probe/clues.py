"""The questions that the table of cases asks of a probe's evidence, each answered from the best source."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from watchdog.config.settings import Line
from watchdog.core.call import ToolOutcome, ToolRun
from watchdog.core.hearing import FarEnd, Hearing
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause
from watchdog.core.probe import Pickup
from watchdog.core.words import printable, seconds
from watchdog.probe import transcript
from watchdog.probe.audio.phrases import is_nudge, promises_more, speaker
from watchdog.probe.evidence import GREETING_DROPPED_WITHIN_SECONDS, Evidence
from watchdog.probe.replies import is_expected

Words = tuple[str, ...]  # the greeting, then each reply
_FAILURES = {
    ToolOutcome.FAILED: "failed",
    ToolOutcome.REPORTED_FAILURE: "reported a failure",
    ToolOutcome.NO_RESULT: "gave no result",
}
_STAND_INS = {
    FarEnd.RINGING: "more ringing",
    FarEnd.TONE: "a tone",
    FarEnd.MUSIC: "hold music",
    FarEnd.ANNOUNCEMENT: "an announcement",
    FarEnd.VOICEMAIL: "a voicemail",
    FarEnd.QUEUE: "a queue",
}


@dataclass(frozen=True)
class Clues(Evidence):
    line: Line

    # Whether it reached the agent.

    @property
    def error_layer(self) -> Layer | None:
        """The one that the platform blames for ending a call that had not yet done its job."""
        layer = self.record.ending.layer if self.record else None
        return None if layer is Layer.FALLBACK or self.as_expected else layer

    @property
    def answered(self) -> bool:
        return self.pickup is Pickup.ANSWERED

    @property
    def forwarded(self) -> bool:
        return self.number != self.line.agent_number

    @property
    def unlogged(self) -> bool:
        """The log nearest to the agent was read, and lacks the call."""
        return self.platform_missed_it if self.line.agent.account else self.reached_twilio is False

    @property
    def unchecked(self) -> bool:
        return self.line.agent.account is not None and self.record is None

    @property
    def stand_in(self) -> str | None:
        """What answered in the agent's place. The platform's record outweighs any guess of ours."""
        if self.record or (self.unchecked and not self.unlogged and self._has_the_words):
            return None
        by_words = speaker(self.gathered[0], " ".join(self.gathered[1:])) if self.gathered else None
        return _STAND_INS.get(by_words or (self.sound.far_end if self.sound else FarEnd.SPEECH))

    @property
    def was_taken(self) -> bool:
        """By the agent, for all that we know."""
        return self.answered and not (self.unlogged or self.stand_in or (self.alert and not self.record))

    @property
    def arrived(self) -> bool | None:
        return True if self.reached_twilio else False if self.unlogged else self.reached_twilio

    @property
    def alerted(self) -> str:
        return f" Twilio logged {self.alert.words}." if self.alert else ""

    @property
    def refusal(self) -> Cause:
        return self.alert.cause if self.alert else Cause.REFUSED_BEFORE_PLATFORM

    @property
    def refusing_layer(self) -> Layer:
        """For a call that Twilio had and could not hand over."""
        if self.platform_went_dark or (self.fell_back and not self.alert):
            return Layer.PLATFORM
        return self.alert.layer if self.alert else Layer.TELEPHONY

    @property
    def happened(self) -> str:
        if not self.answered:
            return self.pickup
        return f"was picked up by {self.stand_in}" if self.stand_in else "was picked up"

    # What was said. Our own ears come first: a transcript can show speech that never left the platform.

    @cached_property
    def sound(self) -> Hearing | None:
        """The recording, unless it lacks something that we know was said, and so was lost or misread."""
        if (hearing := self.hearing) is None:
            return None
        is_mixed = hearing.our_channel is None and hearing.greeting_ms is not None
        lacks_ours = not (self.greeting_only or self.dropped) and hearing.question_ended_ms is None
        greeting, *replies = self.heard or ("",)
        lacks_greeting = greeting and hearing.greeting_ms is None
        lacks_reply = any(replies) and hearing.reply_ms is None and not hearing.talked_over
        return None if is_mixed or lacks_ours or lacks_greeting or lacks_reply else hearing

    @property
    def gathered(self) -> Words | None:
        return self.heard if self.heard and self.heard[1:] else None

    @cached_property
    def transcribed(self) -> Words | None:
        return transcript.agent_words(self.record)

    @cached_property
    def wordings(self) -> list[Words]:
        """By each transcriber, the best first."""
        return list(filter(None, (self.gathered, self.transcribed, self.sound.words if self.sound else None)))

    @property
    def by_ear(self) -> bool:
        return bool(self.sound or self.gathered)

    @property
    def can_tell(self) -> bool:
        """Whether the agent spoke."""
        return self.by_ear or self.transcribed is not None

    @property
    def greeted(self) -> bool:
        words = self.gathered if self.by_ear else self.transcribed
        return bool(words and words[0]) or bool(self.sound and self.sound.greeting_ms is not None)

    @property
    def replied(self) -> bool:
        words = self.gathered if self.by_ear else self.transcribed
        spoke = any((words or ())[1:]) or bool(self.sound and self.sound.reply_ms is not None)
        # An agent that never heard the question may still ask, after a while, whether anybody is there.
        never_heard = self.transcribed is not None and not any(self.transcribed[1:])
        was_late = (self.reply_ms or 0) > self.patience_ms or bool(self.gathered and not self.gathered[1])
        only_nudged = was_late and (never_heard or is_nudge(self.reply))
        return spoke and (self._has_the_words or not only_nudged)

    @cached_property
    def _replies(self) -> Words:
        return next((said for words in self.wordings if (said := tuple(filter(None, words[1:])))), ())

    @property
    def reply(self) -> str:
        return " ".join(self._replies)

    @cached_property
    def _has_the_words(self) -> bool:
        probing = self.line.probe
        return bool(probing.expect) and any(is_expected(words[1:], probing) for words in self.wordings)

    @property
    def as_expected(self) -> bool:
        """Provided that we heard something, any transcriber may be the one that got it right."""
        return self.replied and (self._has_the_words or not self.line.probe.expect)

    @property
    def is_vouched_for(self) -> bool:
        """Any voicemail has speech in it, so a reply needs the platform's record, or words that converse."""
        if self.line.agent.account:
            return self.record is not None
        return bool(self.gathered or (self.sound and self.sound.is_agent))

    @property
    def greeting_is_vouched_for(self) -> bool:
        """A transcript may leave out a greeting that we cut short, if the agent was there to the end."""
        if self.record is None or any(self.transcribed or ()):
            return self.record is not None
        stayed = self.record.duration >= timedelta(seconds=GREETING_DROPPED_WITHIN_SECONDS)
        return stayed and self.sound is not None and self.sound.far_end is FarEnd.SPEECH

    @property
    def is_content(self) -> bool:
        """The question got all that it was to get, so it cannot have been lost in the greeting."""
        was_heard = self._has_the_words or any((self.transcribed or ())[1:])
        return self.as_expected and was_heard and (self.tool_run is not None or not self.line.probe.tool)

    @property
    def remarks(self) -> str:
        return (
            " There was no greeting." * (not self.greeted)
            + " The platform's log could not be read." * self.unchecked
        )

    @property
    def doubt(self) -> str:
        return "" if self.record else " That may have been a recording, and not the agent."

    @property
    def lost_on_the_way(self) -> bool:
        """The platform has the agent saying what we did not hear."""
        unheard = (self.transcribed or ())[1:] if self.greeted else self.transcribed or ()
        return self.by_ear and any(unheard) and not is_nudge(" ".join(unheard))

    @property
    def talked_over(self) -> bool:
        return bool(self.sound and self.sound.talked_over)

    @property
    def hung_up(self) -> bool:
        return bool(self.sound and self.sound.hung_up_early)

    @property
    def quoted(self) -> str:
        wanted = printable(" or ".join(map(repr, self.line.probe.expect)), 80)
        return f'"{printable(self.reply, 100)}", without {wanted}'

    # How long it took.

    @cached_property
    def timings(self) -> transcript.Timings:
        by_platform = transcript.timings(self.record)
        if (sound := self.sound) is None:
            return by_platform
        # Sound alone cannot tell a pause after "let me check" from an agent that is waiting for us.
        longest = max(
            sound.sure_silence_ms,
            sound.longest_silence_ms * any(map(promises_more, self._replies)),
            sound.final_silence_ms * self.left_waiting,
            min(max(sound.longest_silence_ms, sound.final_silence_ms), by_platform.longest_silence_ms or 0),
        )
        return transcript.Timings(sound.greeting_ms, sound.reply_ms, longest, sound.greeting_ended_ms)

    @property
    def reply_ms(self) -> int | None:
        return self.timings.reply_ms

    @property
    def longest_silence_ms(self) -> int:
        return self.timings.longest_silence_ms or 0

    @property
    def longest_silence(self) -> str:
        return seconds(round(self.longest_silence_ms, -2))

    @property
    def patience_ms(self) -> float:
        return self.line.caller_patience.total_seconds() * 1000

    @property
    def left_waiting(self) -> bool:
        """Its last words were "let me check"."""
        return bool(self._replies) and promises_more(self._replies[-1])

    @property
    def left_in_dead_air(self) -> bool:
        return self.left_waiting and self.longest_silence_ms >= self.patience_ms

    # Its tool.

    @property
    def runs(self) -> list[ToolRun]:
        tools = self.record.tools if self.record else ()
        return [
            run
            for run in tools
            if self.record and self.record.is_errand(run) and run.outcome is not ToolOutcome.NOT_RUN
        ]

    @property
    def tool_run(self) -> ToolRun | None:
        """The last, since a retry that worked is no failure."""
        return next((run for run in reversed(self.runs) if run.name == self.line.probe.tool), None)

    @property
    def tool_failed(self) -> bool:
        return self.tool_run is not None and self.tool_run.outcome.is_failure

    @property
    def tool_trouble(self) -> str:
        return _FAILURES[self.tool_run.outcome] if self.tool_run else ""

    @property
    def slow_layer(self) -> Layer | None:
        took_ms = sum(run.latency_ms or 0 for run in self.runs)
        return Layer.TOOLS if took_ms > self.longest_silence_ms / 2 else self.inner_layer

    @property
    def inner_layer(self) -> Layer | None:
        """For a call that was taken and then went badly."""
        if self.record is None:
            return None
        return Layer.TOOLS if any(run.outcome.is_failure for run in self.runs) else Layer.MODELS
