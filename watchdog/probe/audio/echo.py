"""Where one channel only repeats the other, later and fainter."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from watchdog.probe.audio.spans import Mask, Span, frames
from watchdog.probe.audio.spectrum import HOP, Spectrum

LONGEST_DELAY_MS = 800
LEAST_LOSS_DB = 4
MARGIN_DB = 6
COMPARED_MS = 7000
CLEAR_PEAK = 10  # times the typical correlation; two unrelated voices reach about 6


def echoes(channel: Spectrum, source: Spectrum) -> Mask:
    """The frames of the channel that are no louder than the source's echo would make them."""
    nothing = np.zeros(len(channel), bool)
    leads = source.audible & (source.level > channel.level)
    if not leads.any():
        return nothing
    loud = np.flatnonzero(leads & (source.level > np.percentile(source.level[leads], 97) - 18))
    later = np.minimum(loud + np.arange(frames(LONGEST_DELAY_MS) + 1)[:, None], len(channel) - 1)
    if len(loud) < frames(300) or not channel.audible[later].any():
        return nothing
    losses = source.level[loud] - channel.level[later]  # a row for each delay
    delay = _by_level(losses, source.level[loud])
    if delay is None:
        delay = _by_wave(channel, source, Span(loud[0], loud[0] + frames(COMPARED_MS)))
    # The channel's own sounds can only make the loss look smaller.
    if delay is None or (loss := np.percentile(losses[delay], 70)) < LEAST_LOSS_DB:
        return nothing
    delayed = np.pad(source.level, (delay + 3, 1), mode="edge")  # a room rings on for a moment
    reach = sliding_window_view(delayed, 5).max(axis=1)[: len(channel)]
    return np.asarray(channel.level < reach - loss + MARGIN_DB)


def _by_level(losses: np.ndarray, levels: np.ndarray) -> int | None:
    """The delay at which the channel rises and falls with the source. This survives any codec."""
    wobbles = losses.std(axis=1)
    return int(wobbles.argmin()) if wobbles.min() < 0.5 * levels.std() else None


def _by_wave(channel: Spectrum, source: Spectrum, span: Span) -> int | None:
    """The delay at which the waves match, by GCC-PHAT. This survives both sides talking at once."""
    size = 256 * HOP
    cross = np.fft.rfft(channel.audio(span), size) * np.fft.rfft(source.audio(span), size).conj()
    strength = np.abs(cross)
    match = np.abs(np.fft.irfft(cross / (strength + strength.mean() / 100 + 1e-12)))
    match = match[: frames(LONGEST_DELAY_MS) * HOP]
    return round(int(match.argmax()) / HOP) if match.max() > CLEAR_PEAK * np.sqrt(np.mean(match**2)) else None
