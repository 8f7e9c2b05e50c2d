"""The findings that a team already knows of, so that CI fails only on new ones."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from watchdog.audit.policy import relative_name
from watchdog.audit.report import AuditReport
from watchdog.core.errors import UserError
from watchdog.core.finding import Finding, Level
from watchdog.exports.document import Document, read_bytes
from watchdog.exports.replace import replace_file
from watchdog.exports.syntax import UnreadableError
from watchdog.vendors import loose

FORMAT = "watchdog-baseline/1"
# Not the line or the pointer: a fresh export moves them.
FIELDS = ("file", "rule", "subject", "level")


def with_baseline(report: AuditReport, path: Path) -> AuditReport:
    """Each entry excuses one finding, at its level or a lighter one."""
    unclaimed, known, levels = _read(path), set(), list(Level)
    for finding in sorted(report.unwaived, key=lambda finding: levels.index(finding.level)):
        keys = (
            _key(replace(finding, level=level), path) for level in levels[levels.index(finding.level) :: -1]
        )
        if key := next((key for key in keys if unclaimed[key]), None):
            unclaimed[key] -= 1
            known.add(finding)
    return replace(report, known=frozenset(known))


def save_baseline(report: AuditReport, path: Path) -> None:
    if path.exists() and path.stat().st_size:
        _read(path)  # a slip on the command line must not overwrite an export
    entries = [
        dict(zip(FIELDS, key, strict=True)) for key in sorted(_key(each, path) for each in report.unwaived)
    ]
    listed = ",".join(f"\n  {json.dumps(entry)}" for entry in entries)  # one to a line, for small diffs
    replace_file(path, f'{{"format": "{FORMAT}", "findings": [{listed}\n]}}\n'.encode())


def _key(finding: Finding, path: Path) -> tuple[str, ...]:
    return relative_name(finding.file, path.parent), finding.rule, finding.subject, finding.level


def _read(path: Path) -> Counter[tuple[str, ...]]:
    fix = "Name a file that --save-baseline wrote."
    try:
        baseline = Document("baseline.json", read_bytes(path)).root.value
    except UnreadableError as error:
        raise UserError(f"Could not read the baseline {path}.", cause=str(error), fix=fix) from None
    if loose.text(baseline, "format") != FORMAT:
        raise UserError(f"{path} is not a baseline.", fix=fix)
    return Counter(
        tuple(str(entry.get(name)) for name in FIELDS) for entry in loose.mappings(baseline, "findings")
    )
