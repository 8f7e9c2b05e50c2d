"""What a line holds its agent to: its config, and how long its tools took on stored calls."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path

from sqlmodel import Session

from watchdog.audit.latency import Latency, measure
from watchdog.audit.policy import policy_file, read_policy
from watchdog.audit.review import Expectations
from watchdog.audit.rules import RULES
from watchdog.config.settings import Line, Settings
from watchdog.core.agent import Agent
from watchdog.core.call import Call
from watchdog.store import calls

RECENT = timedelta(weeks=4)
MOST_CALLS = 2000


def measured_calls(tx: Session, line: str, now: datetime) -> list[Call]:
    return calls.latest_of_customers(tx, line, since=now - RECENT, limit=MOST_CALLS)


def measured_latencies(tx: Session, line: str, now: datetime) -> dict[str, Latency]:
    return measure(run for call in measured_calls(tx, line, now) for run in call.tools)


def line_expectations(
    settings: Settings, line: Line, agent: Agent, latencies: Mapping[str, Latency]
) -> Expectations:
    """Raises UnreadableError for a mistake in the policy file."""
    folder = Path(agent.at.file).parent if line.agent.exports else settings.folder
    return Expectations(
        line.caller_patience, line.no_transfer_reason, latencies, read_policy(policy_file(folder), RULES)
    )
