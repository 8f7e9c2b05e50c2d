"""What every command shares: exit codes, `--json`, and tables that show outside text as text."""

import csv
import dataclasses
import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import IntEnum
from pathlib import PurePath
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


class Exit(IntEnum):
    FINE = 0
    PROBLEM = 1
    COULD_NOT_CHECK = 2


def print_json(report: object) -> None:
    """Print a report, made of dataclasses and plain values, as JSON."""
    print(json.dumps(report, default=_plain, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns that are never wrapped or cut, so that they can be searched and pasted."""
    table = [headers, *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_csv(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """With every cell quoted, since a spreadsheet that splits at semicolons would start new cells."""
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL)
    writer.writerow(headers)
    writer.writerows([_inert("" if cell is None else str(cell)) for cell in row] for row in rows)


def _inert(cell: str) -> str:
    """An apostrophe keeps a formula from running, and a phone number from losing its plus."""
    return re.sub(r"(^|;)(\s*[-+=@\uff0b\uff0d\uff1d\uff20])", r"\1'\2", cell)


def confirmed(question: str) -> bool:
    """No answer, as in a script, is a no."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        print(file=sys.stderr)
    return answer.strip().lower() in ("y", "yes")


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
