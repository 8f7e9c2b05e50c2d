"""A line that has left the config while bypassed can still be restored, from what the bypass saved."""

from sqlmodel import Session

from watchdog.config.probing import Probing
from watchdog.config.settings import Line, Settings
from watchdog.store import bypasses


def departed_line(tx: Session, settings: Settings, name: str) -> Line | None:
    if name in settings.lines or (bypass := bypasses.open_on(tx, name)) is None:
        return None
    number, other = bypass.saved.number if bypass.saved else "its number", next(iter(settings.lines.values()))
    return Line.model_construct(
        id=name,
        name=name,
        timezone=other.timezone,
        country=other.country,
        public_number=number,
        agent_number=number,
        telephony=bypass.account,
        probe=Probing(per_day=0),
    )
