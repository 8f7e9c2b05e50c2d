"""A probe as the platform transcribed and timed it."""

from itertools import pairwise

from watchdog.core.call import Call, Speaker
from watchdog.probe.audio.phrases import promises_more

MS_PER_WORD = 400  # for platforms that do not say when a turn ended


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


def timings(
    record: Call | None, *, ended_waiting: bool
) -> tuple[int | None, int | None, int | None, int | None]:
    """To the greeting, to the reply, the longest wait for the agent, and to the greeting's end."""
    turns = (record.turns if record else None) or ()
    # A pause before "are you still there?" is the agent's wait for us, and not ours for it.
    said = (record.caller.transcript if record else None) or ()
    waits = [
        (before.speaker, max(after.start_ms - before.end_ms, 0))
        for (before, after), words in zip(pairwise(turns), said, strict=False)
        if after.speaker is Speaker.AGENT and after.start_ms is not None and before.end_ms is not None
        if before.speaker is Speaker.CALLER or promises_more(words.text)
    ]
    if ended_waiting and record and turns and (last_ms := turns[-1].end_ms or turns[-1].start_ms):
        waits.append((Speaker.AGENT, max((record.duration_ms or 0) - last_ms, 0)))
    greeting_ms = ended_ms = None
    if turns and turns[0].speaker is Speaker.AGENT:
        words = len((agent_words(record) or ("",))[0].split())
        greeting_ms = turns[0].start_ms
        ended_ms = max(turns[0].end_ms or 0, (greeting_ms or 0) + words * MS_PER_WORD)
    reply_ms = next((wait for speaker, wait in waits if speaker is Speaker.CALLER), None)
    longest = max([wait for _, wait in waits] + ([] if greeting_ms is None else [greeting_ms]), default=None)
    return greeting_ms, reply_ms, longest, ended_ms
