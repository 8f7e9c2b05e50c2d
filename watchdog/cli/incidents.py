"""`watchdog incidents`."""

from datetime import datetime
from typing import Annotated

import typer

from watchdog.cli.output import Exit, JsonFlag, print_json, print_table
from watchdog.cli.setup import DEFAULT_CONFIG, ConfigOption, reading, settings_from
from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError
from watchdog.core.words import local_time


def incidents(
    number: Annotated[
        int | None, typer.Argument(metavar="[ID]", min=1, max=2**62, help="Show one, with its timeline.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Open incidents, and those closed in the last 30 days. Exits 1 while any is open."""
    settings, now = settings_from(config), SystemClock().now()
    from watchdog.reports.incidents import one_incident, recent_incidents

    with reading(settings) as tx:
        shown = list(filter(None, [one_incident(tx, number)])) if number else recent_incidents(tx, now)
    if number and not shown:
        raise UserError(f"There is no incident {number}.", fix="`watchdog incidents` lists them.")

    def when(line: str, moment: datetime) -> str:
        return local_time(moment, settings.zone_of(line), now=now)

    if as_json:
        print_json(shown)
    elif not shown:
        print("No incidents.")
    else:
        print_table(
            ["ID", "LINE", "STATE", "SEVERITY", "LAYER", "OPENED", "WHAT"],
            (
                [
                    str(one.id),
                    one.line,
                    one.state,
                    one.severity,
                    one.layer or "-",
                    when(one.line, one.opened_at),
                    one.summary,
                ]
                for one in shown
            ),
        )
        for one in shown if number else ():
            print(f"\nCallers hear: {one.callers_hear}\nNext: {one.next_step}\n")
            print(*(f"{when(one.line, event.at)}  {event.text}" for event in one.timeline), sep="\n")
    raise typer.Exit(Exit.PROBLEM if any(one.closed_at is None for one in shown) else Exit.FINE)
