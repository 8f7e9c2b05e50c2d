"""`watchdog import`: teach a line its usual week from a call log."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from watchdog.cli.output import JsonFlag, print_json
from watchdog.cli.progress import progress
from watchdog.cli.setup import (
    DEFAULT_CONFIG,
    ConfigOption,
    LineArgument,
    line_named,
    opened_database,
    settings_from,
)
from watchdog.core.clock import SystemClock
from watchdog.core.words import count


@dataclass(frozen=True)
class Report:
    line: str
    calls: int
    first_call_at: datetime | None
    last_call_at: datetime | None
    time_column: str
    left_out: dict[str, int]
    learning: bool  # whether there is still too little history for silence to page


REASONS = {
    "too_old": "older than the eight weeks that a line learns from",
    "in_the_future": "dated in the future: check the log's time zone and the order of its dates",
    "probes": "from the watchdog's own probes",
    "other_numbers": "to other numbers",
    "not_inbound": "for outbound or web calls",
    "duplicates": "for a call that another row has",
    "without_time": "without a time",
}


def import_calls(
    line: LineArgument,
    file: Annotated[Path, typer.Argument(help="A CSV with a time column; may be .gz.")],
    number: Annotated[
        list[str] | None,
        typer.Option(help="The number or agent id that the log has for this line, if not the config's."),
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date like 03/04/2026.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Load call history, so that silence is noticed from the first day. Only the times are kept."""
    from watchdog.core.call import HISTORY
    from watchdog.jobs.kinds import Kind
    from watchdog.jobs.queue import enqueue
    from watchdog.store import history
    from watchdog.vendors.call_logs import read_call_log
    from watchdog.vendors.log_parties import parse_line_name
    from watchdog.volume.lessons import model_of

    settings = settings_from(config)
    chosen, now = line_named(settings, line), SystemClock().now()
    known_as = (chosen.public_number, chosen.agent_number, chosen.agent.id)
    with progress("Reading") as advance:
        log = read_call_log(
            file,
            chosen.timezone,
            day_first=day_first,
            numbers=[parse_line_name(typed, chosen.country) for typed in number or filter(None, known_as)],
            ignore_from=tuple(settings.probers.values()),
            progress=advance,
        )
    today = chosen.calendar.day_of(now)
    oldest = chosen.calendar.start_of(today - HISTORY)
    times = [call for call in log.calls if oldest <= call <= now]
    with opened_database(settings) as db:
        if times:
            with db.write() as tx:
                history.add(tx, chosen.id, times, now)
                enqueue(tx, Kind.JUDGE_SILENCE, chosen.id, now)
        with db.read() as tx:
            learning = model_of(tx, chosen, today).learning

    left_out = {
        "too_old": sum(call < oldest for call in log.calls),
        "in_the_future": sum(call > now for call in log.calls),
        "probes": log.probes,
        "other_numbers": log.other_numbers,
        "not_inbound": log.not_inbound,
        "duplicates": log.duplicates,
        "without_time": log.without_time,
    }
    first, last = (times[end].astimezone(chosen.timezone) if times else None for end in (0, -1))
    report = Report(chosen.id, len(times), first, last, log.time_column, left_out, learning)
    (print_json if as_json else _print_text)(report)


def _print_text(report: Report) -> None:
    first, last = report.first_call_at, report.last_call_at
    period = f" from {first.date()} to {last.date()}" if first and last else ""
    print(f"Imported {count(report.calls, 'call')}{period}, timed by {report.time_column!r}.")
    for reason, rows in report.left_out.items():
        if rows:
            print(f"Left out {count(rows, 'row')} {REASONS[reason]}.")
    if report.learning:
        print(f"{report.line} is still learning: it has too little recent history for silence to page.")
    else:
        print(f"{report.line} has enough history for silence to page.")
