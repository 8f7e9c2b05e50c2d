"""Where music plays. Notes hold and then change; noise never holds, and hum never changes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from watchdog.probe.audio.spans import Mask, Span, frames, joined, runs
from watchdog.probe.audio.spectrum import Spectrum, decibels

SHORTEST_MS = 2000
SHORTEST_SONG_MS = 8000
FAINTEST_DB = -56
HELD_MS = 96  # far enough apart that two frames share no samples
HELD = 0.16


def find_music(spectrum: Spectrum, candidates: Mask) -> list[Span]:
    stretches = [span for span in joined(runs(candidates), gap_ms=700) if span.ms >= SHORTEST_MS]
    return [
        span
        for span in stretches
        if candidates[span.frames].mean() > 0.4
        and spectrum.loudness(span) > FAINTEST_DB
        and _holding(spectrum, span, candidates) > HELD
    ]


def is_sung(spectrum: Spectrum, voice: Span) -> bool:
    """Talk falls away between words. Behind a singer, the band plays on."""
    if voice.ms < SHORTEST_SONG_MS or spectrum.audible[voice.frames].mean() < 0.93:
        return False
    low, high = np.percentile(spectrum.level[voice.frames], [5, 95])
    return bool(high - low < 19 and _holding(spectrum, voice, spectrum.audible) > HELD * 0.8)


def _holding(spectrum: Spectrum, span: Span, candidates: Mask) -> float:
    """How much more a frame's peaks are like those of a moment later than like those of any other time."""
    peaks = _peaks(spectrum.power[span.frames] + spectrum.noise / 4)
    wanted = candidates[span.frames]
    peaks -= peaks[wanted].mean(axis=0)
    peaks /= np.linalg.norm(peaks, axis=1, keepdims=True) + 1e-6
    lag = frames(HELD_MS)
    likeness = (peaks[:-lag] * peaks[lag:]).sum(axis=1)[wanted[:-lag] & wanted[lag:]]
    return float(likeness.mean()) if len(likeness) else 0


def _peaks(power: np.ndarray) -> np.ndarray:
    """How far each pitch stands above its neighbours."""
    around = sliding_window_view(np.pad(decibels(power * 1e3), ((0, 0), (7, 7)), mode="edge"), 15, axis=1)
    return np.asarray(np.maximum(around[..., 7] - around.mean(axis=2) - 3, 0))
