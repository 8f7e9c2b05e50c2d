"""Stretches of a recording, counted in frames."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FRAME_MS = 32  # the voice detector's own step

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]


def frames(ms: float) -> int:
    return round(ms / FRAME_MS)


class Span(NamedTuple):
    start: int
    end: int

    @property
    def ms(self) -> int:
        return (self.end - self.start) * FRAME_MS

    @property
    def frames(self) -> slice:
        return slice(self.start, self.end)

    def widened(self, ms: int) -> "Span":
        return Span(max(self.start - frames(ms), 0), self.end + frames(ms))

    def overlap_ms(self, others: Iterable["Span"]) -> int:
        return sum(max(Span(max(self.start, start), min(self.end, end)).ms, 0) for start, end in others)


def runs(mask: Mask) -> list[Span]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [Span(start, end) for start, end in edges.reshape(-1, 2).tolist()]


def mask_of(spans: Iterable[Span], length: int) -> Mask:
    mask = np.zeros(length, bool)
    for span in spans:
        mask[span.frames] = True
    return mask


def joined(spans: Iterable[Span], *, gap_ms: int) -> list[Span]:
    """In order, with those no more than the gap apart made one."""
    result: list[Span] = []
    for span in sorted(spans):
        if result and Span(result[-1].end, span.start).ms <= gap_ms:
            result[-1] = Span(result[-1].start, max(span.end, result[-1].end))
        else:
            result.append(span)
    return result
