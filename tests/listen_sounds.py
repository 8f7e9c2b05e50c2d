"""Telephone sounds made to order, for the tests and the benchmark of `listen`."""

import io

import numpy as np
import soundfile
import soxr

RATE = 8000


def at_level(samples, db):
    """Scaled so that its loud moments are this far below full scale."""
    power = (samples[: len(samples) // 256 * 256].reshape(-1, 256) ** 2).mean(axis=1)
    return samples * 10 ** (db / 20) / np.sqrt(np.percentile(power[power > 0], 90))


def clip(path, db=-20):
    """A file as telephone audio, without the silence at its ends."""
    samples, rate = soundfile.read(path, always_2d=True)
    samples = at_level(soxr.resample(samples.mean(axis=1), rate, RATE), db)
    loud = np.flatnonzero(np.abs(samples) > 10 ** ((db - 18) / 20))
    return samples[loud[0] : loud[-1]]


def quiet(seconds):
    return np.zeros(round(seconds * RATE))


def tone(pitches, seconds, db=-20):
    time = np.arange(round(seconds * RATE)) / RATE
    return at_level(sum(np.sin(2 * np.pi * hertz * time) for hertz in pitches), db)


def cadence(pitches, pattern, seconds, *, warble=0):
    """On and off in turn, for the pattern's times."""
    cycle = np.concatenate([quiet(time) if i % 2 else tone(pitches, time) for i, time in enumerate(pattern)])
    samples = np.resize(cycle, round(seconds * RATE))
    return samples * (1 + 0.9 * np.sin(2 * np.pi * warble * np.arange(len(samples)) / RATE))


RINGING = {
    "US": lambda seconds: cadence((440, 480), (2, 4), seconds),
    "UK": lambda seconds: cadence((400, 450), (0.4, 0.2, 0.4, 2), seconds),
    "Europe": lambda seconds: cadence((425,), (1, 4), seconds),
    "France": lambda seconds: cadence((440,), (1.5, 3.5), seconds),
    "Australia": lambda seconds: cadence((425,), (0.4, 0.2, 0.4, 2), seconds, warble=25),
    "Japan": lambda seconds: cadence((400,), (1, 2), seconds, warble=16),
}
FAILURE = np.concatenate([tone((913.8,), 0.274), tone((1370.6,), 0.274), tone((1776.7,), 0.38)])
BEEP = tone((1000,), 0.4)
TONES = {
    "US busy": lambda seconds: cadence((480, 620), (0.5, 0.5), seconds),
    "US reorder": lambda seconds: cadence((480, 620), (0.25, 0.25), seconds),
    "UK busy": lambda seconds: cadence((400,), (0.375, 0.375), seconds),
    "UK unobtainable": lambda seconds: tone((400,), seconds),
    "Europe busy": lambda seconds: cadence((425,), (0.5, 0.5), seconds),
    "Europe congestion": lambda seconds: cadence((425,), (0.2, 0.2), seconds),
    "dial tone": lambda seconds: tone((350, 440), seconds),
    "failure": lambda seconds: np.resize(np.concatenate([FAILURE, quiet(1)]), round(seconds * RATE)),
    "fax calling": lambda seconds: cadence((1100,), (0.5, 3), seconds),
    "fax answering": lambda seconds: np.concatenate([tone((2100,), 3), quiet(0.075), _warble(seconds - 3)]),
    "beep": lambda seconds: np.concatenate([quiet(1), BEEP, quiet(seconds - 1.4)]),
}


def _warble(seconds):
    """A fax machine's first words: V.21, at 300 bits a second."""
    bits = np.random.default_rng(0).integers(2, size=round(seconds * 300) + 1)
    hertz = 1650 + 200 * bits[np.arange(round(seconds * RATE)) * 300 // RATE]
    return at_level(np.sin(2 * np.pi * np.cumsum(hertz) / RATE), -20)


def noise(seconds, db, random, *, slope=0):
    """White at slope 0, pink at 1 and brown at 2, within the telephone band."""
    count = round(seconds * RATE)
    hertz = np.fft.rfftfreq(count, 1 / RATE)
    shape = (hertz > 200) * np.maximum(hertz, 200) ** (-slope / 2)
    return at_level(np.fft.irfft(np.fft.rfft(random.normal(size=count)) * shape, count), db)


def melody(seconds, random):
    """Plucked notes over slow chords."""

    def line(beat, octave, steps):
        time = np.arange(round(beat * RATE)) / RATE
        notes = []
        for root in random.choice([0, 2, 4, 5, 7, 9, 12], round(seconds / beat) + 1):
            pitches = [octave * 2 ** ((root + step) / 12) for step in steps]
            partials = (np.sin(2 * np.pi * n * hertz * time) / n**2 for hertz in pitches for n in (1, 2, 3))
            notes.append(sum(partials) * np.exp(-2 * time / beat))
        return np.concatenate(notes)[: round(seconds * RATE)]

    return at_level(line(random.uniform(0.25, 0.5), 523, [0]) + line(2, 262, [0, 4, 7]) / 3, -22)


def timeline(seconds, *events):
    """Each event is a time and the sound that starts then."""
    samples = quiet(seconds)
    for start, sound in events:
        place = samples[round(start * RATE) :][: len(sound)]
        place += sound[: len(place)]
    return samples


def wav(*channels, rate=RATE, subtype="PCM_16"):
    samples = soxr.resample(np.stack(channels, axis=1), RATE, rate)
    file = io.BytesIO()
    soundfile.write(file, samples.clip(-1, 1), rate, subtype, format="WAV")
    return file.getvalue()
