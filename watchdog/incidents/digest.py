"""Settings that are a risk wait for one message a day, and only when the list has changed."""

from collections import defaultdict
from datetime import UTC, datetime, time, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.finding import Finding, Level
from watchdog.core.incident import Bulletin
from watchdog.core.words import count, printable
from watchdog.jobs.context import Context
from watchdog.outbox.owed import announce
from watchdog.store import routes, told
from watchdog.store.audits import Audit

AT = time(9)
MOST_LISTED = 15


def next_digest_at(settings: Settings, now: datetime) -> datetime:
    zone = settings.zone_of(None)
    days = (now.astimezone(zone).date() + timedelta(ahead) for ahead in (0, 1))
    return next(at for day in days if (at := datetime.combine(day, AT, zone).astimezone(UTC)) > now)


def send_digest(context: Context, _: str) -> datetime:
    settings, now = context.settings, context.clock.now()
    with context.db.read() as tx:
        risks = {line.id: _risks(tx, line) for line in settings.lines.values()}
    added, gone = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    with context.db.write() as tx:
        for line in settings.lines.values():
            current, name = risks[line.id], printable(line.name, 60)
            before = told.exchange(tx, f"risks:{line.id}", set(current))
            for person in settings.steps_for(line)[0].people:
                new = (finding for key, finding in current.items() if key not in before)
                added[person] += [
                    f"{name}: {each.level} {each.rule}: {printable(each.message)}" for each in new
                ]
                gone[person] += [f"{name}: gone: {key}" for key in sorted(before - set(current))]
        for person in added:
            if added[person] or gone[person]:
                announce(tx, settings, [person], _digest(added[person], gone[person]), now)
    return next_digest_at(settings, now)


def _risks(tx: Session, line: Line) -> dict[str, Finding]:
    """Keyed by what they are about, since their place in a file moves with every edit. Worst first."""
    audit, proof = tx.get(Audit, line.id), routes.proof_of(tx, line.id)
    findings = (*(proof.findings if proof else ()), *(audit.findings if audit else ()))
    return {
        f"{each.level} {each.rule} on {printable(each.subject, 60)}": each
        for level in (Level.ERROR, Level.WARNING)
        for each in findings
        if each.level is level
    }


def _digest(added: list[str], gone: list[str]) -> Bulletin:
    changes = [f"{count(len(added), 'new finding')}"] * bool(added) + [f"{len(gone)} gone"] * bool(gone)
    lines = (added + gone)[:MOST_LISTED]
    if more := len(added + gone) - len(lines):
        lines.append(f"And {more} more.")
    return Bulletin(
        f"RISK: {', '.join(changes)}", "\n".join([*lines, "For each fix: `watchdog status LINE`."])
    )
