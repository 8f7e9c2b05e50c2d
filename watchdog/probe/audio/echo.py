"""Where one channel only repeats the other, later and fainter."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from watchdog.probe.audio.spans import Mask, frames
from watchdog.probe.audio.spectrum import Spectrum

LONGEST_DELAY_MS = 800
LEAST_LOSS_DB = 3


def echoes(channel: Spectrum, source: Spectrum) -> Mask:
    """The frames of the channel that are no louder than the source's echo would make them."""
    nothing = np.zeros(len(channel), bool)
    if not (channel.audible.any() and source.audible.any()):
        return nothing
    loud = np.flatnonzero(
        source.audible & (source.level > np.percentile(source.level[source.audible], 90) - 18)
    )
    if len(loud) < frames(300):
        return nothing
    # At the right delay, an echo rises and falls with its source: the difference between them holds still.
    delays = np.arange(frames(LONGEST_DELAY_MS))
    later = np.minimum(loud + delays[:, None], len(channel) - 1)
    losses = source.level[loud] - channel.level[later]
    wobbles = _wobble(losses)
    delay = int(wobbles.argmin())
    loss = np.median(losses[delay])
    if loss < LEAST_LOSS_DB or wobbles[delay] > 0.7 * _wobble(source.level[loud][None])[0]:
        return nothing
    before, after = delay + 3, 1  # a room rings on for a moment
    padded = np.pad(source.level, (before, after), mode="edge")
    reach = sliding_window_view(padded, 5).max(axis=1)[: len(channel)]
    return np.asarray(channel.level < reach - loss + 6)


def _wobble(rows: np.ndarray) -> np.ndarray:
    """Medians, so that a stretch in which both sides talk does not hide the echo."""
    return np.asarray(np.median(np.abs(rows - np.median(rows, axis=1, keepdims=True)), axis=1))
