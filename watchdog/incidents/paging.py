"""Who is owed a page about an incident."""

from collections.abc import Iterable
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.incident import News
from watchdog.jobs.context import Context
from watchdog.outbox.pages import owe
from watchdog.store import pages
from watchdog.store.incidents import Incident
from watchdog.store.pages import Page


def page_on_call(tx: Session, settings: Settings, incident: Incident, now: datetime) -> datetime | None:
    """Owe the pages of every step that is due in this round, and return when the next step is."""
    if incident.diagnosis.severity is not incident.round_severity:
        return None  # it has eased, and those who were told hear next of its end
    steps, news = settings.steps_for(settings.lines[incident.line]), News(incident.round_severity)
    due = [
        (incident.round_began_at + step.after, step) for step in (steps if news is News.DOWN else steps[:1])
    ]
    # Somebody who is to be rung is at least written to.
    people = [person for due_at, step in due if due_at <= now for person in (*step.notify, *step.call)]
    places = ((person, place) for person in people for place in range(len(settings.people[person].notify)))
    _owe_once(tx, incident, news, places, now)
    return min((due_at for due_at, _ in due if due_at > now), default=None)


def page_the_end(tx: Session, incident: Incident, news: News, now: datetime) -> None:
    told = [(page.person, page.destination) for page in pages.of_incident(tx, incident.id)]
    _owe_once(tx, incident, news, told, now)


def escalate(context: Context, incident_id: str) -> datetime | None:
    with context.db.write() as tx:
        incident = tx.get(Incident, int(incident_id))
        if incident is None or incident.closed_at or incident.line not in context.settings.lines:
            return None
        return page_on_call(tx, context.settings, incident, context.clock.now())


def _owe_once(
    tx: Session, incident: Incident, news: News, places: Iterable[tuple[str, int]], now: datetime
) -> None:
    earlier = pages.of_incident(tx, incident.id)
    owed = {
        (page.person, page.destination)
        for page in earlier
        if (page.news, page.round) == (news, incident.round)
    }
    for person, place in dict.fromkeys(places):
        if (person, place) not in owed:
            page = Page(
                incident_id=incident.id, round=incident.round, person=person, destination=place, news=news
            )
            owe(tx, page, now)
