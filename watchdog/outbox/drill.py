"""Try every destination, through the same queue as a real page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.incident import Bulletin, News
from watchdog.core.probe import Pickup
from watchdog.outbox.notify import service_of
from watchdog.outbox.owed import Place, addresses_of, owe
from watchdog.store.pages import PHONE, Page

_TEST = Bulletin(
    "TEST: a page from Voice Watchdog", "Nothing is wrong. A real page would reach you like this."
)


@dataclass(frozen=True)
class Tried:
    person: str
    destination: str  # its kind, never its address
    delivered: bool | None  # None while it is under way
    detail: str


def owe_tests(tx: Session, settings: Settings, people: Iterable[str], now: datetime) -> list[Page]:
    on_call = {name for line in settings.lines.values() for name in settings.on_call_for(line)}
    places: list[Place] = []
    for name in people:
        places += addresses_of(settings, [name]) + [(name, PHONE)] * (
            name in on_call and settings.can_ring(name)
        )
    tests = [
        Page(person=name, destination=at, news=News.TEST, bulletin=_TEST, owed_at=now) for name, at in places
    ]
    for page in tests:
        owe(tx, page, News.TEST)
    return tests


def results(settings: Settings, tests: Sequence[Page], stored: Sequence[Page]) -> list[Tried]:
    latest = {page.id: page for page in stored}
    return [Tried(page.person, _kind(settings, page), *_result(latest.get(page.id))) for page in tests]


def _kind(settings: Settings, page: Page) -> str:
    if page.destination == PHONE:
        return "phone"
    return f"{service_of(settings.people[page.person].notify[page.destination].get_secret_value())}://"


def _result(page: Page | None) -> tuple[bool | None, str]:
    if page is None:
        return False, "The running watchdog's config does not have this destination."
    if page.error:
        return False, page.error
    if not page.sent_at:
        return None, "The running watchdog did not send it."
    if page.destination != PHONE:
        return True, "The service took it."
    if not page.pickup:
        return None, "Twilio has not said how the call went."
    return (
        page.pickup is Pickup.ANSWERED,
        f"The call {'was ' * (page.pickup is Pickup.ANSWERED)}{page.pickup}.",
    )
