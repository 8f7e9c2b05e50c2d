"""Try every destination, through the same queue as a real page."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.incident import Bulletin, News
from watchdog.core.probe import Pickup
from watchdog.daemon.daemon import Daemon, Wait
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import key
from watchdog.outbox.notify import service_of
from watchdog.outbox.owed import Place, addresses_of, not_delivered, owe
from watchdog.store import pages, runs
from watchdog.store.pages import PHONE, Page

SEEN_WITHIN, PATIENCE = timedelta(minutes=1), timedelta(minutes=2)
_TEST = Bulletin(
    "TEST: a page from Voice Watchdog", "Nothing is wrong. A real page would reach you like this."
)


@dataclass(frozen=True)
class Tried:
    person: str
    destination: str  # its kind, never its address
    delivered: bool | None  # None while it is under way
    detail: str


def try_destinations(
    daemon: Daemon, people: Iterable[str], wait: Wait
) -> tuple[list[Tried], timedelta | None]:
    """Each result, and how long no watchdog has run. One that is running must send the tests itself."""
    context, began_at = daemon.context, daemon.context.clock.now()
    with context.db.write() as tx:
        last = next(iter(runs.latest(tx, 1)), None)
        tests = _owe_tests(tx, context.settings, people, began_at)
    is_running = last and last.is_daemon and not last.has_stopped and began_at - last.seen_at < SEEN_WITHIN
    ids, keys = [page.id for page in tests], [key(Kind.SEND_PAGE, page.batch) for page in tests]

    def results() -> list[Tried]:
        with context.db.read() as tx:
            latest = {page.id: page for page in pages.by_id(tx, ids)}
        return [
            Tried(each.person, _kind(context.settings, each), *_result(latest.get(each.id))) for each in tests
        ]

    with daemon.running(only=[] if is_running else [*keys, Kind.FOLLOW_RING]):
        while (
            any(each.delivered is None for each in results())
            and context.clock.now() - began_at < PATIENCE
            and wait()
        ):
            pass
    with context.db.write() as tx:  # or they would arrive some day, unexplained
        unsent = [page for page in pages.by_id(tx, ids) if not page.sent_at]
        why = "The running watchdog did not send it." if is_running else "It was not sent in time."
        not_delivered(tx, unsent, why, context.clock.now(), for_good=True)
    return results(), began_at - last.seen_at if last else None


def _owe_tests(tx: Session, settings: Settings, people: Iterable[str], now: datetime) -> list[Page]:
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
        return None, ""
    if page.destination != PHONE:
        return True, "The service took it."
    if not page.pickup:
        return None, "Twilio has not said how the call went."
    return (
        page.pickup is Pickup.ANSWERED,
        f"The call {'was ' * (page.pickup is Pickup.ANSWERED)}{page.pickup}.",
    )
