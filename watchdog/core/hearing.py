"""What was heard. Plain values, which are stored as JSON: a new field needs a default."""

from dataclasses import dataclass
from enum import StrEnum


class FarEnd(StrEnum):
    SPEECH = "speech"  # a voice that nothing marks as a recording
    SILENCE = "silence"  # or only noise
    RINGING = "ringing"
    TONE = "tone"
    MUSIC = "music"
    ANNOUNCEMENT = "announcement"
    VOICEMAIL = "voicemail"
    QUEUE = "queue"


@dataclass(frozen=True)
class Hearing:
    far_end: FarEnd
    evidence: str = ""  # in our own words, never the far end's, so that it is safe to page and to log
    is_agent: bool = False  # its words show that it converses; sound alone never shows that
    duration_ms: int = 0
    our_channel: int | None = None  # from 0; None when both sides share one channel
    greeting_ms: int | None = None  # from the start, or from our last key press
    greeting_ended_ms: int | None = None  # from the same moment
    question_ended_ms: int | None = None  # from the start; None if we never spoke
    reply_ms: int | None = None
    longest_silence_ms: int = 0
    sure_silence_ms: int = 0  # the same, leaving out pauses in which the far end may have been waiting for us
    final_silence_ms: int = 0  # from the last sound on either side to the end
    talked_over: bool = False
    hung_up_early: bool = False
    words: tuple[str, str] | None = None  # before our question and after it; None unless transcribed
