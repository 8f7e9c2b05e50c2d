"""Times and counts as a front desk would say them."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo


def span(length: timedelta) -> str:
    """`8 s`, `1.5 s`, `12 min`, `3 h 5 min`, `2 days`."""
    seconds = length.total_seconds()
    if seconds < 120:
        return f"{round(seconds, 1):g} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours >= 48:
        return f"{round(hours / 24)} days"
    return " ".join(f"{amount} {unit}" for amount, unit in ((hours, "h"), (minutes, "min")) if amount)


def seconds(ms: float) -> str:
    """`1.5 s`, `240 s`: in the unit in which timeouts are set and compared."""
    return f"{round(ms / 1000, 2):.10g} s"


def clock_time(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%H:%M}"


def local_time(moment: datetime, zone: ZoneInfo, *, now: datetime) -> str:
    """`08:02` today, else `Tue 5 Jan 08:02`."""
    local = moment.astimezone(zone)
    if local.date() == now.astimezone(zone).date():
        return f"{local:%H:%M}"
    year = f" {local.year}" if abs(now - moment) > timedelta(days=180) else ""
    return f"{local:%a} {local.day} {local:%b}{year} {local:%H:%M}"


def count(amount: int, noun: str) -> str:
    return f"{amount} {noun}{'' if amount == 1 else 's'}"


def printable(text: str, limit: int = 200) -> str:
    """Outside text on one short line, without the control characters that a terminal would obey."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    flat = " ".join(text.split())
    return flat if len(flat) <= limit else flat[: limit - 3] + "..."
