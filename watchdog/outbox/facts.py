"""What a message about incidents is made from, as things stand when it is sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.call import Direction, Origin
from watchdog.core.incident import FELT_BY_CALLERS, Concern
from watchdog.core.observation import Check
from watchdog.core.vitals import Topic
from watchdog.outbox.storms import Bundle
from watchdog.store import backlog, calls, incidents, pages, readings
from watchdog.store.incidents import Incident
from watchdog.store.pages import Page

BEFORE_IT_WAS_NOTICED = timedelta(minutes=30)


@dataclass(frozen=True)
class Facts:
    settings: Settings
    now: datetime
    page: Page
    incidents: Sequence[Incident]  # several in a summary
    is_summary: bool
    link: str | None
    affected: int | None  # None where callers would notice nothing
    to_ring_back: int
    still_open: int  # in this storm, of the incidents that this destination hears of
    ends: tuple[str, ...]


def gather(tx: Session, settings: Settings, bundle: Bundle, link: str | None, now: datetime) -> Facts:
    page, ids = bundle.pages[0], {each.incident_id for each in bundle.pages}
    still_open = pages.incidents_in(tx, page.batch, open_only=True)
    about = incidents.by_id(tx, ids.union(still_open) if bundle.is_summary and page.news.is_alert else ids)
    is_felt = page.news.is_alert and about[0].concern in FELT_BY_CALLERS
    waiting = backlog.count_open(tx) if page.news.is_end else {}
    return Facts(
        settings=settings,
        now=now,
        page=page,
        incidents=about,
        is_summary=bundle.is_summary and len(about) > 1,
        link=link,
        affected=sum(callers_affected(tx, each, now) for each in about) if is_felt else None,
        to_ring_back=sum(waiting.get(line, 0) for line in {each.line for each in about}),
        still_open=len(still_open),
        ends=tuple(
            pages.finished_threads(tx, page.batch, [each.id for each in about]) if page.news.is_end else ()
        ),
    )


def callers_affected(tx: Session, incident: Incident, now: datetime) -> int:
    """Those whom a log shows. A caller whom the carrier turned away leaves no trace."""
    start, end = incident.since - BEFORE_IT_WAS_NOTICED, incident.closed_at or now
    if any(each.check is Check.TOOL for each in incident.symptoms):
        uses = readings.latest(
            tx, incident.line, Topic.TOOL, incident.subject, since=start, until=end, limit=10_000
        )
        return sum(each.mark.is_bad for each in uses)
    rows = calls.between(tx, incident.line, start, end)
    rang_in = [
        row
        for row in rows
        if row.origin is Origin.CUSTOMER and not row.part_of and row.facts.direction is not Direction.OUTBOUND
    ]
    if incident.concern is not Concern.ANSWERING:
        return len(backlog.misses(tx, [row.id for row in rang_in]))
    after = max((row.at for row in rang_in if row.proves_life and row.at < incident.since), default=None)
    return sum(row.proves_life is False and (after is None or row.at > after) for row in rang_in)
