"""Who is owed a page about an incident."""

from collections.abc import Iterable
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.incident import News, Severity
from watchdog.jobs.context import Context
from watchdog.outbox.pages import owe
from watchdog.store import pages
from watchdog.store.incidents import Incident


def page_on_call(tx: Session, settings: Settings, incident: Incident, now: datetime) -> datetime | None:
    """Owe the pages of every step that is due, and return when the next step is."""
    steps = settings.steps_for(settings.lines[incident.line])
    if incident.diagnosis.severity is Severity.DOWN:
        news, began_at = News.DOWN, incident.down_at or now
    elif incident.down_at is None:
        news, began_at, steps = News.DEGRADED, incident.opened_at, steps[:1]
    else:
        return None  # it has eased, and those who were told hear next of its end
    # Somebody who is to be rung is at least written to.
    people = [
        person for step in steps if began_at + step.after <= now for person in (*step.notify, *step.call)
    ]
    places = ((person, place) for person in people for place in range(len(settings.people[person].notify)))
    _owe_once(tx, incident, news, places, now)
    return min((began_at + step.after for step in steps if began_at + step.after > now), default=None)


def page_recovery(tx: Session, incident: Incident, now: datetime) -> None:
    told = [(page.person, page.destination) for page in pages.of_incident(tx, incident.id)]
    _owe_once(tx, incident, News.RECOVERED, told, now)


def escalate(context: Context, incident_id: str) -> datetime | None:
    with context.db.write() as tx:
        incident = tx.get(Incident, int(incident_id))
        if incident is None or incident.closed_at or incident.line not in context.settings.lines:
            return None
        return page_on_call(tx, context.settings, incident, context.clock.now())


def _owe_once(
    tx: Session, incident: Incident, news: News, places: Iterable[tuple[str, int]], now: datetime
) -> None:
    owed = {
        (page.person, page.destination) for page in pages.of_incident(tx, incident.id) if page.news is news
    }
    for person, destination in dict.fromkeys(places):
        if (person, destination) not in owed:
            owe(tx, incident.id, person, destination, news, now)
