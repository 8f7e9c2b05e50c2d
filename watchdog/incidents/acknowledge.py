"""A named person takes an incident on, which stops its escalation."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.incidents.paging import tell_who_has_it
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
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
    incident.acked_by, incident.owner_is_listed = by, by in settings.people
    incident.paged_at, incident.repeats = now, 0
    incidents.note(tx, incident.id, now, f"Acknowledged by {settings.name_of(by)} {how}.")
    tell_who_has_it(tx, settings, incident, now)
    enqueue(tx, Kind.ESCALATE, incident.id, now)


def up_for_taking(about: Sequence[Incident], by: str) -> list[Incident]:
    """One incident can be taken over. Of several, those that somebody has are left with them."""
    return [
        each
        for each in about
        if not each.closed_at and each.acked_by != by and not (each.acked_by and about[1:])
    ]


def on_call_among(settings: Settings, person: str, about: Iterable[Incident]) -> list[Incident]:
    lines = settings.lines
    return [each for each in about if each.line in lines and person in settings.on_call_for(lines[each.line])]


def opened_by(
    tx: Session, settings: Settings, scope: str, token: str, now: datetime, *, open_only: bool = True
) -> tuple[str, Sequence[Incident]] | None:
    """Whose link this is, and the incidents that their page spoke of, while they are on call for those."""
    page_id = links.subject_of(tx, scope, token, now)
    if not (
        page_id and (page := tx.get(Page, int(page_id))) and (first := tx.get(Incident, page.incident_id))
    ):
        return None
    about = [first]
    if page.thread == storm_thread(tx, first):
        about = list(incidents.by_id(tx, pages.incidents_in(tx, page.batch, open_only=open_only))) or about
    theirs = on_call_among(settings, page.person, about)
    return (page.person, theirs) if theirs else None
