"""Errors that are somebody's to act on. Anything else is a bug, and keeps its traceback."""

from collections.abc import Iterable
from datetime import timedelta
from difflib import get_close_matches


class UserError(Exception):
    """Bad input or a broken set-up. Names the setting, never its secret value."""

    def __init__(self, message: str, *, cause: str = "", fix: str = "") -> None:
        super().__init__(message)
        self.message, self.cause, self.fix = message, cause, fix

    def __str__(self) -> str:
        parts = {"error:": self.message, "cause:": self.cause, "fix:": self.fix}
        return "\n".join(f"{label:<6} {text}" for label, text in parts.items() if text)


class OutsideError(Exception):
    """A vendor or a destination did not do what we asked. The text is safe to log and to page."""

    def __init__(
        self,
        message: str,
        *,
        temporary: bool,
        status: int | None = None,
        code: int | None = None,
        maybe_done: bool = False,
        timed_out: bool = False,
        pause: timedelta | None = None,
    ) -> None:
        super().__init__(message)
        self.temporary = temporary
        self.status = status
        self.code = code  # the vendor's own
        self.maybe_done = maybe_done  # the request may have taken effect, so repeating it is unsafe
        self.timed_out = timed_out  # after the request was sent
        self.pause = pause  # how long to leave that party alone


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suggestion for a name that is not among the known ones."""
    by_lower = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[close[0]]}?"
    names = sorted(by_lower.values())
    return f"Use one of: {', '.join(names[:20])}{', ...' if names[20:] else '.'}" if names else ""
