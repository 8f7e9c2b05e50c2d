"""The launch checklist: six things without which an outage costs callers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from sqlmodel import Session

from watchdog.audit.keepers import keepers
from watchdog.audit.measured import line_expectations, measured_latencies
from watchdog.audit.policy import FILE_NAME
from watchdog.audit.report import audit
from watchdog.audit.review import Review
from watchdog.config.settings import PAGES_NOBODY, Forwarding, Line, Settings
from watchdog.core.agent import Role
from watchdog.core.finding import Finding, Level
from watchdog.core.layer import Layer
from watchdog.core.observation import Outcome
from watchdog.core.route import IfDown, Proof
from watchdog.core.words import seconds
from watchdog.exports.of_line import agents_of
from watchdog.exports.syntax import UnreadableError
from watchdog.incidents.reach import gaps_in_reach
from watchdog.jobs.context import Context
from watchdog.reports.status import PROOF_LASTS, why_stale
from watchdog.routing.now import Survey, survey
from watchdog.routing.thrift import thrifty_lookout
from watchdog.store import bypasses, probes

PASS, FAIL, UNKNOWN = Outcome.PASS, Outcome.FAIL, Outcome.UNKNOWN
Verdict = tuple[Outcome, str]
IN_THE_CALL_PATH = (
    " With relay_to, the watchdog is in the call path: live requests, and calls of tools that have no server "
    "URL of their own, go through it and fail while it is down."
)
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
class _Audited:
    reviews: list[Review]
    findings: list[Finding]


def checklists(context: Context, lines: Iterable[Line]) -> Iterator[Checklist]:
    lookout = thrifty_lookout(context)

    def checklist(line: Line) -> Checklist:
        with context.db.read() as tx:
            bypass, watching = bypasses.open_on(tx, line.id), _watching(tx, context, line)
        surveyed = survey(lookout, line, bypass)
        proof, agent = surveyed.proof, _audit(context, line, surveyed)
        blind = (UNKNOWN, agent) if isinstance(agent, str) else None
        known = agent if isinstance(agent, _Audited) else _Audited([], [])
        verdicts = {
            "fallback": _fallback(line, proof),
            "timeouts": blind or _timeouts(known),
            "capture": _capture(context, line, known, blind),
            "transfer": _transfer(line, known, proof, blind),
            "monitoring": watching,
            "runbook": _runbook(context.settings, line),
        }
        items = [Item(name, TITLES[name], *verdict) for name, verdict in verdicts.items()]
        return Checklist(line.id, items, list(gaps_in_reach(context.settings, line)))

    with ThreadPoolExecutor(max_workers=8) as pool:
        yield from pool.map(checklist, lines)


def _audit(context: Context, line: Line, surveyed: Survey) -> _Audited | str:
    """Or why not."""
    if not (exports := surveyed.exports) or exports.unreadable:
        missing = "Give the line agent.exports, or agent.account and agent.id."
        return f"The agent could not be read. {' '.join(surveyed.proof.unread[-1:]) or missing}"
    with context.db.read() as tx:
        latencies = measured_latencies(tx, line.id, context.clock.now())
    try:
        report = audit(exports, lambda agent: line_expectations(context.settings, line, agent, latencies))
    except UnreadableError as error:
        return f"{FILE_NAME}: {error}"
    own = agents_of(line, exports)
    reviews = [review for review in report.reviews if review.agent in own]
    return _Audited(
        reviews, [each for review in reviews for each in report.reviews[review] if report.counts(each)]
    )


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


def _timeouts(agent: _Audited) -> Verdict:
    if fault := _first(
        agent.findings, "tool-timeout", "timeout-too-tight", "unsafe-retry", "unbounded-retry"
    ):
        return fault
    tools = {
        tool.name: (tool, review.expectations.latencies.get(tool.name))
        for review in _speakers(agent)
        for tool in review.awaited_tools
    }
    if unmeasured := [name for name, (_, latency) in tools.items() if not latency]:
        return (
            UNKNOWN,
            f"They are short enough, but too few calls are stored to measure {', '.join(unmeasured[:5])}.",
        )
    told = [
        f"{name} has a p99 of {seconds(latency.p99_ms)}, within {seconds(tool.timeout.ms)}."
        for name, (tool, latency) in tools.items()
        if latency and tool.timeout and tool.timeout.ms
    ]
    return PASS, " ".join(told[:5]) or "No caller waits for any tool."


def _capture(context: Context, line: Line, agent: _Audited, blind: Verdict | None) -> Verdict:
    settings, account = context.settings, line.agent.account or ""
    with context.db.read() as tx:
        is_read = why_stale(tx, settings, account, context.clock.now()) is None if account else False
    if is_read and settings.owners_addresses(line):
        listed = PASS, f"The backlog takes them from the platform's record, and tells {line.backlog_owner}."
        outcome, evidence = _first(agent.findings, "report-never-subscribed") or listed
    else:
        outcome, evidence = blind or _captured_by_the_agent(agent)
    if settings.relay_for(account, line.id) and account and context.vendors.platforms[account].live_events:
        evidence += IN_THE_CALL_PATH
    return outcome, evidence


def _captured_by_the_agent(agent: _Audited) -> Verdict:
    if fault := _first(agent.findings, "details-lost", "report-never-subscribed", "empty-promise"):
        return fault
    if shared := next((each for each in agent.findings if each.rule == "details-lost"), None):
        return FAIL, shared.message
    if _speakers(agent) and all(keepers(review) for review in _speakers(agent)):
        return PASS, "A post-call webhook or a message-taking tool gets them, whatever the other tools do."
    return UNKNOWN, "The agent has no post-call webhook or message-taking tool, unless the account has one."


def _transfer(line: Line, agent: _Audited, proof: Proof, blind: Verdict | None) -> Verdict:
    findings = [*proof.findings, *agent.findings]
    if fault := _first(findings, "transfer-loop", "transfer-undialable", "phantom-transfer", "no-transfer"):
        return fault
    if names := [each.name for review in agent.reviews for each in review.live_transfers]:
        return PASS, f"It can transfer with {', '.join(names[:5])}."
    if line.no_transfer_reason:
        return PASS, f"The config says why it has none: {line.no_transfer_reason}"
    return blind or (FAIL, "No call can reach a transfer, and the config has no no_transfer_reason.")


def _watching(tx: Session, context: Context, line: Line) -> Verdict:
    settings, now = context.settings, context.clock.now()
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


def _runbook(settings: Settings, line: Line) -> Verdict:
    if not line.backlog_owner:
        return FAIL, "Nobody is named to ring callers back. Set backlog_owner."
    folder = settings.folder / "runbooks" / line.id
    pages = [file for pattern in ("*.md", "*.txt") for file in folder.glob(pattern) if file.is_file()]
    text = _plain(" ".join(file.read_text(errors="replace") for file in pages))
    names = (line.backlog_owner, settings.people[line.backlog_owner].name or line.backlog_owner)
    lacking = ["the kill switch"] * (not re.search("bypass|kill switch", text))
    lacking += [f"the backlog owner, {names[1]}"] * (not any(_plain(name) in text for name in names))
    if lacking:
        return FAIL, f"No page in runbooks/{line.id}/ names {' or '.join(lacking)}."
    return PASS, f"runbooks/{line.id}/ names the kill switch and {names[1]}."


def _speakers(agent: _Audited) -> list[Review]:
    return [review for review in agent.reviews if review.agent.role is Role.PHONE]


def _plain(text: str) -> str:
    """With a space on each side of every word, so that only whole words match."""
    return re.sub(r"[\W_]+", " ", f" {text.casefold()} ")
