"""`watchdog backtest`: what silence would have paged for, on the user's own call log."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli.output import Exit, JsonFlag, print_json, print_table
from watchdog.core.errors import UserError
from watchdog.core.words import count, span

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

    from watchdog.vendors.call_logs import CallLog
    from watchdog.volume.replay import Replay, Silence, Step

MAX_PROBES_PER_DAY = 96
MAX_YEARS = 10


@dataclass(frozen=True)
class Report:
    """Times are in the line's zone."""

    calls: int
    first_call_at: datetime | None
    last_call_at: datetime | None
    time_column: str
    rows_not_inbound: int
    rows_without_time: int
    learned_at: datetime | None
    probes: int
    silences: list[Silence]


def backtest(
    log: Annotated[Path, typer.Argument(metavar="CALLS.csv", help="A CSV with a time column; may be .gz.")],
    timezone: Annotated[str, typer.Option(help="The line's time zone, such as America/New_York.")],
    country: Annotated[str, typer.Option(help="Whose public holidays apply, such as US.")],
    subdivision: Annotated[str | None, typer.Option(help="A state or province, such as MA.")] = None,
    probes_per_day: Annotated[float, typer.Option(help="The budget of probes; 0 for none.")] = 4,
    deadlines: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each call and probe with its deadlines.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date like 03/04/2026.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Replay a call log and list the silences that would have paged. Needs no config."""
    from watchdog.core.calendar import Calendar, parse_country, parse_subdivision, parse_zone
    from watchdog.vendors.call_logs import read_call_log
    from watchdog.volume.replay import replay

    if not 0 <= probes_per_day <= MAX_PROBES_PER_DAY:
        raise UserError(
            f"--probes-per-day cannot be {probes_per_day:g}.", fix=f"Use 0 to {MAX_PROBES_PER_DAY}."
        )
    if deadlines and deadlines.resolve() == log.resolve():
        raise UserError("--deadlines would overwrite the call log.", fix="Give it another file name.")
    zone, country = parse_zone(timezone), parse_country(country)
    calendar = Calendar(zone, country, parse_subdivision(subdivision, country) if subdivision else None)

    call_log = read_call_log(log, zone, day_first=day_first)
    calls = call_log.calls
    if calls and calls[-1] - calls[0] > timedelta(days=366 * MAX_YEARS):
        raise UserError(
            f"{log} runs from {calls[0].date()} to {calls[-1].date()}, which is over {MAX_YEARS} years.",
            fix="Correct the date that is wrong, or replay a shorter period.",
        )
    result = replay(calls, calendar, probes_per_day)
    if deadlines:
        _write_deadlines(deadlines, result.steps)
    report = _report(call_log, result, zone)
    (print_json if as_json else _print_text)(report)
    raise typer.Exit(Exit.PROBLEM if report.silences else Exit.FINE)


def _report(log: CallLog, result: Replay, zone: ZoneInfo) -> Report:
    return Report(
        calls=len(log.calls),
        first_call_at=log.calls[0].astimezone(zone) if log.calls else None,
        last_call_at=log.calls[-1].astimezone(zone) if log.calls else None,
        time_column=log.time_column,
        rows_not_inbound=log.not_inbound,
        rows_without_time=log.without_time,
        learned_at=result.learned_at and result.learned_at.astimezone(zone),
        probes=len(result.steps) - len(log.calls),
        silences=[
            replace(
                silence,
                last_call_at=silence.last_call_at.astimezone(zone),
                paged_at=silence.paged_at.astimezone(zone),
                next_call_at=silence.next_call_at.astimezone(zone),
            )
            for silence in result.silences
        ],
    )


def _print_text(report: Report) -> None:
    from watchdog.volume.model import FEWEST_CALLS, FEWEST_DAYS

    first, last = report.first_call_at, report.last_call_at
    period = f" from {first.date()} to {last.date()}" if first and last else ""
    print(f"Read {count(report.calls, 'inbound call')}{period}, timed by {report.time_column!r}.")
    if report.rows_not_inbound:
        print(f"Left out {count(report.rows_not_inbound, 'outbound or web call')}.")
    if report.rows_without_time:
        print(f"Left out {count(report.rows_without_time, 'row')} without a time.")
    if not (report.learned_at and first and last):
        print(
            f"The log is too short to learn from: silence can page only after {FEWEST_DAYS} days "
            f"and more than {FEWEST_CALLS} calls. Export a longer period."
        )
        return
    print(f"Silence could page from {report.learned_at.date()}, once the line's week was learned.")
    print(f"Probes: {report.probes}, or {report.probes / ((last - first) / timedelta(days=1)):.1f} a day.\n")
    if not report.silences:
        print("No silence would have paged.")
        return
    print(f"{count(len(report.silences), 'silence')} would have paged:\n")
    print_table(
        ("Last call", "Paged", "After", "Calls expected by then", "Next call"),
        map(_silence_row, report.silences),
    )


def _silence_row(silence: Silence) -> tuple[str, ...]:
    moments = silence.last_call_at, silence.paged_at, silence.next_call_at
    last, paged, following = (f"{moment:%a %Y-%m-%d %H:%M}" for moment in moments)
    # By the clock of UTC: subtracting local times would miss a change of the clocks.
    waited = timedelta(seconds=silence.paged_at.timestamp() - silence.last_call_at.timestamp())
    return last, paged, span(waited), f"{silence.calls_expected:.0f}", following


def _write_deadlines(path: Path, steps: list[Step]) -> None:
    def cell(moment: datetime | None) -> str:
        return moment.isoformat() if moment else ""

    try:
        with path.open("w") as file:
            file.write("at,kind,next_probe_at,silence_page_at\n")
            for at, is_call, due in steps:
                kind = "call" if is_call else "probe"
                file.write(f"{cell(at)},{kind},{cell(due.next_probe_at)},{cell(due.silence_page_at)}\n")
    except OSError as error:
        raise UserError(
            f"Could not write {path}.", cause=error.strerror or "", fix="Give --deadlines another path."
        ) from None
