"""Store a probe before anything is dialled, so that any later run can adopt it."""

from collections import Counter
from datetime import datetime, timedelta
from math import ceil

from sqlmodel import Session

from watchdog.config.probing import FOLLOW_UP_ALLOWANCE
from watchdog.config.settings import Line
from watchdog.core.probe import Purpose, Stage
from watchdog.core.words import count
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import probes
from watchdog.store.probes import Probe

PAUSE_BEFORE_FOLLOW_UP = timedelta(seconds=10)


def start_probe(
    tx: Session, context: Context, line: Line, purpose: Purpose, follows: Probe | None = None
) -> Probe:
    """A line has one probe at a time: if one is under way, that one is returned."""
    if (latest := probes.latest(tx, line.id)) and not latest.done_at:
        is_optional = latest.purpose in (Purpose.ROUTINE, Purpose.DIAGNOSIS)
        if purpose is Purpose.MANUAL and latest.stage is Stage.PLANNED and is_optional:
            latest.purpose, latest.follows = purpose, None
        return latest
    now, prober = context.clock.now(), context.settings.prober_for(line) or ""
    probe = Probe(
        line=line.id,
        purpose=purpose,
        stage=Stage.PLANNED,
        created_at=now,
        follows=follows.id if follows else None,
        crowd=line.agent.account or prober,
    )
    probe.insert(tx)
    enqueue(tx, Kind.STEP_PROBE, probe.id, now + PAUSE_BEFORE_FOLLOW_UP if follows else now, peer=prober)
    return probe


def placed_today(tx: Session, line: Line, now: datetime) -> Counter[Purpose]:
    midnight = line.calendar.start_of(line.calendar.day_of(now))
    return Counter(probe.purpose for probe in probes.dialled_between(tx, line.id, midnight, now))


def within_cap(line: Line, purpose: Purpose, placed: Counter[Purpose]) -> bool:
    """Whether the line may place another probe today. What a person asks for is theirs to spend."""
    if purpose is Purpose.RECOVERY and placed[purpose] >= FOLLOW_UP_ALLOWANCE - 2:
        return False  # leave the routine probes, and a confirmation or two, their room
    if purpose is Purpose.CHANGE and placed[purpose] >= FOLLOW_UP_ALLOWANCE / 3:
        return False  # somebody is editing the agent all day
    room = line.probe.daily_cap - (placed.total() - placed[Purpose.MANUAL])
    if purpose in (
        Purpose.SUSPICION,
        Purpose.DIAGNOSIS,
    ):  # never at a routine probe's cost
        room -= max(ceil(line.probe.daily_budget) - placed[Purpose.ROUTINE], 0) + 1
    return purpose is Purpose.MANUAL or room > 0


def cap_reached(line: Line) -> str:
    return f"The line has had its {count(line.probe.daily_cap, 'probe')} for today."
