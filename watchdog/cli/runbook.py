"""`watchdog runbook`."""

import sys
from typing import Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.client_file import OutOption, write_page
from watchdog.cli.output import JsonFlag, print_json


def runbook(
    line: setup.LineArgument,
    operator: Annotated[
        bool, typer.Option("--operator", help="Your own copy, with the launch checklist and findings.")
    ] = False,
    out: OutOption = None,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Write a line's runbook: one sheet that tells a front desk what to do in an outage."""
    settings = setup.settings_from(config)
    chosen = setup.line_named(settings, line)
    from watchdog.runbook.content import live_runbook
    from watchdog.runbook.sheet import lay_out
    from watchdog.runbook.view import runbook_view
    from watchdog.runbook.wording import moment

    with setup.opened_daemon(settings, serving=False) as daemon:
        book, warnings = live_runbook(daemon.context, chosen, for_operator=operator)
    if book.route_read_at and book.route_read_at < book.made_at:
        warnings.append(f"The route is as it was stored on {moment(book.route_read_at, chosen.timezone)}.")
    if lay_out(book).runs_over:
        warnings.append(
            "It will print on more than one page. For one, shorten the notes or the phone company's steps."
        )
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if out or not as_json:
        name = f"{chosen.id}-runbook{'-operator' * operator}.html"
        path = write_page(runbook_view(book, is_saved=True), out, name)
        whose = "your own copy, with the checklist and findings" if operator else "the client's copy"
        print(f"Wrote {path}: {whose}.", file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(book)
