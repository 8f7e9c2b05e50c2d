"""A rising quantity over time that is cheap to read in both directions. Times are epoch seconds."""

import math
from array import array
from bisect import bisect_left
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # numpy's own annotations lose track of the type through bincount and matrix products

DAY = 86400
SLOT = 900  # every zone's offset is a whole number of quarter-hours
SLOTS_PER_DAY = DAY // SLOT


class Curve:
    """Never falls, is straight within each slot, and is flat before its first value and after its last."""

    def __init__(self, start: float, values: Floats) -> None:
        self._start = float(start)
        self._values: array[float] = array(values.dtype.char, values.tobytes())  # quicker to index than numpy
        self._last = len(values) - 1

    @classmethod
    def summing(cls, start: float, per_slot: Floats) -> Self:
        return cls(start, np.append(0.0, per_slot.cumsum()).astype(np.float32))

    def at(self, moment: float) -> float:
        position = (moment - self._start) / SLOT
        if not 0 < position < self._last:
            return self._values[0 if position <= 0 else -1]
        slot = int(position)
        before = self._values[slot]
        return before + (self._values[slot + 1] - before) * (position - slot)

    def at_each(self, moments: Floats) -> Floats:
        positions = ((moments - self._start) / SLOT).clip(0, self._last)
        slots, values = np.minimum(positions.astype(np.intp), self._last - 1), np.asarray(self._values)
        before = values[slots].astype(float)
        return np.asarray(before + (values[slots + 1] - before) * (positions - slots))

    def reaches(self, value: float) -> float:
        """The first whole second at which the curve is this high, or infinity."""
        slot = bisect_left(self._values, value)
        if not 0 < slot <= self._last:
            return math.inf if slot else self._start
        after = self._values[slot]
        return self._start + math.ceil(SLOT * (slot - (after - value) / (after - self._values[slot - 1])))
