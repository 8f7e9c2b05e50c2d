"""The agency, as it heads the pages that its clients get."""

from dataclasses import dataclass

from watchdog.config.settings import Line, Settings
from watchdog.core.phones import as_dialled
from watchdog.runbook.pictures import UnusableError, data_uri, read_bytes

LARGEST_LOGO = 500_000


@dataclass(frozen=True)
class Phone:
    number: str
    written: str

    @classmethod
    def on(cls, line: Line, number: str) -> "Phone":
        return cls(number, as_dialled(number, line.country))


@dataclass(frozen=True)
class Brand:
    name: str | None
    phone: Phone | None
    logo: str | None  # a data: URI


def brand_for(settings: Settings, line: Line) -> Brand:
    agency = settings.agency
    return Brand(agency.name, Phone.on(line, agency.phone) if agency.phone else None, _logo(settings)[0])


def logo_trouble(settings: Settings) -> list[str]:
    return _logo(settings)[1]


def _logo(settings: Settings) -> tuple[str | None, list[str]]:
    """A runbook is wanted in an outage, so a bad logo must not stop it."""
    if not (file := settings.agency.logo):
        return None, []
    try:
        return data_uri(read_bytes(file, LARGEST_LOGO)), []
    except UnusableError as error:
        return None, [f"The logo is left out: {file.name} {error}."]
