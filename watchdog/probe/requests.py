"""Read-only requests to the services behind an agent, which find a dead calendar without placing a call."""

from dataclasses import replace
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from sqlmodel import Session, select

from watchdog.config.probing import SLOWEST_REQUEST, Request
from watchdog.config.settings import Line
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, Outcome, failed, passed
from watchdog.core.words import clock_time
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import checks
from watchdog.store.requests import Streak
from watchdog.vendors.service import Trouble, try_request

FAILURES_TO_OPEN, PASSES_TO_CLOSE = 3, 2
TRY_AGAIN = timedelta(minutes=1)  # so that a workflow's restart is over before the third try


def ask_for_requests(tx: Session, context: Context) -> None:
    """A start asks again at once after a failure, since a new token may be the reason for it."""
    now, streaks = context.clock.now(), {(each.line, each.name): each for each in tx.exec(select(Streak))}
    for line in context.settings.lines.values():
        for name, request in line.probe.requests.items():
            streak = streaks.pop((line.id, name), None)
            due_at = _next_at(streak, request) if streak and not streak.failing else now
            enqueue(tx, Kind.TRY_REQUESTS, f"{line.id}/{name}", due_at, peer=f"/request/{_host(request)}")
    for removed in streaks.values():
        tx.delete(removed)


def try_requests(context: Context, subject: str) -> datetime | None:
    line_id, _, name = subject.partition("/")
    line = context.settings.lines.get(line_id)
    if line is None or (request := line.probe.requests.get(name)) is None:
        return None
    now = context.clock.now()
    within = request.within or min(line.caller_patience, SLOWEST_REQUEST)
    trouble = try_request(request, _dates(line, now), within)
    with context.db.write() as tx:
        if trouble and not trouble.connected and _we_are_cut_off(tx, line):
            return now + TRY_AGAIN
        failing, before = trouble is not None, tx.get(Streak, (line.id, name))
        length = before.length + 1 if before and before.failing == failing else 1
        streak = tx.merge(Streak(line=line.id, name=name, failing=failing, length=length, tried_at=now))
        if _is_settled(streak):
            observe(tx, context, line, replace(_seen(line, request, streak, trouble), subject=name))
        return _next_at(streak, request)


def _is_settled(streak: Streak) -> bool:
    return streak.length >= (FAILURES_TO_OPEN if streak.failing else PASSES_TO_CLOSE)


def _next_at(streak: Streak, request: Request) -> datetime:
    return streak.tried_at + (request.every if _is_settled(streak) else TRY_AGAIN)


def _seen(line: Line, request: Request, streak: Streak, trouble: Trouble | None) -> Observation:
    at, which = streak.tried_at, f"The request {streak.name} to {_host(request)}"
    when = clock_time(at, line.timezone)
    if trouble is None:
        return passed(Check.REQUEST, at, f"{which} was answered as expected at {when}.")
    evidence = f"{which} has failed {streak.length} times running. At {when} it {trouble.words}."
    return failed(Check.REQUEST, at, evidence, Cause.REQUEST_FAILING, Layer.TOOLS)


def _we_are_cut_off(tx: Session, line: Line) -> bool:
    """When neither vendor can be read either, the network at fault is ours, and is reported as such."""
    logs = (checks.standing(tx, line.id, check) for check in (Check.PLATFORM_LOG, Check.TWILIO_LOG))
    return all(log and log.latest.outcome is Outcome.UNKNOWN for log in logs)


def _dates(line: Line, now: datetime) -> dict[str, str]:
    """A calendar wants a period, and one written into the config would go stale."""
    days = {"today": now, "tomorrow": now + timedelta(days=1), "next_week": now + timedelta(weeks=1)}
    dates = {name: line.calendar.day_of(at).isoformat() for name, at in days.items()}
    return dates | {f"{name}_ms": f"{at.timestamp() * 1000:.0f}" for name, at in days.items()}


def _host(request: Request) -> str:
    """All that is shown of a URL: a webhook's path is as good as a password."""
    return urlsplit(request.url.get_secret_value()).netloc.rpartition("@")[2]
