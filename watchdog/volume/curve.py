"""A running total over time that is cheap to read in both directions. Times are epoch seconds."""

import math
from array import array
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

HOUR, DAY = 3600, 86400
SLOT = 900  # every zone's offset is a whole number of quarter-hours
SLOTS_PER_DAY = DAY // SLOT


class Curve:
    """Never falls, is straight within each slot, and is flat before its first value and after its last."""

    def __init__(self, start: float, values: Floats) -> None:
        self._start = start
        self._values = array("d", values.tobytes())  # single reads cost a fraction of numpy's
        self._last = len(values) - 1

    @classmethod
    def summing(cls, start: float, per_slot: Floats) -> "Curve":
        return cls(start, np.append(0.0, per_slot.cumsum()))

    def at(self, moment: float) -> float:
        position = (moment - self._start) / SLOT
        if not 0 < position < self._last:
            return self._values[0 if position <= 0 else -1]
        slot = int(position)
        before = self._values[slot]
        return before + (self._values[slot + 1] - before) * (position - slot)

    def reaches(self, value: float) -> float:
        """The first moment at which the curve is this high, or infinity."""
        slot = bisect_left(self._values, value)
        if not 0 < slot <= self._last:
            return math.inf if slot else self._start
        after = self._values[slot]
        return self._start + SLOT * (slot - (after - value) / (after - self._values[slot - 1]))
