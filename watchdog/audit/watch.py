"""The daemon's audit of each line: its exports, or else the live agent, whenever they change."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from hashlib import sha256
from pathlib import Path

from watchdog.audit.report import AuditReport, Expectations, audit_paths, audit_texts
from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError
from watchdog.core.observation import Cause, Check, passed, unknown
from watchdog.core.words import count
from watchdog.incidents.observe import observe
from watchdog.incidents.retire import checks_on
from watchdog.jobs.context import Context, per_line
from watchdog.store import polls
from watchdog.store.audits import Audit

log = logging.getLogger(__name__)

LOOK_EVERY = timedelta(minutes=5)


@per_line
def audit_line(context: Context, line: Line) -> datetime | None:
    if Check.AUDIT not in checks_on(context, line):
        return None
    if exports := line.agent.exports:
        _audit_if_changed(context, line, _versions(exports), partial(audit_paths, exports))
    else:
        assert line.agent.account and line.agent.id
        try:
            texts = context.vendors.platforms[line.agent.account].fetch_agent(line.agent.id)
        except OutsideError as error:
            with context.db.read() as tx:
                already_told = polls.is_failing(tx, line.agent.account)
            if not already_told:
                _could_not(context, line, f"Agent {line.agent.id}: {error}")
            raise
        _audit_if_changed(context, line, texts, partial(audit_texts, texts))
    return context.clock.now() + LOOK_EVERY


def _audit_if_changed(
    context: Context, line: Line, version: object, audit: Callable[[Expectations], AuditReport]
) -> None:
    # A new start may bring new rules or a new config, so it counts as a change.
    digest = sha256(ascii((version, context.started_at)).encode()).hexdigest()
    with context.db.read() as tx:
        last = tx.get(Audit, line.id)
    if last and last.digest == digest:
        return
    report = audit(Expectations(line.caller_patience, line.no_transfer_reason))
    if report.unreadable or not report.agents:
        reasons = (f"{Path(each.file).name}: {each.reason}" for each in report.unreadable[:3])
        _could_not(context, line, " ".join(reasons) or "agent.exports holds no agent.")
        return
    findings = tuple(report.findings)
    with context.db.write() as tx:
        now = context.clock.now()
        tx.merge(Audit(line=line.id, digest=digest, audited_at=now, findings=findings))
        observe(tx, context, line, passed(Check.AUDIT, now, "The agent was audited."))
    if findings != (last.findings if last else ()):
        log.info(
            "The audit of %s has %s: see `watchdog status %s`.",
            line.id,
            count(len(findings), "finding"),
            line.id,
        )


def _could_not(context: Context, line: Line, why: str) -> None:
    with context.db.write() as tx:
        now = context.clock.now()
        if last := tx.get(Audit, line.id):
            last.digest = ""  # so that the same agent, once it can be read again, clears this
        observe(tx, context, line, unknown(Check.AUDIT, now, why, Cause.CANNOT_AUDIT))


def _versions(exports: Sequence[Path]) -> list[tuple[str, int, int]]:
    versions = []
    for export in exports:
        with suppress(OSError):  # the audit says why it cannot be read
            for file in [export, *sorted(export.rglob("*"))]:
                versions.append((str(file), (seen := file.stat()).st_mtime_ns, seen.st_size))
    return versions
