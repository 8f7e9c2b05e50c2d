"""The monthly report as one page that needs nothing beside it."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from statistics import median
from zoneinfo import ZoneInfo

from watchdog.core.words import count
from watchdog.reports.status import PROOF_LASTS
from watchdog.runbook.availability import SEEN, Spent
from watchdog.runbook.monthly import MonthlyReport
from watchdog.runbook.periods import Month, Period, overlap
from watchdog.runbook.view import client_page
from watchdog.runbook.wording import length, moment


@dataclass(frozen=True)
class Band:
    """A part of one day's column, as shares of that day."""

    day: int
    spent: str
    top: float
    height: float


def report_view(report: MonthlyReport) -> str:
    zone = ZoneInfo(report.timezone)
    month = Month.parse(report.month, zone)
    # One that began earlier may have eased to a fault before this month.
    outages = [
        each
        for each in report.incidents
        if any(end > report.start and start < report.end for start, end in each.down)
    ]
    fixes = [each.seconds_to_fix for each in outages if each.seconds_to_fix is not None]
    return client_page(
        "report.html",
        report=report,
        agency=report.agency,
        month=f"{month.first:%B %Y}",
        days=list(month.days),
        bands=_bands(report, month.days),
        outages=outages,
        usual_notice=median(each.seconds_to_notice for each in outages) if outages else None,
        usual_fix=median(fixes) if fixes else None,
        length=length,
        total=lambda periods: sum((end - start).total_seconds() for start, end in periods),
        count=count,
        proof_hours=round(PROOF_LASTS.total_seconds() / 3600),
        moment=partial(moment, zone=zone),
        when=partial(_when, zone=zone),
    )


def _bands(report: MonthlyReport, days: dict[date, Period]) -> list[Band]:
    """The worst come last, so that they are drawn on top."""
    bands = [
        Band(
            day=place,
            spent=each.spent if each.spent in SEEN else "unseen",
            top=(max(each.start, start) - start) / (end - start),
            height=part / (end - start),
        )
        for each in report.availability.stretches
        for place, (start, end) in enumerate(days.values())
        if (part := overlap((each.start, each.end), (start, end)))
    ]
    order = [Spent.ANSWERING, "unseen", Spent.FAULTY, Spent.SWITCHED, Spent.DOWN]
    return sorted(bands, key=lambda each: order.index(each.spent))


def _when(at: datetime, zone: ZoneInfo) -> str:
    local = at.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b, %H:%M}"
