"""How long after a proof of life to probe, for each quarter-hour of a line's week. Time is in slots here.

An outage loses the callers between its start and the deadline then in force. Given the price of a probe
in such losses, the best deadline is a stopping problem, solved by improving a first guess a few times.
"""

from collections.abc import Callable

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
    # A row for each slot in which a proof may come, and a column for each slot of the day that follows.
    ahead = _ahead(rate)
    quiet = np.exp(np.maximum(ahead - ahead.cumsum(axis=1), -40))  # the chance of no call yet
    quiet *= _ahead(-np.expm1(-rate) / rate)  # on average over the slot
    exposure = ahead * (quiet.cumsum(axis=1) - quiet / 2)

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
    return sliding_window_view(np.append(week, week[: SLOTS_PER_DAY - 1]), SLOTS_PER_DAY)


def _cheapest(cost: Floats) -> Floats:
    """Where each row's running total is lowest, to a fraction of a slot."""
    # Summed from the far end, or a dear probe's first terms would round the rest away.
    spared = cost[:, ::-1].cumsum(axis=1)
    rows, back = np.arange(len(cost)), spared[:, :-1].argmax(axis=1)
    last = SLOTS_PER_DAY - 2 - back
    before, after = cost[rows, last], cost[rows, last + 1]
    fraction = (before / np.minimum(before - after, -1e-30)).clip(0, 1)
    return np.where(spared[rows, back] > 0, last + 0.5 + fraction, NEVER)
