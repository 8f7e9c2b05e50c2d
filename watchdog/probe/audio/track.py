"""Everything that sounds on one channel."""

from dataclasses import dataclass

from watchdog.probe.audio.echo import echoes
from watchdog.probe.audio.music import find_music, is_sung
from watchdog.probe.audio.spans import Floats, Mask, Span, joined, mask_of
from watchdog.probe.audio.spectrum import Spectrum, analyse
from watchdog.probe.audio.tones import Signal, Tone, find_tones, is_tune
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
    not_tones = own & ~mask_of((burst.widened(64) for tone in tones for burst in tone.bursts), length)
    speech, doubtful = find_speech(spectrum, not_tones)
    music = find_music(spectrum, not_tones & ~mask_of(speech, length))
    songs = [span for span in speech if is_sung(spectrum, span)]
    speech, music = [span for span in speech if span not in songs], sorted(music + songs)
    # An instrument can pass for a syllable, but not for a sentence.
    if all(span.ms < PAUSE_MS and span.widened(300).overlap_ms(music) > 500 for span in speech):
        speech = []
    if speech:
        voice = max(map(spectrum.loudness, speech))
        music = [span for span in music if spectrum.loudness(span) > voice - BACKING_DB]
        # A short word, such as "okay", counts once the channel is known to carry a voice.
        speech = sorted(speech + [span for span in doubtful if not span.overlap_ms(music)])
    if is_tune(tones):
        music, tones = joined([*music, Span(tones[0].span.start, tones[-1].span.end)], gap_ms=0), []
    tones = [tone for tone in tones if tone.span.overlap_ms(music) < tone.span.ms / 2]
    return Track(
        spectrum,
        speech,
        [tone for tone in tones if tone.signal is not Signal.KEY],
        music,
        [tone.span for tone in tones if tone.signal is Signal.KEY],
    )
