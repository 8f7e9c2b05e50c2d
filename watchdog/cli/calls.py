"""`watchdog calls`."""

from datetime import timedelta
from typing import Annotated

import typer

from watchdog.cli.output import JsonFlag, print_json, print_table
from watchdog.cli.setup import DEFAULT_CONFIG, ConfigOption, line_named, reading, settings_from
from watchdog.core.clock import SystemClock
from watchdog.core.words import local_time, span


def calls(
    line: Annotated[str | None, typer.Argument(help="Show only this line's calls.")] = None,
    unmatched: Annotated[
        bool, typer.Option("--unmatched", help="Show the calls that match no line.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many to show.")] = 20,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """The latest calls, one record each, without callers' details."""
    settings, now = settings_from(config), SystemClock().now()
    chosen = line and line_named(settings, line).id
    from watchdog.reports.calls import latest_calls

    with reading(settings) as tx:
        shown = latest_calls(tx, line=chosen, unmatched=unmatched, limit=limit)
    if as_json:
        print_json(shown)
        return
    rows = (
        [
            local_time(call.started_at, settings.zone_of(call.line), now=now),
            call.line or f"none ({call.number or 'no number'})",
            call.origin,
            call.direction or "-",
            f"fallback: {call.fell_back}" if call.fell_back else call.answered_by or "-",
            "-" if call.duration_ms is None else span(timedelta(seconds=round(call.duration_ms / 1000))),
            call.end_reason or "-",
            ", ".join(call.seen_by),
        ]
        for call in shown
    )
    print_table(["BEGAN", "LINE", "ORIGIN", "DIRECTION", "ANSWERED BY", "LASTED", "ENDED", "SEEN BY"], rows)
