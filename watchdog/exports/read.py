"""Read files as exports: which agents they hold, and which of them hold none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from watchdog.core.agent import Agent
from watchdog.exports.document import Document
from watchdog.exports.gather import Gathered, Unreadable, gather_paths, gather_texts
from watchdog.vendors.exports import read_agents

NOT_AN_EXPORT = "It is not an export in any format that the audit reads."
BARE_PROMPT = "It is not an export: a Markdown prompt needs its Vapi settings as front matter."


@dataclass(frozen=True)
class Exports:
    documents: Mapping[str, Document]
    agents: Sequence[Agent]
    unreadable: Sequence[Unreadable]
    skipped: Sequence[str]  # found in a folder, and not exports


def read_paths(paths: Sequence[Path]) -> Exports:
    """Files and folders together. A file that is no export is unreadable only if it was named."""
    return _read(gather_paths(paths))


def read_texts(texts: Mapping[str, str]) -> Exports:
    return _read(gather_texts(texts))


def _read(gathered: Gathered) -> Exports:
    agents, malformed = read_agents([document.root for document in gathered.documents.values()])
    refused = {
        each.at.file: f"At line {gathered.documents[each.at.file].lineno(each.at.pointer)}, {each.problem}"
        for each in malformed
    }
    used = {file for agent in agents for file in agent.files}
    others = [name for name in gathered.documents if name not in used and name not in refused]
    refused |= {
        name: BARE_PROMPT if name.endswith(".md") else NOT_AN_EXPORT
        for name in others
        if name in gathered.named
    }
    return Exports(
        documents={name: document for name, document in gathered.documents.items() if name in used},
        agents=agents,
        unreadable=[*gathered.unreadable, *(Unreadable(*each) for each in refused.items())],
        skipped=[name for name in others if name not in gathered.named],
    )
