"""Faults and times in words for a client, who has no command line and knows no tool by its name."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from watchdog.core.incident import Concern
from watchdog.core.observation import Cause
from watchdog.incidents.causes import CASES

_BY_CONCERN = {
    Concern.TOOL: "The agent had trouble booking or looking things up",
    Concern.ERRORS: "A system behind the agent reported errors",
}
_BY_CAUSE = {
    Cause.ACCOUNT_BLOCKED: "The agent's provider refused calls",
    Cause.ACCOUNT_SUSPENDED: "The phone account was suspended",
    Cause.NO_ROUTE: "The number was not connected to the agent",
    Cause.UNBOUND_NUMBER: "The number was not connected to the agent",
    Cause.ON_FALLBACK: "The backup answered in place of the agent",
    Cause.BROKEN_FORWARDING: "Calls were not forwarded to the agent",
    Cause.REFUSED_BEFORE_PLATFORM: "Calls did not reach the agent",
    Cause.CALL_ERROR: "Calls were cut off",
    Cause.NO_ANSWER: "Nobody answered",
    Cause.AGENT_NOT_REACHED: "Something other than the agent answered",
    Cause.MUTE_AGENT: "The agent picked up but said nothing",
    Cause.NO_REPLY: "The agent greeted callers, then went silent",
    Cause.UNPROBED_SILENCE: "Calls stopped, and no test call could check the line",
    Cause.BYPASS_BROKEN: "The switch to staff stopped working",
    Cause.HALF_SWITCHED: "The switch to staff was left half done",
    Cause.CALLS_FAILING: "Some calls failed",
    Cause.FELL_BACK: "A caller got the backup in place of the agent",
    Cause.WRONG_AGENT: "The number was connected to the wrong agent",
    Cause.WRONG_REPLY: "The agent gave a wrong answer to a test call",
    Cause.NO_RECORD: "A test call was answered, but perhaps not by the agent",
    Cause.SILENCE: "Calls stopped, though test calls got through",
    Cause.FEWER_CALLS: "Far fewer calls came in than usual",
    Cause.SLOW_AGENT: "The agent kept callers waiting",
    Cause.CALL_LENGTH: "Calls became much shorter or longer than usual",
    Cause.TRANSFERS_FAILING: "Transfers to staff failed",
    Cause.NO_POST_CALL_EVENT: "Follow-ups after calls did not start",
    Cause.RELAY_DOWN: "Follow-ups after calls were held up",
}


def what_happened(cause: Cause) -> str | None:
    """None for what concerns only the operator: our own trouble, and reminders."""
    return _BY_CAUSE.get(cause) or _BY_CONCERN.get(CASES[cause].concern)


def moment(at: datetime, zone: ZoneInfo) -> str:
    """`Tue 2 Mar 2027, 09:05 EST`: whole, since paper is read on another day."""
    local = at.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"


def length(seconds: float) -> str:
    """In its two largest units: `27 d 3 h`, `3 h 5 min`, `40 s`."""
    if seconds < 60:
        return f"{seconds:.0f}\N{NO-BREAK SPACE}s"
    minutes = round(seconds / 60)
    if timedelta(minutes=minutes) < timedelta(days=1):
        parts = zip(divmod(minutes, 60), ("h", "min"), strict=True)
    else:
        parts = zip(divmod(round(minutes / 60), 24), ("d", "h"), strict=True)
    return "\N{NO-BREAK SPACE}".join(f"{amount}\N{NO-BREAK SPACE}{unit}" for amount, unit in parts if amount)
