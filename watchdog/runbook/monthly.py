"""A line's monthly report: all that its JSON and its page say."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.call import PUSHED
from watchdog.core.errors import UserError
from watchdog.core.incident import Severity
from watchdog.core.observation import Cause, Outcome
from watchdog.core.probe import Purpose
from watchdog.incidents.causes import CASES
from watchdog.reports.status import PROOF_LASTS
from watchdog.runbook.absences import absences
from watchdog.runbook.availability import SEEN, UP, Spent, timeline
from watchdog.runbook.brand import Brand, Phone, brand_for
from watchdog.runbook.episodes import Episode, Signs, episodes, seconds
from watchdog.runbook.periods import Month, Period
from watchdog.runbook.tally import Callers, Calls, count_callers, count_calls
from watchdog.store import calls, incidents, probes, watches


@dataclass(frozen=True)
class Stretch:
    spent: Spent
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Availability:
    percent: float | None  # of the time that we could see, rounded down. None if there was none
    seen_percent: float  # of the month, rounded down
    unseen_seconds: int
    seconds: dict[Spent, int]
    stretches: list[Stretch]  # the whole month, in order
    test_calls: int
    test_calls_passed: int
    tests_skip_forwarding: bool  # some or all were dialled to the agent's own number


@dataclass(frozen=True)
class MonthlyReport:
    line: str
    name: str
    public_number: Phone
    timezone: str
    month: str
    start: datetime
    end: datetime  # now, if the month is not over
    is_over: bool
    made_at: datetime
    agency: Brand
    calls: Calls
    availability: Availability
    incidents: list[Episode]
    callers: Callers


def usual_month(tx: Session, line: Line, now: datetime) -> Month:
    """The last whole one, unless the line was not yet watched then."""
    current = Month.of(now, line.timezone)
    was_watched = any(each.began_at < current.period[0] for each in watches.of_line(tx, line.id))
    return current.previous if was_watched else current


def monthly_report(tx: Session, settings: Settings, line: Line, month: Month, now: datetime) -> MonthlyReport:
    start, end = month.period
    if now < start:
        raise UserError(f"{month} has not begun in {line.timezone}.", fix="Give an earlier month.")
    now = now.astimezone(UTC)
    whole = start, min(end, now)
    # An outage, or its lead-up, may cross either end of the month.
    found = [
        each for each in incidents.reaching(tx, line.id, start) if each.history[0].since < end + PROOF_LASTS
    ]
    earliest = min([start, *(each.history[0].since for each in found)])
    latest = max([end + PROOF_LASTS, *(each.closed_at for each in found if each.closed_at)])
    around = earliest - PROOF_LASTS, min(now, latest)
    judged = [
        (probe.dialled_at, probe)
        for probe in probes.dialled_between(tx, line.id, *around)
        if probe.dialled_at and probe.verdict and probe.purpose is not Purpose.DIAGNOSIS
    ]
    answered = calls.proof_times(tx, line.id, line.call_log or PUSHED, *around)
    signs = Signs(
        got_through=sorted([*answered, *(at for at, probe in judged if _got_through(probe))]),
        probes_failed=sorted(at for at, probe in judged if _severity(probe) is Severity.DOWN),
        unwatched=absences(tx, line, around, now),
    )
    felt = episodes(tx, line, found, signs, now)
    tests = [probe for at, probe in judged if whole[0] <= at < whole[1]]
    return MonthlyReport(
        line=line.id,
        name=line.name,
        public_number=Phone.on(line, line.public_number),
        timezone=line.timezone.key,
        month=str(month),
        start=whole[0],
        end=whole[1],
        is_over=end <= now,
        made_at=now,
        agency=brand_for(settings, line),
        calls=count_calls(tx, line, list(month.days), whole),
        availability=_availability(line, timeline(tx, line, found, felt, signs, whole, now), tests),
        incidents=[each for each in felt if each.began_at < end and (each.ended_at or end) > start],
        callers=count_callers(tx, line, whole),
    )


def _severity(probe: probes.Probe) -> Severity | None:
    cause = probe.verdict.observation.cause if probe.verdict and probe.outcome is Outcome.FAIL else None
    return CASES[cause].severity if cause else None


def _got_through(probe: probes.Probe) -> bool:
    """A wrong answer is still the agent's answer."""
    return probe.passed or bool(probe.verdict and probe.verdict.observation.cause is Cause.WRONG_REPLY)


def _availability(line: Line, spent: list[tuple[Spent, Period]], tests: list[probes.Probe]) -> Availability:
    def total(*kinds: Spent) -> timedelta:
        return sum((end - start for kind, (start, end) in spent if kind in kinds), timedelta())

    return Availability(
        percent=_percent(total(*UP), total(*SEEN)),
        seen_percent=_percent(total(*SEEN), total(*Spent)) or 0,
        unseen_seconds=seconds(total(*Spent) - total(*SEEN)),
        seconds={kind: seconds(total(kind)) for kind in Spent},
        stretches=[Stretch(kind, *period) for kind, period in spent],
        test_calls=len(tests),
        test_calls_passed=sum(each.passed for each in tests),
        tests_skip_forwarding=any(each.to_number != line.public_number for each in tests),
    )


def _percent(part: timedelta, whole: timedelta) -> float | None:
    """Rounded down, so that 100 means all of it."""
    return 10_000 * part // whole / 100 if whole else None
