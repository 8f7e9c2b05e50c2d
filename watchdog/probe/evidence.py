"""All that is known of a probe once it has ended: what we heard, and what the logs hold."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import Call
from watchdog.core.probe import Pickup
from watchdog.probe.replies import is_expected
from watchdog.store import callers, calls, polls
from watchdog.store.probes import Probe

SLACK = timedelta(seconds=20)
TRANSCRIBED_WITHIN = timedelta(minutes=5)


@dataclass(frozen=True)
class Evidence:
    dialled_at: datetime
    number: str
    pickup: Pickup
    seconds: int | None
    heard: tuple[str, ...] | None  # the greeting, then each reply; None for a script, which hears nothing
    record: Call | None  # the platform's
    platform_missed_it: bool  # its log was read well after the call, which is not in it
    reached_twilio: bool | None  # None when the line's Twilio log cannot say
    complete: bool  # the logs will add nothing


def gather_evidence(tx: Session, line: Line, probe: Probe) -> Evidence:
    assert probe.dialled_at and probe.to_number and probe.pickup and probe.ended_at
    rows, listed_by = calls.of_probe(tx, probe.id), probe.ended_at + _listed_within(line, probe)
    accounts = [account for account in (line.agent.account, line.telephony) if account]
    lacking = [
        account
        for account in accounts
        if account not in rows and (synced_at := polls.synced_at(tx, account)) and synced_at >= listed_by
    ]
    row = rows.get(line.agent.account or "")
    reached_twilio = True if rows else None
    if not rows and line.telephony in lacking and line.is_forwarded and probe.to_number == line.public_number:
        reached_twilio = False
    return Evidence(
        dialled_at=probe.dialled_at,
        number=probe.to_number,
        pickup=probe.pickup,
        seconds=probe.seconds,
        heard=None if probe.scripted else probe.heard,
        record=replace(row.facts, caller=callers.details(tx, row.id)) if row else None,
        platform_missed_it=line.agent.account in lacking,
        reached_twilio=reached_twilio,
        complete=(row.facts.detailed or bool(row.facts.turns))
        if row
        else all(each in rows or each in lacking for each in accounts),
    )


def worth_waiting(line: Line, probe: Probe, evidence: Evidence) -> timedelta:
    """How long after its end a probe is judged on what there is."""
    if evidence.record and probe.scripted and probe.pickup is Pickup.ANSWERED:
        return TRANSCRIBED_WITHIN
    return _listed_within(line, probe) + SLACK


def _listed_within(line: Line, probe: Probe) -> timedelta:
    """The better the call went, the longer we wait before believing that a vendor never saw it."""
    if probe.pickup is not Pickup.ANSWERED:
        return timedelta(seconds=15)
    convincing = line.probe.expect and is_expected(probe.heard[1:], line.probe)
    return timedelta(minutes=5) if convincing else timedelta(seconds=45)
