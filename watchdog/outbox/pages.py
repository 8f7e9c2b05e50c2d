"""Send what is owed to one destination about one topic: in order, and summed up where it is much."""

from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.errors import OutsideError
from watchdog.core.incident import News
from watchdog.jobs import receipts
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import key
from watchdog.outbox.facts import gather
from watchdog.outbox.message import Message
from watchdog.outbox.notify import notify
from watchdog.outbox.owed import delivered, not_delivered, note
from watchdog.outbox.ring import RING_SCOPE, ring
from watchdog.outbox.storms import Bundle, next_bundle, own_thread, storm_thread
from watchdog.outbox.wording import word
from watchdog.store import incidents, links, pages
from watchdog.store.incidents import Incident
from watchdog.store.pages import PHONE, Page

PAGE_SCOPE = "page"


def send_pages(context: Context, batch: str) -> datetime | None:
    receipts.catch_up(context, key(Kind.SEND_PAGE, batch))
    with context.db.write() as tx:
        now = context.clock.now()
        if not (waiting := _still_wanted(tx, context.settings, batch, now)):
            return None
        if (bundle := next_bundle(tx, waiting, now)).due_at > now:
            return bundle.due_at
        link = _sign(tx, context, bundle)
    with context.db.read() as tx:
        message = _message(tx, context.settings, bundle, link, now)
    if bundle.pages[0].destination == PHONE:
        ring(context, bundle.pages, message, link)
    else:
        _write(context, bundle, message)
    return context.clock.now() if len(waiting) > len(bundle.pages) else None


def _still_wanted(tx: Session, settings: Settings, batch: str, now: datetime) -> list[Page]:
    waiting = pages.waiting_in(tx, batch)
    about = {each.id: each for each in incidents.by_id(tx, {page.incident_id for page in waiting})}
    wanted = []
    for page in waiting:
        if why := _why_not(settings, page, about.get(page.incident_id or 0)):
            note(tx, page, f"A page to {page.person} was not sent: {why}.", now)
            links.revoke(tx, _scope(page), str(page.id))
            tx.delete(page)
        else:
            wanted.append(page)
    return wanted


def _why_not(settings: Settings, page: Page, incident: Incident | None) -> str | None:
    if not _still_exists(settings, page):
        return "that destination has left the config"
    if incident is None:
        return None
    if incident.is_held and page.news.is_alert:
        return "the line's pages were held back"
    only_nags = page.is_reminder or page.destination == PHONE
    if incident.closed_at and (only_nags or page.news is News.ACKNOWLEDGED):
        return "the incident was over"
    if only_nags and incident.acked_by and incident.paged_at and page.owed_at < incident.paged_at:
        return "it had been acknowledged"
    return None


def _still_exists(settings: Settings, page: Page) -> bool:
    if (person := settings.people.get(page.person)) is None:
        return False
    return (
        settings.can_ring(page.person) if page.destination == PHONE else page.destination < len(person.notify)
    )


def _sign(tx: Session, context: Context, bundle: Bundle) -> str | None:
    """Settle the message's thread before it can arrive, and return its link, if it is to have one."""
    first, origin = bundle.pages[0], context.settings.public_url
    if first.incident_id:
        incident = tx.get_one(Incident, first.incident_id)
        thread = storm_thread(tx, incident) if bundle.is_summary else own_thread(incident)
        for page in bundle.pages:
            page.thread = thread
    if not (origin and context.serving and (first.news.is_alert or first.news is News.ACKNOWLEDGED)):
        return None
    first.token = first.token or links.issue(
        tx, _scope(first), str(first.id), context.clock.now() + links.IN_A_MESSAGE_LASTS
    )
    return f"{origin}/{_scope(first)}/{first.token}"


def _scope(page: Page) -> str:
    return RING_SCOPE if page.destination == PHONE else PAGE_SCOPE


def _message(tx: Session, settings: Settings, bundle: Bundle, link: str | None, now: datetime) -> Message:
    first = bundle.pages[0]
    if first.bulletin:
        thread = f"watchdog-{first.news}-{first.owed_at:%Y%m%d%H%M%S}"
        return Message(first.news, first.bulletin.title, first.bulletin.body, thread)
    return word(gather(tx, settings, bundle, link, now))


def _write(context: Context, bundle: Bundle, message: Message) -> None:
    first, ids = bundle.pages[0], [page.id for page in bundle.pages]
    address = context.settings.people[first.person].notify[first.destination]
    try:
        service = notify(address.get_secret_value(), message, to=first.person)
    except OutsideError as error:
        with context.db.write() as tx:
            for_good = first.news is News.TEST
            # Those behind it are stuck as well, and their incidents must go on to somebody else.
            stuck = pages.by_id(tx, ids) if first.bulletin else pages.waiting_in(tx, first.batch)
            not_delivered(tx, stuck, str(error), context.clock.now(), for_good=for_good)
        if not for_good:
            raise
        return
    where = f"at their {service} address" + ", in a summary" * bundle.is_summary
    sent_at = context.clock.now()

    def receipt(tx: Session) -> None:
        delivered(tx, pages.by_id(tx, ids), where, sent_at)
        for page in pages.waiting_in(tx, first.batch):
            page.error = page.failing_since = None

    receipts.record(context, key(Kind.SEND_PAGE, first.batch), receipt)
