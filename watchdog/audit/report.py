"""Audit exports: read them, join them into agents, and apply every rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from watchdog.audit.documents.document import Document
from watchdog.audit.documents.gather import Gathered, Unreadable, gather_paths, gather_texts
from watchdog.audit.rule import Expectations
from watchdog.audit.rules import RULES
from watchdog.core.agent import Agent, Role
from watchdog.core.finding import Finding, Level
from watchdog.vendors.exports import read_agents

__all__ = ["AuditReport", "Expectations", "audit_paths", "audit_texts"]

NOT_AN_EXPORT = "It is not an export in any format that the audit reads."


@dataclass(frozen=True)
class AuditReport:
    by_agent: tuple[tuple[Agent, tuple[Finding, ...]], ...]
    unreadable: tuple[Unreadable, ...]
    skipped: tuple[str, ...]  # JSON files, found in a folder, that are not exports

    @property
    def agents(self) -> list[Agent]:
        return [agent for agent, _ in self.by_agent]

    @property
    def findings(self) -> list[Finding]:
        """Each finding once, even where several agents share the flow that it is in."""
        return list(dict.fromkeys(finding for _, findings in self.by_agent for finding in findings))


def audit_paths(paths: Sequence[Path], expectations: Expectations) -> AuditReport:
    """Audit files and folders together. A file that is no export is unreadable only if it was named."""
    return _audit(gather_paths(paths), expectations)


def audit_texts(texts: Mapping[str, str], expectations: Expectations) -> AuditReport:
    """Audit JSON texts as if they were files of those names."""
    return _audit(gather_texts(texts), expectations)


def _audit(gathered: Gathered, expectations: Expectations) -> AuditReport:
    documents, unreadable, named = gathered.documents, gathered.unreadable, gathered.named
    agents = read_agents([document.root for document in documents.values()])
    exports = {file for agent in agents for file in agent.files}
    others = [name for name in documents if name not in exports]
    return AuditReport(
        by_agent=tuple((agent, _findings(agent, documents, expectations)) for agent in agents),
        unreadable=(*unreadable, *(Unreadable(name, NOT_AN_EXPORT) for name in others if name in named)),
        skipped=tuple(name for name in others if name not in named),
    )


def _findings(
    agent: Agent, documents: Mapping[str, Document], expectations: Expectations
) -> tuple[Finding, ...]:
    if agent.role is Role.CHAT:
        return ()
    findings = dict.fromkeys(
        Finding(
            rule=rule,
            level=fault.level,
            file=fault.at.file,
            lineno=documents[fault.at.file].lineno(fault.at.pointer),
            pointer=fault.at.pointer,
            subject=fault.subject,
            message=f"{fault.subject} {fault.says}",
            fix=fault.fix,
        )
        for rule, check in RULES.items()
        for fault in check(agent, expectations)
    )
    return tuple(sorted(findings, key=lambda finding: list(Level).index(finding.level)))
