"""Read when calls came in from a CSV call log: Retell's, Vapi's, Twilio's, or any with a time column."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from watchdog.core.errors import UserError
from watchdog.core.words import printable
from watchdog.vendors import log_parties
from watchdog.vendors.log_layout import MOST_COLUMNS, Layout, Record, find_layout
from watchdog.vendors.log_times import YEAR_LAST, in_utc, parse_moment

MAX_MEGABYTES = 200
MAX_LINE_MEGABYTES = 10
MOST_LINES = 5_000_000
GZIP_MAGIC = b"\x1f\x8b"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
DIGIT = re.compile(r"\d")
ROWS_BETWEEN_REPORTS = 5000


@dataclass(frozen=True)
class CallLog:
    calls: list[datetime]  # inbound phone calls, in order, in UTC
    time_column: str
    dialled: Counter[str]  # those calls by the number called, or its id, where the log says
    # The rows left out:
    not_inbound: int  # outbound calls, web calls and the further legs of a call
    without_time: int
    other_numbers: int
    probes: int
    duplicates: int


def read_call_log(
    path: Path,
    zone: tzinfo,
    *,
    day_first: bool | None = None,
    numbers: Collection[str] = (),
    ignore_from: Collection[str] = (),
    progress: Callable[[float], None] = lambda share: None,
) -> CallLog:
    """Times without an offset are in `zone`. Unless `day_first` is given, the dates must show their order.

    `numbers` picks out one line, by its numbers in E.164 or by the platform's id of a number or an agent.
    `ignore_from` are the numbers that probes come from.
    """
    lines = _lines(path)
    layout = find_layout(lines)
    if layout is None and sum(not line.isspace() for line in lines) < 2:
        raise UserError(
            f"{path} has no column of call times.",
            cause="It has no rows below a header.",
            fix="Export a period in which there were calls.",
        )
    if layout is None:
        raise UserError(
            f"{path} has no column of call times.",
            cause=f"None of the first {MOST_COLUMNS:,} columns has dates with times of day below a header.",
            fix="Save it as CSV in UTF-8, with a column such as started_at that holds 2026-03-04 09:15.",
        )
    records = list(_records(path, lines, layout, progress))
    # Without a digit, it is a call that never began, a total, or the header again.
    timed = [record for record in records if DIGIT.search(record.time)]
    inbound = log_parties.inbound(timed)
    ours = log_parties.to_line(inbound, numbers, path) if numbers else inbound
    real = log_parties.not_from(ours, ignore_from) if ignore_from else ours
    once = log_parties.once_each(real)

    if day_first is None:
        day_first = _is_day_first(path, timed)
    column = printable(" and ".join(layout.header[column] for column in layout.time_columns))
    if re.search(r"(?<![a-z])(utc|gmt)\W*$", column, re.IGNORECASE):
        zone = UTC
    return CallLog(
        calls=sorted(in_utc([_moment(path, record, zone, day_first) for record in once])),
        time_column=column,
        dialled=log_parties.lines_of(once),
        not_inbound=len(timed) - len(inbound),
        without_time=len(records) - len(timed),
        other_numbers=len(inbound) - len(ours),
        probes=len(ours) - len(real),
        duplicates=len(real) - len(once),
    )


def _lines(path: Path) -> list[str]:
    limit = MAX_MEGABYTES * 1_000_000
    try:
        # Not by its name: browsers unpack a download without renaming it.
        with path.open("rb") as raw, gzip.open(raw) if raw.peek().startswith(GZIP_MAGIC) else raw as file:
            content = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise UserError(f"Could not read {path}.", cause=cause, fix="Give a .csv or .csv.gz file.") from None
    if content.startswith(WORKBOOK_MAGIC):
        raise UserError(f"{path} is a workbook or a zip archive.", fix="Save or unpack its calls as CSV.")
    if len(content) > limit:
        raise UserError(
            f"{path} holds more than {MAX_MEGABYTES} MB of text.",
            fix="Export a shorter period, or leave out the transcripts.",
        )
    csv.field_size_limit(limit)  # a long call's transcript passes the default
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    if max(content.count(b"\n"), content.count(b"\r")) > MOST_LINES:
        raise UserError(f"{path} has more than {MOST_LINES:,} lines.", fix="Export a shorter period.")
    lines = io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace", newline="").readlines()
    if max(map(len, lines), default=0) > MAX_LINE_MEGABYTES * 1_000_000:
        raise UserError(
            f"{path} has a line of more than {MAX_LINE_MEGABYTES} MB.",
            fix="Save it as CSV, with one call in each row.",
        )
    return lines


def _records(
    path: Path, lines: list[str], layout: Layout, progress: Callable[[float], None]
) -> Iterator[Record]:
    # Strict, because a quote that is never closed would swallow the rows after it.
    reader = csv.reader(
        lines[layout.lineno :], delimiter=layout.separator, skipinitialspace=True, strict=True
    )
    lineno = layout.lineno + 1
    try:
        for number, row in enumerate(reader):
            record = layout.record(lineno, row)
            if record.time or "".join(row).strip():
                yield record
            if number % ROWS_BETWEEN_REPORTS == 0:
                progress(lineno / len(lines))
            lineno = layout.lineno + reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {lineno}: this row is not valid CSV.",
            cause=str(error),
            fix="Look for a stray quotation mark, or export the log again.",
        ) from None


def _is_day_first(path: Path, records: list[Record]) -> bool:
    """The first date that can be read in only one order settles it for the whole file."""
    doubtful = None
    for record in records:
        is_iso = record.time[4:5] == "-" and record.time[:4].isdigit()  # the usual form, and quick to tell
        if not is_iso and (numbers := YEAR_LAST.search(record.time)):
            first, second = int(numbers[1]), int(numbers[2])
            if max(first, second) > 12:
                return first > 12
            if first != second:
                doubtful = doubtful or record
    if doubtful:
        raise UserError(
            f"{path}, line {doubtful.lineno}: {printable(doubtful.time)!r} may be day first or month first.",
            cause="No date in the file has a day above 12, which would settle it.",
            fix="Add --day-first or --month-first.",
        )
    return False


def _moment(path: Path, record: Record, zone: tzinfo, day_first: bool) -> datetime:
    try:
        return parse_moment(record.time, zone, day_first=day_first)
    except ValueError as error:
        raise UserError(
            f"{path}, line {record.lineno}: {printable(record.time, 60)!r} cannot be read as a call's time.",
            cause=str(error),
            fix="Write it like the other rows, or as 2026-03-04 09:15, or remove the row.",
        ) from None
