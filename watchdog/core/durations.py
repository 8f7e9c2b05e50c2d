"""Lengths of time, as typed in the config and on the command line."""

from datetime import timedelta

from pytimeparse2 import parse

from watchdog.core.errors import UserError

LONGEST = timedelta(days=366)


def parse_duration(text: str, *, zero_allowed: bool = False) -> timedelta:
    # The library would take a bare 8 and 1:30, which could each mean two things.
    has_unit = text.strip()[-1:].isalpha() or text.strip() == "0"
    seconds = parse(text) if has_unit else None
    if not isinstance(seconds, int | float) or not seconds >= 0:
        raise UserError(f"{text!r} is not a length of time.", fix="Give it with a unit: 8s, 10m or 1h30m.")
    if seconds > LONGEST.total_seconds():
        raise UserError(f"{text!r} is too long.", fix=f"Give at most {LONGEST.days} days.")
    if not (length := timedelta(seconds=seconds)) and not zero_allowed:
        raise UserError(f"{text!r} is no time at all.", fix="Give a length above zero.")
    return length
