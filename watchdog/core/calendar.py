"""A line's local time: its zone, its public holidays and when its staff are in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import count, groupby
from zoneinfo import ZoneInfo, available_timezones

import holidays
import phonenumbers
from opening_hours import OpeningHours, ParserError, State, UnknownCountryError  # type: ignore[attr-defined]

from watchdog.core.closures import Closed, exceptions
from watchdog.core.errors import UserError, did_you_mean

Span = tuple[datetime, datetime]
LONGEST_HOURS = 5000  # characters; every rule is weighed for every day that is looked at


@dataclass(frozen=True)
class Calendar:
    zone: ZoneInfo
    country: str
    subdivision: str | None = None
    hours: str | None = None  # OpenStreetMap's opening_hours syntax
    closures: tuple[Closed, ...] = ()

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def start_of(self, day: date) -> datetime:
        return self._utc(datetime.combine(day, time()))

    def is_holiday(self, day: date) -> bool:
        return day in _holidays(self.country, self.subdivision, day.year)

    def is_observance(self, day: date) -> bool:
        """An optional holiday: no law closes a business on it, but its callers may well stay away."""
        return day in _holidays(self.country, self.subdivision, day.year, holidays.OPTIONAL)

    def is_open(self, moment: datetime) -> bool:
        """Whether staff may be in. With no stated hours, they may at any time outside a closure."""
        return not self.stays_closed(moment, timedelta(seconds=1))

    def stays_closed(self, start: datetime, length: timedelta) -> bool:
        return not any(self._open_spans(start, start + length))

    def never_closes(self, start: datetime) -> bool:
        """In the coming year, by its stated hours and closures."""
        end = start + timedelta(days=366)
        return self.hours is not None and next(self._open_spans(start, end), None) == (start, end)

    def next_opening(self, after: datetime) -> datetime:
        """When staff next come in. Nine in the morning, where the hours do not say."""
        if self.hours:
            for start, _ in self._open_spans(after, after + timedelta(days=400)):
                if start > after:
                    return start
        days = (self.day_of(after) + timedelta(days=ahead) for ahead in count())
        mornings = (self._utc(datetime.combine(day, time(9))) for day in days)
        unclosed = replace(self, hours=None)
        return next(morning for morning in mornings if morning > after and unclosed.is_open(morning))

    def closures_on(self, day: date) -> list[Span]:
        """Those that touch the day: the stated ones, and dated exceptions to the hours."""
        stated = (each for each in self.closures if each.start.date() <= day <= each.end.date())
        dated = _exceptions(self.hours, self.zone, self.country, day.year).get(day, []) if self.hours else []
        return [(self._utc(each.start), self._utc(each.end)) for each in (*stated, *dated)]

    def is_in_closure(self, moment: datetime) -> bool:
        return any(start <= moment < end for start, end in self.closures_on(self.day_of(moment)))

    def _open_spans(self, start: datetime, end: datetime) -> Iterator[Span]:
        closures = sorted((self._utc(each.start), self._utc(each.end)) for each in self.closures)
        stated = (
            _stated_hours(self.hours, self.zone, self.country, start, end) if self.hours else [(start, end)]
        )
        for opens, closes in stated:
            since = opens
            for shut, over in closures:
                if since < shut < closes:
                    yield since, shut
                since = max(since, over) if shut < closes else since
            if since < closes:
                yield since, closes

    def _utc(self, wall: datetime) -> datetime:
        return wall.replace(tzinfo=self.zone).astimezone(UTC)


@cache
def parse_zone(name: str) -> ZoneInfo:
    zones = _zones()
    wanted = name.strip().replace(" ", "_").lower()
    # EST and its kin are fixed offsets: they would put every summer hour in the wrong place.
    if wanted in zones and ("/" in wanted or wanted == "utc"):
        return ZoneInfo(zones[wanted])
    by_city = [zone for key, zone in zones.items() if key.endswith(f"/{wanted}")]
    hint = did_you_mean(by_city[0] if by_city else name, (zone for zone in zones.values() if "/" in zone))
    raise UserError(
        f"{name!r} is not the name of a time zone.",
        fix=hint if hint.endswith("?") else "Use a region and city, such as America/New_York.",
    )


def parse_country(code: str) -> str:
    country = code.strip().upper()
    if country not in phonenumbers.SUPPORTED_REGIONS:
        hint = {"UK": "Did you mean GB?", "USA": "Did you mean US?"}.get(country)
        raise UserError(f"{code!r} is not a country code.", fix=hint or "Use two letters, such as US or DE.")
    return country


def parse_subdivision(code: str, country: str) -> str:
    known = holidays.list_supported_countries().get(country, [])
    for subdivision in known:
        if subdivision.lower() == code.strip().lower().removeprefix(f"{country.lower()}-"):
            return subdivision
    raise UserError(
        f"{code!r} is not a state or province of {country} with holidays of its own.",
        fix=did_you_mean(code, known) or "Leave it out.",
    )


@cache
def parse_hours(text: str) -> str:
    if len(text) > LONGEST_HOURS:
        raise UserError(
            f"These hours are over the limit of {LONGEST_HOURS:,} characters.",
            fix="Leave out the dates that have passed.",
        )
    try:
        OpeningHours(text)
    except ParserError:
        raise UserError(
            f"{text!r} cannot be read as opening hours.",
            fix="Write them like Mo-Fr 08:00-17:00; Sa 09:00-12:00; PH off",
        ) from None
    return text


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


@cache
def _holidays(
    country: str, subdivision: str | None, year: int, category: str | None = None
) -> frozenset[date]:
    try:
        return frozenset(holidays.country_holidays(country, subdivision, year, categories=category))
    except (NotImplementedError, ValueError):  # the country has no published calendar, or none of that kind
        return frozenset()


@cache
def _exceptions(hours: str, zone: ZoneInfo, country: str, year: int) -> dict[date, list[Closed]]:
    first, end = (datetime(each, 1, 1, tzinfo=zone) for each in (year, year + 1))
    spans = (
        (opens.astimezone(zone).replace(tzinfo=None), closes.astimezone(zone).replace(tzinfo=None))
        for opens, closes in _stated_hours(hours, zone, country, first, end)
    )
    return {day: list(each) for day, each in groupby(exceptions(year, spans), lambda c: c.start.date())}


def _stated_hours(hours: str, zone: ZoneInfo, country: str, start: datetime, end: datetime) -> Iterator[Span]:
    # By way of UTC, which mends a wall time that the clocks skip.
    start, end = (each.astimezone(UTC).astimezone(zone) for each in (start, end))
    intervals = _opening_hours(hours, zone, country).intervals(start, end)
    for is_closed, alike in groupby(intervals, lambda interval: interval[2] is State.CLOSED):
        if not is_closed:
            run = list(alike)
            yield run[0][0].astimezone(UTC), (run[-1][1] or end).astimezone(UTC)


@cache
def _opening_hours(hours: str, zone: ZoneInfo, country: str) -> OpeningHours:
    try:
        return OpeningHours(hours, timezone=zone, country=country)
    except UnknownCountryError:  # `PH` then matches no day, so staff count as in: the safe side
        return OpeningHours(hours, timezone=zone)
