"""`watchdog calls`."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli.output import JsonFlag, print_json, print_table
from watchdog.cli.setup import DEFAULT_CONFIG, ConfigOption, line_named, reading, settings_from
from watchdog.core.clock import SystemClock
from watchdog.core.words import local_time, printable, seconds, span

if TYPE_CHECKING:
    from watchdog.config.settings import Settings


def calls(
    line: Annotated[str | None, typer.Argument(help="Show only this line's calls.")] = None,
    unmatched: Annotated[
        bool, typer.Option("--unmatched", help="Show the calls that match no line.")
    ] = False,
    timings: Annotated[
        bool, typer.Option("--timings", help="Show how long the tools, the model and the voice take.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many to show.")] = 20,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """The latest calls, one record each, without callers' details."""
    settings, now = settings_from(config), SystemClock().now()
    chosen = line and line_named(settings, line).id
    if timings:
        _print_timings(settings, [chosen] if chosen else list(settings.lines), now, as_json=as_json)
        return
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


def _print_timings(settings: "Settings", lines: list[str], now: datetime, *, as_json: bool) -> None:
    from watchdog.reports.timings import timings

    with reading(settings) as tx:
        shown = [each for line in lines for each in timings(tx, line, now)]
    if as_json:
        print_json(shown)
        return
    rows = (
        [
            each.line,
            f"{each.of} {printable(each.tool or '', 60)}",
            str(each.count),
            str(each.failed) if each.tool else "-",
            *("-" if ms is None else seconds(ms) for ms in (each.p50_ms, each.p95_ms, each.p99_ms)),
        ]
        for each in shown
    )
    print_table(["LINE", "OF", "TIMED", "FAILED", "P50", "P95", "P99"], rows)
