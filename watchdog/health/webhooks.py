"""Whether post-call events still arrive.

Only probes are held to account: platforms drop the odd event, and a probe is a call that we know took place.
"""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, failed, passed
from watchdog.core.words import clock_time, span
from watchdog.jobs.context import Context
from watchdog.store import calls, probes

GRACE = timedelta(minutes=5)
EXPECTED_FOR = timedelta(days=30)  # after the last one that came


def check_webhooks(
    tx: Session, context: Context, line: Line, account: str
) -> tuple[Observation | None, datetime | None]:
    """What can be said now, and when more can."""
    if line.agent.webhooks is False:
        return None, None
    now, arrived = context.clock.now(), None
    last = calls.last_with_webhook(tx, line.id, account, since=now - EXPECTED_FOR)
    if last and last.webhook_at:
        evidence = f"An event arrived at {clock_time(last.webhook_at, line.timezone)}."
        arrived = passed(Check.WEBHOOKS, last.webhook_at, evidence)

    probe = probes.latest(tx, line.id, done=True) if line.agent.webhooks or line.relay_to or last else None
    if not (probe and probe.passed and probe.dialled_at and probe.ended_at):
        return arrived, None
    listening = context.serving and context.started_at <= probe.dialled_at
    record = calls.of_probe(tx, probe.id).get(account)
    if not listening or record is None or (last and last.at >= record.at):
        return arrived, None
    if now < (due_at := probe.ended_at + GRACE):
        return arrived, due_at
    evidence = (
        f"The agent answered a test call at {clock_time(probe.dialled_at, line.timezone)}, but no event"
        f" followed in {span(GRACE)}. Calls are still being found by polling."
    )
    return failed(Check.WEBHOOKS, due_at, evidence, Cause.NO_POST_CALL_EVENT, Layer.PLATFORM), None
