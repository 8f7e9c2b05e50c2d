"""All that is known of a probe once it has ended: what we heard, and what the logs hold."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import Call, Origin
from watchdog.core.hearing import Hearing
from watchdog.core.observation import Check, Outcome
from watchdog.core.probe import Alert, Pickup
from watchdog.probe.replies import is_expected
from watchdog.store import callers, calls, checks, polls
from watchdog.store.probes import Probe

DROPPED_WITHIN_SECONDS = 12  # our script lasts over thirty, and asks its question at ten
GREETING_DROPPED_WITHIN_SECONDS = 4
SLACK = timedelta(seconds=30)
TRANSCRIBED_WITHIN = timedelta(minutes=5)
SAME_OUTAGE_WITHIN = timedelta(hours=6)


@dataclass(frozen=True)
class Evidence:
    dialled_at: datetime
    number: str
    pickup: Pickup
    greeting_only: bool
    hearing: Hearing | None  # of our recording
    dropped: bool  # hung up on before we could ask
    heard: tuple[str, ...] | None  # the greeting, then each reply; None for a script, which hears nothing
    record: Call | None  # the platform's
    platform_missed_it: bool  # its log was read in full well after the call, which is not in it
    platform_went_dark: bool  # its log cannot be read, and could be until lately
    leg: str | None  # the id of the call as it arrived at the line's Twilio account
    alert: Alert | None  # what Twilio logged for that
    reached_twilio: bool | None  # None when the line's Twilio log cannot say
    fell_back: bool  # a fallback answered it
    arrived_at: str | None  # a number other than agent_number at which the right agent took it
    worth_waiting: timedelta  # after the end, for the logs to add to this


def gather_evidence(tx: Session, line: Line, probe: Probe) -> Evidence:
    dialled_at, ended_at = probe.dialled_at, probe.ended_at
    assert dialled_at and ended_at and probe.to_number and probe.pickup
    rows = calls.of_probe(tx, probe.id)

    def lacks_it(account: str | None, after: timedelta) -> bool:
        synced_at = polls.synced_at(tx, account) if account and account not in rows else None
        if not (account and synced_at and synced_at >= ended_at + after):
            return False
        return not calls.any_unfetched(tx, line.id, account, dialled_at - SLACK, ended_at)

    shortest = GREETING_DROPPED_WITHIN_SECONDS if probe.greeting_only else DROPPED_WITHIN_SECONDS
    dropped = probe.seconds is not None and probe.seconds < shortest
    briefly, at_most = _listed_within(line, probe, dropped)
    never_arrived = line.is_forwarded and not rows and lacks_it(line.telephony, briefly)
    listed_within = (
        briefly if never_arrived else at_most
    )  # two logs that agree need less benefit of the doubt

    if row := rows.get(line.agent.account or ""):
        awaits_words = probe.scripted and probe.pickup is Pickup.ANSWERED
        complete, patience = (
            row.facts.detailed or bool(row.facts.turns),
            TRANSCRIBED_WITHIN if awaits_words else briefly,
        )
    else:
        complete, patience = (
            all(each in rows or lacks_it(each, listed_within) for each in line.accounts),
            listed_within,
        )
    strays = [] if row else calls.between(tx, None, dialled_at - SLACK, ended_at, line.agent.account)
    ours = (each.facts for each in strays if each.origin is Origin.PROBE and each.facts.agent_id)
    arrived_at = next((call.business_number for call in ours if call.agent_id == line.agent.id), None)
    fell_back = any(each.facts.fell_back for each in rows.values())
    return Evidence(
        dialled_at=dialled_at,
        number=probe.to_number,
        pickup=probe.pickup,
        greeting_only=probe.greeting_only,
        hearing=probe.hearing,
        dropped=dropped,
        heard=None if probe.scripted else probe.heard,
        record=replace(row.facts, caller=callers.details(tx, row.id)) if row else None,
        platform_missed_it=lacks_it(line.agent.account, listed_within),
        platform_went_dark=row is None and _went_dark(tx, line, dialled_at),
        leg=leg.vendor_id if (leg := rows.get(line.telephony or "")) else None,
        alert=None,
        reached_twilio=True if rows else False if never_arrived else None,
        fell_back=fell_back,
        arrived_at=arrived_at,
        worth_waiting=timedelta(0) if complete or arrived_at or fell_back else patience + SLACK,
    )


def _went_dark(tx: Session, line: Line, dialled_at: datetime) -> bool:
    """A log that has long been unreadable, as with a wrong key, says nothing about this call."""
    log = checks.standing(tx, line.id, Check.PLATFORM_LOG)
    is_dark = log is not None and log.latest.outcome is Outcome.UNKNOWN
    was_read = line.agent.account is not None and polls.synced_at(tx, line.agent.account)
    return bool(is_dark and was_read and was_read > dialled_at - SAME_OUTAGE_WITHIN)


def _listed_within(line: Line, probe: Probe, dropped: bool) -> tuple[timedelta, timedelta]:
    """How long before we believe that two logs, or one, lack the call: the better it went, the longer."""
    if probe.pickup is not Pickup.ANSWERED or dropped:
        return timedelta(seconds=15), timedelta(seconds=15)
    if line.probe.expect and is_expected(probe.heard[1:], line.probe):
        return timedelta(minutes=5), timedelta(minutes=5)
    return timedelta(seconds=45), timedelta(seconds=150)
