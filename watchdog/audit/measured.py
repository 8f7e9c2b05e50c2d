"""How long the tools of a line took on its stored calls."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.audit.latency import Latency, measure
from watchdog.store import calls

RECENT = timedelta(weeks=4)
MOST_CALLS = 2000


def measured_latencies(tx: Session, line: str, now: datetime) -> dict[str, Latency]:
    recent = calls.latest_of_customers(tx, line, since=now - RECENT, limit=MOST_CALLS)
    return measure(run for call in recent for run in call.tools)
