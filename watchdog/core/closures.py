"""The times at which a business has said that it is shut, on its own wall clock."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from watchdog.core.errors import UserError

_DAY, _TIME = r"(\d{4}-\d\d-\d\d)", r"(\d\d?:\d\d)"
FORM = re.compile(rf"{_DAY}(?:[ T]{_TIME})?(?: to (?=\d){_DAY}?(?:(?:(?<= )|[ T]){_TIME})?)?", re.ASCII)
YEARS = range(1970, 2200)
LONGEST = timedelta(days=366)
DAY, QUARTER = timedelta(days=1), timedelta(minutes=15)
HABIT = 10  # weeks in a year, that make hours the usual ones of a weekday


@dataclass(frozen=True)
class Closed:
    start: datetime
    end: datetime  # when it is over


def parse_closure(text: str) -> Closed:
    """A day, or two joined by `to`. Either may have a time; a day without one counts whole."""
    fix = "Write it like 2027-08-02, 2027-08-02 to 2027-08-13, or 2027-12-24 12:00 to 17:00"
    if not (parts := FORM.fullmatch(" ".join(text.split()))):
        raise UserError(f"{text!r} cannot be read as a closure.", fix=fix)
    first, opens, last, closes = parts.groups()
    try:
        closed = Closed(_moment(first, opens or "0:00"), _moment(last or first, closes or "24:00"))
    except ValueError:
        raise UserError(f"{text!r} has a date or time that does not exist.", fix=fix) from None
    if closed.end <= closed.start:
        raise UserError(f"The closure {text!r} ends before it begins.", fix="Put the earlier time first.")
    if closed.end - closed.start > LONGEST:
        raise UserError(f"The closure {text!r} lasts more than a year.", fix="Check its years.")
    return closed


def exceptions(year: int, open_spans: Iterable[tuple[datetime, datetime]]) -> Iterator[Closed]:
    """When a year's opening hours are shorter than is usual for the weekday, as by `Aug 02-13 off`."""
    new_year = datetime.combine(date(year, 1, 1), time())
    days: list[set[int]] = [set() for _ in range((new_year.replace(year=year + 1) - new_year).days)]
    for start, end in open_spans:
        for quarter in range((start - new_year) // QUARTER, (end - new_year) // QUARTER):
            number, of_day = divmod(quarter, DAY // QUARTER)
            days[number].add(of_day)
    usual = [_commonest(days[weekday::7]) for weekday in range(7)]

    is_shut = False
    for number, quarters in enumerate(days):
        midnight, habit = new_year + number * DAY, usual[number % 7]
        is_shut = not quarters and (is_shut or bool(habit))  # a closure runs on through the weekend
        if is_shut:
            yield Closed(midnight, midnight + DAY)
        else:
            yield from (
                Closed(midnight + n * QUARTER, midnight + (n + 1) * QUARTER) for n in habit - quarters
            )


def _commonest(days: list[set[int]]) -> frozenset[int]:
    worked = Counter(frozenset(quarters) for quarters in days if quarters)
    return next((quarters for quarters, weeks in worked.most_common(1) if weeks >= HABIT), frozenset())


def _moment(day: str, clock: str) -> datetime:
    midnight = datetime.fromisoformat(day)
    if midnight.year not in YEARS:
        raise ValueError(day)
    return (
        midnight + DAY if clock == "24:00" else datetime.combine(midnight, time.fromisoformat(clock.zfill(5)))
    )
