"""From the paths that a user gives to parsed documents. One bad file never hides another."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from watchdog.exports.document import MARKDOWN_SUFFIXES, MAX_BYTES, YAML_SUFFIXES, Document, read_bytes
from watchdog.exports.syntax import UnreadableError

_INSTALLED = {"node_modules", "site-packages"}
_NEVER_EXPORTS = re.compile(r"[jt]sconfig.*\.json|.*[-.]lock\.(json|yaml)")  # with comments, or huge
# Repositories are full of large data files, and of templates that are not YAML until they are rendered.
_EXPORT_KEY = re.compile(
    rb"\b(?:firstMessage|transcriber|toolIds|assistantId|assistantOverrides|conversation_config"
    rb"|general_prompt|response_engine|error_handler_config|start_node_id|initial_state)\"?:"
    rb"|\bmodel:\s+provider:|\bkind: flow\b|\btype: (?:function|apiRequest|transferCall)\b"
    rb"|voice-flow/|n8n-nodes-"
)


@dataclass(frozen=True)
class Unreadable:
    file: str
    reason: str


@dataclass
class Gathered:
    documents: dict[str, Document] = field(default_factory=dict)
    unreadable: list[Unreadable] = field(default_factory=list)
    named: set[str] = field(default_factory=set)  # as opposed to found in a folder


def gather_paths(paths: Sequence[Path]) -> Gathered:
    gathered = Gathered()

    def closed(error: OSError) -> None:
        gathered.unreadable.append(Unreadable(str(error.filename), f"{error.strerror}."))

    named = dict.fromkeys(path for path in paths if not os.path.isdir(path))  # noqa: PTH112 (never raises)
    found = [file for path in paths if path not in named for file in files_in(path, closed)]
    gathered.named = {str(path) for path in named}
    for path in {os.path.realpath(path): path for path in [*found, *named]}.values():
        content = None
        try:
            content = read_bytes(path)
            gathered.documents[str(path)] = Document(str(path), content)
        except UnreadableError as error:
            if path in named or content is None or _was_perhaps_an_export(path, content):
                gathered.unreadable.append(Unreadable(str(path), str(error)))
    return gathered


def gather_texts(texts: Mapping[str, str]) -> Gathered:
    """JSON texts, as if they were files of those names."""
    gathered = Gathered(named=set(texts))
    for name, text in texts.items():
        try:
            gathered.documents[name] = Document(name, text.encode())
        except UnreadableError as error:
            gathered.unreadable.append(Unreadable(name, str(error)))
    return gathered


def files_in(folder: Path, on_error: Callable[[OSError], object] | None = None) -> Iterator[Path]:
    """Those that may be exports, in name order, leaving out hidden folders and installed packages."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _INSTALLED)
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            readable = path.suffix.lower() in (".json", *YAML_SUFFIXES, *MARKDOWN_SUFFIXES)
            if readable and not _NEVER_EXPORTS.fullmatch(path.name) and os.path.isfile(path):  # noqa: PTH113 (never raises)
                yield path


def _was_perhaps_an_export(path: Path, content: bytes) -> bool:
    if path.suffix.lower() in MARKDOWN_SUFFIXES and b"---" not in content[:20]:
        return False
    is_broken_json = path.suffix.lower() == ".json" and len(content) <= MAX_BYTES
    return is_broken_json or bool(_EXPORT_KEY.search(content))
