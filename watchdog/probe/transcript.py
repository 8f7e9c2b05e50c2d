"""A probe as the platform transcribed and timed it."""

from itertools import pairwise
from typing import NamedTuple

from watchdog.core.call import Call, Speaker

MS_PER_WORD = 400  # for platforms that do not say when a turn ended


class Timings(NamedTuple):
    greeting_ms: int | None = None
    reply_ms: int | None = None
    longest_silence_ms: int | None = None  # while it was the agent's turn
    greeting_ended_ms: int | None = None


def agent_words(record: Call | None) -> tuple[str, ...] | None:
    """What the agent said before our question, then each thing that it said after it."""
    if record is None or record.caller.transcript is None:
        return None
    parts: list[list[str]] = [[]]
    for said in record.caller.transcript:
        if said.speaker is Speaker.AGENT:
            parts[-1].append(said.text)
        elif len(parts) == 1:
            parts.append([])
    return " ".join(parts[0]), *(parts[1] if parts[1:] else ())


def timings(record: Call | None) -> Timings:
    if record is None or not (turns := record.turns):
        return Timings()
    replies = (
        max(after.start_ms - before.end_ms, 0)
        for before, after in pairwise(turns)
        if (before.speaker, after.speaker) == (Speaker.CALLER, Speaker.AGENT)
        if after.start_ms is not None and before.end_ms is not None
    )
    greeting_ms = ended_ms = None
    if turns[0].speaker is Speaker.AGENT:
        words = len((agent_words(record) or ("",))[0].split())
        greeting_ms = turns[0].start_ms
        ended_ms = max(turns[0].end_ms or 0, (greeting_ms or 0) + words * MS_PER_WORD)
    return Timings(greeting_ms, next(replies, None), record.longest_wait_ms, ended_ms)
