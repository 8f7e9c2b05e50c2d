"""The turns of a call, and the waits between them."""

from dataclasses import dataclass
from functools import cached_property

from watchdog.probe.audio import phrases
from watchdog.probe.audio.spans import Span, frames, joined
from watchdog.probe.audio.tones import Signal
from watchdog.probe.audio.track import Track

TURN_GAP_MS = 2500  # after a longer pause, the same voice starts a new turn
SENTENCE_GAP_MS = 700
EAGER_MS = 400  # a reply may begin this long before the question ends
OVERLAP_MS = 200
GRUNT_MS = 600  # a cough or an "mm-hm" is no longer
SHORTEST_WAIT_MS = 5000  # no probe gives up on a reply sooner


@dataclass(frozen=True)
class Exchange:
    far: Track
    ours: Track | None  # None when both sides share a channel
    said: dict[Span, str] | None  # the far end's utterances, if transcribed

    @property
    def length(self) -> int:
        return len(self.far.spectrum)

    @property
    def our_speech(self) -> list[Span]:
        return self.ours.speech if self.ours else []

    @cached_property
    def began(self) -> int:
        """When our keys had taken us through a menu, if something spoke after them."""
        asked = self.our_speech[0].start if self.our_speech else self.length
        pressed = max(
            (key.end for key in (self.ours.keys if self.ours else ()) if key.end < asked), default=0
        )
        return pressed if any(span.start >= pressed for span in self.far.speech) else 0

    @cached_property
    def far_speech(self) -> list[Span]:
        return [span for span in self.far.speech if span.start >= self.began]

    @cached_property
    def question(self) -> Span | None:
        """Our first turn. A cough or a word dropped into the greeting is not one."""
        spoken = [
            span
            for span in self.our_speech
            if span.ms > GRUNT_MS or span.overlap_ms(self.far.utterances) < span.ms / 2
        ]
        if not spoken:
            return None
        question = spoken[0]
        for span in spoken[1:]:
            pause = Span(question.end, span.start)
            if pause.ms > TURN_GAP_MS or pause.overlap_ms(self.far_speech) > GRUNT_MS:
                break
            question = Span(question.start, span.end)
        return question

    @cached_property
    def opening(self) -> list[Span]:
        """What the far end said before it could reply, with the rest of a greeting that we talked over."""
        if not self.question:
            return self.far_speech
        replies_from = self.question.end - frames(min(EAGER_MS, self.question.ms / 2))
        turns = [
            turn for turn in joined(self.far_speech, gap_ms=SENTENCE_GAP_MS) if turn.start < replies_from
        ]
        for span in self.far_speech:
            if turns and span.start == turns[-1].start > self.question.start and span.ms <= GRUNT_MS:
                turns[-1] = span  # "mm-hm" as we finish does not make the reply a greeting
        return [span for span in self.far_speech if turns and span.end <= turns[-1].end]

    @property
    def greeting(self) -> Span | None:
        return joined(self.opening, gap_ms=TURN_GAP_MS)[0] if self.opening else None

    @property
    def reply(self) -> Span | None:
        return next(iter(self.far_speech[len(self.opening) :]), None)

    @property
    def reply_ms(self) -> int | None:
        return max(Span(self.question.end, self.reply.start).ms, 0) if self.question and self.reply else None

    @property
    def talked_over(self) -> bool:
        if not self.question:
            return False
        spoken = [span for span in self.opening if span.start < self.question.start or span.ms > GRUNT_MS]
        return self.question.overlap_ms(spoken) >= OVERLAP_MS

    @property
    def words(self) -> tuple[str, str] | None:
        if self.said is None:
            return None
        heard = [(span, text) for span, text in self.said.items() if span.end > self.began and text]
        split = self.reply.start if self.reply else self.length
        return (
            " ".join(text for span, text in heard if span.end <= split),
            " ".join(text for span, text in heard if span.end > split),
        )

    @cached_property
    def _sounds(self) -> list[Span]:
        tracks = [self.far, self.ours] if self.ours else [self.far]
        return joined((span for track in tracks for span in (*track.speech, *track.other_sounds)), gap_ms=0)

    @property
    def final_silence_ms(self) -> int:
        return Span(self._sounds[-1].end if self._sounds else 0, self.length).ms

    def hung_up_early(self, *, meant_to_ask: bool) -> bool:
        """The call ended unanswered, and sooner than we would have ended it."""
        if self.ours is None or self.reply:
            return False
        if self.question is None:
            return meant_to_ask
        greeted = self.opening[-1].start if self.opening else self.length
        cut_off = any(tone.signal is Signal.BUSY and tone.span.start > greeted for tone in self.far.tones)
        return cut_off or Span(self.question.end, self.length).ms < SHORTEST_WAIT_MS

    def silences(self) -> tuple[int, int]:
        """The longest wait for the far end, and the longest that was surely not a wait for us."""
        edges = [0, *(edge for span in self._sounds for edge in span), self.length]
        gaps = [Span(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]
        owed = [(gap.ms, self._is_owed(gap)) for gap in gaps if gap.ms > 0]
        return (
            max((ms for ms, sure in owed if sure is not False), default=0),
            max((ms for ms, sure in owed if sure), default=0),
        )

    def _is_owed(self, gap: Span) -> bool | None:
        """Whether it was the far end's turn to speak. None when the sound cannot tell."""
        theirs = max((span.end for span in self.far_speech if span.end <= gap.start), default=None)
        ours = max((span.end for span in self.our_speech if span.end <= gap.start), default=None)
        we_speak_next = any(span.start == gap.end for span in self.our_speech)
        if ours is not None and (theirs is None or ours > theirs):
            return True
        if theirs is None:
            return None if we_speak_next and self.far_speech else True  # some agents let the caller start
        before = next((text for span, text in (self.said or {}).items() if span.end == theirs), "")
        after = next((text for span, text in (self.said or {}).items() if span.start == gap.end), "")
        if phrases.promises_more(before):
            return True
        if we_speak_next or gap.end == self.length or (self.question and gap.end <= self.question.start):
            return False
        return False if phrases.is_nudge(after) else None
