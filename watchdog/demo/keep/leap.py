"""Cross days in which nothing goes wrong, for far less than it costs to live through them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from random import Random
from typing import Any

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import HISTORY, Call
from watchdog.core.probe import Purpose
from watchdog.demo.keep.agency import Agency
from watchdog.intake.record import record_calls
from watchdog.store import probes, runs
from watchdog.store.polls import Poll
from watchdog.store.probes import Probe
from watchdog.vendors.source import CallSource

WAKING_HOURS = 7, 19
ALL_OVER = timedelta(minutes=11)  # no call lasts as long, so none is under way where a leap lands


def leap(agency: Agency, to: datetime) -> None:
    world, context = agency.world, agency.context
    since = world.clock.now()
    # No job can start while this is open, so none sees the new time before the calls that led up to it.
    with context.db.write() as tx:
        world.clock.move_to(to)
        agency.add_traffic(since, to - ALL_OVER)
        for account in context.settings.accounts:
            calls = list(_calls(context.vendors.sources[account], since, to))
            record_calls(tx, context.settings, account, calls, to, history_before=to)
            tx.get_one(Poll, account).synced_at = to
        for line in agency.lines.values():
            _repeat_probe(tx, line, since, to)
        runs.latest(tx, 1)[0].seen_at = to  # the daemon's own pulse goes by real time
    agency.net.run_due()
    world.daemon.runner.settle()


def _calls(source: CallSource, since: datetime, now: datetime) -> Iterator[Call]:
    """What a poll would find, but whole: polling fetches, stores and judges each call by itself."""
    cursor = None
    while True:
        listing = source.list_calls(since, cursor, now)
        yield from (
            call if call.detailed else source.fetch_call(call.vendor_id, now) for call in listing.calls
        )
        if not (cursor := listing.cursor):
            return


def _repeat_probe(tx: Session, line: Line, since: datetime, until: datetime) -> None:
    """The only history that is made up: the routine probes of these days are copies of a real one."""
    real = next(each for each in probes.dialled_between(tx, line.id, since - HISTORY, since) if each.passed)
    assert real.verdict and real.dialled_at
    seen, its_time = real.verdict.observation, f"{real.dialled_at.astimezone(line.timezone):%H:%M}"
    for at in _probe_times(line, since, until):
        shift, evidence = at - real.dialled_at, seen.evidence.replace(its_time, f"{at:%H:%M}")
        fields: dict[str, Any] = {
            name: was + shift if isinstance(was, datetime) else was for name, was in real
        }
        verdict = replace(real.verdict, observation=replace(seen, at=seen.at + shift, evidence=evidence))
        fields.update(id=None, sid=None, purpose=Purpose.ROUTINE, verdict=verdict)
        tx.add(Probe(**fields))


def _probe_times(line: Line, since: datetime, until: datetime) -> Iterator[datetime]:
    first, last = WAKING_HOURS
    day, per_day = line.calendar.day_of(since), int(line.probe.per_day)
    while (morning := datetime.combine(day, time(first), line.timezone)) < until:
        chance = Random(f"{line.id} {day}")
        for turn in range(per_day):
            at = morning + timedelta(hours=(last - first) * (turn + chance.random()) / per_day)
            if since < at < until - ALL_OVER:
                yield at
        day += timedelta(days=1)
