"""Who is owed what. A page gets its words, and its address, when it is sent."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Index, func
from sqlmodel import Field, Session, col, select

from watchdog.core.incident import Bulletin, News
from watchdog.core.probe import Pickup
from watchdog.store.columns import json_column, word_column
from watchdog.store.incidents import Incident
from watchdog.store.row import Row

PHONE = -1


class Page(Row, table=True):
    __tablename__ = "pages"
    __table_args__ = (Index("ix_pages_batch", "batch", "sent_at"),)

    incident_id: int | None = Field(default=None, index=True, foreign_key="incidents.id", ondelete="CASCADE")
    round: int = 0
    person: str
    destination: int  # PHONE, or a place in the person's `notify` list, so that a correction takes effect
    news: News = word_column(News)
    sent_at: datetime | None = Field(default=None, index=True)  # or given up, if it has an error
    owed_at: datetime
    step: int = 0  # of the escalation
    batch: str = ""  # those that one job sends, in order, and may sum up
    is_reminder: bool = False
    bulletin: Bulletin | None = json_column(Bulletin, default=None)

    thread: str | None = None  # the key under which it went, by which a pager closes it
    token: str | None = None  # of its link
    failures: int = 0
    failing_since: datetime | None = None
    error: str | None = None
    dialled_at: datetime | None = None
    call_sid: str | None = None
    pickup: Pickup | None = word_column(Pickup, default=None)

    @property
    def place(self) -> tuple[str, int]:
        return self.person, self.destination

    @property
    def was_delivered(self) -> bool:
        return self.sent_at is not None and self.error is None


_UNSENT = col(Page.sent_at).is_(None)
_IN_ORDER = select(Page).order_by(col(Page.id))
_OF_OPEN_INCIDENT = (col(Incident.id) == Page.incident_id) & col(Incident.closed_at).is_(None)


def of_incident(tx: Session, incident_id: int) -> Sequence[Page]:
    return tx.exec(_IN_ORDER.where(Page.incident_id == incident_id)).all()


def by_id(tx: Session, ids: Sequence[int]) -> Sequence[Page]:
    return tx.exec(_IN_ORDER.where(col(Page.id).in_(ids))).all()


def of_call(tx: Session, page: Page) -> Sequence[Page]:
    return tx.exec(_IN_ORDER.where(Page.batch == page.batch, Page.call_sid == page.call_sid)).all()


def waiting_in(tx: Session, batch: str) -> Sequence[Page]:
    return tx.exec(_IN_ORDER.where(Page.batch == batch, _UNSENT)).all()


def waiting(tx: Session) -> Sequence[Page]:
    return tx.exec(_IN_ORDER.where(_UNSENT)).all()


def sent_between(
    tx: Session, batch: str, news: News, thread: str | None = None
) -> tuple[datetime | None, datetime | None]:
    """When such news first and last went out."""
    query = select(func.min(Page.sent_at), func.max(Page.sent_at)).where(
        Page.batch == batch, Page.news == news
    )
    return tx.exec(query.where(Page.thread == thread) if thread else query).one()


def incidents_in(tx: Session, batch: str, *, open_only: bool) -> Sequence[int | None]:
    query = select(Page.incident_id).where(Page.batch == batch).distinct()
    return tx.exec(query.join(Incident, _OF_OPEN_INCIDENT) if open_only else query).all()


def finished_threads(tx: Session, batch: str, incident_ids: Sequence[int]) -> list[str]:
    """Those that these incidents went out under, and that no open incident shares."""
    threads = select(Page.thread).where(Page.batch == batch, col(Page.news).in_([News.DOWN, News.DEGRADED]))
    theirs = tx.exec(threads.where(col(Page.incident_id).in_(incident_ids)).distinct()).all()
    shared = tx.exec(threads.join(Incident, _OF_OPEN_INCIDENT).distinct()).all()
    return [thread for thread in theirs if thread and thread not in shared]


def was_announced(tx: Session, bulletin: Bulletin, since: datetime) -> bool:
    query = select(Page.id).where(
        col(Page.incident_id).is_(None), Page.owed_at >= since, Page.bulletin == bulletin
    )
    return tx.exec(query.limit(1)).first() is not None


def any_ring_waiting(tx: Session, owed_since: datetime) -> bool:
    query = select(Page.id).where(_UNSENT, Page.destination == PHONE, Page.owed_at >= owed_since)
    return tx.exec(query.limit(1)).first() is not None


def count_unsent(tx: Session, now: datetime) -> int:
    return tx.exec(select(func.count()).where(_UNSENT, Page.owed_at <= now)).one()


def count_failures(tx: Session) -> int:
    return tx.exec(select(func.coalesce(func.sum(Page.failures), 0))).one()


def undeliverable_since(tx: Session) -> datetime | None:
    """The first try of the oldest alert that has failed, reached nobody, and is still wanted."""
    alerts = (
        select(func.min(Page.owed_at))
        .join(Incident, _OF_OPEN_INCIDENT & (col(Incident.round) == Page.round))
        .where(col(Incident.acked_by).is_(None))
        .group_by(col(Page.incident_id))
        .having(func.count(col(Page.error)) > 0)
        .having(func.count().filter(~_UNSENT & col(Page.error).is_(None)) == 0)
    )
    return min(tx.exec(alerts), default=None)
