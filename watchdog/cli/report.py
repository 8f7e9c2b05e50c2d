"""`watchdog report`."""

import sys
from typing import Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.client_file import OutOption, write_page
from watchdog.cli.output import JsonFlag, print_json
from watchdog.core.clock import SystemClock

MonthOption = Annotated[
    str | None,
    typer.Option(metavar="YYYY-MM", help="Default: last month, or this one if the line is newer than that."),
]


def report(
    line: setup.LineArgument,
    month: MonthOption = None,
    out: OutOption = None,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Write a line's monthly report, for sending to its client."""
    settings, now = setup.settings_from(config), SystemClock().now()
    chosen = setup.line_named(settings, line)
    from watchdog.runbook.brand import logo_trouble
    from watchdog.runbook.monthly import monthly_report, usual_month
    from watchdog.runbook.monthly_view import report_view
    from watchdog.runbook.periods import Month

    with setup.reading(settings) as tx:
        wanted = usual_month(tx, chosen, now) if month is None else Month.parse(month, chosen.timezone)
        made = monthly_report(tx, settings, chosen, wanted, now)
    unseen = [f"No part of {wanted} was seen, so it has no availability."] * (
        made.availability.percent is None
    )
    for warning in (*unseen, *logo_trouble(settings)):
        print(f"warning: {warning}", file=sys.stderr)
    if out or not as_json:
        path = write_page(report_view(made), out, f"{chosen.id}-report-{wanted}.html")
        told = f"Wrote {path}: {wanted.first:%B %Y}{' so far' * (not made.is_over)}."
        print(told, file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(made)
