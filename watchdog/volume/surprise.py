"""How unlikely a silence is on one line, and how unlikely it must be to page.

Surprise is minus the logarithm of the chance that a stretch of time has no call. It adds up over time.
"""

import math

import numpy as np

from watchdog.volume.curve import SLOT, Floats
from watchdog.volume.pattern import fit
from watchdog.volume.timeline import Flags, Timeline

CELL = 300  # calls within the same few minutes are one sign of life: redials, a burst, a batch of entries
CELLS = SLOT // CELL
SUREST_CELL = 0.95  # however busy the line, one cell without a call proves little
SPELL = 4  # slots; calls come in slow and brisk spells of about an hour
FREAKS = 16  # spells

FALSE_PAGES_PER_YEAR = 0.1  # if the model were exact
MARGIN = 1.1  # because it is not


def separate_calls(timeline: Timeline, calls: Floats) -> Floats:
    return timeline.count(calls[np.diff(np.floor(calls / CELL), prepend=0) > 0])


def rate_behind(usual: Floats) -> Floats:
    """The rate of arrivals that leaves this many separate calls in a slot."""
    return -CELLS * np.log1p(-np.minimum(usual / CELLS, SUREST_CELL))


def surprise_per_slot(timeline: Timeline, seen: Floats, watched: Flags) -> Floats:
    """If the slot has no call, given the separate calls that were seen."""
    week, trend = fit(timeline, seen, watched)
    usual = week[timeline.of_week] * np.minimum(trend, np.sqrt(trend))  # a rush may end: believe half of it
    chance, rate = np.minimum(usual / CELLS, SUREST_CELL), rate_behind(usual)

    # Whatever varies between spells beyond chance is put down to a gamma-distributed pace. That makes
    # their counts negative binomial, and an empty one far likelier than Poisson would have it.
    error, by_chance, by_pace = (
        np.bincount(np.arange(len(seen)) // SPELL, values * watched)
        for values in (seen - usual, usual * (1 - chance), rate * (1 - chance))
    )
    # A few freak spells, such as an outage that nobody recorded, must not dull the line for weeks.
    squares = np.sort(error**2)
    squares[-FREAKS:] = squares[-FREAKS]
    unsteadiness = SPELL * max((squares.sum() - by_chance.sum()) / (by_pace @ by_pace + 1), 1e-6)
    return np.log1p(unsteadiness * rate) / unsteadiness


def surprise_limit(calls_per_day: float) -> float:
    """Every call starts a gap that might page falsely, so a busier line needs more to be convinced."""
    return MARGIN * math.log(365 * calls_per_day / FALSE_PAGES_PER_YEAR)
