"""The daemon's audit of each line: its exports, or else the live agent, whenever they change."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from hashlib import sha256
from pathlib import Path

from sqlmodel import Session

from watchdog.audit.measured import RECENT, measured_latencies
from watchdog.audit.of_line import audit_agents
from watchdog.audit.policy import FILE_NAME, policy_file
from watchdog.config.settings import Line
from watchdog.core.error_log import step_name
from watchdog.core.errors import OutsideError
from watchdog.core.observation import Cause, Check, passed, unknown
from watchdog.core.outline import differences
from watchdog.core.words import count
from watchdog.exports.gather import files_in
from watchdog.exports.of_line import agents_of, outline, signposts
from watchdog.exports.read import Exports, read_paths, read_texts
from watchdog.exports.syntax import UnreadableError
from watchdog.incidents.changes import note_change
from watchdog.incidents.observe import observe
from watchdog.incidents.retire import checks_on
from watchdog.jobs import pace
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.queue import request_proof
from watchdog.store import calls, polls, runs
from watchdog.store.audits import Audit
from watchdog.store.routes import StoredAgent

log = logging.getLogger(__name__)

LOOK_EVERY = timedelta(minutes=5)


@per_line
def audit_line(context: Context, line: Line) -> datetime | None:
    if Check.AUDIT not in checks_on(context, line):
        return None
    if exports := line.agent.exports:
        files = [file for export in exports for file in (export, *files_in(export))]
        policies = [policy_file(folder) for folder in {file.parent: None for file in files}]
        _audit_if_changed(context, line, _versions(files), partial(read_paths, exports), policies)
    else:
        assert line.agent.account and line.agent.id
        try:
            texts = context.vendors.platforms[line.agent.account].fetch_agent(
                line.agent.id, line.agent_number
            )
        except OutsideError as error:
            with context.db.read() as tx:
                already_told = polls.is_failing(tx, line.agent.account)
            if not already_told:
                _could_not(context, line, f"Agent {line.agent.id}: {error}")
            raise
        policies = [policy_file(context.settings.folder)]
        _audit_if_changed(context, line, texts, partial(read_texts, texts), policies)
    return pace.next_look(context.settings, line, context.clock.now(), LOOK_EVERY)


def _audit_if_changed(
    context: Context,
    line: Line,
    version: object,
    read: Callable[[], Exports],
    policies: Iterable[Path | None],
) -> None:
    # A new start may bring new rules or a new config, so it counts as a change.
    with context.db.read() as tx:
        inputs = (version, _versions(filter(None, policies)), runs.last_start(tx))
        digest = sha256(ascii((inputs, _measurements_version(tx, context, line))).encode()).hexdigest()
        last = tx.get(Audit, line.id)
        if last and last.digest == digest:
            return
        latencies = measured_latencies(tx, line.id, context.clock.now())

    exports = read()
    if exports.unreadable or not exports.agents:
        reasons = (f"{Path(each.file).name}: {each.reason}" for each in exports.unreadable[:3])
        _could_not(context, line, " ".join(reasons) or "agent.exports holds no agent.")
        return
    try:
        findings, traits = audit_agents(context.settings, line, exports, latencies)
    except UnreadableError as error:
        _could_not(context, line, f"{FILE_NAME}: {error}")
        return
    timeouts = _timeouts(line, exports)
    shape = {} if line.agent.exports else outline(exports)
    seen = StoredAgent(line=line.id, signposts=signposts(line, exports), outline=shape)
    with context.db.write() as tx:
        now = context.clock.now()
        tx.merge(
            Audit(
                line=line.id,
                digest=digest,
                audited_at=now,
                findings=findings,
                timeouts_ms=timeouts,
                traits=traits,
            )
        )
        _tell_routing(tx, line, seen, now)
        observe(tx, context, line, passed(Check.AUDIT, now, "The agent was audited."))
    if findings != (last.findings if last else ()):
        log.info(
            "The audit of %s has %s: see `watchdog status %s`.",
            line.id,
            count(len(findings), "finding"),
            line.id,
        )


def _timeouts(line: Line, exports: Exports) -> dict[str, int]:
    """Named as in readings. Where two tools share a name, the shorter."""
    tools = (tool for agent in agents_of(line, exports) for tool in agent.tools)
    limits = [(tool.timeout.ms, step_name(tool.name)) for tool in tools if tool.timeout and tool.timeout.ms]
    return {name: ms for ms, name in sorted(limits, reverse=True)}


def _tell_routing(tx: Session, line: Line, seen: StoredAgent, now: datetime) -> None:
    last = tx.get(StoredAgent, line.id)
    changed = (
        last and last.outline and seen.outline and differences(last.outline, seen.outline, complete=True)
    )
    if changed:
        note_change(tx, line, f"the agent had changed: {changed}", now)
    if changed or seen.signposts != (last.signposts if last else ()):
        request_proof(tx, line, now)
    tx.merge(seen)


def _could_not(context: Context, line: Line, why: str) -> None:
    with context.db.write() as tx:
        now = context.clock.now()
        if last := tx.get(Audit, line.id):
            last.digest = ""  # so that the same agent, once it can be read again, clears this
        observe(tx, context, line, unknown(Check.AUDIT, now, why, Cause.CANNOT_AUDIT))


def _measurements_version(tx: Session, context: Context, line: Line) -> object:
    """Reading calls is dear, so tools are timed again only daily, and whenever the calls have doubled."""
    now = context.clock.now()
    return now.date(), calls.count_proofs(
        tx, line.id, line.agent.account or "", now - RECENT, now
    ).bit_length()


def _versions(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    versions = []
    for file in dict.fromkeys(files):
        with suppress(OSError):  # the audit says why it cannot be read
            versions.append((str(file), (seen := file.stat()).st_mtime_ns, seen.st_size))
    return versions
