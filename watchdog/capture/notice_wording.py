"""What a backlog notice says, within what the line allows to leave the watchdog."""

from collections.abc import Sequence
from datetime import datetime

from watchdog.capture.listing import Listed
from watchdog.config.settings import Line, Notices
from watchdog.core.backlog import Why
from watchdog.core.incident import News
from watchdog.core.words import count, local_time, printable
from watchdog.outbox.message import Message
from watchdog.store.backlog import Notice

MOST_NAMED = 20
# In general words, since the name of a clinic's tool can give a caller's reason away.
HEADLINES = {
    Why.VOICEMAIL: "left a voicemail",
    Why.TOOL_FAILED: "the agent could not do what they asked",
    Why.NOT_BOOKED: "told that it was booked, but it was not",
    Why.BOOKED_TWICE: "may have been booked twice",
    Why.TRANSFER_FAILED: "the transfer failed",
    Why.CALL_FAILED: "the call failed",
    Why.DEAD_AIR: "the agent did not reply",
    Why.MESSAGE: "left a message",
    Why.PROMISED: "was promised a call-back",
    Why.MISSED_AT_FALLBACK: "nobody took the call",
    Why.NEVER_ARRIVED: "did not get through",
    Why.HUNG_UP: "hung up while it rang",
}


def word_notice(
    line: Line, notice: Notice, entries: Sequence[Listed], link: str | None, now: datetime
) -> Message:
    callers = f"{count(len(entries), 'caller')} {'still ' * notice.is_reminder}to ring back"
    named = [] if line.backlog_notices is Notices.COUNT else entries[:MOST_NAMED]
    lines = [_entry(line, each, now) for each in named]
    if named and (more := len(entries) - len(named)):
        lines.append(f"And {more} more.")
    commands = f"The list: `watchdog backlog {line.id}`. When done: `watchdog backlog close ID`."
    lines.append(f"Ring back and mark done: {link}" if link else commands)
    title = f"{'REMINDER' if notice.is_reminder else 'RING BACK'}: {printable(line.name, 60)}: {callers}"
    return Message(News.CALLERS, title, "\n".join(lines), thread=f"watchdog-backlog-{line.id}")


def _entry(line: Line, entry: Listed, now: datetime) -> str:
    everything = line.backlog_notices is Notices.EVERYTHING
    number = entry.number or "no number to ring back"
    if entry.given_number:
        number += (
            " (as they gave it)" if number == entry.given_number else f" (they gave {entry.given_number})"
        )
    when = local_time(entry.calls[-1].at, line.timezone, now=now)
    when += f", {len(entry.calls)} calls" * (len(entry.calls) > 1)
    happened = entry.what_happened if everything else f"{HEADLINES[entry.why]}."
    parts = [
        f"{entry.id}. {', '.join(filter(None, (entry.name, number, when)))}: {happened}",
        everything and entry.reason and f"Reason: {printable(entry.reason, 300)}",
        *(f"Listen: {call.voicemail_url}" for call in entry.calls[-3:] if call.voicemail_url),
    ]
    return " ".join(part for part in parts if isinstance(part, str) and part)
