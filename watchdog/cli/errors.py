"""`watchdog errors`."""

from typing import Annotated

import typer

from watchdog.cli.output import JsonFlag, print_json, print_table
from watchdog.cli.setup import DEFAULT_CONFIG, ConfigOption, line_named, reading, settings_from
from watchdog.core.clock import SystemClock
from watchdog.core.words import count, local_time, printable, span


def errors(
    line: Annotated[str | None, typer.Argument(help="Show only this line's errors.")] = None,
    since: Annotated[str, typer.Option(help="How far back to look, such as 12h or 30d.")] = "7d",
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many of the latest to list.")] = 20,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """The error log, by kind and hour of day."""
    from watchdog.core.durations import parse_duration

    settings, now, period = settings_from(config), SystemClock().now(), parse_duration(since)
    lines = [line_named(settings, line)] if line else list(settings.lines.values())
    from watchdog.reports.errors import error_log

    with reading(settings) as tx:
        log = error_log(tx, lines, since=now - period, limit=limit)
    if as_json:
        print_json(log)
        return
    if not log.total:
        print(f"No errors in the last {span(period)}.")
        return
    print(f"{count(log.total, 'error')} in the last {span(period)}, by the hour of the line's day:\n")
    kinds = [kind for kind, total in log.by_kind.items() if total]
    hours = {f"{hour:02}:00": [log.by_hour[kind][hour] for kind in kinds] for hour in range(24)}
    hours["all"] = [log.by_kind[kind] for kind in kinds]
    print_table(
        ["HOUR", *(kind.upper() for kind in kinds)],
        ([hour, *(str(each or "-") for each in counts)] for hour, counts in hours.items() if any(counts)),
    )
    print()
    rows = (
        [
            local_time(error.at, settings.zone_of(error.line), now=now),
            error.line,
            error.step,
            error.kind,
            error.path,
            printable(error.text or "(no longer kept)", 100),
        ]
        for error in log.errors
    )
    print_table(["WHEN", "LINE", "STEP", "KIND", "PATH", "ERROR"], rows)
