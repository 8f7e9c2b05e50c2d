"""Settings as a flat list of labelled values, so that two readings can be told apart in words."""

from collections.abc import Mapping
from hashlib import sha256

from watchdog.core.words import printable

MOST_TOLD = 4
_HIDDEN = "#"


def marked(shown: str, whole: str) -> str:
    """A value of which only a part may be shown. A change in the rest is noticed all the same."""
    return shown if shown == whole else f"{shown}{_HIDDEN}{sha256(ascii(whole).encode()).hexdigest()[:12]}"


def differences(before: Mapping[str, str], after: Mapping[str, str], *, complete: bool) -> str:
    """Unless both readings are complete, a label that one of them lacks was merely not read."""
    labels = {**before, **after} if complete else [label for label in after if label in before]
    told = [
        _difference(printable(label, 80), before.get(label), after.get(label))
        for label in labels
        if before.get(label) != after.get(label)
    ]
    return "; ".join(told[:MOST_TOLD]) + f"; and {len(told) - MOST_TOLD} more" * (len(told) > MOST_TOLD)


def _difference(label: str, before: str | None, after: str | None) -> str:
    if before is None or after is None:
        return f"{label} was {'added' if before is None else 'removed'}"
    old, new = before.partition(_HIDDEN)[0], after.partition(_HIDDEN)[0]
    return f"{label} went from {old} to {new}" if old and new and old != new else f"{label} changed"
