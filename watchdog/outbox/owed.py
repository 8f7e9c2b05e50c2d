"""Owe a page, in the same transaction as its cause, and record what became of it."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.incident import Bulletin, News
from watchdog.core.windows import outside_until
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, enqueue_each
from watchdog.outbox.notify import is_pager
from watchdog.store import incidents
from watchdog.store.pages import PHONE, Page

FAILED_AFTER = timedelta(seconds=30)  # five tries, so that a blip wakes nobody else
Place = tuple[str, int]  # a person, and one of their destinations


def addresses_of(settings: Settings, people: Iterable[str]) -> list[Place]:
    return [(name, at) for name in dict.fromkeys(people) for at in range(len(settings.people[name].notify))]


def asleep_until(settings: Settings, name: str, line_id: str | None, now: datetime) -> datetime | None:
    person = settings.people[name]
    zone = person.timezone or settings.zone_of(line_id)
    return outside_until(person.awake, zone, now) if person.awake else None


def owe(tx: Session, page: Page, topic: object) -> None:
    """Pages of one topic keep their order, while a message that is refused holds up no other topic."""
    page.batch = f"{topic}/{page.person}/{page.destination}"
    page.insert(tx)
    ask_to_send(tx, page)


def ask_to_send(tx: Session, page: Page) -> None:
    enqueue(
        tx,
        Kind.SEND_PAGE,
        page.batch,
        page.owed_at,
        peer=f"{page.person}/{page.destination}",
        lane=page.batch,
    )


def announce(
    tx: Session, settings: Settings, people: Iterable[str], bulletin: Bulletin, now: datetime
) -> None:
    """News that is no incident. It waits for waking hours, and goes to a pager only for want of better."""
    for name in people:
        addresses = dict(enumerate(settings.people[name].notify))
        quiet = [at for at, address in addresses.items() if not is_pager(address.get_secret_value())]
        owed_at = asleep_until(settings, name, None, now) or now
        for at in quiet or addresses:
            page = Page(person=name, destination=at, news=News.BULLETIN, bulletin=bulletin, owed_at=owed_at)
            owe(tx, page, News.BULLETIN)


def delivered(tx: Session, sent: Sequence[Page], where: str, now: datetime) -> None:
    for page in sent:
        page.sent_at, page.error, page.failing_since = now, None, None
        news = f"{'still ' * page.is_reminder}{page.news}"
        note(
            tx,
            page,
            f"{'Rang' if page.destination == PHONE else 'Paged'} {page.person} ({news}) {where}.",
            now,
        )


def not_delivered(tx: Session, failed: Sequence[Page], why: str, now: datetime, *, for_good: bool) -> None:
    fresh = [page for page in failed if for_good or page.error is None]
    for page in fresh:
        note(tx, page, why, now)
    for page in failed:
        page.failures, page.error, page.failing_since = page.failures + 1, why, page.failing_since or now
        page.sent_at = now if for_good else None
    alerts = {page.incident_id for page in fresh if page.news.is_alert}
    enqueue_each(tx, Kind.ESCALATE, alerts, now if for_good else now + FAILED_AFTER)


def note(tx: Session, page: Page, text: str, now: datetime) -> None:
    if page.incident_id:
        incidents.note(tx, page.incident_id, now, text)
