"""A setting that will fail callers, and where to change it."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    """In order of weight, heaviest first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Finding:
    rule: str
    level: Level
    file: str
    lineno: int
    pointer: str  # RFC 6901
    subject: str  # the tool, step or agent
    message: str
    fix: str
