"""An audit report as text for people and as JSON for programs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from textwrap import wrap

from watchdog.audit.report import AuditReport
from watchdog.core.agent import Agent
from watchdog.core.finding import Finding, Level
from watchdog.core.place import Place
from watchdog.core.tool import Tool, Transfer
from watchdog.core.words import count, printable

WIDTH = 100


def as_json(report: AuditReport) -> dict[str, object]:
    return {
        "agents": list(_entries(report.agents)),
        "findings": report.findings,
        "unreadable": report.unreadable,
        "skipped": report.skipped,
    }


def _entries(agents: Sequence[Agent]) -> Iterator[dict[str, object]]:
    """An agent joined from several files has an entry for each, with what that file defines."""
    listed: set[Place] = set()
    homes = [(agent, agent.at.file) for agent in agents]
    others = [(agent, file) for agent in agents for file in agent.files[1:]]
    for agent, file in homes + others:
        tools = [tool for tool in agent.tools if tool.at.file == file]
        transfers = [transfer for transfer in agent.transfers if transfer.at.file == file]
        places = {place for place in (agent.at, agent.logic_at, *agent.joined) if place.file == file}
        if file == agent.at.file or not places <= listed:
            yield {
                "file": file,
                "platform": agent.platform,
                "name": agent.name,
                "tools": [_tool(tool) for tool in tools],
                "transfers": [_transfer(transfer) for transfer in transfers],
            }
        listed |= places


def _transfer(transfer: Transfer) -> dict[str, object]:
    """Only numbers are shown: a SIP address can hold a password."""
    dialled = [
        each.dials if re.fullmatch(r"\+?[\d ().-]+", each.dials) else None for each in transfer.destinations
    ]
    return {"name": transfer.name, "destinations": dialled}


def _tool(tool: Tool) -> dict[str, object]:
    return {
        "name": tool.name,
        "timeout_ms": tool.timeout and tool.timeout.ms,
        "timeout_is_default": bool(tool.timeout and tool.timeout.is_default),
    }


def as_text(report: AuditReport) -> Iterator[str]:
    for agent, findings in report.by_agent:
        files = " + ".join(_shown(file) for file in agent.files)
        yield f"{agent.name} ({agent.platform}, {count(len(agent.tools), 'tool')}) in {files}"
        for alike in _fold(findings):
            yield from _paragraph(alike)
        if not findings:
            yield "  Nothing found."
        yield ""
    for each in report.unreadable:
        yield f"Could not read {_shown(each.file)}: {each.reason}"
    levels = Counter(finding.level for finding in report.findings)
    totals = ", ".join(count(levels[level], level) for level in Level)
    yield f"{count(len(report.agents), 'agent')}: {totals}."
    if report.skipped:
        yield f"Skipped {count(len(report.skipped), 'JSON file')} in which no export was recognised."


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
    yield from _wrapped(f"Each of these{_predicate(first)}" if alike[1:] else first.message)
    width = max(len(finding.subject) for finding in alike)
    for finding in alike:
        subject = f"{finding.subject:<{width}}  " if alike[1:] else ""
        yield f"      {subject}{_shown(finding.file)}:{finding.lineno}  {_shown(finding.pointer)}".rstrip()
    yield from _wrapped(f"Fix: {first.fix}")


def _wrapped(text: str) -> list[str]:
    return wrap(text, WIDTH, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)


def _shown(path: str) -> str:
    return printable(path, limit=1000)
