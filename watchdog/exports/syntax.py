"""What a parser of one syntax offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class UnreadableError(Exception):
    """Says why, without quoting the file."""


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Position(NamedTuple):
    offset: int
    keeps_lines: bool = False  # text that starts here is written line for line


class Syntax(Protocol):
    value: object

    def locate(self, keys: Sequence[str]) -> Position:
        """Where the value starts or, if it is missing, the closest one above it."""

    def splice(self, keys: Sequence[str], value: object) -> Splice:
        """The least change to the text that sets the value."""


def nested(keys: Sequence[str], value: object) -> object:
    return {keys[0]: nested(keys[1:], value)} if keys else value
