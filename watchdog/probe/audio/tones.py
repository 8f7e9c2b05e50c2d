"""The phone network's own sounds: ringing, busy and failure tones, fax, beeps and key presses."""

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise

import numpy as np

from watchdog.probe.audio.spans import Mask, Span, joined, runs
from watchdog.probe.audio.spectrum import PITCHES, Spectrum

PURITY = 0.88  # the share of a frame's power that its two strongest pitches hold
FAINTEST_DB = -56
KEY_ROWS, KEY_COLUMNS = (697, 770, 852, 941), (1209, 1336, 1477)


class Signal(StrEnum):
    """Each value reads as the end of "The far end played ..."."""

    RINGING = "a ringing tone"
    BUSY = "a busy or congestion tone"
    FAILURE = "the three rising tones of a failed call"
    FAX = "a fax or modem tone"
    BEEP = "a beep"
    STEADY = "a steady tone"
    KEY = "a key press"


@dataclass(frozen=True)
class Tone:
    signal: Signal
    bursts: list[Span]

    @property
    def span(self) -> Span:
        return Span(self.bursts[0].start, self.bursts[-1].end)


@dataclass(frozen=True)
class _Burst:
    span: Span
    low: float
    high: float  # the same as low, for a single pitch
    wander: float  # in Hz

    def is_like(self, other: "_Burst") -> bool:
        return abs(self.low - other.low) < 55 and abs(self.high - other.high) < 55


def find_tones(spectrum: Spectrum, candidates: Mask) -> list[Tone]:
    bursts = _bursts(spectrum, candidates)
    tones = []
    for trio in zip(bursts, bursts[1:], bursts[2:], strict=False):
        if _is_failure_signal(*trio):
            tones.append(Tone(Signal.FAILURE, [burst.span for burst in trio]))
    named = [tone.span for tone in tones]
    alone = [b for b in bursts if not b.span.overlap_ms(named) and _stands_alone(spectrum, b)]
    keys = [burst for burst in alone if _is_key(burst)]
    tones += [Tone(Signal.KEY, [key.span]) for key in keys]
    others = [burst for burst in alone if burst.span.ms >= 150 and not _is_key(burst)]
    for series in _series(others):
        signal, spans = _name(series), [burst.span for burst in series]
        if signal is Signal.FAX:
            spans += _handshake(spectrum, spans[-1])
        if signal is not Signal.BEEP or all(map(_is_beep, series)):
            tones.append(Tone(signal, spans))
    return sorted(tones, key=lambda tone: tone.span)


def is_tune(tones: list[Tone]) -> bool:
    """A run of beeps, each at another pitch, is the simplest hold music."""
    notes = [
        tone.span for tone in tones if tone.signal is not Signal.FAILURE and tone.signal is not Signal.KEY
    ]
    return len(notes) >= 6 and len(joined(notes, gap_ms=2500)) == 1


def _bursts(spectrum: Spectrum, candidates: Mask) -> list[_Burst]:
    """Stretches of one or two pitches that do not move."""
    at = np.flatnonzero(candidates & (spectrum.level > FAINTEST_DB))
    power = spectrum.power[at] - spectrum.noise
    total = np.maximum(power.sum(axis=1), 1e-12)
    first, first_power = _take_peak(power)
    second, second_power = _take_peak(power)
    second = np.where(second_power > 0.15 * first_power, second, first)
    pitches = np.zeros((len(spectrum), 2))
    pitches[at] = np.sort(np.stack([first, second], axis=1))
    pure = np.zeros(len(spectrum), bool)
    pure[at] = (first_power + second_power > PURITY * total) & (pitches[at, 0] > 320)
    holds = pure[:-1] & pure[1:] & (np.abs(np.diff(pitches, axis=0)).max(axis=1) < 55)
    spans = [Span(run.start, run.end + 1) for run in runs(holds) if run.ms >= 64]
    bursts: list[_Burst] = []
    for span in spans:
        low, high = np.median(pitches[span.frames], axis=0)
        burst = _Burst(span, low, high, np.subtract(*np.percentile(pitches[span.frames, 0], [75, 25])))
        if bursts and span.start - bursts[-1].span.end <= 2 and burst.is_like(bursts[-1]):
            burst = replace(burst, span=Span(bursts.pop().span.start, span.end))  # a lost packet
        bursts.append(burst)
    return bursts


