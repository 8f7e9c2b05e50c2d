"""A recording's audio, made from what happened on the call. The same call gives the same bytes."""

import io
import wave
from collections.abc import Iterator

import numpy as np

from watchdog.sandbox import sounds
from watchdog.sandbox.calls import Call, Recording
from watchdog.sandbox.sounds import RATE, Samples, count

FAR_END, OURS = 0, 1
MESSAGE_HERTZ = 400  # stands for a message left with the Record verb


def seconds(recording: Recording) -> int:
    return round(len(_tracks(recording)[0]) / RATE) if recording.trim else recording.seconds


def wav(recording: Recording, channels: int, *, ours_first: bool) -> bytes:
    tracks = _tracks(recording)
    if recording.call:
        tracks[FAR_END] += np.resize(sounds.hiss(), tracks.shape[1])
    frames = (
        np.stack(list(tracks[:: -1 if ours_first else 1]), axis=1) if channels == 2 else tracks.sum(axis=0)
    )
    file = io.BytesIO()
    with wave.open(file, "wb") as audio:
        audio.setparams((channels, 2, RATE, 0, "NONE", ""))
        audio.writeframes((frames.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return file.getvalue()


def _tracks(recording: Recording) -> Samples:
    if (call := recording.call) is None:
        return sounds.tone(recording.seconds, MESSAGE_HERTZ)[np.newaxis]
    tracks = np.zeros((2, count(call.seconds)), np.float32)
    for track, start, samples in _pieces(call):
        room = tracks[track, count(start) :][: len(samples)]
        room += samples[: len(room)]
    if recording.track != "both":
        tracks[OURS if recording.track == "inbound" else FAR_END] = 0
    if recording.trim:
        sounding = np.flatnonzero(tracks.any(axis=0))
        return tracks[:, sounding[0] : sounding[-1] + 1] if sounding.size else tracks[:, :0]
    return tracks


def _pieces(call: Call) -> Iterator[tuple[int, float, Samples]]:
    def replaced(track: int, start: float) -> bool:
        return track == FAR_END and call.playback is not None and start >= call.playback_from

    if call.playback:
        yield FAR_END, call.playback_from, sounds.read(call.playback.file, call.playback.channel)
    for said in call.speech:
        track = OURS if said.speaker == "caller" else FAR_END
        if said.audible and not replaced(track, said.start):
            end = said.end if said.cut_off_at is None else said.cut_off_at
            yield track, said.start, sounds.voice(said.intended or said.text, end - said.start)
    for sound in call.sounds:
        track, cycle = OURS if sound.ours else FAR_END, sounds.signal(sound.name)
        if not replaced(track, sound.start):
            length = (
                len(cycle) if sound.until is None else count(min(sound.until, call.seconds) - sound.start)
            )
            yield track, sound.start, np.resize(cycle, length)
