"""How long after a proof of life to probe, for each quarter-hour of a line's week. Time is in slots here.

An outage loses the callers between its start and the deadline then in force. Given the price of a probe
in such losses, the best deadline is a stopping problem, solved by improving a first guess a few times.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from watchdog.volume.curve import SLOTS_PER_DAY, Floats

ROUNDS = 2
NEVER = SLOTS_PER_DAY + 8  # the daily probe comes first, even when the clocks change


def solver(rate: Floats) -> Callable[[float], Floats]:
    """From the calls due in each slot of the week, a function from the price to each slot's wait."""
    rate = (rate + 1e-5).astype(np.float32)
    slots = np.arange(len(rate))
    calls_due = np.append(0, np.tile(rate, 2).cumsum(dtype=float))
    # A column for each slot in which a proof may come, and a row for each slot of the day that follows.
    ahead = _ahead(rate)
    quiet = np.exp(np.maximum(ahead - _running(ahead.copy()), -40))  # the chance of no call yet
    quiet *= _ahead(-np.expm1(-rate) / rate)  # on average over the slot
    exposure = ahead * (_running(quiet.copy()) - quiet / 2)

    def waits(price: float) -> Floats:
        at_stake = np.arcsinh(np.sqrt(2 * price * rate))  # calls that the next deadline would let go by
        for _ in range(ROUNDS):
            # What waiting one more slot costs: callers exposed, less the chance that one saves us the probe.
            cost = exposure - quiet * _ahead((price * rate + at_stake).astype(np.float32))
            wait = _cheapest(cost)
            at_stake = (
                at_stake + np.interp(slots + wait, np.arange(len(calls_due)), calls_due) - calls_due[slots]
            ) / 2
        return wait

    return waits


def _ahead(week: Floats) -> Floats:
    return sliding_window_view(np.append(week, week[: SLOTS_PER_DAY - 1]), len(week))


def _running(rows: Floats) -> Floats:
    """Totals down each column, in place: several times quicker than `cumsum`."""
    for above, row in pairwise(rows):
        np.add(above, row, out=row)
    return rows


def _cheapest(cost: Floats) -> Floats:
    """Where each column's running total is lowest, to a fraction of a slot."""
    # Summed from the far end, or a dear probe's first terms would round the rest away.
    spared = _running(cost[:0:-1].copy())
    columns, back = np.arange(cost.shape[1]), spared.argmax(axis=0)
    last = SLOTS_PER_DAY - 2 - back
    before, after = cost[last, columns], cost[last + 1, columns]
    fraction = (before / np.minimum(before - after, -1e-30)).clip(0, 1)
    return np.where(spared[back, columns] > 0, last + 0.5 + fraction, NEVER)
