"""Audit exports: read them, join them into agents, and apply every rule."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from watchdog.audit.documents import Document, UnreadableError, json_files
from watchdog.audit.rule import Expectations
from watchdog.audit.rules import RULES
from watchdog.core.agent import Agent, Role
from watchdog.core.finding import Finding, Level
from watchdog.vendors.retell import exports as retell

__all__ = ["AuditReport", "Expectations", "Unreadable", "audit_paths", "audit_texts"]

# Each reader sees all the files, so that it can join them, and passes over those of other platforms.
READERS = (retell.read_agents,)
NOT_AN_EXPORT = "It is not an export of a Retell agent, LLM or conversation flow."


@dataclass(frozen=True)
class Unreadable:
    file: str
    reason: str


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
    closed: list[OSError] = []
    named = [path for path in paths if not os.path.isdir(path)]  # noqa: PTH112 (never raises)
    found = [file for path in paths if path not in named for file in json_files(path, closed.append)]
    files = {os.path.realpath(path): path for path in found + named}.values()
    loaders = {str(path): partial(Document.read, path) for path in files}
    report = _audit(loaders, {str(path) for path in named}, expectations)
    folders = (Unreadable(str(error.filename), f"{error.strerror}.") for error in closed)
    return replace(report, unreadable=(*report.unreadable, *folders))


def audit_texts(texts: Mapping[str, str], expectations: Expectations) -> AuditReport:
    """Audit JSON texts as if they were files of those names."""
    return _audit({name: partial(Document, name, text) for name, text in texts.items()}, texts, expectations)


def _audit(
    loaders: Mapping[str, Callable[[], Document]], named: Collection[str], expectations: Expectations
) -> AuditReport:
    documents, unreadable = {}, []
    for name, load in loaders.items():
        try:
            documents[name] = load()
        except UnreadableError as error:
            unreadable.append(Unreadable(name, str(error)))

    roots = [document.root for document in documents.values()]
    agents = [agent for read_agents in READERS for agent in read_agents(roots)]
    exports = {place.file for agent in agents for place in (agent.at, agent.logic_at)}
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
