"""A backtest as one HTML file."""

from watchdog.reports import backtest_wording as words
from watchdog.reports.backtest import Backtest
from watchdog.reports.views import render


def backtest_html(report: Backtest) -> str:
    bars = [
        (
            f"{words.probes(budget.probes_per_day)} a day, {words.dollars(budget.monthly_dollars)} a month",
            [
                (ours, f"{words.amount(ours)} watchdog", "accent"),
                (timer, f"{words.amount(timer)} timer", "rival"),
            ],
        )
        for budget in report.budgets
        if (ours := budget.callers_lost) is not None and (timer := budget.timer_callers_lost) is not None
    ]
    return render(
        "backtest.html",
        report=report,
        words=words,
        figures=_figures(report),
        bars=bars,
        longest_bar=max((lost for _, pair in bars for lost, _, _ in pair), default=0),
        marks=[
            ("Silence paged", [silence.paged_at.date() for silence in report.silences], "alarm"),
            ("Sharp drop", [drop.paged_at.date() for drop in report.drops], "caution"),
        ],
    )


def _figures(report: Backtest) -> list[tuple[str, str]]:
    chosen = report.chosen
    if chosen.callers_lost is None or chosen.timer_callers_lost is None:
        return []
    about = "~" if report.comparison and report.comparison.rough else ""
    silences = "silence" if len(report.silences) == 1 else "silences"
    return [
        (about + words.amount(chosen.callers_lost), "callers lost to an outage"),
        (about + words.amount(chosen.timer_callers_lost), "with a timer at the same cost"),
        (words.dollars(chosen.monthly_dollars), f"a month, for {words.probes(chosen.probes_per_day)} a day"),
        (str(len(report.silences)), f"{silences} would have paged"),
    ]
