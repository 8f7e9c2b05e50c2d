"""Which lines a start, or a change of the config, looks at afresh, and how fast."""

from collections.abc import Collection, Iterator
from hashlib import sha256
from importlib.metadata import version

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.observation import Check
from watchdog.incidents.retire import checks_on
from watchdog.jobs import pace
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import job, proof_peer
from watchdog.routing.sweep import ask_for_sweeps
from watchdog.store import backlog, jobs, started

REFRESHED = 50  # unchanged lines, so that a start of a small fleet looks at everything


def ask_for_looks(tx: Session, context: Context, lines: Collection[Line]) -> None:
    """A job that is already stored keeps an earlier time, so waiting for a turn puts off no deadline."""
    settings, now = context.settings, context.clock.now()
    paced = context.serving  # a single round must do its work before it ends
    for kind in (Kind.AUDIT, Kind.PROVE_ROUTE):  # after a long stop all are overdue, and each asks a vendor
        jobs.space_out(tx, kind, now, pace.turns(now, paced=paced))

    rows = []
    for line, at in zip(_to_look_at(tx, context, lines), pace.turns(now, paced=paced), strict=False):
        rows += [job(kind, line.id, at) for kind in (Kind.PLAN_PROBE, Kind.JUDGE_SILENCE, Kind.REVIEW_CALLS)]
        rows.append(job(Kind.AUDIT, line.id, at, peer="" if line.agent.exports else line.agent.account or ""))
        rows.append(job(Kind.PROVE_ROUTE, line.id, at, peer=proof_peer(line)))
    planned = jobs.subjects_of(tx, Kind.PLAN_PROBE)  # a single round leaves none for a line that it probed
    unplanned = [line.id for line in lines if line.id not in planned and settings.prober_for(line)]
    for kind, line_ids in ((Kind.PLAN_PROBE, unplanned), (Kind.TELL_OWNER, backlog.count_open(tx))):
        turns = zip(line_ids, pace.turns(now, paced=paced), strict=False)
        rows += [job(kind, line_id, at) for line_id, at in turns]
    jobs.put(tx, rows)
    ask_for_sweeps(tx, settings, now)
    for kind in (Kind.POLL, Kind.SWEEP_ROUTES) if paced else ():
        jobs.space_out(tx, kind, now, pace.staggered(now, len(settings.polled_accounts)))


def _to_look_at(tx: Session, context: Context, lines: Collection[Line]) -> list[Line]:
    """Those with new settings, a new release or a job missing, and the others that have waited longest.

    The rest lose nothing: their jobs are stored, and outlast a restart.
    """
    settings, before = context.settings, started.digests(tx)
    started.forget(tx, before.keys() - settings.lines.keys())
    shared = repr((version("voice-watchdog"), settings.public_url, settings.probers))
    accounts = {name: repr(account) for name, account in settings.accounts.items()}
    digests = {
        line.id: sha256(f"{shared}{[accounts[name] for name in line.accounts]}{line!r}".encode()).hexdigest()
        for line in lines
    }
    for line_id in _lacking_a_job(tx, context, lines):
        before.pop(line_id, None)
    chosen = [line_id for line_id, digest in digests.items() if before.get(line_id) != digest]
    chosen += [line_id for line_id, digest in before.items() if digests.get(line_id) == digest][:REFRESHED]
    started.note(tx, {line_id: digests[line_id] for line_id in chosen}, context.clock.now())
    return [settings.lines[line_id] for line_id in chosen]


def _lacking_a_job(tx: Session, context: Context, lines: Collection[Line]) -> Iterator[str]:
    """A copy that was still on an older config has dropped the work that it saw no need for."""
    for kind, check in ((Kind.AUDIT, Check.AUDIT), (Kind.PROVE_ROUTE, Check.ROUTE)):
        stored = jobs.subjects_of(tx, kind)
        yield from (line.id for line in lines if line.id not in stored and check in checks_on(context, line))
