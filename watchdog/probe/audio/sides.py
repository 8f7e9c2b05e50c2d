"""Which channel is ours. Twilio does not promise an order, so the evidence is weighed."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from watchdog.probe.audio import phrases
from watchdog.probe.audio.spans import FRAME_MS
from watchdog.probe.audio.track import Track
from watchdog.probe.audio.words import Words

GREETS_BY_MS = 6500  # whoever answers has spoken by now; a probe is still waiting
DECISIVE = 4


@dataclass(frozen=True)
class Script:
    """What is known of our own side."""

    question: str | None
    greeting_only: bool


def find_ours(tracks: list[Track], script: Script, words: Words) -> int:
    first, second = tracks
    lead = _by_sound(first, second, script) - _by_sound(second, first, script)
    if abs(lead) < DECISIVE:
        lead += _by_words(words.first(first), script) - _by_words(words.first(second), script)
    return 0 if lead > 0 else 1


def _by_sound(track: Track, other: Track, script: Script) -> float:
    """How much the track sounds like ours."""
    played = [*(tone.bursts[0] for tone in track.tones), *track.music]
    plays = any(track.spectrum.loudness(span) > other.spectrum.loudness(span) for span in played)
    score = 3.0 * bool(track.keys) - 6.0 * plays
    # What we play comes straight from Twilio. The far end comes down a line, with its hiss.
    score += 1.0 * (track.spectrum.floor < -85 < other.spectrum.floor - 10)
    if not track.speech:
        return score
    if script.greeting_only:
        return score - 10
    opening = track.utterances[0]
    late = float(np.clip((opening.start * FRAME_MS - GREETS_BY_MS) / 1500, -3, 1.5))
    if not other.speech:
        # A greeting that we never answered, or our question to a mute agent.
        return score + late + (1.5 if script.question else 0)
    if opening < other.utterances[0]:
        # Whoever answers speaks first, unless it waits for the caller: then our one question comes late.
        asks_once = len(track.utterances) == 1 and opening.start * FRAME_MS > 9500
        return score + (1.5 if asks_once else min(late, 0) - 1.5)
    return score


def _by_words(text: str, script: Script) -> float:
    if (
        script.question
        and SequenceMatcher(None, phrases.plain(script.question), phrases.plain(text)).ratio() > 0.7
    ):
        return 8
    if phrases.answers_a_call(text):
        return -5
    return 4 if phrases.makes_a_call(text) else 0
