"""The launch checklist: six things without which an outage costs callers."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.audit.measured import measured_latencies
from watchdog.audit.of_line import audit_agents
from watchdog.audit.policy import FILE_NAME
from watchdog.config.settings import PAGES_NOBODY, Forwarding, Line, Settings
from watchdog.core.finding import Finding, Level
from watchdog.core.layer import Layer
from watchdog.core.observation import Outcome
from watchdog.core.route import IfDown, Proof
from watchdog.core.traits import Traits
from watchdog.core.words import seconds
from watchdog.exports.syntax import UnreadableError
from watchdog.incidents.reach import gaps_in_reach
from watchdog.jobs.context import Context
from watchdog.reports import schedule
from watchdog.reports.status import PROOF_LASTS, why_stale
from watchdog.routing.lookout import Lookout
from watchdog.routing.now import Survey, survey
from watchdog.routing.thrift import thrifty_lookout
from watchdog.routing.wiring import with_last_wiring
from watchdog.runbook.notes import read_notes
from watchdog.runbook.switch import Place, switch_of
from watchdog.store import bypasses, calls, probes, routes
from watchdog.store.audits import Audit

PASS, FAIL, UNKNOWN = Outcome.PASS, Outcome.FAIL, Outcome.UNKNOWN
Verdict = tuple[Outcome, str]
IN_THE_CALL_PATH = (
    " With relay_to, the watchdog is in the call path: live requests, and calls of tools that have no server "
    "URL of their own, go through it and fail while it is down."
)
_TIMEOUT_RULES = ("tool-timeout", "timeout-too-tight", "unsafe-retry", "unbounded-retry")
TITLES = {
    "fallback": "A fallback bypasses the agent, and ends at a person or a checked voicemail",
    "timeouts": "Timeouts are set from measured latency, with retries only where idempotent",
    "capture": "Callers' details are captured apart from the CRM",
    "transfer": "There is a transfer, or a written reason for none",
    "monitoring": "Probes and silence alerts watch the real number",
    "runbook": "A runbook names the kill switch and the backlog owner",
}


@dataclass(frozen=True)
class Item:
    id: str
    title: str
    outcome: Outcome
    evidence: str


@dataclass(frozen=True)
class Checklist:
    line: str
    items: list[Item]
    warnings: list[str]


@dataclass(frozen=True)
class Inspection:
    checklist: Checklist
    proof: Proof | None
    findings: list[Finding]  # of the route, then of the agent


@dataclass(frozen=True)
class _Audited:
    findings: tuple[Finding, ...] = ()
    traits: Traits = field(default_factory=Traits)
    blind: Verdict | None = None  # where the agent could not be read


def checklists(context: Context, lines: Iterable[Line]) -> Iterator[Checklist]:
    lookout = thrifty_lookout(context)
    with ThreadPoolExecutor(max_workers=8) as pool:
        yield from pool.map(lambda line: inspect(context, lookout, line).checklist, lines)


def inspect(context: Context, lookout: Lookout, line: Line) -> Inspection:
    """From the live route and the live agent."""
    settings, account = context.settings, line.agent.account
    proof, surveyed = live_proof(context, lookout, line)
    agent = _audit(context, line, surveyed)
    with context.db.read() as tx:
        verdicts = _verdicts(tx, settings, line, proof, agent, context.clock.now())
        verdicts["monitoring"] = _overload(tx, lookout, line) or verdicts["monitoring"]
    if account and settings.relay_for(account, line.id) and context.vendors.platforms[account].live_events:
        outcome, captured = verdicts["capture"]
        verdicts["capture"] = outcome, captured + IN_THE_CALL_PATH
    return _inspection(settings, line, proof, agent, verdicts)


def live_proof(context: Context, lookout: Lookout, line: Line) -> tuple[Proof, Survey]:
    """The first has the stored wiring where Twilio could not be read."""
    with context.db.read() as tx:
        bypass, last = bypasses.open_on(tx, line.id), routes.proof_of(tx, line.id)
    surveyed = survey(lookout, line, bypass)
    return with_last_wiring(surveyed.proof, last), surveyed


def inspect_stored(tx: Session, settings: Settings, line: Line, now: datetime) -> Inspection:
    """From the route and the agent as the daemon last found them."""
    proof, last = routes.proof_of(tx, line.id), tx.get(Audit, line.id)
    if last and last.traits and last.digest:
        agent = _Audited(last.findings, last.traits)
    else:
        why = "The agent has not been read lately. `watchdog check` reads it, or says why it cannot."
        agent = _Audited(last.findings if last else (), blind=(UNKNOWN, why))
    return _inspection(settings, line, proof, agent, _verdicts(tx, settings, line, proof, agent, now))


def _verdicts(
    tx: Session, settings: Settings, line: Line, proof: Proof | None, agent: _Audited, now: datetime
) -> dict[str, Verdict]:
    return {
        "fallback": _fallback(line, proof) if proof else (UNKNOWN, "The route has not been read yet."),
        "timeouts": _first(agent.findings, *_TIMEOUT_RULES) or agent.blind or _timeouts(agent.traits),
        "capture": _capture(tx, settings, line, agent, now),
        "transfer": _transfer(line, _findings(proof, agent), agent),
        "monitoring": _watching(tx, settings, line, now),
        "runbook": _runbook(settings, line, proof),
    }


def _findings(proof: Proof | None, agent: _Audited) -> list[Finding]:
    return [*(proof.findings if proof else ()), *agent.findings]


def _inspection(
    settings: Settings, line: Line, proof: Proof | None, agent: _Audited, verdicts: dict[str, Verdict]
) -> Inspection:
    items = [Item(name, TITLES[name], *verdict) for name, verdict in verdicts.items()]
    warnings = [*gaps_in_reach(settings, line), *read_notes(settings, line).left_out]
    if not (settings.agency.phone or any(settings.people[each].phone for each in settings.on_call_for(line))):
        warnings.append(
            "The runbook gives nobody to ring. Set agency.phone, or a phone for somebody on call."
        )
    return Inspection(Checklist(line.id, items, warnings), proof, _findings(proof, agent))


def _audit(context: Context, line: Line, surveyed: Survey) -> _Audited:
    if not (exports := surveyed.exports) or exports.unreadable:
        why = (
            " ".join(surveyed.proof.unread[-1:])
            or "Give the line agent.exports, or agent.account and agent.id."
        )
        return _Audited(blind=(UNKNOWN, f"The agent could not be read. {why}"))
    with context.db.read() as tx:
        latencies = measured_latencies(tx, line.id, context.clock.now())
    try:
        return _Audited(*audit_agents(context.settings, line, exports, latencies))
    except UnreadableError as error:
        return _Audited(blind=(UNKNOWN, f"{FILE_NAME}: {error}"))


def _first(findings: Sequence[Finding], *rules: str) -> Verdict | None:
    """A fault fails the item. What is not checkable leaves it open."""
    concerned = [each for each in findings if each.rule in rules]
    if faults := [each for each in concerned if each.level is not Level.NOTE]:
        return FAIL, faults[0].message + f" And {len(faults) - 1} more." * bool(faults[1:])
    return next(((UNKNOWN, each.message) for each in concerned if "not checkable" in each.message), None)


def _fallback(line: Line, proof: Proof) -> Verdict:
    if fault := _first(
        proof.findings, "no-fallback", "fallback-loop", "fallback-dead-end", "no-route", "account-suspended"
    ):
        return fault
    gets, because = proof.if_down[Layer.PLATFORM], proof.because[Layer.PLATFORM]
    if gets is IfDown.VOICEMAIL and not line.backlog_owner:
        return FAIL, "It ends at a voicemail that nobody is named to check. Set backlog_owner."
    if gets is IfDown.STAFF and proof.if_down[Layer.FALLBACK] is IfDown.UNKNOWN:
        return UNKNOWN, "It rings staff, but whether voicemail follows could not be read."
    return {IfDown.STAFF: PASS, IfDown.VOICEMAIL: PASS, IfDown.UNKNOWN: UNKNOWN}.get(gets, FAIL), because


def _timeouts(agent: Traits) -> Verdict:
    if unmeasured := [tool.name for tool in agent.awaited_tools if tool.p99_ms is None]:
        return (
            UNKNOWN,
            f"They are short enough, but too few calls are stored to measure {', '.join(unmeasured[:5])}.",
        )
    told = [
        f"{tool.name} has a p99 of {seconds(tool.p99_ms)}, within {seconds(tool.timeout_ms)}."
        for tool in agent.awaited_tools
        if tool.p99_ms is not None and tool.timeout_ms
    ]
    return PASS, " ".join(told[:5]) or "No caller waits for any tool."


def _capture(tx: Session, settings: Settings, line: Line, agent: _Audited, now: datetime) -> Verdict:
    account = line.agent.account
    if account and why_stale(tx, settings, account, now) is None and settings.owners_addresses(line):
        listed = PASS, f"The backlog takes them from the platform's record, and tells {line.backlog_owner}."
        return _first(agent.findings, "report-never-subscribed") or listed
    return _lost_details(agent) or agent.blind or _captured_by_the_agent(agent)


def _lost_details(agent: _Audited) -> Verdict | None:
    shared = ((FAIL, each.message) for each in agent.findings if each.rule == "details-lost")
    fault = _first(agent.findings, "details-lost", "report-never-subscribed", "empty-promise")
    return fault or next(shared, None)


def _captured_by_the_agent(agent: _Audited) -> Verdict:
    if agent.traits.keeps_details:
        return PASS, "A post-call webhook or a message-taking tool gets them, whatever the other tools do."
    return UNKNOWN, "The agent has no post-call webhook or message-taking tool, unless the account has one."


def _transfer(line: Line, findings: list[Finding], agent: _Audited) -> Verdict:
    if fault := _first(findings, "transfer-loop", "transfer-undialable", "phantom-transfer", "no-transfer"):
        return fault
    if names := agent.traits.transfers:
        return PASS, f"It can transfer with {', '.join(names[:5])}."
    if line.no_transfer_reason:
        return PASS, f"The config says why it has none: {line.no_transfer_reason}"
    return agent.blind or (FAIL, "No call can reach a transfer, and the config has no no_transfer_reason.")


def _overload(tx: Session, lookout: Lookout, line: Line) -> Verdict | None:
    settings, since = lookout.settings, lookout.now - timedelta(days=1)
    every = lookout.once(("loads",), lambda: schedule.loads(settings, calls.count_unannounced(tx, since)))
    load = schedule.tightest(settings, every, line)
    return (FAIL, f"{load} {load.fix}") if load and not load.is_met else None


def _watching(tx: Session, settings: Settings, line: Line, now: datetime) -> Verdict:
    if why := settings.why_not_probed(line) or (PAGES_NOBODY if settings.pages_nobody else None):
        return FAIL, why
    if not line.call_log:
        return FAIL, "No call log shows silence. Give the line an agent.account or a telephony account."
    if bypasses.open_on(tx, line.id):
        return FAIL, "The line is bypassed, so its public number is not probed."
    rings_staff = line.forwarding is Forwarding.OVERFLOW and not line.probe.when_closed
    if rings_staff or (line.staff_ring_first and not line.hours):
        return FAIL, "Staff ring first, so the public number is not probed. Set hours and probe.when_closed."
    probe = probes.latest(tx, line.id, to_number=line.public_number, done=True)
    if not (probe and probe.verdict and now - probe.created_at < 3 * PROOF_LASTS):
        return UNKNOWN, "The public number has not been probed lately. Start `watchdog run`."
    if stale := why_stale(tx, settings, line.call_log, now):
        return UNKNOWN, stale
    return (
        probe.verdict.observation.outcome,
        f"{probe.verdict.observation.evidence} The call log is being read.",
    )


def _runbook(settings: Settings, line: Line, proof: Proof | None) -> Verdict:
    if not line.backlog_owner:
        return FAIL, "Nobody is named to ring callers back. Set backlog_owner."
    switch = switch_of(settings, line, proof, bypass=None)
    exact = {way.place for way in switch.by_hand if way.is_exact}
    ways = {
        "`watchdog bypass`": switch.has_button,
        "the setting at Twilio": Place.TWILIO in exact,
        "the phone company's steps": Place.CARRIER in exact,
    }
    if not (known := [way for way, is_known in ways.items() if is_known]):
        if any(way.place is Place.TWILIO for way in switch.by_hand):
            other = ", or give the phone company's steps in forwarding_off" * line.is_forwarded
            return FAIL, f"The switch has no staff number to send callers to. Set fallback.ring{other}."
        return (
            FAIL,
            "The line cannot be switched from here. Give the phone company's steps in forwarding_off.",
        )
    owner = settings.name_of(line.backlog_owner)
    return PASS, f"`watchdog runbook {line.id}` names {owner}, and the switch: {', or '.join(known)}."
