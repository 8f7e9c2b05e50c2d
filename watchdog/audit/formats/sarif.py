"""An audit report as SARIF 2.1.0, which code hosts show beside the lines concerned."""

import os
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from watchdog.audit.policy import relative_name
from watchdog.audit.report import AuditReport
from watchdog.audit.rules import RULES
from watchdog.core.finding import Finding

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def as_sarif(report: AuditReport) -> dict[str, object]:
    """Waived and known findings are left out: not every host honours a suppression."""
    exports = report.exports
    driver = {
        "name": "voice-watchdog",
        "version": version("voice-watchdog"),
        "rules": [{"id": name, "shortDescription": {"text": rule.reason}} for name, rule in RULES.items()],
    }
    invocation = {
        "executionSuccessful": bool(exports.agents) and not exports.unreadable,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(each.reason), "locations": [_location(each.file)]}
            for each in exports.unreadable
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": list(map(_result, report.findings)),
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding) -> dict[str, object]:
    logical = {"name": finding.subject, "fullyQualifiedName": finding.pointer}
    location = _location(finding.file, region={"startLine": finding.lineno})
    return {
        "ruleId": finding.rule,
        "level": finding.level,
        "message": _message(f"{finding.message} Fix: {finding.fix}"),
        "locations": [location | {"logicalLocations": [logical]}],
        "properties": {"pointer": finding.pointer},
    }


def _location(file: str, **more: object) -> dict[str, object]:
    """From the working folder, which in CI is the root of the repository."""
    relative = relative_name(file, Path())
    uri = Path(file).resolve().as_uri() if relative.startswith("../") else quote(os.fsencode(relative))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **more}}


def _message(text: str) -> dict[str, str]:
    """SARIF reads [a](b) as a link and {0} as a placeholder, and names come from the export."""
    return {
        "text": text.translate(str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}))
    }
