"""Every line at a glance. A line is `ok` only on recent proof."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from sqlmodel import Session, select

from watchdog.config.settings import Line, Settings
from watchdog.core.call import PUSHED
from watchdog.core.finding import Finding
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Outcome
from watchdog.core.route import IfDown
from watchdog.core.words import local_time, span
from watchdog.probe.cost import monthly_cost
from watchdog.reports.incidents import IncidentReport, describe
from watchdog.reports.leftovers import leftovers
from watchdog.reports.probes import ProbeReport, describe_probe
from watchdog.store import (
    backlog,
    bypasses,
    calls,
    checks,
    incidents,
    jobs,
    mutes,
    pages,
    parcels,
    polls,
    probes,
)
from watchdog.store.audits import Audit
from watchdog.store.bypasses import Bypass, Stage
from watchdog.store.deadlines import LineDeadlines
from watchdog.store.routes import StoredProof

PROOF_LASTS = timedelta(hours=26)
POLL_MAY_LAG = timedelta(minutes=15)


class State(StrEnum):
    """Worst first."""

    DOWN = "down"
    DEGRADED = "degraded"
    BYPASSED = "bypassed"
    UNKNOWN = "unknown"
    OK = "ok"


@dataclass(frozen=True)
class LineStatus:
    line: str
    name: str
    state: State
    doubts: list[str]  # why we cannot vouch for it
    blind: bool  # a check could not be made
    incidents: list[IncidentReport]
    last_call_at: datetime | None
    last_probe: ProbeReport | None
    next_probe_at: datetime | None
    silence_page_at: datetime | None
    learning: bool
    monthly_probe_cost: float
    findings: tuple[Finding, ...] | None  # None until the agent has been audited
    if_platform_down: IfDown | None  # None until the route has been proved
    route_findings: tuple[Finding, ...]
    bypass: str | None  # by whom, and when
    to_ring_back: int
    muted_until: datetime | None


@dataclass(frozen=True)
class Status:
    lines: list[LineStatus]
    monthly_probe_cost: float
    unmatched_calls: int
    pages_owed: int
    events_owed: int  # to a relay_to
    events_parked: int
    failing_work: list[str]
    leftovers: list[str]  # of lines that have left the config


def status(tx: Session, settings: Settings, lines: Sequence[Line], now: datetime) -> Status:
    shown = sorted(_line_statuses(tx, settings, lines, now), key=lambda each: list(State).index(each.state))
    failing = (
        f"{job.error}{' Parked until the next start.' * bool(job.parked_at)}" for job in jobs.failing(tx)
    )
    return Status(
        lines=shown,
        monthly_probe_cost=round(sum(each.monthly_probe_cost for each in shown), 2),
        unmatched_calls=calls.count_unmatched(tx),
        pages_owed=pages.count_unsent(tx, now),
        events_owed=parcels.count(tx, parcels.State.OWED),
        events_parked=parcels.count(tx, *parcels.STUCK),
        failing_work=list(dict.fromkeys(failing)),
        leftovers=list(leftovers(tx, settings).values()),
    )


def _line_statuses(
    tx: Session, settings: Settings, lines: Sequence[Line], now: datetime
) -> Iterator[LineStatus]:
    ongoing, unknowns = defaultdict(list), defaultdict(list)
    for incident in incidents.all_open(tx):
        ongoing[incident.line].append(describe(tx, incident))
    for standing in checks.every(tx):
        if standing.latest.outcome is Outcome.UNKNOWN:
            unknowns[standing.line].append(standing.latest.evidence)
    deadlines = {row.line: row for row in tx.exec(select(LineDeadlines))}
    audits = {row.line: row.findings for row in tx.exec(select(Audit))}
    stale = {name: why for name in settings.polled_accounts if (why := why_stale(tx, settings, name, now))}
    verdicts = probes.latest_verdicts(tx)

    proofs, switched = {row.line: row.proof for row in tx.exec(select(StoredProof))}, bypasses.all_open(tx)
    waiting, muted = backlog.count_open(tx), mutes.in_force(tx, now)

    for line in lines:
        proof, bypass = proofs.get(line.id), switched.get(line.id)
        last_call_at = calls.last_proof_at(tx, line.id, line.call_log or PUSHED)
        probe = describe_probe(verdict) if (verdict := verdicts.get(line.id)) else None
        doubts = unknowns[line.id] or list(_doubts(line, probe, last_call_at, stale, now))
        states = {State(each.severity) for each in ongoing[line.id] if each.cause is not Cause.STILL_BYPASSED}
        states = (states | {State.BYPASSED} if bypass else states) or {State.UNKNOWN if doubts else State.OK}
        due = deadlines.get(line.id)
        yield LineStatus(
            line=line.id,
            name=line.name,
            state=min(states, key=list(State).index),
            doubts=[] if ongoing[line.id] or bypass else doubts,
            blind=bool(unknowns[line.id]),
            incidents=ongoing[line.id],
            last_call_at=last_call_at,
            last_probe=probe,
            next_probe_at=due.planned_probe_at if due else None,
            silence_page_at=due.silence_page_at if due else None,
            learning=due is None or due.learning,
            monthly_probe_cost=monthly_cost(settings, line),
            findings=audits.get(line.id),
            if_platform_down=proof.if_down[Layer.PLATFORM] if proof else None,
            route_findings=proof.findings if proof else (),
            bypass=_bypass(line, bypass, now) if bypass else None,
            to_ring_back=waiting.get(line.id, 0),
            muted_until=muted[line.id].ends_at if line.id in muted else None,
        )


def _bypass(line: Line, bypass: Bypass, now: datetime) -> str:
    when = local_time(bypass.began_at, line.timezone, now=now)
    told = f"{bypass.began_by} bypassed it{' by hand' * bypass.is_manual} at {when}."
    return told + " The last flip did not finish: run it again." * (bypass.stage is not Stage.ON)


def why_stale(tx: Session, settings: Settings, account: str, now: datetime) -> str | None:
    if (synced_at := polls.synced_at(tx, account)) is None:
        return f"The calls of account {account} have not been read yet. Start `watchdog run`."
    if now - synced_at > settings.accounts[account].poll_every + POLL_MAY_LAG:
        return f"Account {account} was last read {span(now - synced_at)} ago. Is the watchdog running?"
    return None


def _doubts(
    line: Line, probe: ProbeReport | None, last_call_at: datetime | None, stale: dict[str, str], now: datetime
) -> Iterator[str]:
    proofs = (last_call_at, probe.at if probe and probe.outcome is Outcome.PASS else None)
    if line.call_log in stale:
        yield stale[line.call_log]
    elif probe and probe.outcome is Outcome.FAIL and not (last_call_at and last_call_at > probe.at):
        yield f"{probe.reason} A second call has yet to confirm it."
    elif not any(at and now - at < PROOF_LASTS for at in proofs):
        yield "Neither a caller nor a test call has got through in the last day."
