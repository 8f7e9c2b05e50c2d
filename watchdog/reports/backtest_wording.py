"""A backtest's sentences and tables, the same in the terminal and in HTML."""

import math
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from watchdog.core.words import count, span
from watchdog.reports.backtest import Backtest, Budget
from watchdog.vendors.log_parties import listing
from watchdog.volume.losses import SHORTEST_AFTER_LEARNING
from watchdog.volume.model import FEWEST_CALLS, FEWEST_DAYS
from watchdog.volume.timer import MOST_PER_DAY

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class Table(NamedTuple):
    headers: tuple[str, ...]
    rows: list[tuple[str, ...]]


def reading(report: Backtest) -> list[str]:
    days = report.days
    period = f" from {days[0]} to {days[-1]}" if days else ""
    left_out = (
        (report.rows_not_inbound, "outbound or web call", ""),
        (report.rows_to_other_numbers, "call", " to other numbers"),
        (report.rows_repeated, "repeated row", ""),
        (report.rows_without_time, "row", " without a time"),
    )
    return [
        f"Read {count(report.calls, 'inbound call')}{period}, timed by {report.time_column!r}.",
        *(f"Left out {count(rows, noun)}{which}." for rows, noun, which in left_out if rows),
    ]


def mixture(report: Backtest) -> str | None:
    if len(report.calls_by_number) < 2:
        return None
    return (
        f"Calls to {len(report.calls_by_number)} numbers are replayed as one line: "
        f"{listing(Counter(report.calls_by_number))}. One number's calls hide another's silence, "
        "so if they are separate lines, choose one with --number."
    )


def learning(report: Backtest) -> str:
    if report.learned_at:
        return f"Silence could page from {report.learned_at.date()}, once the line's week was learned."
    return (
        f"The log is too short to learn from: silence can page only after {FEWEST_DAYS} days "
        f"and more than {FEWEST_CALLS} calls. Export a longer period."
    )


def busiest(week: list[list[float]]) -> str:
    most, day, hour = max(
        (calls, -day, -hour) for day, row in enumerate(week) for hour, calls in enumerate(row)
    )
    return (
        f"About {sum(map(sum, week)):.0f} calls a week, as learned by the end of the log. "
        f"The busiest hour starts on {WEEKDAYS[-day]} at {-hour:02}:00, with {amount(most)}."
    )


def verdict(report: Backtest) -> list[str]:
    """What the chosen budget buys, or what the log lacks to tell."""
    chosen, comparison = report.chosen, report.comparison
    if not comparison:
        return [f"Callers lost cannot be measured yet: {_lack(report)}"]
    if chosen.callers_lost is None:
        return ["Callers lost without any probes can be measured only on six weeks of calls."]
    lost = f"an outage would lose {amount(chosen.callers_lost)} callers before it is noticed"
    if chosen.timer_callers_lost is None:
        return [f"Without probes, {lost}."]
    said = [
        f"With {probes(chosen.probes_per_day)} a day, at {dollars(chosen.monthly_dollars)} a month, {lost}.",
        f"A timer at the same cost would lose {amount(chosen.timer_callers_lost)}.",
    ]
    needed, cost = comparison.timer_probes_per_day, comparison.timer_monthly_dollars
    if chosen.callers_lost >= chosen.timer_callers_lost or (needed and needed <= chosen.probes_per_day):
        return said
    if needed and cost:
        return [*said, f"To do as well, it needs {probes(needed)} a day, at {dollars(cost)} a month."]
    return [*said, f"Even {probes(MOST_PER_DAY)} a day would not do as well."]


def method(report: Backtest) -> list[str]:
    costs = "Costs are for routine probes, at US list prices."
    if not (tried := report.comparison):
        return [costs]
    rough = "That is a short time, so the figures are rough. Nine weeks of calls give steadier ones."
    alone = "With no probes, only silence pages."
    return [
        "Callers lost is the mean over silent outages that begin at any moment "
        f"from {tried.outages_from.date()} to {tried.outages_until.date()}.",
        *([rough] if tried.rough else []),
        *([alone] if any(not budget.probes_per_day for budget in report.budgets) else []),
        "The timer probes evenly over the opening hours that suit it best in hindsight.",
        costs,
    ]


def budgets(report: Backtest) -> Table:
    headers = ("Probes a day", "Monthly cost", "Callers lost", "With a timer", "Ratio")
    columns = len(headers) if report.comparison else 2
    return Table(headers[:columns], [_budget_row(budget)[:columns] for budget in report.budgets])


def silences_heading(report: Backtest) -> str:
    return f"{count(len(report.silences), 'silence') if report.silences else 'No silence'} would have paged"


def silences(report: Backtest) -> Table:
    return Table(
        ("Last call", "Paged", "After", "Calls expected by then", "Next call"),
        [
            (
                _when(silence.last_call_at),
                _when(silence.paged_at),
                span(_between(silence.last_call_at, silence.paged_at)),
                f"{silence.calls_expected:.0f}",
                _when(silence.next_call_at),
            )
            for silence in report.silences
        ],
    )


def drops_heading(report: Backtest) -> str:
    return f"{count(len(report.drops), 'sharp drop')} would have been reported"


def drops(report: Backtest) -> Table:
    return Table(
        ("Since", "Reported", "Calls", "Expected", "Back to normal"),
        [
            (
                _when(drop.since),
                _when(drop.paged_at),
                str(drop.calls_seen),
                f"{drop.calls_expected:.0f}",
                _when(drop.recovered_at) if drop.recovered_at else "not in this log",
            )
            for drop in report.drops
        ],
    )


def amount(calls: float) -> str:
    """`0.42`, `4.2`, `42`"""
    return f"{calls:.{2 if calls < 0.995 else 1 if calls < 9.95 else 0}f}"


def dollars(cost: float) -> str:
    return f"${cost:.2f}"


def _lack(report: Backtest) -> str:
    learned, last = report.learned_at, report.last_call_at
    if not (learned and last):
        return "that takes about three weeks of calls, and longer on a very quiet line."
    missing = timedelta(seconds=SHORTEST_AFTER_LEARNING) - _between(learned, last)
    days = math.ceil(missing / timedelta(days=1))
    return f"that takes a whole week of calls after learning. Export at least {count(days, 'more day')}."


def _budget_row(budget: Budget) -> tuple[str, ...]:
    ours, timer = budget.callers_lost, budget.timer_callers_lost
    return (
        f"{budget.probes_per_day:g}" if budget.probes_per_day else "none",
        dollars(budget.monthly_dollars),
        "-" if ours is None else amount(ours),
        "-" if timer is None else amount(timer),
        f"{timer / ours:.1f}" if ours and timer else "-",
    )


def probes(per_day: float) -> str:
    return f"{per_day:g} probe{'' if per_day == 1 else 's'}"


def _when(moment: datetime) -> str:
    return f"{moment:%a %Y-%m-%d %H:%M}"


def _between(start: datetime, end: datetime) -> timedelta:
    """Subtracting local times would miss a change of the clocks."""
    return timedelta(seconds=end.timestamp() - start.timestamp())
