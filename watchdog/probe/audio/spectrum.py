"""One channel frame by frame: how loud it is, and at which pitches."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from watchdog.probe.audio.decode import RATE
from watchdog.probe.audio.spans import FRAME_MS, Floats, Mask, Span

HOP = RATE * FRAME_MS // 1000
_WINDOW = np.hanning(2 * HOP).astype(np.float32)
_BAND = slice(12, 230)  # 190 to 3600 Hz: above mains hum, and all that a phone line carries
PITCHES = np.fft.rfftfreq(2 * HOP, 1 / RATE)[_BAND]
NOTHING_DB = -100
INAUDIBLE_DB = -62


@dataclass(frozen=True)
class Spectrum:
    samples: Floats
    power: Floats  # for each frame and pitch
    noise: Floats  # for each pitch, the line's steady hiss
    level: Floats  # for each frame, in dB below full scale
    audible: Mask  # the frames that stand out from the hiss

    def __len__(self) -> int:
        return len(self.level)

    def audio(self, span: Span) -> Floats:
        return self.samples[span.start * HOP : span.end * HOP]

    def loudness(self, span: Span) -> float:
        return float(np.percentile(self.level[span.frames], 80))

    @property
    def floor(self) -> float:
        return float(decibels(self.noise.sum()))


def analyse(samples: Floats) -> Spectrum:
    count = len(samples) // HOP
    windows = sliding_window_view(np.pad(samples, HOP // 2, mode="edge"), 2 * HOP)[::HOP][:count]
    changing = windows.max(axis=1) > windows.min(axis=1)  # most of a probe is digital silence
    power = np.zeros((count, len(PITCHES)), np.float32)
    power[changing] = np.abs(np.fft.rfft(windows[changing] * _WINDOW)[:, _BAND]) ** 2
    power /= HOP * (_WINDOW @ _WINDOW)
    level = decibels(power.sum(axis=1))
    noise = _hiss(power[np.argsort(level)[: count // 8 + 1]])
    above_hiss = (power / (noise + 1e-13)).mean(axis=1) > 2
    return Spectrum(samples[: count * HOP], power, noise, level, above_hiss & (level > INAUDIBLE_DB))


def _hiss(quietest: Floats) -> Floats:
    """Read from between the peaks, so that a tone or a tune that never stops is not taken for hiss."""
    some = quietest[:: len(quietest) // 32 + 1]
    around = sliding_window_view(np.pad(some, ((0, 0), (15, 15)), mode="reflect"), 31, axis=1)
    troughs = np.median(np.partition(around, 9, axis=2)[..., 9], axis=0)
    return np.asarray(troughs / 0.37)  # in noise, the tenth lowest of 31 powers is this share of their mean


def decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(power + 10 ** (NOTHING_DB / 10)), np.float32)
