"""A page, from being owed to being sent."""

from datetime import datetime

from sqlmodel import Session

from watchdog.core.errors import OutsideError
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.outbox.notify import notify
from watchdog.outbox.wording import word
from watchdog.store import incidents
from watchdog.store.incidents import Incident
from watchdog.store.pages import Page


def owe(tx: Session, page: Page, now: datetime) -> None:
    page.insert(tx)
    # The lane keeps a recovery behind its alert, while a message that is refused holds up no other incident.
    peer = f"{page.person}/{page.destination}"
    enqueue(tx, Kind.SEND_PAGE, page.id, now, peer=peer, lane=f"{page.incident_id}/{peer}")


def send_page(context: Context, page_id: str) -> None:
    with context.db.read() as tx:
        page = tx.get_one(Page, int(page_id))
        incident = tx.get_one(Incident, page.incident_id)
    if page.sent_at:
        return
    person = context.settings.people.get(page.person)
    if person is None or not person.notify:
        raise OutsideError(f"{page.person} no longer has a notify address in the config.", temporary=False)
    address = person.notify[min(page.destination, len(person.notify) - 1)]
    message = word(page.news, incident, context.settings.lines.get(incident.line), context.clock.now())
    service = notify(address.get_secret_value(), message, to=page.person)
    with context.db.write() as tx:
        now = tx.get_one(Page, page.id).sent_at = context.clock.now()
        incidents.note(tx, incident.id, now, f"Paged {page.person} ({page.news}) at their {service} address.")
