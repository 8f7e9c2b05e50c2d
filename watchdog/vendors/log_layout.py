"""Find a call log's separator, its header, and the columns that say when a call began and whose it was."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from watchdog.vendors.log_times import CLOCK, EPOCH, SERIAL

SEPARATORS = ",;\t|"
SAMPLE_ROWS = 60
MOST_COLUMNS = 1000  # those beyond are passed over
LONGEST_NAME = 200  # characters

_WHEN = "(at|on|time|date|timestamp|ts|epoch|unix|ms|s|utc|gmt|local|of|and|call)"
# Best first. They match a whole name in lower case, without its spaces and punctuation.
TIME_NAMES = [
    re.compile(pattern)
    for pattern in (
        f"{_WHEN}*(start|started|begin|began){_WHEN}*",
        f"{_WHEN}+|when|called{_WHEN}*",
        f"{_WHEN}*(created|received|initiated){_WHEN}*",
        "(?!.*(end|update|duration|talk|wait|hold|ring)).*(time|date|start|zeit|datum|hour|heure|hora|fecha).*",
    )
]
UNNAMED = len(TIME_NAMES)
DATE = re.compile(
    r"\d[-/.] ?\d\d?[-/.] ?\d|^(19|20)\d{6}\b|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W+\d",
    re.IGNORECASE,
)
MIDNIGHT = re.compile(r"[ T](0?0:00(:00)?|12:00(:00)? AM)$")  # how spreadsheets pad a bare date
# For each of a Record's cells after its time, the names that its column goes by, best first.
OTHER_NAMES = {
    "direction": ["(call)?direction"],
    "kind": ["(call|channel)type", "type|channel"],
    "call_id": ["(call)?sid|(call|session|conversation)(id|uuid)", "id|uuid|uniqueid"],
    "parent_id": ["parent(call)?s?id"],
    "caller": ["from(number)?", "(caller|calling|customer)(phone)?(number)?|callerid|fromformatted|ani|src"],
    "dialled": ["to(number)?", "(called|dial+ed|destination)(number)?|toformatted|dnis|did"],
    "number_id": ["phonenumbers?id"],
    "agent_id": ["(assistant|agent)id"],
}

Row = list[str]


class Record(NamedTuple):
    """One row's cells as they are written. Those without a column are empty."""

    lineno: int
    time: str
    fingerprint: int  # of the whole row
    direction: str
    kind: str
    call_id: str
    parent_id: str
    caller: str
    dialled: str
    number_id: str
    agent_id: str


@dataclass(frozen=True)
class Layout:
    separator: str
    lineno: int  # where the header ends
    header: Row
    time_columns: tuple[int, ...]  # one, or a date and a time of day

    def record(self, lineno: int, row: Row) -> Record:
        row = row + [""] * (max(len(self.header) - len(row), 0) + 1)
        time = row[self.time_columns[0]].strip()
        if len(self.time_columns) > 1:
            time = f"{MIDNIGHT.sub('', time)} {row[self.time_columns[1]]}".strip()
        return Record._make((lineno, time, hash(tuple(row)), *self._other_cells(row)))

    @cached_property
    def _other_cells(self) -> Callable[[Row], tuple[str, ...]]:
        """Where no column fits, the last cell stands in, which `record` leaves empty."""
        names = {at: _plain(name) for at, name in enumerate(self.header) if at not in self.time_columns}
        return itemgetter(
            *(
                next((at for form in forms for at, name in names.items() if re.fullmatch(form, name)), -1)
                for forms in OTHER_NAMES.values()
            )
        )


def find_layout(lines: Sequence[str]) -> Layout | None:
    """Of the rows that could be the header, prefer one that names a time, then the widest, then the last."""

    def merit(layout: Layout) -> tuple[bool, int, int]:
        named = _rank(layout.header[layout.time_columns[0]]) < UNNAMED
        return named, sum(map(bool, layout.header)), layout.lineno

    return max((layout for by in SEPARATORS for layout in _layouts(lines, by)), key=merit, default=None)


def _layouts(lines: Sequence[str], separator: str) -> Iterator[Layout]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[tuple[int, Row]] = []
    with suppress(csv.Error):  # the wrong separator, or a fault that reading the rows will report
        filled = (row for row in reader if any(row))
        for row in islice(filled, SAMPLE_ROWS):
            rows.append((reader.line_num, [cell.strip()[:LONGEST_NAME] for cell in row[:MOST_COLUMNS]]))
    for place, (lineno, header) in enumerate(rows):
        if any(CLOCK.search(cell) or re.fullmatch(r"[-+./\d]+", cell) for cell in header):
            continue  # values, not names
        if times := _time_columns(header, [row for _, row in rows[place + 1 :]]):
            yield Layout(separator, lineno, header, times)


def _time_columns(header: Row, rows: list[Row]) -> tuple[int, ...]:
    def mostly(column: int, fits: Callable[[str], object]) -> bool:
        values = [row[column] for row in rows if column < len(row) and row[column]]
        return 2 * sum(bool(fits(value)) for value in values) >= max(len(values), 1)

    ranked = sorted(range(len(header)), key=lambda column: _rank(header[column]))
    named = [column for column in ranked if _rank(header[column]) < UNNAMED]
    clock = next((column for column in named if mostly(column, CLOCK.fullmatch)), None)
    for column in ranked:
        # Only its name tells a column of epoch seconds from one of phone numbers.
        if mostly(column, _is_moment) or (column in named and mostly(column, _is_count)):
            return (column,)
        if clock is not None and (
            mostly(column, _is_date) or (column in named and mostly(column, SERIAL.fullmatch))
        ):
            return column, clock
    return ()


def _is_moment(text: str) -> bool:
    """By its looks alone, so that a faulty value is reported as such when its row is read."""
    return len(text) < 80 and bool(CLOCK.search(text) and DATE.search(text)) and not MIDNIGHT.search(text)


def _is_count(text: str) -> bool:
    serial = SERIAL.fullmatch(text)
    return bool(serial["fraction"] if serial else EPOCH.fullmatch(text))


def _is_date(text: str) -> bool:
    return len(text) < 80 and bool(DATE.search(text))


def _rank(name: str) -> int:
    return next((rank for rank, names in enumerate(TIME_NAMES) if names.fullmatch(_plain(name))), UNNAMED)


def _plain(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())[:40]
