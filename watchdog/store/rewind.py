"""After the clock has been put back, nothing may be left waiting for a time that was wrong."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import DateTime, func, update
from sqlmodel import Session, SQLModel, col, select

from watchdog.core.observation import Observation
from watchdog.store import checks
from watchdog.store.incidents import Incident
from watchdog.store.polls import Poll
from watchdog.store.probes import Probe

# These are meant to lie ahead: what people were promised, and deadlines that each start works out afresh.
_AHEAD = ("expires_at", "ends_at", "next_probe_at", "silence_page_at", "planned_probe_at")


def rewind(tx: Session, now: datetime) -> None:
    """What is stored as later than now counts as now: a probe stays under today's cap, and a job is due."""

    def by_now(seen: Observation) -> Observation:
        return replace(seen, at=min(seen.at, now))

    # An observation from the future would make every true one old news.
    for standing in checks.every(tx):
        standing.latest = by_now(standing.latest)
    for incident in tx.exec(select(Incident).where(col(Incident.closed_at).is_(None))):
        incident.symptoms = tuple(map(by_now, incident.symptoms))
    for probe in tx.exec(select(Probe).where(col(Probe.done_at) > now)):
        if verdict := probe.verdict:
            probe.verdict = replace(verdict, observation=by_now(verdict.observation))
    # A log that was asked for calls of the future has not been read.
    last_read = func.coalesce(Poll.newest_listed_at, Poll.watching_since)
    tx.exec(update(Poll).where(col(Poll.synced_at) > now).values(synced_at=last_read))
    tx.exec(update(Poll).values(cursor=None, pass_began_at=None))
    for table in SQLModel.metadata.sorted_tables:
        for column in table.columns:
            if isinstance(getattr(column.type, "impl", column.type), DateTime) and column.name not in _AHEAD:
                tx.exec(update(table).where(column > now).values({column: now}))
