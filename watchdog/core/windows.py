"""Times of the week or the year on a wall clock, written like opening hours."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from opening_hours import OpeningHours, State

from watchdog.core.calendar import parse_hours
from watchdog.core.errors import UserError

LONGEST_WINDOW = timedelta(days=7)
_A_YEAR = timedelta(days=366)


def parse_window(text: str) -> str:
    """A planned window must end, or it would switch paging off for good."""
    start = datetime.now(UTC)
    for begins, ends in _spans(parse_hours(text), ZoneInfo("UTC"), start, start + _A_YEAR):
        if ends - begins > LONGEST_WINDOW:
            raise UserError(
                f"{text!r} lasts more than {LONGEST_WINDOW.days} days at a stretch.",
                fix="Write it like Su 02:00-04:00, or 2027 Mar 09 22:00-23:30",
            )
    return text


def inside_until(window: str, zone: ZoneInfo, now: datetime) -> datetime | None:
    """None outside the window."""
    spans = _spans(window, zone, now, now + LONGEST_WINDOW)
    return spans[0][1] if spans and spans[0][0] <= now else None


def outside_until(window: str, zone: ZoneInfo, now: datetime) -> datetime | None:
    """None inside the window, and where it will not open within a week: nothing waits longer than that."""
    spans = _spans(window, zone, now, now + LONGEST_WINDOW)
    return spans[0][0] if spans and spans[0][0] > now else None


def _spans(window: str, zone: ZoneInfo, start: datetime, end: datetime) -> list[tuple[datetime, datetime]]:
    intervals = _schedule(window, zone).intervals(start.astimezone(zone), end.astimezone(zone))
    return [
        (begins.astimezone(UTC), ends.astimezone(UTC))
        for begins, ends, state, _ in intervals
        if state is State.OPEN
    ]


@cache
def _schedule(window: str, zone: ZoneInfo) -> OpeningHours:
    return OpeningHours(window, timezone=zone)
