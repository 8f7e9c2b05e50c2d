"""An audit report as JSON."""

import re
from collections.abc import Iterator, Sequence

from watchdog.audit.report import AuditReport
from watchdog.core.agent import Agent
from watchdog.core.place import Place
from watchdog.core.tool import Tool, Transfer

_NUMBER = re.compile(r"\+?[\d ().-]{3,20}")


def as_json(report: AuditReport) -> dict[str, object]:
    return {
        "agents": list(_entries(report.exports.agents)),
        "findings": report.findings,
        "waived": [{**vars(finding), "reason": reason} for finding, reason in report.waived.items()],
        "known": [finding for finding in report.unwaived if finding in report.known],
        "unreadable": report.exports.unreadable,
        "skipped": report.exports.skipped,
    }


def _entries(agents: Sequence[Agent]) -> Iterator[dict[str, object]]:
    """An agent joined from several files has an entry for each, with what that file defines."""
    homes = [(agent, agent.at.file) for agent in agents]
    others = [(agent, file) for agent in agents for file in agent.files[1:]]
    listed: set[Place] = set()
    for agent, file in homes + others:
        is_home = file == agent.at.file
        tools = [tool for tool in agent.tools if tool.at.file == file and (is_home or tool.at not in listed)]
        transfers = [
            each for each in agent.transfers if each.at.file == file and (is_home or each.at not in listed)
        ]
        parts = {place for place in (agent.at, agent.logic_at, *agent.joined) if place.file == file}
        if is_home or tools or transfers or not parts <= listed:
            yield {
                "file": file,
                "platform": agent.platform,
                "name": agent.name,
                "tools": [_tool(tool) for tool in tools],
                "transfers": [_transfer(transfer) for transfer in transfers],
            }
        listed.update(parts, (tool.at for tool in tools), (transfer.at for transfer in transfers))


def _tool(tool: Tool) -> dict[str, object]:
    return {
        "name": tool.name,
        "timeout_ms": tool.timeout and tool.timeout.ms,
        "timeout_is_default": bool(tool.timeout and tool.timeout.is_default),
    }


def _transfer(transfer: Transfer) -> dict[str, object]:
    """Only numbers are shown: a SIP address can hold a password."""
    numbers = [each.dials if _NUMBER.fullmatch(each.dials) else None for each in transfer.destinations]
    return {"name": transfer.name, "destinations": numbers}
