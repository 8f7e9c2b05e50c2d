"""The days on which a business has said that it is shut."""

from dataclasses import dataclass
from datetime import date

from watchdog.core.errors import UserError


@dataclass(frozen=True)
class Closed:
    first: date
    last: date


def parse_closure(text: str) -> Closed:
    first, _, last = text.partition(" to ")
    try:
        return Closed(date.fromisoformat(first), date.fromisoformat(last or first))
    except ValueError:
        raise UserError(
            f"{text!r} cannot be read as a closure.", fix="Write it like 2027-08-02 to 2027-08-13"
        ) from None
