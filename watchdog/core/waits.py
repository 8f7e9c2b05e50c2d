"""The silences that a caller sat through while it was the agent's turn.

Vendors time the model and the tools. Neither shows an agent that says "one moment" and then does nothing.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from watchdog.core.call import Call, Direction, Speaker, ToolRun, TransferOutcome
from watchdog.core.prose.wording import Wording, flatten

BREATH_MS = 2000  # a shorter silence is part of speaking
LONGEST_MUTE_CALL_MS = 60_000  # nobody listens to nothing for longer, so the transcript was not kept

_HOLDS = Wording(r"""
    (?:one|a|just a) (?:\w+ )?(?:moment|second|sec|minute), hold on, hang on, please hold, bear with me
    let me (?:\w+ )?(?:check|look|see|find|pull|get|grab|book), i(?:'ll| will) (?:\w+ )?(?:check|look)
    (?:i'm|i am) (?:\w+ )?(?:checking|looking up), ^checking
    (?:einen|kleinen) (?:moment|augenblick), moment bitte, ich (?:prufe|schaue)
    un (?:momento|segundo|instant|moment|attimo), um momento, (?:dejame|dejeme|permitame) \w+, je verifie
""")
_LEAVES_IT_TO_THEM = Wording(r"take (?:your time|a moment|a minute), let me know, if you, when you'?re ready")
_FAREWELL = Wording(r"""
    (?:good ?)?bye, take care, have a \w+ (?:day|evening|night|weekend|one), that'?s (?:all|it)
    tschuss, auf wieder(?:horen|sehen), adios, hasta \w+, buen dia, au revoir, bonne journee, ciao, tchau
""")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")


class Speech(NamedTuple):
    speaker: Speaker
    text: str
    start_ms: int | None
    end_ms: int | None = None


class _Stretch(NamedTuple):
    """One party's words up to a silence."""

    speaker: Speaker
    text: str
    start_ms: int
    end_ms: int


def with_waits(call: Call, speech: Sequence[Speech]) -> Call:
    """Add `longest_wait_ms` and `left_waiting_ms` to a finished call, as far as its timings show them."""
    if call.turns is None or not call.duration_ms or any(each.start_ms is None for each in speech):
        return call
    if not speech:
        was_mute = call.direction is Direction.INBOUND and call.duration_ms <= LONGEST_MUTE_CALL_MS
        if not was_mute or call.transfers:
            return call
        return replace(call, longest_wait_ms=call.duration_ms, left_waiting_ms=call.duration_ms)

    said = _stretches(speech)
    waits = [said[0].start_ms] if said[0].speaker is Speaker.AGENT else []
    unanswered_ms = 0  # summed, since "hello?" does not end a wait
    for before, after, length_ms in _silences(said, call.tools, call.duration_ms):
        unanswered_ms = 0 if before.speaker is Speaker.AGENT else unanswered_ms
        answered = after is not None and after.speaker is Speaker.AGENT
        unanswered_ms += length_ms if answered or length_ms >= BREATH_MS else 0
        if answered:
            waits.append(unanswered_ms)
    was_handed_on = any(each.outcome is not TransferOutcome.FAILED for each in call.transfers)
    farewells = (_FAREWELL.search(_last_sentence(each.text)) for each in said[-2:])
    left_ms = 0 if not unanswered_ms or was_handed_on or any(farewells) else unanswered_ms
    return replace(call, longest_wait_ms=max([left_ms, *waits]), left_waiting_ms=left_ms)


def _stretches(speech: Sequence[Speech]) -> list[_Stretch]:
    found: list[_Stretch] = []
    for each in sorted(speech, key=lambda each: each.start_ms or 0):
        start_ms = each.start_ms or 0
        # Where only the start is known, assume slow speech, so that a wait is never made up.
        end_ms = each.end_ms or start_ms + 1000 + 85 * len(each.text.encode())
        if found and found[-1].speaker is each.speaker and start_ms - found[-1].end_ms < BREATH_MS:
            last = found.pop()
            text = f"{last.text[-200:]} {each.text}"
            found.append(_Stretch(last.speaker, text, last.start_ms, max(last.end_ms, end_ms)))
        else:
            found.append(_Stretch(each.speaker, each.text, start_ms, end_ms))
    return found


def _silences(
    said: Sequence[_Stretch], tools: Sequence[ToolRun], duration_ms: int
) -> Iterator[tuple[_Stretch, _Stretch | None, int]]:
    """After each stretch: the next, and how long the agent owed a word in between."""
    runs = [(run.start_ms, run) for run in tools if run.start_ms is not None]
    quiet_from = caller_spoke_at = 0
    for before, after in zip(said, [*said[1:], None], strict=True):
        quiet_from, until = max(quiet_from, before.end_ms), after.start_ms if after else duration_ms
        caller_spoke_at = before.start_ms if before.speaker is Speaker.CALLER else caller_spoke_at
        length_ms = max(0, until - quiet_from)
        if length_ms >= BREATH_MS:
            begun = [(start_ms, run) for start_ms, run in runs if caller_spoke_at <= start_ms < until]
            # From a transfer or a hang-up on, the line is ringing or closing.
            leaving = (start_ms - quiet_from for start_ms, run in begun if run.leaves_the_call)
            busy = any(start_ms + (run.latency_ms or 0) > quiet_from for start_ms, run in begun)
            length_ms = max(0, min([length_ms, *leaving])) if _is_agents_turn(before, busy=busy) else 0
        yield before, after, length_ms


def _is_agents_turn(before: _Stretch, *, busy: bool) -> bool:
    words = _last_sentence(before.text)
    if before.speaker is Speaker.CALLER:
        return busy or not _HOLDS.search(words)
    return not (words.endswith("?") or _LEAVES_IT_TO_THEM.search(words)) and (busy or _HOLDS.occurs_in(words))


def _last_sentence(text: str) -> str:
    return _SENTENCE_END.split(flatten(text[-200:]))[-1]
