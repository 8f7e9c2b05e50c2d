"""Which number a probe may dial without ringing staff."""

from datetime import datetime, timedelta

from watchdog.config.settings import Forwarding, Line
from watchdog.core.observation import Outcome
from watchdog.store.probes import Probe

STAYS_CLOSED_FOR = timedelta(minutes=10)  # long enough for a probe and its confirmation
FORWARDING_TEST_EVERY = timedelta(days=1)


def forwarding_test_is_due(last_public: Probe | None, now: datetime) -> bool:
    return last_public is None or now - last_public.created_at >= FORWARDING_TEST_EVERY


def number_to_dial(
    line: Line, last_public: Probe | None, now: datetime, *, confirming: bool = False
) -> str | None:
    """`last_public` is the last finished probe of the public number."""
    if not line.staff_ring_first:
        return line.public_number
    if line.calendar.stays_closed(now, STAYS_CLOSED_FOR / 5 if confirming else STAYS_CLOSED_FOR):
        failing = last_public is not None and last_public.outcome is Outcome.FAIL
        unsettled = failing or forwarding_test_is_due(last_public, now)
        if line.forwarding is Forwarding.AFTER_HOURS or (line.probe.when_closed and unsettled):
            return line.public_number
    return line.agent_number if line.is_forwarded else None
