"""When many lines fail together, each address gets the first page at once, and after that summaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.core.incident import STORM_OF, News
from watchdog.store import pages
from watchdog.store.incidents import Incident
from watchdog.store.pages import PHONE, Page

LULL, LONGEST_GATHERING = timedelta(seconds=90), timedelta(minutes=5)
SHORTEST_GAP, LONGEST_GAP = timedelta(minutes=15), timedelta(minutes=30)  # between summaries


@dataclass(frozen=True)
class Bundle:
    """The pages that go out as one message."""

    pages: Sequence[Page]
    due_at: datetime
    is_summary: bool = False


def own_thread(incident: Incident) -> str:
    return f"watchdog-{incident.id}-{incident.opened_at:%Y%m%d%H%M%S}"


def storm_thread(tx: Session, incident: Incident) -> str:
    return f"{own_thread(tx.get_one(Incident, incident.storm))}-all"


def next_bundle(tx: Session, waiting: Sequence[Page], now: datetime) -> Bundle:
    """Only an incident's earliest page may go, so that no recovery overtakes its alert."""
    earliest = {page.incident_id: page for page in reversed(waiting)}
    by_news: dict[News, list[Page]] = {}
    for page in sorted(earliest.values(), key=lambda each: each.id):
        by_news.setdefault(page.news, []).append(page)
    return min((_bundle(tx, same) for same in by_news.values()), key=lambda each: max(each.due_at, now))


def _bundle(tx: Session, same: Sequence[Page]) -> Bundle:
    first = same[0]
    if first.incident_id is None or len(pages.incidents_in(tx, first.batch, open_only=False)) == 1:
        return Bundle([first], first.owed_at)
    began_at, _ = pages.sent_between(tx, first.batch, first.news)
    if began_at is None:
        # Somebody who is rung, or told who has it, should not hear the rest a minute later.
        at_once = len(same) > 1 and (first.destination == PHONE or first.news is News.ACKNOWLEDGED)
        return Bundle(same if at_once else [first], first.owed_at, is_summary=at_once)

    due_at = min(same[-1].owed_at + LULL, first.owed_at + LONGEST_GATHERING)
    is_raging = len(pages.incidents_in(tx, first.batch, open_only=True)) >= STORM_OF
    thread = storm_thread(tx, tx.get_one(Incident, first.incident_id))
    _, summed_up_at = pages.sent_between(tx, first.batch, first.news, thread)
    if summed_up_at and is_raging:
        due_at = max(due_at, summed_up_at + min(max(summed_up_at - began_at, SHORTEST_GAP), LONGEST_GAP))
    return Bundle(same, due_at, is_summary=len(same) > 1 or is_raging)
