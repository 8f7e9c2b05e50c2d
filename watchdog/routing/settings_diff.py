"""Two states of a number's settings, compared."""

from watchdog.core.route import Handler, Number
from watchdog.core.words import printable

_LABELS = {
    "trunk": "trunk",
    "app": "TwiML App",
    "voice": "voice URL",
    "fallback": "fallback URL",
    "status_callback": "status callback",
}


def describe(before: Number, after: Number) -> list[str]:
    pairs = ((label, getattr(before, part), getattr(after, part)) for part, label in _LABELS.items())
    return [f"{label}: {change(old, new)}" for label, old, new in pairs if old != new]


def change(old: Handler | str, new: Handler | str) -> str:
    before, after = _shown(old), _shown(new)
    return f"{before} -> {after}" if before != after else f"{after}, with another query, password or method"


def is_between(now: Number, one: Number, other: Number) -> bool:
    """Whether a flip from one to the other can pass through it. Twilio may blank a setting on the way."""
    return all(value in (a, b, "") for value, a, b in zip(*map(_values, (now, one, other)), strict=True))


def _shown(value: Handler | str) -> str:
    if isinstance(value, Handler):
        return f"{value}{' (GET)' * (bool(value) and value.method == 'GET')}"
    return printable(value) or "nothing"


def _values(number: Number) -> list[str]:
    handlers = (number.voice, number.fallback, number.status_callback)
    return [number.trunk, number.app, *(part for each in handlers for part in (each.url, each.method))]
