"""What users tell the audit about their exports, in a file beside them."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from watchdog.core.errors import did_you_mean
from watchdog.core.finding import Finding
from watchdog.core.words import printable
from watchdog.exports.document import Document
from watchdog.exports.syntax import UnreadableError
from watchdog.vendors.cursor import Cursor

FILE_NAME = "watchdog-audit.yaml"


@dataclass(frozen=True)
class Waiver:
    rule: str
    reason: str
    subject: str  # empty for any
    file: str  # a pattern, from the folder of the policy; empty for any


@dataclass(frozen=True)
class Policy:
    folder: Path = Path()
    idempotent: frozenset[str] = frozenset()
    waivers: tuple[Waiver, ...] = ()

    def reason_to_waive(self, finding: Finding) -> str | None:
        for waiver in self.waivers:
            if waiver.rule == finding.rule and waiver.subject in ("", finding.subject):
                file = relative_name(finding.file, self.folder)
                if waiver.file in ("", file) or fnmatchcase(file, waiver.file):
                    return waiver.reason
        return None


def relative_name(file: str, folder: Path) -> str:
    """The same wherever the command is run from."""
    return Path(os.path.relpath(file, folder)).as_posix()


def policy_file(folder: Path) -> Path | None:
    """The nearest, in this folder or above it."""
    start = Path(os.path.abspath(folder))  # noqa: PTH100 (a link is judged by where it stands)
    return next(filter(os.path.lexists, (each / FILE_NAME for each in (start, *start.parents))), None)


def read_policy(path: Path | None, rules: Collection[str]) -> Policy:
    if path is None:
        return Policy()
    document = Document.read(path)

    def refuse(node: Cursor, cause: str, fix: str = "") -> UnreadableError:
        return UnreadableError(f"At line {document.lineno(node.at.pointer)}: {cause} {fix}".strip())

    def check_keys(node: Cursor, **kinds: type) -> None:
        if node.value and not isinstance(node.value, dict):
            raise refuse(node, f"It should have the keys {', '.join(kinds)}.")
        for child in node.children():
            if child.key not in kinds:
                raise refuse(child, f"{printable(child.key)} is not a key.", did_you_mean(child.key, kinds))
            if child.value is not None and not isinstance(child.value, kinds[child.key]):
                kind = "a list" if kinds[child.key] is list else "text"
                raise refuse(child, f"{child.key} should be {kind}.")

    check_keys(root := document.root, idempotent=list, waive=list)
    for name in root.each("idempotent"):
        if not isinstance(name.value, str):
            raise refuse(name, "idempotent should list the names of tools.")
    waivers = []
    for entry in root.each("waive"):
        check_keys(entry, rule=str, reason=str, subject=str, file=str)
        if (rule := entry.text("rule")) not in rules:
            raise refuse(entry["rule"], f"There is no rule {rule!r}.", did_you_mean(rule, rules))
        if not entry.text("reason"):
            raise refuse(entry, "A waiver needs a reason.", "Say why callers come to no harm.")
        file = entry.whole("file").removeprefix("./")
        waivers.append(Waiver(rule, entry.text("reason"), entry.text("subject"), file))
    idempotent = frozenset(printable(str(name.value)) for name in root.each("idempotent"))
    return Policy(path.parent, idempotent, tuple(waivers))
