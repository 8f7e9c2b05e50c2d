"""`watchdog backtest`: what the watchdog would have done with the user's own call log."""

from __future__ import annotations

import gc
import math
import os
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli.output import Exit, JsonFlag, print_json, print_table
from watchdog.cli.progress import progress
from watchdog.core.errors import UserError
from watchdog.core.words import printable

if TYPE_CHECKING:
    from watchdog.reports.backtest import Backtest
    from watchdog.volume.replay import Proofs

MAX_PROBES_PER_DAY = 96
MAX_YEARS = 10
READING_SHARE = 0.3  # of the progress bar
WIDTH = 80
SHADES = " .:*#"  # by weight of ink, so that the map needs no colour and survives pasting


def backtest(
    log: Annotated[Path, typer.Argument(metavar="CALLS.csv", help="A CSV with a time column; may be .gz.")],
    timezone: Annotated[str, typer.Option(help="The line's time zone, such as America/New_York.")],
    country: Annotated[str, typer.Option(help="Whose public holidays apply, such as US.")],
    subdivision: Annotated[str | None, typer.Option(help="A state or province, such as MA.")] = None,
    hours: Annotated[str | None, typer.Option(help="Opening hours, such as 'Mo-Fr 08:00-17:00'.")] = None,
    closed: Annotated[
        list[str] | None, typer.Option(help="A closure, such as '2026-08-03 to 2026-08-14'. May be repeated.")
    ] = None,
    number: Annotated[
        list[str] | None,
        typer.Option(help="Only calls to this number, or to this number's or agent's id. May be repeated."),
    ] = None,
    probes_per_day: Annotated[float, typer.Option(help="The budget of probes; 0 for none.")] = 4,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Also write the report, with charts, as one file.")
    ] = None,
    deadlines: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each call and probe with its deadlines.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date like 03/04/2026.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Replay a call log: its usual week, what would have paged, and what probes buy. Needs no config."""
    from watchdog.core.calendar import Calendar, parse_country, parse_hours, parse_subdivision, parse_zone
    from watchdog.core.closures import parse_closure
    from watchdog.reports.backtest import run_backtest
    from watchdog.vendors.call_logs import read_call_log
    from watchdog.vendors.log_parties import parse_line_name

    if not 0 <= probes_per_day <= MAX_PROBES_PER_DAY:
        raise UserError(
            f"--probes-per-day cannot be {probes_per_day:g}.", fix=f"Use 0 to {MAX_PROBES_PER_DAY}."
        )
    _refuse_overwriting({"the call log": log, "--deadlines": deadlines, "--html": html})
    zone, country = parse_zone(timezone), parse_country(country)
    calendar = Calendar(
        zone,
        country,
        parse_subdivision(subdivision, country) if subdivision else None,
        parse_hours(hours) if hours else None,
        tuple(parse_closure(text.strip()) for text in closed or ()),
    )
    numbers = [parse_line_name(typed, country) for typed in number or ()]

    with progress("Replaying") as advance, _collector_paused():
        call_log = read_call_log(
            log,
            zone,
            day_first=day_first,
            numbers=numbers,
            progress=lambda done: advance(READING_SHARE * done),
        )
        _refuse_too_long(log, call_log.calls)
        report, proofs = run_backtest(
            printable(log.name),
            call_log,
            calendar,
            probes_per_day,
            lambda done: advance(READING_SHARE + (1 - READING_SHARE) * done),
        )
    if deadlines:
        _write(deadlines, "--deadlines", _deadline_rows(proofs))
    if html:
        from watchdog.reports.backtest_view import backtest_html

        _write(html, "--html", [backtest_html(report)])
    (print_json if as_json else _print_text)(report)
    raise typer.Exit(Exit.PROBLEM if report.silences else Exit.FINE)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A log's rows form no cycles, and looking among them for some takes a tenth of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _refuse_overwriting(files: dict[str, Path | None]) -> None:
    given = [(name, path) for name, path in files.items() if path]
    for (name, path), (option, out) in combinations(given, 2):
        both_exist = os.path.exists(path) and os.path.exists(out)  # noqa: PTH110 (Path's can raise)
        if path.samefile(out) if both_exist else os.path.realpath(path) == os.path.realpath(out):
            raise UserError(f"{option} would overwrite {name}.", fix="Give it another file name.")


def _refuse_too_long(log: Path, calls: list[datetime]) -> None:
    if calls and calls[-1] - calls[0] > timedelta(days=366 * MAX_YEARS):
        raise UserError(
            f"{log} runs from {calls[0].date()} to {calls[-1].date()}, which is over {MAX_YEARS} years.",
            fix="Correct the date that is wrong, or replay a shorter period.",
        )


def _print_text(report: Backtest) -> None:
    from watchdog.reports import backtest_wording as words

    print(*words.reading(report), sep="\n")
    if mixture := words.mixture(report):
        _say(mixture)
    _say(words.learning(report))
    if report.week:
        print()
        _say(words.busiest(report.week))
        print(*_heat_map(report.week), sep="\n")
    print()
    _say(*words.verdict(report))
    print()
    print_table(*words.budgets(report))
    print()
    _say(*words.method(report))
    if report.learned_at:
        print(f"\n{words.silences_heading(report)}{':' if report.silences else '.'}")
    if report.silences:
        print()
        print_table(*words.silences(report))
    if report.drops:
        print(f"\n{words.drops_heading(report)}:\n")
        print_table(*words.drops(report))


def _say(*sentences: str) -> None:
    print(textwrap.fill(" ".join(sentences), WIDTH, break_on_hyphens=False, break_long_words=False))


def _heat_map(week: list[list[float]]) -> Iterator[str]:
    from watchdog.reports.backtest_wording import WEEKDAYS, amount
    from watchdog.reports.scales import shade, shade_limits

    most = max(map(max, week))
    yield "\n     " + "".join(f"{hour:02}    " for hour in range(0, 24, 3)) + "  Calls"
    for name, row in zip(WEEKDAYS, week, strict=True):
        yield f"{name} |{''.join(2 * SHADES[shade(calls, most)] for calls in row)}|{sum(row):6.0f}"
    key = zip(SHADES[1:], shade_limits(most), strict=True)
    yield "     Calls an hour, up to:  " + "  ".join(f"{2 * mark} {amount(limit)}" for mark, limit in key)


def _deadline_rows(proofs: Proofs) -> Iterator[str]:
    def cell(seconds: float) -> str:
        return "" if seconds == math.inf else datetime.fromtimestamp(seconds, UTC).isoformat()

    yield "at,kind,next_probe_at,silence_page_at\n"
    columns = proofs.at, proofs.is_call, proofs.next_probe_at, proofs.silence_page_at
    for at, is_call, probe_at, page_at in zip(*(column.tolist() for column in columns), strict=True):
        yield f"{cell(at)},{'call' if is_call else 'probe'},{cell(probe_at)},{cell(page_at)}\n"


def _write(path: Path, option: str, parts: Iterable[str]) -> None:
    try:
        with path.open("w", encoding="utf-8") as file:
            file.writelines(parts)
    except OSError as error:
        raise UserError(
            f"Could not write {path}.", cause=error.strerror or "", fix=f"Give {option} another path."
        ) from None
