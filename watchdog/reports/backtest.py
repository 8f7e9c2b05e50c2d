"""What the watchdog would have done with a call log, and what it would have cost."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo
from typing import TypeVar

import numpy as np

from watchdog.core.calendar import Calendar
from watchdog.probe.cost import monthly_dollars
from watchdog.vendors.call_logs import CallLog
from watchdog.volume.curve import Floats
from watchdog.volume.losses import Trial
from watchdog.volume.replay import Drop, Proofs, Replay, Silence, replay
from watchdog.volume.timer import Timer

USUAL_BUDGETS = (2, 4, 8)  # each is a replay of its own

Event = TypeVar("Event", Silence, Drop)


@dataclass(frozen=True)
class Budget:
    """Callers lost are means for one outage, and None where the log is too short to tell."""

    probes_per_day: float
    monthly_dollars: float
    probes_used_per_day: float | None = None
    callers_lost: float | None = None
    timer_callers_lost: float | None = None


@dataclass(frozen=True)
class Comparison:
    """The outages that were tried, and what a timer needs to do as well as the chosen budget."""

    outages_from: datetime
    outages_until: datetime
    rough: bool  # the log has few weeks to try
    timer_probes_per_day: int | None
    timer_monthly_dollars: float | None


@dataclass(frozen=True)
class Backtest:
    """Times are in the line's zone."""

    log: str
    timezone: str
    calls: int
    first_call_at: datetime | None
    last_call_at: datetime | None
    time_column: str
    calls_by_number: dict[str, int]
    rows_not_inbound: int
    rows_without_time: int
    rows_to_other_numbers: int
    rows_repeated: int
    learned_at: datetime | None
    probes_per_day: float
    probes: int
    silences: list[Silence]
    drops: list[Drop]
    budgets: list[Budget]
    comparison: Comparison | None
    week: list[list[float]] | None  # usual calls in each hour, in seven rows from Monday
    calls_by_day: list[int]  # from the day of the first call

    @property
    def chosen(self) -> Budget:
        return next(budget for budget in self.budgets if budget.probes_per_day == self.probes_per_day)

    @property
    def days(self) -> list[date]:
        first = self.first_call_at
        return [first.date() + timedelta(n) for n in range(len(self.calls_by_day))] if first else []


def run_backtest(
    name: str, log: CallLog, calendar: Calendar, probes_per_day: float, progress: Callable[[float], None]
) -> tuple[Backtest, Proofs]:
    """The report, and every decision made under the chosen budget."""
    zone = calendar.zone
    others = [budget for budget in USUAL_BUDGETS if budget != probes_per_day]
    result = replay(
        log.calls, calendar, probes_per_day, *others, progress=lambda done, days: progress(done / days)
    )
    proofs = result.proofs[probes_per_day]
    calls = proofs.at[proofs.is_call]
    budgets, comparison = _compare(result, calls, probes_per_day, zone)
    learned_at = result.learned_at
    report = Backtest(
        log=name,
        timezone=zone.key,
        calls=len(calls),
        first_call_at=log.calls[0].astimezone(zone) if log.calls else None,
        last_call_at=log.calls[-1].astimezone(zone) if log.calls else None,
        time_column=log.time_column,
        calls_by_number=dict(log.dialled.most_common()),
        rows_not_inbound=log.not_inbound,
        rows_without_time=log.without_time,
        rows_to_other_numbers=log.other_numbers,
        rows_repeated=log.duplicates,
        learned_at=learned_at and learned_at.astimezone(zone),
        probes_per_day=probes_per_day,
        probes=len(proofs.at) - len(calls),
        silences=[_in_zone(silence, zone) for silence in result.silences],
        drops=[_in_zone(drop, zone) for drop in result.drops],
        budgets=budgets,
        comparison=comparison,
        week=result.week.reshape(7, 24, -1).sum(axis=2).round(3).tolist() if learned_at else None,
        calls_by_day=_by_day(log, calls, calendar),
    )
    return report, proofs


def _compare(
    result: Replay, calls: Floats, chosen: float, zone: tzinfo
) -> tuple[list[Budget], Comparison | None]:
    trial = Trial.of(calls, result.learned_at.timestamp()) if result.learned_at else None
    if trial is None:
        # However small a budget, there is a probe every day.
        return [Budget(each, monthly_dollars(each and max(each, 1))) for each in sorted(result.proofs)], None

    timer = Timer(trial, zone)
    budgets = {each: _tried(each, proofs, trial, timer) for each, proofs in result.proofs.items() if each}
    if not trial.is_short:  # silence alone may take days, which a short log cannot spare
        proofs = result.proofs[chosen]
        alone = trial.lost(calls, proofs.silence_page_at[proofs.is_call])
        budgets[0] = Budget(0, 0.0, 0.0, round(alone, 3))
    elif not chosen:
        budgets[0] = Budget(0, 0.0, 0.0)

    lost = budgets[chosen].callers_lost
    needed = timer.needed_for(lost) if chosen and lost is not None else None
    return [budgets[each] for each in sorted(budgets)], Comparison(
        outages_from=datetime.fromtimestamp(trial.start, zone),
        outages_until=datetime.fromtimestamp(trial.end, zone),
        rough=trial.is_rough,
        timer_probes_per_day=needed,
        timer_monthly_dollars=needed and monthly_dollars(needed),
    )


def _tried(budget: float, proofs: Proofs, trial: Trial, timer: Timer) -> Budget:
    used = trial.per_day(proofs.at[~proofs.is_call])
    spend = max(used, budget)  # the timer's too, so that neither saving nor overspending wins anything
    return Budget(
        probes_per_day=budget,
        monthly_dollars=monthly_dollars(spend),
        probes_used_per_day=round(used, 3),
        callers_lost=round(trial.lost(proofs.at, proofs.next_probe_at), 3),
        timer_callers_lost=round(timer.lost(spend), 3),
    )


def _by_day(log: CallLog, calls: Floats, calendar: Calendar) -> list[int]:
    if not log.calls:
        return []
    first, last = calendar.day_of(log.calls[0]), calendar.day_of(log.calls[-1])
    midnights = [calendar.start_of(first + timedelta(n)).timestamp() for n in range((last - first).days + 2)]
    by_day: list[int] = np.diff(calls.searchsorted(midnights)).tolist()
    return by_day


def _in_zone(event: Event, zone: tzinfo) -> Event:
    moments = {name: value for name, value in vars(event).items() if isinstance(value, datetime)}
    return replace(event, **{name: moment.astimezone(zone) for name, moment in moments.items()})  # type: ignore[arg-type]
