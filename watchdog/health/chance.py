"""How likely a healthy line is to show a run of trouble."""

import math
from collections.abc import Sequence
from statistics import fmean

SAME_ERROR_TIMES = 5
_USUAL_ON_DAYS = 3
_BUSY_DAY = 2.5  # times the mean
_RINGING_BACK = 2  # further times, from callers who were failed and tried again
_DAILY_ODDS = 1e-4


def at_least(bad: int, of: int, *, seen_bad: int, seen_good: int) -> float:
    """The chance of so many, at a share that is itself only estimated: a beta-binomial tail."""
    a, b = seen_bad, seen_good + 1
    return sum(
        math.comb(of, each) * math.exp(_log_beta(a + each, b + of - each) - _log_beta(a, b))
        for each in range(bad, of + 1)
    )


def too_often(daily_counts: Sequence[int]) -> int:
    """How often one error must come in a day to be news, given how often it came on earlier days."""
    if sum(map(bool, daily_counts)) < _USUAL_ON_DAYS:
        return SAME_ERROR_TIMES
    ceiling = sorted(daily_counts)[3 * (len(daily_counts) - 1) // 4] + 2  # a quarter may have been outages
    usual = _BUSY_DAY * fmean(min(count, ceiling) for count in daily_counts)
    times, fewer = 0, 0.0
    while fewer < 1 - _DAILY_ODDS:
        fewer += math.exp(times * math.log(usual) - usual - math.lgamma(times + 1))
        times += 1
    return max(SAME_ERROR_TIMES, times + _RINGING_BACK)


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
