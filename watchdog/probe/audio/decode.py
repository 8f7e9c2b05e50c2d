"""A file's bytes as one or two channels of telephone audio."""

import io

import numpy as np
import soundfile
import soxr

from watchdog.core.errors import UserError
from watchdog.probe.audio.spans import Floats

RATE = 8000  # a phone line carries no more
LOWEST_RATE, HIGHEST_RATE = 4000, 192_000
SHORTEST_MS = 100
LONGEST_MINUTES = 30
LARGEST_MB = 256
MOST_CHANNELS = 8
_CONVERT = "Give a WAV file. To convert one: ffmpeg -i FILE -ar 8000 call.wav"
_SHORTEN = f"Cut it first: ffmpeg -i FILE -t {LONGEST_MINUTES * 60} -ar 8000 call.wav"


class RecordingError(UserError):
    """The bytes are not a recording that can be judged."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__("Could not read the recording.", cause=cause, fix=fix)


def decode(data: bytes) -> list[Floats]:
    if not data:
        raise RecordingError("The file is empty.")
    if len(data) > LARGEST_MB * 2**20:
        raise RecordingError(f"It is larger than {LARGEST_MB} MB.", _SHORTEN)
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            _check_limits(file)
            samples = _resampled(file)
    except soundfile.LibsndfileError as error:
        raise RecordingError(f"It is not audio, or is damaged: {error.error_string}", _CONVERT) from error
    _check_whole(data)
    if len(samples) < RATE * SHORTEST_MS // 1000:
        raise RecordingError(f"It holds less than {SHORTEST_MS} ms of audio.")
    return _sides([np.ascontiguousarray(channel) for channel in samples.T])


def _check_limits(file: soundfile.SoundFile) -> None:
    if not LOWEST_RATE <= file.samplerate <= HIGHEST_RATE:
        cause = f"Its sample rate is {file.samplerate} Hz, outside {LOWEST_RATE} to {HIGHEST_RATE}."
        raise RecordingError(cause, _CONVERT)
    if file.channels > MOST_CHANNELS:
        raise RecordingError(f"It has {file.channels} channels, and the limit is {MOST_CHANNELS}.")
    if file.frames > file.samplerate * LONGEST_MINUTES * 60:
        raise RecordingError(f"It is longer than {LONGEST_MINUTES} minutes.", _SHORTEN)


def _resampled(file: soundfile.SoundFile) -> Floats:
    """A block at a time, so that memory follows the length and not the rate."""
    stream = soxr.ResampleStream(file.samplerate, RATE, file.channels)
    parts = []
    while len(block := file.read(2**18, dtype="float32", always_2d=True)):
        if not np.isfinite(block).all():
            raise RecordingError("Some of its samples are not numbers.", _CONVERT)
        parts.append(stream.resample_chunk(block.clip(-1, 1)))
    return np.concatenate([*parts, stream.resample_chunk(block, last=True)])


def _check_whole(data: bytes) -> None:
    """The decoder reads a broken download without complaint, and that would pass for an early hang-up."""
    promised = int.from_bytes(data[4:8], "little") + 8
    streamed = promised >= 0x7FFF0000  # a writer that cannot seek back leaves a huge number
    if data.startswith(b"RIFF") and not streamed and promised > len(data) + 64:
        cause = f"It is cut short: its header promises {promised:,} bytes, and there are {len(data):,}."
        raise RecordingError(cause, "Download it again. To judge what is there: ffmpeg -i FILE call.wav")


def _sides(channels: list[Floats]) -> list[Floats]:
    if len(channels) > 2:
        used = [channel for channel in channels if channel.any()]
        if any(channel.any() for channel in channels[2:]):
            if len(used) > 2 and all(_is_copy(used[0], channel) for channel in used):
                return used[:1]
            cause = f"It has {len(channels)} channels, with sound beyond the first two. A call has two sides."
            raise RecordingError(cause, "Keep the two that hold the call: sox FILE call.wav remix 1 2")
    return channels[:1] if len(channels) > 1 and _is_copy(*channels[:2]) else channels[:2]


def _is_copy(one: Floats, other: Floats) -> bool:
    """Editors save a mono recording as two equal channels."""
    difference = one - other
    return float(difference @ difference) < 0.01 * float(one @ one)
