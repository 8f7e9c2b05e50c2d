"""Deferred work. A row is due, leased, or parked; a finished one is deleted."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache

import sqlalchemy
from sqlalchemy import Executable, Index, bindparam, case, exists, func, or_, update
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.orm import aliased
from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.store.columns import partial_index
from watchdog.store.row import Row

SOON = timedelta(seconds=30)


class Job(Row, table=True):
    __tablename__ = "jobs"
    __table_args__ = (
        Index("ix_jobs_due", "pool", "due_at", "peer"),
        partial_index("ix_jobs_leased", "leased_until", where="leased_until IS NOT NULL"),
    )

    key: str = Field(unique=True)
    kind: str
    subject: str  # an id: the handler reads the rest, and the config, afresh
    pool: str
    peer: str  # the outside party it talks to, or ""
    lane: str | None = Field(default=None, index=True)
    due_at: datetime | None  # empty while it runs, unless it was asked for again meanwhile
    leased_until: datetime | None = None
    leased_by: str | None = None
    attempts: int = 0
    failing_since: datetime | None = None
    parked_at: datetime | None = None
    error: str | None = None
    claimed_at: datetime | None = None


class RestingPeer(SQLModel, table=True):
    __tablename__ = "resting_peers"

    peer: str = Field(primary_key=True)
    until: datetime


_new = insert(Job)
_UPSERT = _new.on_conflict_do_update(
    index_elements=["key"],
    set_={
        "due_at": case((col(Job.due_at) < _new.excluded.due_at, Job.due_at), else_=_new.excluded.due_at),
        "parked_at": None,
    },
)
_ahead = aliased(Job)
_FIRST_IN_LANE = ~exists().where(
    col(_ahead.lane) == Job.lane, col(_ahead.id) < Job.id, col(_ahead.parked_at).is_(None)
)
_NOT_RESTING = col(Job.peer).not_in(select(RestingPeer.peer).where(col(RestingPeer.until) > bindparam("now")))
_CLAIMABLE = (
    select(Job)
    .where(
        col(Job.due_at) <= bindparam("now"),
        col(Job.pool) == bindparam("pool"),
        col(Job.peer).not_in(bindparam("busy", expanding=True)),
        _NOT_RESTING,
        col(Job.leased_until).is_(None),
        _FIRST_IN_LANE,
    )
    .order_by(col(Job.due_at))
    .limit(bindparam("limit"))
    .with_for_update(skip_locked=True)
)
_NEXT_TIMES = sqlalchemy.select(
    *(
        select(func.min(column)).where(col(column) > bindparam("after")).scalar_subquery()
        for column in (Job.due_at, Job.leased_until, RestingPeer.until)
    )
)
_BY_ID = select(Job).where(col(Job.id).in_(bindparam("ids", expanding=True)))


def put(tx: Session, rows: Sequence[dict[str, object]]) -> None:
    """Add jobs. One that is already there keeps the earlier of the two due times."""
    if rows:
        tx.connection().execute(_UPSERT, rows)
        tx.info["new_job"] = True


def claimable(
    tx: Session, now: datetime, pool: str, *, limit: int, busy: list[str], only: Collection[str] | None
) -> Sequence[Job]:
    """The next jobs of a pool that may start. `busy` holds peers to pass over; `only` holds kinds or keys."""
    query = _CLAIMABLE if only is None else _CLAIMABLE.where(col(Job.kind).in_(only) | col(Job.key).in_(only))
    return tx.exec(query, params={"now": now, "pool": pool, "limit": limit, "busy": busy}).all()


def pools_with_work(tx: Session, now: datetime, pools: Iterable[str]) -> list[str]:
    asked = tuple(pools)
    answers = tx.connection().execute(_any_due_in(asked), {"now": now}).one() if asked else ()
    return [pool for pool, has_work in zip(asked, answers, strict=True) if has_work]


@cache
def _any_due_in(pools: tuple[str, ...]) -> Executable:
    due = col(Job.due_at) <= bindparam("now")
    return sqlalchemy.select(*(exists().where(col(Job.pool) == pool, due) for pool in pools))


def by_id(tx: Session, ids: Collection[int]) -> Sequence[Job]:
    return tx.exec(_BY_ID, params={"ids": list(ids)}).all() if ids else ()


def renew_leases(tx: Session, owner: str, now: datetime, until: datetime) -> None:
    """Extend our own leases, and free those of runners that have died."""
    tx.exec(
        update(Job)
        .where(col(Job.leased_by) == owner, col(Job.leased_until).is_not(None))
        .values(leased_until=until)
    )
    tx.exec(
        update(Job).where(col(Job.leased_until) <= now).values(due_at=now, leased_until=None, leased_by=None)
    )


def rest_peer(tx: Session, peer: str, until: datetime) -> None:
    resting = tx.get(RestingPeer, peer)
    tx.merge(RestingPeer(peer=peer, until=max(until, resting.until) if resting else until))


def retry_failed(tx: Session, now: datetime) -> None:
    failed = update(Job).where(col(Job.attempts) > 0, col(Job.leased_until).is_(None))
    tx.exec(failed.values(due_at=now, attempts=0, parked_at=None))


def unpark(tx: Session, lane: str, now: datetime) -> None:
    parked = update(Job).where(col(Job.lane) == lane, col(Job.parked_at).is_not(None))
    tx.exec(parked.values(due_at=now, parked_at=None, failing_since=None))


def next_due_at(tx: Session, after: datetime) -> datetime | None:
    return min(filter(None, tx.connection().execute(_NEXT_TIMES, {"after": after}).one()), default=None)


def any_under_way(tx: Session, now: datetime, awaited: Collection[str], retried: Mapping[str, int]) -> bool:
    """Whether a job is running or due, is of an `awaited` kind, or has one of its `retried` tries left."""
    failing = or_(
        *((col(Job.kind) == kind) & col(Job.attempts).between(1, limit) for kind, limit in retried.items())
    )
    failing &= col(Job.due_at) <= now + SOON
    due = (col(Job.due_at) <= now) & (col(Job.attempts) == 0) & _NOT_RESTING
    waiting = (due | col(Job.kind).in_(awaited) | failing) & col(Job.parked_at).is_(None) & _FIRST_IN_LANE
    query = select(Job.id).where(col(Job.leased_until).is_not(None) | waiting).limit(1)
    return tx.exec(query, params={"now": now}).first() is not None


def any_of(tx: Session, kind: str, first_due_by: datetime | None = None) -> bool:
    query = select(Job.id).where(Job.kind == kind)
    if first_due_by:
        query = query.where(Job.attempts == 0, col(Job.due_at) <= first_due_by)
    return tx.exec(query.limit(1)).first() is not None


def waiting_since(tx: Session, now: datetime) -> dict[str, datetime]:
    """By kind, how long the oldest job has been running, or ready to."""
    ready = (col(Job.due_at) <= now) & col(Job.leased_until).is_(None) & _NOT_RESTING & _FIRST_IN_LANE
    oldest: dict[str, datetime] = {}
    for since, which in ((Job.due_at, ready), (Job.claimed_at, col(Job.leased_until).is_not(None))):
        query = select(Job.kind, func.min(since)).where(which).group_by(Job.kind)
        for kind, at in tx.exec(query, params={"now": now}):
            oldest[kind] = min(at or now, oldest.get(kind, now))
    return oldest


def failing(tx: Session) -> Sequence[Job]:
    return tx.exec(select(Job).where(col(Job.error).is_not(None)).order_by(col(Job.id))).all()
