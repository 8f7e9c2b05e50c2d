"""Which number a probe may dial without ringing staff."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Forwarding, Line
from watchdog.core.observation import Cause, Observation, Outcome
from watchdog.store import bypasses, calls, probes, routes
from watchdog.store.probes import Probe
from watchdog.store.routes import StoredProof

STAYS_CLOSED_FOR = timedelta(minutes=10)  # long enough for a probe and its confirmation
FORWARDING_TEST_EVERY = timedelta(days=1)
_KEPT_FROM_THE_AGENT = (
    Cause.ON_FALLBACK,
    Cause.REFUSED_BEFORE_PLATFORM,
    Cause.AGENT_NOT_REACHED,
    Cause.NO_ANSWER,
)


def forwarding_test_is_due(last_public: Probe | None, now: datetime) -> bool:
    return last_public is None or now - last_public.created_at >= FORWARDING_TEST_EVERY


def number_to_dial(tx: Session, line: Line, now: datetime, *, confirming: bool = False) -> str | None:
    if bypass := bypasses.open_on(tx, line.id):
        # Only where a person has switched the forwarding does the agent's own number still reach it.
        stored = tx.get(StoredProof, line.id)
        is_intact = stored and stored.proved_at >= bypass.touched_at and not stored.proof.skips_the_agent
        reaches_it = bypass.is_manual and line.is_forwarded and (is_intact or not line.telephony)
        return line.agent_number if reaches_it else None
    last_public = probes.latest(tx, line.id, to_number=line.public_number, done=True)
    if not line.staff_ring_first:
        return line.public_number
    if line.calendar.stays_closed(now, STAYS_CLOSED_FOR / 5 if confirming else STAYS_CLOSED_FOR):
        failing = last_public is not None and last_public.outcome is Outcome.FAIL
        unsettled = failing or forwarding_test_is_due(last_public, now)
        if line.forwarding is Forwarding.AFTER_HOURS or (line.probe.when_closed and unsettled):
            return line.public_number
    return line.agent_number if line.is_forwarded else None


def would_be_diverted(tx: Session, line: Line, last: Observation) -> bool:
    """Whether the next probe would meet a fallback that takes it for a caller, and rings staff."""
    proof = routes.proof_of(tx, line.id)
    if not (
        proof
        and proof.may_ring_for_probes
        and last.outcome is Outcome.FAIL
        and last.cause in _KEPT_FROM_THE_AGENT
    ):
        return False
    talked_at = calls.last_proof_at(tx, line.id, line.agent.account) if line.agent.account else None
    return not any(at and at > last.at for at in (talked_at, routes.last_change_at(tx, line.id)))
