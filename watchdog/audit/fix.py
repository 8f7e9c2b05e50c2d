"""Plan and make the two changes that need no judgement: timeouts, and speech while a tool runs."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from watchdog.audit.repeats import longest_wait
from watchdog.audit.report import AuditReport
from watchdog.audit.review import Review, effect_of
from watchdog.audit.workflows import Workflow, may_be_served
from watchdog.core.errors import UserError
from watchdog.core.finding import Level
from watchdog.core.place import Edit, Place
from watchdog.core.tool import Effect, TimeoutSetting, Tool
from watchdog.core.words import seconds
from watchdog.exports.document import Document
from watchdog.exports.replace import replace_file

HEADROOM = 1.5  # times the p99
LEAST_HEADROOM_MS = 1_000
LEAST_UNMEASURED_MS = 4_000  # healthy look-ups can take this long


@dataclass(frozen=True)
class Change:
    subject: str
    edit: Edit
    old: object
    why: str


@dataclass(frozen=True)
class Rewrite:
    document: Document
    changes: list[Change]
    content: bytes


@dataclass
class Plan:
    rewrites: list[Rewrite] = field(default_factory=list)
    left_alone: dict[str, dict[str, None]] = field(default_factory=dict)  # the subjects, by reason

    def leave(self, subject: str, why: str) -> None:
        self.left_alone.setdefault(why, {})[subject] = None


class _LeftAlone(Exception):
    pass


def plan_fixes(report: AuditReport) -> Plan:
    plan = Plan()
    by_file: dict[str, dict[Place, Change]] = defaultdict(dict)
    for change in (*_timeouts(report, plan), *_fillers(report)):
        by_file[change.edit.at.file][change.edit.at] = change
    for file, by_place in by_file.items():
        document = report.exports.documents[file]
        changes = sorted(by_place.values(), key=lambda change: document.lineno(change.edit.at.pointer))
        if content := document.edited([change.edit for change in changes]):
            plan.rewrites.append(Rewrite(document, changes, content))
        else:
            for change in changes:
                plan.leave(change.subject, "the way the file is written would spread or lose the change")
    return plan


def apply_fixes(plan: Plan) -> None:
    for rewrite in plan.rewrites:
        path = Path(rewrite.document.name)
        if not path.is_file() or path.read_bytes() != rewrite.document.content:
            raise UserError(f"{path} has changed since it was read.", fix="Run the command again.")
    for rewrite in plan.rewrites:
        replace_file(Path(rewrite.document.name), rewrite.content)


def _faulted(report: AuditReport, review: Review, *rules: str) -> set[tuple[str, Place]]:
    return {
        (finding.subject, Place(finding.file, finding.pointer))
        for finding in report.reviews[review]
        if finding.rule in rules and finding not in report.waived
        if finding.level is not Level.NOTE or finding.rule == "silent-tool"
    }


def _fillers(report: AuditReport) -> Iterator[Change]:
    for review in report.reviews:
        faulted = _faulted(report, review, "silent-tool")
        for tool in review.awaited_tools:
            edits = [edit for wait in tool.waits if (tool.name, wait.at) in faulted for edit in wait.filler]
            for edit in edits:
                old = report.exports.documents[edit.at.file].value_at(edit.at.pointer)
                # Anything else that stood there may be the user's own words.
                shown = old if old in (None, False, "", "off", "auto") else "..."
                switches_on = edit.value is True
                why = "speak while it runs" + ", in any words that it already has for that" * switches_on
                yield Change(tool.name, edit, shown, why)


def _timeouts(report: AuditReport, plan: Plan) -> Iterator[Change]:
    """One setting can serve several tools or agents. It gets the longest timeout that any of them needs."""
    needs: dict[Place, list[tuple[float, Change | None]]] = defaultdict(list)
    for review in report.reviews:
        faulted = _faulted(report, review, "tool-timeout", "timeout-too-tight")
        for tool in review.agent.tools:
            if not (timeout := tool.timeout):
                continue
            need: tuple[float, Change | None] = (timeout.ms or math.inf, None)
            try:
                if (tool.name, timeout.at) in faulted:
                    need = _new_timeout(report, review, tool, need[0])
            except _LeftAlone as why:
                plan.leave(tool.name, str(why))
            if timeout.setting:
                needs[timeout.setting.at].append(need)
    for sharers in needs.values():
        if longest := max(sharers, key=lambda need: need[0])[1]:
            yield longest
        else:
            for change in filter(None, (change for _, change in sharers)):
                plan.leave(change.subject, "the timeout also serves a tool or an agent that must keep it")


def _new_timeout(report: AuditReport, review: Review, tool: Tool, now_ms: float) -> tuple[float, Change]:
    if not (setting := tool.timeout and tool.timeout.setting):
        raise _LeftAlone("the export has no timeout of the tool's own to change")
    latency, repeats = review.expectations.latencies.get(tool.name), review.repeats[tool]
    too_tight = bool(latency and now_ms < math.inf and latency.is_cut_by(int(now_ms)))
    workflow = review.workflows.serving(tool.address)
    if not too_tight and (doubt := _why_not_shorter(report, review, tool, workflow)):
        raise _LeftAlone(doubt)

    if latency:
        needed = max(latency.p99_ms, now_ms) if too_tight else latency.p99_ms
        new_ms = _allowed(math.ceil(max(needed * HEADROOM, needed + LEAST_HEADROOM_MS) / 1000), setting)
        why = f"its p99 over {len(latency.answers_ms)} runs is {seconds(latency.p99_ms)}, plus headroom"
    else:
        patience = review.expectations.patience_ms
        attempts = longest_wait(tool, repeats) / now_ms if now_ms < math.inf else 1
        new_ms = _allowed(int(max(patience / attempts, min(patience, LEAST_UNMEASURED_MS)) / 1000), setting)
        why = "no measurement, so set from the caller's patience"
    pauses = (
        workflow.graph.heaviest_path(workflow.before_reply, lambda step: step.pause_ms) if workflow else 0
    )
    if new_ms == now_ms or (new_ms > now_ms) != too_tight or (not latency and pauses > new_ms / 2):
        raise _LeftAlone("no other timeout would be safe, so the tool itself has to get faster or retry less")
    stated = (
        None
        if tool.timeout and tool.timeout.is_default
        else report.exports.documents[setting.at.file].value_at(setting.at.pointer)
    )
    return new_ms, Change(tool.name, Edit(setting.at, new_ms // setting.unit_ms), stated, why)


def _allowed(whole_seconds: int, setting: TimeoutSetting) -> int:
    return min(max(whole_seconds * 1000, setting.least_ms, 1000), setting.most_ms)


def _why_not_shorter(report: AuditReport, review: Review, tool: Tool, workflow: Workflow | None) -> str:
    behind_it = [each for step in workflow.steps for each in step.tools] if workflow else []
    reads = all(map(_only_reads, (tool, *behind_it)))
    if report.exports.unreadable and not (reads and not may_be_served(tool.address)):
        return "a file that could not be read may show that the tool writes, or is retried"
    if reads:
        return ""
    if review.repeats[tool]:
        return "a retried tool that may write books twice when it is cut short"
    if tool.name not in review.expectations.latencies:
        return "there is no measurement, and a tool that may write is not shortened on a guess"
    if review.agent.unseen_prompts or not (tool.prompts or review.graphs):
        return "its prompt is not among the files, and may retry a tool that writes"
    return ""


def _only_reads(tool: Tool) -> bool:
    """Beyond doubt: people also write with GET, so a request has to be named for a look-up as well."""
    return effect_of(tool) is Effect.READS and (
        not tool.address or effect_of(replace(tool, effect=None)) is Effect.READS
    )
