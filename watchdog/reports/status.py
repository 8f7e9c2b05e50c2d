"""Every line at a glance. A line is `ok` only on recent proof."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import partial
from itertools import starmap
from typing import NamedTuple

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.call import PUSHED
from watchdog.core.finding import Finding
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Observation, Outcome
from watchdog.core.probe import Verdict
from watchdog.core.route import IfDown
from watchdog.core.words import local_time, span
from watchdog.probe.cost import monthly_cost
from watchdog.probe.target import number_to_dial
from watchdog.reports.incidents import IncidentReport, describe_all
from watchdog.reports.leftovers import leftovers
from watchdog.reports.probes import ProbeReport, describe_probe
from watchdog.store import (
    backlog,
    bypasses,
    calls,
    glance,
    jobs,
    mutes,
    pages,
    parcels,
    polls,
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


_RANK = {state: rank for rank, state in enumerate(State)}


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
    shown = sorted(line_statuses(tx, settings, lines, now), key=lambda each: _RANK[each.state])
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


def states(tx: Session, settings: Settings, lines: Sequence[Line], now: datetime) -> dict[str, State]:
    troubles = _troubles(tx, lines, bypasses.all_open(tx))
    others = [line for line in lines if line.id not in troubles]
    return troubles | {line.id: proof.state for line, proof in _proofs(tx, settings, others, now)}


def line_statuses(tx: Session, settings: Settings, lines: Sequence[Line], now: datetime) -> list[LineStatus]:
    """In the order given."""
    of_each = partial(glance.by_line, tx, [line.id for line in lines])
    deadlines = of_each(
        LineDeadlines.line,
        LineDeadlines.planned_probe_at,
        LineDeadlines.silence_page_at,
        LineDeadlines.learning,
    )
    audits, routes = of_each(Audit.line, Audit.findings), of_each(StoredProof.line, StoredProof.proof)
    waiting, muted = backlog.count_open(tx), mutes.in_force(tx, now)
    troubles, ongoing = _troubles(tx, lines, switched := bypasses.all_open(tx)), defaultdict(list)
    for report in describe_all(tx, glance.open_incidents(tx, [line.id for line in lines])):
        ongoing[report.line].append(report)

    def described(line: Line, proof: _Proof) -> LineStatus:
        due, audit, route = deadlines.get(line.id), audits.get(line.id), routes.get(line.id)
        bypass = switched.get(line.id)
        is_probed = not bypass or number_to_dial(tx, line, now)
        may_be_silent = bypass and bypass.stage is Stage.ON
        return LineStatus(
            line=line.id,
            name=line.name,
            state=troubles.get(line.id, proof.state),
            doubts=[] if ongoing[line.id] or bypass else proof.doubts,
            blind=proof.blind,
            incidents=ongoing[line.id],
            last_call_at=proof.last_call_at,
            last_probe=describe_probe(proof.verdict) if proof.verdict else None,
            next_probe_at=due.planned_probe_at if due and is_probed else None,
            silence_page_at=due.silence_page_at if due and not may_be_silent else None,
            learning=due is None or due.learning,
            monthly_probe_cost=monthly_cost(settings, line),
            findings=audit.findings if audit else None,
            if_platform_down=route.proof.if_down[Layer.PLATFORM] if route else None,
            route_findings=route.proof.findings if route else (),
            bypass=_bypass(settings, line, bypass, now) if bypass else None,
            to_ring_back=waiting.get(line.id, 0),
            muted_until=muted[line.id].ends_at if line.id in muted else None,
        )

    return list(starmap(described, _proofs(tx, settings, lines, now)))


def _troubles(tx: Session, lines: Sequence[Line], switched: Container[str]) -> dict[str, State]:
    """The state of each line that has an incident or a bypass."""
    found = {line.id: State.BYPASSED for line in lines if line.id in switched}
    for line_id, told in glance.open_diagnoses(tx, [line.id for line in lines]):
        if told.cause is not Cause.STILL_BYPASSED:
            found[line_id] = min(State(told.severity), found.get(line_id, State.OK), key=_RANK.__getitem__)
    return found


class _Proof(NamedTuple):
    """What the state of a line without trouble rests on."""

    doubts: list[str]
    blind: bool
    last_call_at: datetime | None
    verdict: Verdict | None

    @property
    def state(self) -> State:
        return State.UNKNOWN if self.doubts else State.OK


def _proofs(
    tx: Session, settings: Settings, lines: Sequence[Line], now: datetime
) -> Iterator[tuple[Line, _Proof]]:
    logs, unknowns = {line.id: line.call_log or PUSHED for line in lines}, defaultdict(list)
    for line_id, seen in glance.unknowns(tx, logs):
        unknowns[line_id].append(seen.evidence)
    stale = {name: why_stale(tx, settings, name, now) for name in {*logs.values()} - {PUSHED}}
    rang_at, verdicts = glance.last_proofs(tx, logs), glance.last_verdicts(tx, logs)

    for line in lines:
        last_call_at, verdict, unknown = rang_at[line.id], verdicts[line.id], unknowns[line.id]
        doubt = stale.get(logs[line.id]) or _doubt(verdict.worst if verdict else None, last_call_at, now)
        yield line, _Proof(unknown or ([doubt] if doubt else []), bool(unknown), last_call_at, verdict)


def _bypass(settings: Settings, line: Line, bypass: Bypass, now: datetime) -> str:
    when = local_time(bypass.began_at, line.timezone, now=now)
    told = f"{settings.name_of(bypass.began_by)} bypassed it{' by hand' * bypass.is_manual} at {when}."
    return told + " The last flip did not finish: run it again." * (bypass.stage is not Stage.ON)


def why_stale(tx: Session, settings: Settings, account: str, now: datetime) -> str | None:
    if (synced_at := polls.synced_at(tx, account)) is None:
        return f"The calls of account {account} have not been read yet. Start `watchdog run`."
    if now - synced_at > settings.accounts[account].poll_every + POLL_MAY_LAG:
        return f"Account {account} was last read {span(now - synced_at)} ago. Is the watchdog running?"
    return None


def _doubt(probe: Observation | None, last_call_at: datetime | None, now: datetime) -> str | None:
    proofs = (last_call_at, probe.at if probe and probe.outcome is Outcome.PASS else None)
    if probe and probe.outcome is Outcome.FAIL and not (last_call_at and last_call_at > probe.at):
        return f"{probe.evidence} A second call has yet to confirm it."
    if not any(at and now - at < PROOF_LASTS for at in proofs):
        return "Neither a caller nor a test call has got through in the last day."
    return None
