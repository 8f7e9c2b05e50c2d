"""Deferred work. A row is due, leased, or parked; a finished one is deleted."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy
from sqlalchemy import Executable, Index, bindparam, case, delete, exists, func, or_, update
from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.store.columns import partial_index
from watchdog.store.row import Row, upsert

SOON = timedelta(seconds=30)
URGENT_POOL = "urgent"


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


class Claim(NamedTuple):
    id: int
    key: str
    kind: str
    subject: str
    pool: str
    peer: str
    due_at: datetime
    error: str | None


# Every job passes these statements, so they are built once, and on the table: the ORM would treble the cost.
_JOBS = SQLModel.metadata.tables["jobs"]
_job, _ahead, _new = _JOBS.c, _JOBS.alias().c, upsert(_JOBS)
_UPSERT = _new.on_conflict_do_update(
    index_elements=["key"],
    set_={
        "due_at": case((_job.due_at < _new.excluded.due_at, _job.due_at), else_=_new.excluded.due_at),
        "pool": case((_job.pool == URGENT_POOL, _job.pool), else_=_new.excluded.pool),
        "parked_at": None,
    },
)
_NOW = bindparam("now", type_=_job.due_at.type)
_FIRST_IN_LANE = ~exists().where(_ahead.lane == _job.lane, _ahead.id < _job.id, _ahead.parked_at.is_(None))
_NOT_RESTING = _job.peer.not_in(select(RestingPeer.peer).where(col(RestingPeer.until) > _NOW))
_READY = (_job.due_at <= _NOW) & _job.leased_until.is_(None) & _NOT_RESTING & _FIRST_IN_LANE
_CLAIMABLE = (
    sqlalchemy.select(*(_job[name] for name in Claim._fields))
    .where(_job.pool == bindparam("pool"), _job.peer.not_in(bindparam("busy", expanding=True)), _READY)
    .order_by(_job.due_at)
    .limit(bindparam("limit"))
)
_THIS = _job.id == bindparam("job")
_OURS = _job.leased_by == bindparam("owner")  # not if we stalled past the lease, and another took it over
_LEASE = update(_JOBS).where(_THIS).values(due_at=None, leased_by=bindparam("owner"), claimed_at=_NOW)
_RENEW = update(_JOBS).where(_OURS, _job.leased_until.is_not(None))
_ABANDONED = _job.leased_until <= _NOW
_FREE = update(_JOBS).values(due_at=_NOW, leased_until=None, leased_by=None)
_FREE_ABANDONED, _GIVE_BACK = _FREE.where(_ABANDONED), _FREE.where(_THIS, _OURS)
_DELETE = delete(_JOBS).where(_THIS, _OURS, _job.due_at.is_(None))
_AGAIN_AT = bindparam("again_at", type_=_job.due_at.type)
_RELEASE = (
    update(_JOBS)
    .where(_THIS, _OURS)
    .values(
        due_at=case((_job.due_at > _AGAIN_AT, _AGAIN_AT), else_=func.coalesce(_job.due_at, _AGAIN_AT)),
        pool=case((_job.due_at.is_(None), bindparam("usual_pool")), else_=_job.pool),
        attempts=0,
        **dict.fromkeys(("leased_until", "leased_by", "failing_since", "error")),
    )
)
_NEXT_TIMES = sqlalchemy.select(
    *(
        select(func.min(column)).where(col(column) > bindparam("after")).scalar_subquery()
        for column in (Job.due_at, Job.leased_until, RestingPeer.until)
    )
)
_UNPARK = (
    update(_JOBS)
    .where(_job.lane == bindparam("of_lane"), _job.parked_at.is_not(None))
    .values(due_at=_NOW, parked_at=None, failing_since=None)
)


def put(tx: Session, rows: Sequence[dict[str, Any]]) -> None:
    """Add jobs. One that is already there keeps the earlier of the two due times, and stays urgent."""
    if rows:
        tx.connection().execute(_UPSERT, rows)
        soonest = min(row["due_at"] for row in rows)
        tx.info["new_job"] = min(soonest, tx.info.get("new_job", soonest))


def claimable(
    tx: Session, now: datetime, pool: str, *, limit: int, busy: list[str], only: Collection[str] | None
) -> list[Claim]:
    """The next jobs of a pool that may start. `busy` holds peers to pass over; `only` holds kinds or keys."""
    query = _CLAIMABLE if only is None else _CLAIMABLE.where(_job.kind.in_(only) | _job.key.in_(only))
    asked = {"now": now, "pool": pool, "limit": limit, "busy": busy}
    return list(map(Claim._make, tx.connection().execute(query, asked)))


def lease(tx: Session, claims: Collection[Claim], owner: str, now: datetime, until: datetime) -> None:
    if claims:
        terms = {"owner": owner, "now": now, "leased_until": until}
        tx.connection().execute(_LEASE, [terms | {"job": claim.id} for claim in claims])


def finish(tx: Session, claim: Claim, owner: str, again_at: datetime | None, usual_pool: str) -> None:
    """The job is deleted, unless it is to run again or was asked for meanwhile."""
    which = {"job": claim.id, "owner": owner}
    if again_at or not tx.connection().execute(_DELETE, which).rowcount:
        tx.connection().execute(_RELEASE, which | {"again_at": again_at, "usual_pool": usual_pool})


def outlook(tx: Session, now: datetime, pools: tuple[str, ...]) -> tuple[bool, list[str]]:
    """Whether a runner has died with jobs in hand, and which of the pools have a job that may start."""
    abandoned, *answers = tx.connection().execute(_outlook_of(pools), {"now": now}).one()
    return abandoned, [pool for pool, has_work in zip(pools, answers, strict=True) if has_work]


@cache
def _outlook_of(pools: tuple[str, ...]) -> Executable:
    ready = (exists().where(_job.pool == pool, _READY) for pool in pools)
    return sqlalchemy.select(exists().where(_ABANDONED), *ready)


def renew_leases(tx: Session, owner: str, until: datetime) -> None:
    tx.connection().execute(_RENEW, {"owner": owner, "leased_until": until})


def free_abandoned(tx: Session, now: datetime) -> None:
    tx.connection().execute(_FREE_ABANDONED, {"now": now})


def give_back(tx: Session, job_ids: Collection[int], owner: str, now: datetime) -> None:
    if job_ids:
        tx.connection().execute(_GIVE_BACK, [{"job": each, "owner": owner, "now": now} for each in job_ids])


def space_out(tx: Session, kind: str, now: datetime, times: Iterable[datetime]) -> None:
    """Give the jobs of a kind that are due these times, the longest overdue first."""
    due = select(Job.id).where(Job.kind == kind, col(Job.due_at) <= now).order_by(col(Job.due_at))
    turns = zip(tx.exec(due).all(), times, strict=False)
    if later := [{"job": job_id, "due_at": at} for job_id, at in turns if at > now]:
        tx.connection().execute(update(_JOBS).where(_THIS), later)


def subjects_of(tx: Session, kind: str) -> set[str]:
    return set(tx.exec(select(Job.subject).where(Job.kind == kind)))


def rest_peer(tx: Session, peer: str, until: datetime) -> None:
    resting = tx.get(RestingPeer, peer)
    tx.merge(RestingPeer(peer=peer, until=max(until, resting.until) if resting else until))


def retry_failed(tx: Session, now: datetime) -> None:
    failed = update(Job).where(col(Job.attempts) > 0, col(Job.leased_until).is_(None))
    tx.exec(failed.values(due_at=now, attempts=0, parked_at=None))


def unpark(tx: Session, lane: str, now: datetime) -> None:
    tx.connection().execute(_UNPARK, {"of_lane": lane, "now": now})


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
    oldest: dict[str, datetime] = {}
    for since, which in ((Job.due_at, _READY), (Job.claimed_at, col(Job.leased_until).is_not(None))):
        query = select(Job.kind, func.min(since)).where(which).group_by(Job.kind)
        for kind, at in tx.exec(query, params={"now": now}):
            oldest[kind] = min(at or now, oldest.get(kind, now))
    return oldest


def failing(tx: Session) -> Sequence[Job]:
    return tx.exec(select(Job).where(col(Job.error).is_not(None)).order_by(col(Job.id))).all()
