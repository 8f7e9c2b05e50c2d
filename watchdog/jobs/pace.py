"""How routine work on each line is spread over time, so that its rate does not grow with the fleet."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from zlib import crc32

from watchdog.config.settings import Line, Settings

AT_ONCE = 10  # lines that a start looks at without a pause
START_GAP = timedelta(milliseconds=200)  # between the lines after those
LOOK_GAP = timedelta(seconds=2)  # between two lines' routine route proofs, and between their audits
ACCOUNTS_AT_ONCE, STAGGERED_OVER = 4, timedelta(minutes=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def turns(now: datetime, *, paced: bool = True) -> Iterator[datetime]:
    """When to begin each of many things that could all begin now."""
    return (now + START_GAP * max(place + 1 - AT_ONCE, 0) * paced for place in count())


def staggered(now: datetime, accounts: int) -> Iterator[datetime]:
    """For work on each account that then recurs, and would otherwise all fall due at once every time."""
    return (
        now + STAGGERED_OVER * max(place + 1 - ACCOUNTS_AT_ONCE, 0) / accounts for place in range(accounts)
    )


def round_length(settings: Settings) -> timedelta:
    """How long it takes to look at every line in turn."""
    return LOOK_GAP * len(settings.lines)


def next_look(settings: Settings, line: Line, now: datetime, every: timedelta) -> datetime:
    """After `every`, unless the lines are too many for that: then each has its own place in a round."""
    if (length := round_length(settings)) <= every:
        return now + every
    place = _EPOCH + length * (crc32(line.id.encode()) / 2**32)
    return now + length - (now - place) % length
