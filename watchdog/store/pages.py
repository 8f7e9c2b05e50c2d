"""Who is owed what. A page gets its words, and its address, when it is sent."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import UniqueConstraint, func
from sqlmodel import Field, Session, col, select

from watchdog.core.incident import News
from watchdog.store.columns import word_column
from watchdog.store.row import Row


class Page(Row, table=True):
    __tablename__ = "pages"
    __table_args__ = (UniqueConstraint("incident_id", "person", "destination", "news", "round"),)

    incident_id: int = Field(foreign_key="incidents.id", ondelete="CASCADE")
    round: int
    person: str
    destination: int  # a place in the person's `notify` list, so that a corrected address takes effect
    news: News = word_column(News)
    sent_at: datetime | None = Field(default=None, index=True)


def of_incident(tx: Session, incident_id: int) -> Sequence[Page]:
    return tx.exec(select(Page).where(Page.incident_id == incident_id).order_by(col(Page.id))).all()


def count_unsent(tx: Session) -> int:
    return tx.exec(select(func.count()).where(col(Page.sent_at).is_(None))).one()
