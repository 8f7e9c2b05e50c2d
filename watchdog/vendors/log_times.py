"""Dates and times as call logs and spreadsheets spell them. What is doubtful raises ValueError."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from dateutil import parser

YEARS = range(1990, 2100)
LONGEST_TIME = 100  # characters
NIGHT = {21, 22, 23, 0, 1, 2, 3}  # no zone repeats another hour
DEFAULTS = datetime(2001, 1, 1, tzinfo=UTC), datetime(2003, 3, 3, tzinfo=UTC)

EPOCH = re.compile(r"(?P<seconds>\d{9,10}(\.\d+)?)|(?P<milliseconds>\d{12,13}(\.\d+)?)", re.ASCII)
SERIAL = re.compile(r"[3-7]\d{4}(?P<fraction>[.,]\d+)?", re.ASCII)  # a spreadsheet's count of days
SERIAL_ZERO = date(1899, 12, 30)
YEAR_FIRST = re.compile(r"(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)(?<=.{8})", re.ASCII)
YEAR_LAST = re.compile(r"(?<![\d:.])(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)", re.ASCII)
CLOCK = re.compile(
    r"""(?:(?<=\d)T|\bat\s+|\b) (?P<hour>\d\d?) : (?P<minute>\d\d) (?: : (?P<second>\d\d) (?:[.,]\d+)? )?
    (?: \s* (?P<half>[AP]) \.?M\b\.? )?
    (?: \s* (?P<zone>Z|UTC|GMT|[A-Z]{1,3}T) \b )?
    (?: \s* (?P<sign>[-+]) (?P<hours>\d\d??) (?: :? (?P<minutes>[0-5]\d) )? \b )?
    (?: \s* \([A-Z\ ]+\) )?""",
    re.VERBOSE | re.IGNORECASE,
)
PAST_THE_HOUR = re.compile(r":([0-5]\d)(?::([0-5]\d))?", re.ASCII)
# Twilio's console names American zones wherever the line is.
ZONES = {"Z": 0, "UTC": 0, "GMT": 0} | {
    f"{region}{season}T": hours + shift
    for region, hours in {"E": -5, "C": -6, "M": -7, "P": -8}.items()
    for season, shift in {"S": 0, "D": 1}.items()
}


def parse_moment(text: str, zone: tzinfo, *, day_first: bool) -> datetime:
    """A date with a time of day, in `zone` unless it has an offset of its own."""
    if len(text) > LONGEST_TIME:
        raise ValueError("it is too long")
    try:
        moment = _parse(text, zone, day_first)
    except OverflowError:
        raise ValueError("its year is implausible") from None
    if moment.year not in YEARS:
        raise ValueError(f"the year {moment.year} is implausible")
    return moment if moment.tzinfo else datetime.combine(moment, moment.time(), zone)


def in_utc(moments: Sequence[datetime]) -> list[datetime]:
    """The moments of a log's rows, in the same order.

    When clocks go back, an hour's wall times come twice. In a log that is sorted by time, the one step
    backwards within that hour shows where the second pass begins. Otherwise they count as the first.
    """
    settled = [moment.astimezone(UTC) for moment in moments]
    repeated: dict[date, list[int]] = defaultdict(list)
    for place, moment in enumerate(moments):
        if moment.hour in NIGHT and moment.utcoffset() != moment.replace(fold=1).utcoffset():
            repeated[moment.date()].append(place)
    for places in repeated.values():
        if settled[0] > settled[-1]:  # newest first
            places.reverse()
        steps_back = [n for n in range(1, len(places)) if settled[places[n]] < settled[places[n - 1]]]
        if len(steps_back) == 1:
            for place in places[steps_back[0] :]:
                settled[place] = moments[place].replace(fold=1).astimezone(UTC)
    return settled


@lru_cache(maxsize=1024)
def parse_date(text: str, *, day_first: bool) -> date:
    if numbers := YEAR_FIRST.fullmatch(text):
        return date(*map(int, numbers.groups()))
    if SERIAL.fullmatch(text):
        return SERIAL_ZERO + timedelta(int(text[:5]))
    if numbers := YEAR_LAST.fullmatch(text):
        first, second, year = map(int, numbers.groups())
        year = year if year > 99 else YEARS.start + (year - YEARS.start) % 100
        return date(year, second, first) if day_first else date(year, first, second)
    if len(text) < 40 and re.search("[A-Za-z]{3}", text):  # the month by name
        # The parser fills in what is missing, so only a whole date comes out the same from two defaults.
        with suppress(ValueError, OverflowError):
            one, other = (parser.parse(text, default=default, ignoretz=True) for default in DEFAULTS)
            if one == other:
                return one.date()
    raise ValueError("the date is in no known form")


def _parse(text: str, zone: tzinfo, day_first: bool) -> datetime:
    if text[4:5] == "-" and text[13:14] == ":" and text[10] in "T ":
        with suppress(ValueError):  # the usual case, and by far the quickest
            return datetime.fromisoformat(text)
    if epoch := EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1 if epoch["seconds"] else 1000), UTC)
    if SERIAL.fullmatch(text):
        since = timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        return datetime.combine(SERIAL_ZERO, time(), zone) + since
    # A busy log names each hour many times, so that is read once and the rest is added.
    if past := PAST_THE_HOUR.search(text):
        hour = text[: past.start()] + (":00:00" if past[2] else ":00") + text[past.end() :]
        return _parse_written(hour, zone, day_first) + timedelta(0, 60 * int(past[1]) + int(past[2] or 0))
    return _parse_written(text, zone, day_first)


@lru_cache(maxsize=1024)
def _parse_written(text: str, zone: tzinfo, day_first: bool) -> datetime:
    clock = CLOCK.search(text)
    if not clock:
        raise ValueError("it has no time of day")
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] in "Pp" else 0)
    day = parse_date(f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,-"), day_first=day_first)
    wall = datetime.combine(day, time(hour, int(clock["minute"]), int(clock["second"] or 0)), zone)
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return wall.replace(tzinfo=timezone(offset if clock["sign"] == "+" else -offset))
    if not clock["zone"]:
        return wall
    name = clock["zone"].upper()
    for local in (wall, wall.replace(fold=1)):
        if name == local.tzname():
            return local.astimezone(UTC)
    if name not in ZONES:
        raise ValueError(f"{name} is neither the line's time zone nor an American one")
    return wall.replace(tzinfo=timezone(timedelta(hours=ZONES[name])))
