"""Everything that can be heard on a call, as samples at 8 kHz between -1 and 1."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from watchdog.sandbox import sentences

RATE = 8000
CLIPS = Path(__file__).with_name("clips")
KEYPAD = ("123A", "456B", "789C", "*0#D")
ROW_HERTZ, COLUMN_HERTZ = (697, 770, 852, 941), (1209, 1336, 1477, 1633)
CHORDS = ((48, 55, 60, 64), (45, 52, 57, 60), (41, 53, 57, 65), (43, 50, 59, 62))  # MIDI notes

Samples = NDArray[np.float32]


def voice(text: str, seconds: float) -> Samples:
    """Text with no clip gets a neutral sentence, repeated or cut to length."""
    if text in sentences.CLIPS:
        return _clip(text)[: count(seconds)]
    return np.resize(_clip(sentences.STAND_IN), count(seconds))


@cache
def signal(name: str) -> Samples:
    """One cycle of a North American call-progress tone or of hold music, or a key's tone."""
    match name:
        case "ringback":
            return np.concatenate([tone(2, 440, 480), np.zeros(count(4), np.float32)])
        case "sit":  # the three rising tones before an announcement
            return np.concatenate([tone(0.274, 913.8), tone(0.274, 1370.6), tone(0.38, 1776.7)])
        case "beep":
            return tone(0.5, 1000)
        case "music":
            return np.concatenate([_bar(chord) for chord in CHORDS])
    row, column = divmod("".join(KEYPAD).index(name), len(COLUMN_HERTZ))
    return tone(0.2, ROW_HERTZ[row], COLUMN_HERTZ[column])


@cache
def hiss() -> Samples:
    """A second of line noise, at about -66 dBFS."""
    return np.random.default_rng(0).normal(0, 0.0005, RATE).astype(np.float32)


def read(file: Path, channel: int = 0) -> Samples:
    samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
    return np.asarray(soxr.resample(samples[:, channel], rate, RATE) if rate != RATE else samples[:, channel])


def tone(seconds: float, *hertz: float) -> Samples:
    times = np.arange(count(seconds)) / RATE
    return np.asarray(0.1 * np.sin(2 * np.pi * np.outer(hertz, times)).sum(axis=0), np.float32)


def count(seconds: float) -> int:
    return max(round(seconds * RATE), 0)


@cache
def _clip(text: str) -> Samples:
    return read(CLIPS / f"{sentences.CLIPS[text]}.wav")


def _bar(chord: tuple[int, ...]) -> Samples:
    """Two seconds: the chord held, under its notes plucked in turn an octave higher."""
    pitches = [440 * 2 ** ((note - 57) / 12) for note in chord]
    fading = np.exp(-6 * np.arange(count(0.25)) / RATE)
    plucked = [tone(0.25, 2 * pitch, 4 * pitch) * fading for pitch in pitches + pitches[::-1]]
    return np.asarray(0.3 * tone(2, *pitches) + 0.6 * np.concatenate(plucked), np.float32)
