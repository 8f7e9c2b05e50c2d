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
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.core.words import count
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context, per_line
from watchdog.store.audits import Audit

log = logging.getLogger(__name__)

LOOK_EVERY = timedelta(minutes=5)


@per_line
def audit_line(context: Context, line: Line) -> datetime | None:
    platform = context.vendors.platforms.get(line.agent.account or "")
    if platform and not platform.auditable:
        return None
    if line.agent.exports:
        _audit_if_changed(
            context, line, _versions(line.agent.exports), partial(audit_paths, line.agent.exports)
        )
    elif platform and line.agent.id:
        try:
            texts = platform.fetch_agent(line.agent.id)
        except OutsideError as error:
            _could_not(context, line, f"Agent {line.agent.id}: {error}")
            raise
        _audit_if_changed(context, line, texts, partial(audit_texts, texts))
    else:
        return None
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
        observe(
            tx,
            context.settings,
            line,
            Observation(Check.AUDIT, Outcome.PASS, now, "The agent was audited."),
            now,
        )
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
        observe(
            tx,
            context.settings,
            line,
            Observation(Check.AUDIT, Outcome.UNKNOWN, now, why, Cause.CANNOT_AUDIT),
            now,
        )


def _versions(exports: Sequence[Path]) -> list[tuple[str, int, int]]:
    versions = []
    for export in exports:
        with suppress(OSError):  # the audit says why it cannot be read
            for file in [export, *sorted(export.rglob("*"))]:
                versions.append((str(file), (seen := file.stat()).st_mtime_ns, seen.st_size))
    return versions
