"""How calls have been coming in lately, against how they usually do. Times are epoch seconds."""

import numpy as np

from watchdog.volume.curve import Floats
from watchdog.volume.model import Model
from watchdog.volume.past import Past


def stretch_start(model: Model, at: float, share: float = 1) -> float:
    """From when until `at` a telling number of calls were expected, or that share of it."""
    return model.calls.reaches(model.calls.at(at) - share * model.telling_calls)


def paces(model: Model, past: Past, moments: Floats) -> Floats:
    """For each of the moments, which are in order, the share of the expected calls seen in its stretch.

    At most 1, which is also the answer where it cannot be known.
    """
    if model.learning or not len(moments):
        return np.ones(len(moments))
    first, end = past.calls.searchsorted((stretch_start(model, moments[0]), moments[-1]), "right")
    calls, due = past.calls[first:end], model.calls.at_each(moments)
    began = due - model.telling_calls
    seen = calls.searchsorted(moments, "right") - model.calls.at_each(calls).searchsorted(began, "right")
    is_known = began >= 0
    for start, over in past.blind_spots:
        is_known &= (moments <= start) | (began >= model.calls.at(over))
    return np.where(is_known, np.minimum(seen / model.telling_calls, 1), 1)
