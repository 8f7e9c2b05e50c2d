"""What customers' calls showed, a row for each topic, so that a line is judged without reading its calls."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Index, bindparam, delete, func, insert, text
from sqlalchemy import select as select_columns
from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.core.vitals import Mark, Topic, Vital
from watchdog.store.callers import StoredCaller
from watchdog.store.calls import StoredCall
from watchdog.store.columns import partial_index, word_column

SUSPECTS = 1000  # the latest that are looked through


class StoredReading(SQLModel, table=True):
    __tablename__ = "readings"
    __table_args__ = (
        Index("ix_readings_topic", "line", "topic", "subject", "at", "call_id"),
        partial_index("ix_readings_suspect", "line", "at", where="suspect"),
    )

    call_id: int = Field(primary_key=True, foreign_key="calls.id", ondelete="CASCADE")
    place: int = Field(primary_key=True)
    line: str
    at: datetime
    backfilled: bool
    topic: Topic = word_column(Topic)
    subject: str
    mark: Mark = word_column(Mark)
    ms: int | None = None
    suspect: bool  # live, and failed or perhaps slow


class Reading(NamedTuple):
    at: datetime
    mark: Mark
    ms: int | None = None
    caller: str | None = None  # None if withheld, or since forgotten
    backfilled: bool = False


_ROW = StoredReading
_INSERT = insert(_ROW)
_CLEAR = delete(_ROW).where(col(_ROW.call_id).in_(bindparam("ids", expanding=True)))
_OF_TOPIC = (
    col(_ROW.line) == bindparam("line"),
    col(_ROW.topic) == bindparam("topic"),
    col(_ROW.subject) == bindparam("subject"),
    col(_ROW.at).between(bindparam("since"), bindparam("until")),
)
_LATEST = (
    select_columns(col(_ROW.at), col(_ROW.mark), col(_ROW.ms), col(StoredCaller.number), col(_ROW.backfilled))
    .outerjoin(StoredCaller, col(StoredCaller.call_id) == _ROW.call_id)
    .where(*_OF_TOPIC)
    .order_by(col(_ROW.at).desc(), col(_ROW.call_id).desc())
    .limit(bindparam("limit"))
)
_SUSPECTED = (
    select(_ROW.topic, _ROW.subject, _ROW.at)
    .where(_ROW.line == bindparam("line"), col(_ROW.at) >= bindparam("since"), text("suspect"))
    .order_by(col(_ROW.at).desc())
    .limit(SUSPECTS)
    .subquery()
)
_SUSPECTS = (
    select_columns(_SUSPECTED.c.topic, _SUSPECTED.c.subject)
    .group_by(_SUSPECTED.c.topic, _SUSPECTED.c.subject)
    .having(func.count() >= bindparam("at_least"), func.max(_SUSPECTED.c.at) >= bindparam("lately"))
)


def replace(tx: Session, call_ids: Collection[int], found: Sequence[tuple[StoredCall, list[Vital]]]) -> None:
    tx.connection().execute(_CLEAR, {"ids": list(call_ids)})
    rows = [
        {"call_id": call.id, "place": place, "line": call.line, "at": call.at, "backfilled": call.is_history}
        | {"suspect": vital.is_suspect and not call.is_history, **vars(vital)}
        for call, vitals in found
        for place, vital in enumerate(vitals)
    ]
    if rows:
        tx.connection().execute(_INSERT, rows)


def latest(
    tx: Session, line: str, topic: Topic, subject: str = "", *, since: datetime, until: datetime, limit: int
) -> list[Reading]:
    """Oldest first."""
    asked = {"line": line, "topic": topic, "subject": subject, "since": since, "until": until, "limit": limit}
    return list(map(Reading._make, reversed(tx.connection().execute(_LATEST, asked).all())))


def subjects(tx: Session, line: str, topic: Topic, since: datetime) -> Sequence[str]:
    query = select(_ROW.subject).where(_ROW.line == line, _ROW.topic == topic, _ROW.at >= since)
    return tx.exec(query.distinct()).all()


def first_at(
    tx: Session, line: str, topic: Topic, subject: str, since: datetime, until: datetime
) -> datetime | None:
    asked = {"line": line, "topic": topic, "subject": subject, "since": since, "until": until}
    return tx.connection().execute(select(func.min(_ROW.at)).where(*_OF_TOPIC), asked).scalar()


def suspects(
    tx: Session, line: str, since: datetime, *, lately: datetime, at_least: int
) -> set[tuple[Topic, str]]:
    """The topics, with their subjects, in which so many calls failed or may have been slow, one lately."""
    asked = {"line": line, "since": since, "lately": lately, "at_least": at_least}
    return {(topic, subject) for topic, subject in tx.connection().execute(_SUSPECTS, asked)}