def _take_peak(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's strongest pitch and the power around it, which is taken out of the frame."""
    near = (
        np.abs(np.arange(len(PITCHES)) - power.argmax(axis=1)[:, None]) <= 4
    )  # wide enough for 440 + 480 Hz
    peak = np.where(near, np.maximum(power, 0), 0)
    power[near] = 0
    held = peak.sum(axis=1)
    return peak @ PITCHES / np.maximum(held, 1e-15), held


def _stands_alone(spectrum: Spectrum, burst: _Burst) -> bool:
    """A signal is switched on, holds its level and is switched off. A note or a vowel swells and fades."""
    start, end = burst.span
    level = spectrum.level[start + 1 : end - 1]
    inside = np.maximum(level, np.roll(level, 1))  # Japan's ringing trembles
    low, high = np.percentile(inside, [15, 85])
    near = (np.abs(PITCHES - burst.low) < 40) | (np.abs(PITCHES - burst.high) < 40)
    held = np.median(spectrum.power[start:end, near].sum(axis=1))
    edges = [spectrum.power[max(start - 4, 0) : max(start - 1, 0)], spectrum.power[end + 1 : end + 4]]
    switched = all(edge[:, near].sum(axis=1).min() < held / 10 for edge in edges if len(edge) == 3)
    return bool(high - low < 3.5 and switched)


def _is_failure_signal(*trio: _Burst) -> bool:
    """ITU-T E.180's special information tone, and its North American variants."""
    pitched = all(
        abs(b.low - hertz) < 75 and b.high == b.low for b, hertz in zip(trio, (950, 1400, 1790), strict=True)
    )
    close = all(Span(a.span.end, b.span.start).ms < 150 for a, b in pairwise(trio))
    return pitched and close and all(150 < burst.span.ms < 500 for burst in trio)


def _is_beep(burst: _Burst) -> bool:
    """Under noise, all that is left of a vowel may be one low pitch."""
    return burst.wander < (6 if burst.low > 680 or burst.span.ms > 350 else 1)


def _handshake(spectrum: Spectrum, answer: Span) -> list[Span]:
    """The warble and hiss that follow a fax machine's answering tone."""
    return [Span(answer.end, len(spectrum))] if answer.ms > 1500 and answer.end < len(spectrum) else []


def _is_key(burst: _Burst) -> bool:
    on_row = any(abs(burst.low - hertz) < 15 for hertz in KEY_ROWS)
    return on_row and any(abs(burst.high - hertz) < 20 for hertz in KEY_COLUMNS)


def _series(bursts: list[_Burst]) -> list[list[_Burst]]:
    """Repeats of one signal. No country's ringing pauses for more than five seconds."""
    series: list[list[_Burst]] = []
    for burst in bursts:
        last = series[-1][-1] if series else None
        if last and burst.is_like(last) and Span(last.span.end, burst.span.start).ms < 5500:
            series[-1].append(burst)
        else:
            series.append([burst])
    return series


def _name(series: list[_Burst]) -> Signal:
    first = series[0]
    ons = [burst.span.ms for burst in series]
    offs = [Span(a.span.end, b.span.start).ms for a, b in pairwise(series)]
    if (abs(first.low - 2100) < 40 and max(ons) > 1500) or (
        abs(first.low - 1100) < 40 and offs and min(offs) > 2000
    ):
        return Signal.FAX
    if max(ons) > 3000:
        return Signal.STEADY
    if len(offs) > 1 and max(offs[-3:]) < 1000:
        return Signal.BUSY
    if 380 < first.low <= first.high < 500:
        rings = joined((burst.span for burst in series), gap_ms=400)  # Britain and Australia ring in pairs
        pauses = [Span(a.end, b.start).ms for a, b in pairwise(rings)]
        if max(ring.ms for ring in rings) > 750 and min(pauses, default=2000) > 1400:
            return Signal.RINGING
    return Signal.BUSY if offs and max(offs) < 1000 else Signal.BEEP
