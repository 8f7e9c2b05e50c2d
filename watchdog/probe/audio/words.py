"""A track's utterances as text, within a budget of time."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from watchdog.probe.audio.spans import Floats, Span, frames
from watchdog.probe.audio.track import Track
from watchdog.probe.audio.voice import for_model

MOST_MS = 60_000  # of speech on one channel; who answered is plain long before
LONGEST_PIECE_MS = 12_000  # the model slows down and starts to repeat itself on long ones


class Words:
    def __init__(self, transcribe: Callable[[Floats], str] | None) -> None:
        self._transcribe = transcribe
        self._known: dict[tuple[int, Span], str] = {}

    def of(self, track: Track) -> dict[Span, str] | None:
        """By utterance. None when there is no way to transcribe."""
        if self._transcribe is None:
            return None
        said, spent = {}, 0
        for utterance in track.utterances:
            if spent < MOST_MS:
                said[utterance] = self._text(track, utterance, MOST_MS - spent)
                spent += utterance.ms
        return said

    def first(self, track: Track) -> str:
        return self._text(track, track.utterances[0], MOST_MS) if track.speech else ""

    def _text(self, track: Track, utterance: Span, budget_ms: int) -> str:
        if self._transcribe is None:
            return ""
        key = (id(track), utterance)
        if key not in self._known:
            within = Span(utterance.start, min(utterance.end, utterance.start + frames(budget_ms)))
            # The model returns nothing for speech with much silence around it.
            pieces = (for_model(track.spectrum, piece) for piece in _pieces(track, within.widened(160)))
            self._known[key] = " ".join(map(self._transcribe, pieces)).strip()
        return self._known[key]


def _pieces(track: Track, span: Span) -> list[Span]:
    """Cut at the quietest moments."""
    cuts, longest = [span.start], frames(LONGEST_PIECE_MS)
    while span.end - cuts[-1] > longest:
        earliest = cuts[-1] + longest // 2
        level = track.spectrum.level[earliest : min(cuts[-1] + longest, span.end - frames(1000))]
        cuts.append(earliest + int(np.convolve(level, np.ones(5), "valid").argmin()) + 2)
    return [Span(start, end) for start, end in pairwise([*cuts, span.end])]
