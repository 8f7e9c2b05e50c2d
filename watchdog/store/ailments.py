"""What can be wrong with a database, in words that are safe to show to anybody."""

import re
from enum import StrEnum


class Ailment(StrEnum):
    FULL = "has no room"
    LOCKED = "is locked"
    GONE = "has been deleted or replaced"
    DAMAGED = "is damaged"
    UNWRITABLE = "cannot be written to"
    UNREACHABLE = "does not answer"

    @property
    def sentence(self) -> str:
        return f"The database {self}."

    @property
    def may_pass(self) -> bool:
        """Whether it is likely to end without anybody's help."""
        return self in (Ailment.LOCKED, Ailment.UNREACHABLE)


# As SQLite, PostgreSQL and the operating system put it.
_SIGNS = {
    Ailment.FULL: r"disk is full|no space left|quota exceeded|could not extend",
    Ailment.LOCKED: r"is locked|lock timeout",
    Ailment.GONE: Ailment.GONE,
    Ailment.DAMAGED: r"malformed|not a database|invalid page|no such table|relation .* does not exist",
    Ailment.UNWRITABLE: r"i/o error|read-?only|unable to open|permission denied|not a directory|file exists",
    Ailment.UNREACHABLE: r"connection|statement timeout",
}


def ailment_in(error: object) -> Ailment | None:
    """None where the fault is one statement's, and not the database's."""
    found = (
        each for each, signs in _SIGNS.items() if re.search(f"{each}|{signs}", str(error), re.IGNORECASE)
    )
    return next(found, None)
