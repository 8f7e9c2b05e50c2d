"""Ask for work, in the same transaction as its cause."""

from collections.abc import Iterable
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.jobs.kinds import POLICIES, URGENT, Kind
from watchdog.store import jobs


def key(kind: Kind, subject: object) -> str:
    return f"{kind}:{subject}"


def enqueue(
    tx: Session, kind: Kind, subject: object, due_at: datetime, *, peer: str = "", lane: str | None = None
) -> None:
    """Have the job run no later than `due_at`. Asking twice makes one job; asking while it runs, a rerun.

    `peer` names the outside party that it talks to. Jobs in one `lane` run one by one, in order.
    """
    if lane:
        jobs.unpark(tx, lane, due_at)  # or this one would overtake it
    enqueue_each(tx, kind, [subject], due_at, peer=peer, lane=lane)


def enqueue_each(
    tx: Session,
    kind: Kind,
    subjects: Iterable[object],
    due_at: datetime,
    *,
    peer: str = "",
    lane: str | None = None,
    urgent: bool = False,
) -> None:
    """`urgent` has jobs that talk to nobody overtake the routine ones, for this run."""
    jobs.put(tx, [job(kind, subject, due_at, peer=peer, lane=lane, urgent=urgent) for subject in subjects])


def job(
    kind: Kind,
    subject: object,
    due_at: datetime,
    *,
    peer: str = "",
    lane: str | None = None,
    urgent: bool = False,
) -> dict[str, object]:
    """A row for `jobs.put`."""
    pool = URGENT if urgent else POLICIES[kind].pool
    named = {"key": key(kind, subject), "kind": kind, "subject": str(subject)}
    return {**named, "pool": pool.name, "peer": peer, "lane": lane, "due_at": due_at}


def request_poll(tx: Session, account: str, now: datetime) -> None:
    enqueue(tx, Kind.POLL, account, now, peer=account)


def request_proof(tx: Session, line: Line, now: datetime) -> None:
    enqueue(tx, Kind.PROVE_ROUTE, line.id, now, peer=proof_peer(line))


def proof_peer(line: Line) -> str:
    return line.telephony or line.agent.account or ""
