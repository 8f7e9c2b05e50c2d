"""What a phone number says of where its business is."""

from functools import cache
from importlib.resources import files

import phonenumbers
from phonenumbers.timezone import UNKNOWN_TIMEZONE, time_zones_for_number


def country_of(number: str) -> str | None:
    """The likeliest: countries that share a calling code share its toll-free numbers."""
    parsed = phonenumbers.parse(number)
    country = phonenumbers.region_code_for_number(parsed) or phonenumbers.region_code_for_country_code(
        parsed.country_code or 0
    )
    return country if country in phonenumbers.SUPPORTED_REGIONS else None


def zone_of(number: str) -> str | None:
    """None where it could be in several, as a toll-free number could."""
    zones = [zone for zone in time_zones_for_number(phonenumbers.parse(number)) if zone != UNKNOWN_TIMEZONE]
    if len(zones) > 1:  # a British mobile is listed under Jersey's zone too
        country = country_of(number)
        zones = [zone for zone in zones if country_in(zone) in (country, None)]
    return zones[0] if len(zones) == 1 else None


def country_in(zone: str) -> str | None:
    return _countries().get(zone)


@cache
def _countries() -> dict[str, str]:
    table = files("tzdata").joinpath("zoneinfo", "zone.tab").read_text(encoding="utf-8")
    rows = (row.split("\t") for row in table.splitlines() if not row.startswith("#"))
    return {zone: country for country, _, zone, *_ in rows if country in phonenumbers.SUPPORTED_REGIONS}
