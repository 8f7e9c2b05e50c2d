"""Everything that sounds on one channel."""

from dataclasses import dataclass

from watchdog.probe.audio.echo import echoes
from watchdog.probe.audio.music import find_music
from watchdog.probe.audio.spans import Floats, Mask, Span, joined, mask_of
from watchdog.probe.audio.spectrum import Spectrum, analyse
from watchdog.probe.audio.tones import Signal, Tone, find_tones
from watchdog.probe.audio.voice import find_speech

PAUSE_MS = 1000  # a shorter gap is inside an utterance
BACKING_DB = 16  # music this far below the voice is the agent's ambience


@dataclass(frozen=True)
class Track:
    spectrum: Spectrum
    speech: list[Span]
    tones: list[Tone]
    music: list[Span]
    keys: list[Span]

    @property
    def utterances(self) -> list[Span]:
        return joined(self.speech, gap_ms=PAUSE_MS)

    @property
    def other_sounds(self) -> list[Span]:
        return [*(tone.span for tone in self.tones), *self.music, *self.keys]


def read_tracks(channels: list[Floats]) -> list[Track]:
    spectra = [analyse(samples) for samples in channels]
    if len(spectra) == 1:
        return [_track(spectra[0], spectra[0].audible)]
    return [_track(one, one.audible & ~echoes(one, other)) for one, other in (spectra, spectra[::-1])]


def _track(spectrum: Spectrum, own: Mask) -> Track:
    if not own.any():
        return Track(spectrum, [], [], [], [])
    length = len(spectrum)
    tones = find_tones(spectrum, own)
    speech = find_speech(spectrum, own)
    music = find_music(spectrum, own & ~mask_of(speech, length))
    return Track(
        spectrum,
        speech,
        [tone for tone in tones if tone.signal is not Signal.KEY],
        music,
        [tone.span for tone in tones if tone.signal is Signal.KEY],
    )
