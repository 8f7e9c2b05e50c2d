"""Whose call a row of a log is: a customer's or not, to which line, and whether it was listed before."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from operator import attrgetter, itemgetter
from pathlib import Path

from watchdog.core.errors import UserError
from watchdog.core.phones import parse_number
from watchdog.core.words import count, printable
from watchdog.vendors.log_layout import Record

INBOUND = re.compile(r"inbound|incoming|originating|^in$", re.IGNORECASE)
NOT_INBOUND = re.compile(
    r"outbound|outgoing|terminating|web.?(call|socket)|(?<![a-z])(chat|sms)(?![a-z])|^(web|out|internal)$",
    re.IGNORECASE,
)
# In a SIP address or as people group it, and with what a spreadsheet adds to keep it text or a number.
NUMBER = re.compile(
    r"""(?:sips?:|tel:|['="]*)(?:%2B)?([-+().,/\s\d]{7,30}?)(?:\.0+|"|[@;].*)?""", re.IGNORECASE
)
# As spreadsheets show a long number, often with its last digits lost.
EXPONENT = re.compile(r"\d([.,]\d{1,20})?E\+[01]\d", re.IGNORECASE)
BLANKS = {"", "-", "null", "none", "nan", "n/a", "na", "#n/a"}
SHORTEST_NUMBER = 7
FEW_PARTNERS = 2
MOST_LISTED = 5


def parse_line_name(typed: str, country: str) -> str:
    """A line as a person names it: a phone number however it is written, or else an id as it stands."""
    return parse_number(typed, country) if len(_digits(typed)) >= SHORTEST_NUMBER else typed.strip()


def inbound(records: Sequence[Record]) -> list[Record]:
    """Without outbound calls, web calls, and the legs that a call dialled onward."""
    calls = [
        record
        for record in records
        if not _says(NOT_INBOUND, record.direction, record.kind)
        and record.parent_id.strip().lower() in BLANKS
        and not record.caller.startswith("client:")  # a softphone, which Twilio lists as inbound
    ]
    placed = _placed_by_a_line(
        (record.caller, record.dialled)
        for record in calls
        if record.dialled and not _says(INBOUND, record.direction, record.kind)
    )
    return [call for call in calls if (call.caller, call.dialled) not in placed] if placed else calls


def to_line(records: Sequence[Record], names: Collection[str], path: Path) -> list[Record]:
    """The calls to any of those numbers. Failing that, to those ids of numbers, or else of agents."""
    for cell in map(attrgetter, ("dialled", "number_id", "agent_id")):
        if matches := _among(map(cell, records), names):
            return [record for record in records if cell(record) in matches]
    lines = lines_of(records)
    if len(lines) <= 1 and not any(map(_digits, lines)):
        return list(records)  # nothing says that any of them is another line's
    rounded = any(map(EXPONENT.fullmatch, lines))
    raise UserError(
        f"{path} has no inbound call to {printable(' or '.join(names))}.",
        cause=f"Its calls went to {listing(lines)}.",
        fix="A spreadsheet may have rounded the numbers. Export the log again."
        if rounded
        else "Choose one of those, or export this line's calls.",
    )


def not_from(records: Sequence[Record], numbers: Collection[str]) -> list[Record]:
    matches = _among((record.caller for record in records), numbers)
    return [record for record in records if record.caller not in matches]


def once_each(records: Sequence[Record]) -> list[Record]:
    """Exports that overlap list a call twice. Rows that share only a time are separate calls."""

    def identity(record: Record) -> object:
        call_id = record.call_id.strip()
        if call_id.lower() not in BLANKS and not EXPONENT.fullmatch(call_id):
            return call_id, record.time  # some switches use an id again on another day
        if record.caller and _digits(record.caller):
            return record.time, record.fingerprint
        return record.lineno

    return list({identity(record): record for record in records}.values())


def lines_of(records: Iterable[Record]) -> Counter[str]:
    lines: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for cells, calls in Counter(map(attrgetter("dialled", "number_id"), records)).items():
        if name := _name(cells[0]) or _name(cells[1]):
            lines[spellings.setdefault(_digits(name) or name, name)] += calls
    return lines


def listing(lines: Counter[str]) -> str:
    """`+12025550100 (812 calls), +12025550101 (40 calls)`"""
    named = [
        f"{printable(line, 40)} ({count(calls, 'call')})" for line, calls in lines.most_common(MOST_LISTED)
    ]
    more = f" and {len(lines) - MOST_LISTED} more" if len(lines) > MOST_LISTED else ""
    return ", ".join(named) + more


@lru_cache(maxsize=256)
def _says(word: re.Pattern[str], *cells: str) -> bool:
    return any(word.search(cell.strip()) for cell in cells)


def _placed_by_a_line(calls: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """Retell's export gives no direction. Of a call's two numbers, the line is the one with more partners."""
    pairs = set(calls)
    partners = Counter(map(itemgetter(0), pairs))
    partners.update(dialled for caller, dialled in pairs if (dialled, caller) not in pairs)
    return {
        (caller, dialled)
        for caller, dialled in pairs
        if FEW_PARTNERS < partners[caller] > partners[dialled] and _digits(caller) and _digits(dialled)
    }


def _among(cells: Iterable[str], names: Collection[str]) -> set[str]:
    """A number may be written without its country code, or with a trunk prefix in its place."""
    numbers = [digits for name in names if (digits := _digits(name))]
    endings = {number[-size:] for number in numbers for size in range(SHORTEST_NUMBER, len(number) + 1)}
    return {cell for cell in set(cells) if cell.strip() in names or _digits(cell) in endings}


def _name(cell: str) -> str:
    """One spelling for the many that a SIP address has."""
    cell = cell.strip()
    if "@" in cell and (digits := _digits(cell)):
        return f"+{digits}"
    return "" if cell.lower() in BLANKS else cell


def _digits(cell: str) -> str:
    cell = cell.strip()
    if EXPONENT.fullmatch(cell):
        return f"{float(cell.replace(',', '.')):.0f}"
    number = NUMBER.fullmatch(cell)
    return re.sub(r"\D", "", number[1]).lstrip("0") if number else ""
