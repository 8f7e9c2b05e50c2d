"""A line's local time: its zone, its public holidays and when its staff are in."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

import holidays
import phonenumbers
from opening_hours import OpeningHours, ParserError, State, UnknownCountryError  # type: ignore[attr-defined]

from watchdog.core.closures import Closed
from watchdog.core.errors import UserError, did_you_mean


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
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

    def is_holiday(self, day: date) -> bool:
        return day in _holidays(self.country, self.subdivision, day.year)

    def is_observance(self, day: date) -> bool:
        """An optional holiday: no law closes a business on it, but its callers may well stay away."""
        return day in _holidays(self.country, self.subdivision, day.year, holidays.OPTIONAL)

    def is_open(self, moment: datetime) -> bool:
        """Whether staff may be in. With no stated hours, they always may."""
        return not self.stays_closed(moment, timedelta(seconds=1))

    def stays_closed(self, start: datetime, length: timedelta) -> bool:
        return self.hours is not None and self._states(start, length) <= {State.CLOSED}

    def never_closes(self, start: datetime) -> bool:
        """In the coming year, by its stated hours."""
        return self.hours is not None and State.CLOSED not in self._states(start, timedelta(days=366))

    def next_opening(self, after: datetime) -> datetime:
        """When staff next come in. Nine in the morning, where the hours do not say."""
        spans = self._spans(after, timedelta(days=60)) if self.hours else ()
        for (_, before), (start, state) in pairwise(spans):
            if before is State.CLOSED and state is not State.CLOSED:
                return start.astimezone(UTC)
        days = (self.day_of(after) + timedelta(days=ahead) for ahead in (0, 1))
        mornings = (datetime.combine(day, time(9), self.zone).astimezone(UTC) for day in days)
        return next(morning for morning in mornings if morning > after)

    def _states(self, start: datetime, length: timedelta) -> set[State]:
        return {state for _, state in self._spans(start, length)}

    def _spans(self, start: datetime, length: timedelta) -> Iterator[tuple[datetime, State]]:
        assert self.hours is not None
        schedule = _opening_hours(self.hours, self.zone, self.country)
        intervals = schedule.intervals(start.astimezone(self.zone), (start + length).astimezone(self.zone))
        return ((begins, state) for begins, _, state, _ in intervals)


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


def parse_hours(text: str) -> str:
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
def _opening_hours(hours: str, zone: ZoneInfo, country: str) -> OpeningHours:
    try:
        return OpeningHours(hours, timezone=zone, country=country)
    except UnknownCountryError:  # `PH` then matches no day, so staff count as in: the safe side
        return OpeningHours(hours, timezone=zone)
