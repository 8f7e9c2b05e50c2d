"""The error log. An error's text is a caller's detail: it expires, and can be erased."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Index, bindparam, delete, exists, func, update
from sqlalchemy import select as select_columns
from sqlalchemy.orm import aliased
from sqlmodel import Field, Session, col, select

from watchdog.core.error_log import UNTOLD, ErrorKind, Mishap, Path
from watchdog.core.vitals import Topic
from watchdog.store.columns import partial_index, word_column
from watchdog.store.row import Row


class LoggedError(Row, table=True):
    __tablename__ = "errors"
    __table_args__ = (
        Index("ix_errors_line", "line", "at"),
        Index("ix_errors_step", "line", "step", "at"),
        partial_index("ix_errors_key", "key", "line", where="key IS NOT NULL"),
        partial_index("ix_errors_vendor_id", "vendor_id", where="vendor_id IS NOT NULL"),
        partial_index("ix_errors_text", "seen_at", where="text IS NOT NULL"),
    )

    line: str
    at: datetime
    seen_at: datetime
    step: str
    kind: ErrorKind = word_column(ErrorKind)
    path: Path = word_column(Path)
    status: int | None = None  # HTTP
    fingerprint: str
    text: str | None = None
    vendor_id: str | None = None  # of its call

    # Of an error in a call's record.
    call_id: int | None = Field(default=None, index=True, foreign_key="calls.id", ondelete="CASCADE")
    topic: Topic | None = word_column(Topic, default=None)
    backfilled: bool = False

    # Of a pushed one.
    key: str | None = None  # the same for each report of it
    worked_at: datetime | None = None  # when its step next succeeded

    @classmethod
    def of(cls, mishap: Mishap, line: str, at: datetime, seen_at: datetime) -> "LoggedError":
        return cls(
            line=line,
            at=at,
            seen_at=seen_at,
            step=mishap.step,
            kind=mishap.kind,
            path=mishap.path,
            status=mishap.status,
            fingerprint=mishap.fingerprint,
            text=mishap.kept_text,
        )


_ROW = LoggedError
_PUSHED = col(_ROW.topic).is_(None)
_NEWEST_FIRST = select(_ROW).order_by(col(_ROW.at).desc(), col(_ROW.id).desc())
_CLEAR = delete(_ROW).where(col(_ROW.call_id).in_(bindparam("ids", expanding=True)))
_OTHER = aliased(_ROW)
_IS_ECHO = exists().where(
    *(getattr(_OTHER, name) == getattr(_ROW, name) for name in ("line", "vendor_id", "step")),
    col(_OTHER.topic).is_(None),
)
_DROP_ECHOES = delete(_ROW).where(
    col(_ROW.vendor_id).in_(bindparam("ids", expanding=True)), ~_PUSHED, _IS_ECHO
)
_COUNTS = col(_ROW.path).not_in(UNTOLD)
# An agent that tries a tool five times has failed one caller.
_TIMES = func.count(func.distinct(func.coalesce(_ROW.call_id, -col(_ROW.id))))


def clear_calls(tx: Session, call_ids: Collection[int]) -> None:
    tx.connection().execute(_CLEAR, {"ids": list(call_ids)})


def drop_echoes(tx: Session, vendor_ids: Collection[str]) -> None:
    """Where a workflow and a call's record tell of the same step, keep the workflow's: it knows why."""
    tx.flush()
    tx.connection().execute(_DROP_ECHOES, {"ids": list(vendor_ids)})


def with_key(tx: Session, line: str, key: str) -> LoggedError | None:
    query = select(_ROW).where(_ROW.key == key, _ROW.line == line).order_by(col(_ROW.id).desc())
    return tx.exec(query.limit(1)).first()


def last_pushed(
    tx: Session, line: str, step: str, *, since: datetime, limit: int = 1
) -> Sequence[LoggedError]:
    """Newest first, of those that count towards a page."""
    return tx.exec(_NEWEST_FIRST.where(*_of_step(line, None, step, since)).limit(limit)).all()


def last_of_tool(tx: Session, line: str, tool: str, *, since: datetime) -> LoggedError | None:
    return tx.exec(_NEWEST_FIRST.where(*_of_step(line, Topic.TOOL, tool, since)).limit(1)).first()


def pushed_steps(tx: Session, line: str, since: datetime) -> Sequence[str]:
    query = select(_ROW.step).where(_ROW.line == line, _ROW.at >= since, _PUSHED, _COUNTS)
    return tx.exec(query.distinct().order_by(_ROW.step)).all()


def first_pushed_at(tx: Session, line: str, since: datetime) -> datetime | None:
    return tx.exec(select(func.min(_ROW.at)).where(_ROW.line == line, _ROW.at >= since, _PUSHED)).one()


def repeats(
    tx: Session, line: str, topic: Topic, step: str | None, *, since: datetime, at_least: int
) -> list[tuple[LoggedError, int]]:
    """Of live calls' errors: one of each that came so often, with the number of calls that had it."""
    query = select(func.max(_ROW.id), _TIMES).where(
        *_of_step(line, topic, step, since), ~col(_ROW.backfilled)
    )
    query = query.where(col(_ROW.path) != Path.FALLBACK).group_by(col(_ROW.step), col(_ROW.fingerprint))
    query = query.having(at_least <= _TIMES).order_by(col(_ROW.step), col(_ROW.fingerprint))
    return [(tx.get_one(_ROW, row_id), times) for row_id, times in tx.exec(query)]


def daily_counts(tx: Session, error: LoggedError, start: datetime, end: datetime) -> Sequence[int]:
    """Of errors like this one, for the days that had any."""
    same = (*_of_step(error.line, error.topic, error.step, start), col(_ROW.fingerprint) == error.fingerprint)
    return tx.exec(select(_TIMES).where(*same, _ROW.at < end).group_by(func.date(_ROW.at))).all()


def kinds_since(
    tx: Session, lines: Collection[str], start: datetime
) -> Iterator[tuple[str, datetime, ErrorKind]]:
    query = select_columns(col(_ROW.line), col(_ROW.at), col(_ROW.kind))
    return iter(tx.connection().execute(query.where(col(_ROW.line).in_(lines), col(_ROW.at) >= start)))


def latest(tx: Session, lines: Collection[str], since: datetime, limit: int) -> Sequence[LoggedError]:
    return tx.exec(_NEWEST_FIRST.where(col(_ROW.line).in_(lines), _ROW.at >= since).limit(limit)).all()


def follow_rename(tx: Session, old: str, new: str) -> None:
    tx.exec(update(_ROW).where(col(_ROW.line) == old).values(line=new))


def _of_step(line: str, topic: Topic | None, step: str | None, since: datetime) -> list[ColumnElement[bool]]:
    terms = [col(_ROW.line) == line, col(_ROW.at) >= since, col(_ROW.topic) == topic, _COUNTS]
    return [*terms, col(_ROW.step) == step] if step else terms
