"""An audit report as text, grouped by agent, with like findings folded."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from textwrap import wrap

from watchdog.audit.report import AuditReport
from watchdog.core.agent import Agent, Role
from watchdog.core.finding import Finding, Level
from watchdog.core.words import count, printable

WIDTH = 100


def as_text(report: AuditReport) -> Iterator[str]:
    shown: set[Finding] = set()
    for review, findings in report.reviews.items():
        agent, counted = review.agent, list(filter(report.counts, findings))
        files = " + ".join(map(shown_path, agent.files[:3])) + " + ..." * (len(agent.files) > 3)
        yield f"{agent.name} ({agent.platform}, {count(len(agent.tools), 'tool')}) in {files}"
        fresh = [finding for finding in counted if finding not in shown]
        shown.update(fresh)
        for alike in _fold(fresh):
            yield from _paragraph(alike)
        if shared := len(counted) - len(fresh):
            yield f"  It shares {count(shared, 'finding')} with an agent above."
        elif not counted:
            yield _all_clear(agent, findings)
        yield ""
    yield from _summary(report)


def shown_path(path: str) -> str:
    return printable(path, limit=1000)


def wrapped(text: str, indent: str = "    ") -> list[str]:
    if len(indent + text) <= WIDTH:
        return [indent + text]
    return wrap(text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _all_clear(agent: Agent, set_aside: Sequence[Finding]) -> str:
    if agent.role is Role.CHAT:
        return "  Not judged: it takes no calls."
    return "  Nothing new." if set_aside else "  Nothing found."


def _summary(report: AuditReport) -> Iterator[str]:
    exports = report.exports
    for each in exports.unreadable:
        yield f"Could not read {shown_path(each.file)}: {each.reason}"
    levels = Counter(finding.level for finding in report.findings)
    totals = ", ".join(count(levels[level], level) for level in Level)
    yield f"{count(len(exports.agents), 'agent')}: {totals}."
    if report.waived or report.known:
        yield f"Not shown: {len(report.waived)} waived, {len(report.known)} in the baseline."
    if exports.skipped:
        yield f"Skipped {count(len(exports.skipped), 'file')} in which no export was recognised."


def _fold(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Group the findings that differ only in their subject and place."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.rule, finding.level, _predicate(finding), finding.fix].append(finding)
    return list(groups.values())


def _predicate(finding: Finding) -> str:
    return finding.message.removeprefix(finding.subject)


def _paragraph(alike: list[Finding]) -> Iterator[str]:
    first = alike[0]
    yield f"  {first.level}: {first.rule}"
    yield from wrapped(f"Each of these{_predicate(first)}" if alike[1:] else first.message)
    width = max(len(finding.subject) for finding in alike)
    for finding in alike:
        subject = f"{finding.subject:<{width}}  " if alike[1:] else ""
        place = f"{shown_path(finding.file)}:{finding.lineno}  {shown_path(finding.pointer)}"
        yield f"      {subject}{place}".rstrip()
    yield from wrapped(f"Fix: {first.fix}")
