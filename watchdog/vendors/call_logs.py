"""Read when calls came in from a CSV call log: Retell's, Vapi's, Twilio's, or any with a time column."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from watchdog.core.errors import UserError
from watchdog.core.words import printable
from watchdog.vendors.log_layout import Layout, find_layout
from watchdog.vendors.log_times import YEAR_LAST, parse_moment

MAX_MEGABYTES = 200
DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class CallLog:
    calls: list[datetime]  # inbound phone calls, in order, in UTC
    time_column: str
    not_inbound: int  # rows that say they are outbound or web calls
    without_time: int


class _Entry(NamedTuple):
    lineno: int
    time: str
    is_inbound: bool


def read_call_log(path: Path, zone: tzinfo, *, day_first: bool | None = None) -> CallLog:
    """Times without an offset are in `zone`. Unless `day_first` is given, the dates must show their order."""
    lines = _lines(path)
    layout = find_layout(lines)
    if layout is None:
        raise UserError(
            f"{path} has no column of call times.",
            cause="No header near the top has dates with times of day below it.",
            fix="Save it as CSV in UTF-8, with a column such as started_at that holds 2026-03-04 09:15.",
        )
    entries = list(_entries(path, lines, layout))
    # Without a digit, it is a call that never began, a total, or the header again.
    timed = [entry for entry in entries if DIGIT.search(entry.time)]
    inbound = [entry for entry in timed if entry.is_inbound]
    if day_first is None:
        day_first = _is_day_first(path, timed)
    column = printable(" and ".join(layout.header[column] for column in layout.time_columns))
    if re.search(r"(?<![a-z])(utc|gmt)\W*$", column, re.IGNORECASE):
        zone = UTC
    calls = sorted(_moment(path, entry, zone, day_first) for entry in inbound)
    return CallLog(calls, column, len(timed) - len(inbound), len(entries) - len(timed))


def _lines(path: Path) -> list[str]:
    limit = MAX_MEGABYTES * 1_000_000
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise UserError(f"Could not read {path}.", cause=cause, fix="Give a .csv or .csv.gz file.") from None
    if len(content) > limit:
        raise UserError(
            f"{path} holds more than {MAX_MEGABYTES} MB of text.",
            fix="Export a shorter period, or leave out the transcripts.",
        )
    return io.StringIO(content.decode("utf-8-sig", errors="replace"), newline="").readlines()


def _entries(path: Path, lines: list[str], layout: Layout) -> Iterator[_Entry]:
    # Strict, because a quote that is never closed would swallow the rows after it.
    reader = csv.reader(
        lines[layout.lineno :], delimiter=layout.separator, skipinitialspace=True, strict=True
    )
    lineno = layout.lineno + 1
    try:
        for row in reader:
            time = layout.time_in(row)
            if time or "".join(row).strip():
                yield _Entry(lineno, time, layout.is_inbound(row))
            lineno = layout.lineno + reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {lineno}: this row is not valid CSV.",
            cause=str(error),
            fix="Look for a stray quotation mark, or export the log again.",
        ) from None


def _is_day_first(path: Path, entries: list[_Entry]) -> bool:
    """The first date that can be read in only one order settles it for the whole file."""
    doubtful = None
    for entry in entries:
        if numbers := YEAR_LAST.search(entry.time):
            first, second = int(numbers[1]), int(numbers[2])
            if max(first, second) > 12:
                return first > 12
            if first != second:
                doubtful = doubtful or entry
    if doubtful:
        raise UserError(
            f"{path}, line {doubtful.lineno}: {printable(doubtful.time)!r} may be day first or month first.",
            cause="No date in the file has a day above 12, which would settle it.",
            fix="Add --day-first or --month-first.",
        )
    return False


def _moment(path: Path, entry: _Entry, zone: tzinfo, day_first: bool) -> datetime:
    try:
        return parse_moment(entry.time, zone, day_first=day_first)
    except ValueError as error:
        raise UserError(
            f"{path}, line {entry.lineno}: {printable(entry.time, 60)!r} cannot be read as a call's time.",
            cause=str(error),
            fix="Write it like the other rows, or as 2026-03-04 09:15, or remove the row.",
        ) from None
