"""A named person takes an incident on, which stops its escalation."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.incidents.paging import page_people, tell_who_has_it
from watchdog.outbox.storms import storm_thread
from watchdog.store import incidents, links, pages
from watchdog.store.incidents import Incident
from watchdog.store.pages import Page


def acknowledge(
    tx: Session, settings: Settings, incident: Incident, by: str, how: str, now: datetime
) -> None:
    """`how` continues "Acknowledged by NAME". Somebody else may take it over."""
    if incident.closed_at or incident.acked_by == by:
        return
    incident.acked_by, incident.paged_at, incident.repeats = by, now, 0
    incidents.note(tx, incident.id, now, f"Acknowledged by {settings.name_of(by)} {how}.")
    tell_who_has_it(tx, settings, incident, now)
    page_people(tx, settings, incident, now)


def opened_by(
    tx: Session, settings: Settings, scope: str, token: str, now: datetime
) -> tuple[str, Sequence[Incident]] | None:
    """Whose link this is, and the incidents that their page spoke of, while they are on call for those."""
    page_id = links.subject_of(tx, scope, token, now)
    if not (
        page_id and (page := tx.get(Page, int(page_id))) and (first := tx.get(Incident, page.incident_id))
    ):
        return None
    about = [first]
    if page.thread == storm_thread(tx, first):
        about = list(incidents.by_id(tx, pages.incidents_in(tx, page.batch, open_only=True))) or about
    lines = settings.lines
    theirs = [
        each for each in about if each.line in lines and page.person in settings.on_call_for(lines[each.line])
    ]
    return (page.person, theirs) if theirs else None
