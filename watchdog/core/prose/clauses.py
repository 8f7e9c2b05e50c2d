"""Whether some words of a sentence are an instruction, or only forbidden, supposed or quoted."""

import re

from watchdog.core.prose.sentences import Sentence
from watchdog.core.prose.wording import Wording

IF = Wording("""
    if, when, whenever, in case, in the event, unless, should (?:the|a|an|any|it|there|you)
    wenn, falls, sollte, si, cuando, en caso, quand, lorsqu\\w*, en cas, se, quando, in caso, caso
    als, indien, wanneer, mocht
""")
_CONDITION_ENDS = re.compile(r'[,:;|"]|->| - |\b(?:then|dann|entonces|alors|allora|entao)\b')
# "Ask if they would like to be transferred" supposes nothing.
_ASKING = re.compile(r"\b(?:asks?|see|check)(?: (?:the )?\w+)? $")

# These reach to the end of their clause.
_BAN = Wording(r"""
    (?<!\bi )(?<!we )(?<!they )(?:do not|don't|dont)(?! (?:hesitate|forget|worry|know))
    never, avoid, must not, should not, shouldn't, under no circumstances?, refrain from, no need to
    you (?:cannot|can't|can not|may not|are not|are unable|have no), not (?:allowed|permitted), forbidden
    nie, niemals, nunca, jamas, jamais, mai, nooit
""")
# These reach only the next few words.
_DENIAL = Wording(r"""
    (?:not|no|\w+n't|cannot|unable|without|instead of|rather than|stop)(?! (?:problem|worr\w+|sure|hesitate))
    nicht, kein\w*, sin, ne, n'\w+, pas, sans, non, senza, nao, sem, niet, geen
""")
_DENIAL_REACH = 4  # words
# "Say that it is not booked and offer a transfer" denies no transfer.
_DENIED_STATE = Wording(r"(?:is|are|was|has|did)(?: not|n't) (?!able|allowed)\w+ ... and")
# German and Dutch put it after the verb.
_LATE_DENIAL = Wording("nicht, nie, niemals, niet, nooit")
_NEW_CLAUSE = Wording(
    r"""
    ;, \|, ->, (?<= )-(?= ), (?<!\w)\((?!e\.g), but, instead(?! of), just, simply, then, otherwise, so, always
    aber, sondern, pero, sino, mais, ma, mas, maar
    """
)
_FORBIDDING_TITLE = Wording(r"""
    (?:never|do not|don't|cannot|can't|must not|should not|not to|avoid)(?: \w+){0,3}:?$
    don'ts$(?<!and don'ts), forbidden, prohibited, banned, (?:bad|wrong|incorrect)(?: examples?)?:
""")


def is_instruction(sentence: Sentence, match: re.Match[str]) -> bool:
    """Whether the agent is to do or say what was matched in the text of the sentence."""
    return not (is_supposed(sentence, match) or is_forbidden(sentence, match))


def is_supposed(sentence: Sentence, match: re.Match[str]) -> bool:
    """As in "if they ask to be transferred, ..."."""
    opening = _open_condition(sentence.text[: match.start()])
    if opening is None:
        return False
    # "If unsure transfer the call" has no comma to show where the condition ends.
    return opening > 0 or bool(_CONDITION_ENDS.search(sentence.text, match.end()))


def is_forbidden(sentence: Sentence, match: re.Match[str]) -> bool:
    return is_banned(sentence, match) or _is_denied(sentence, match)


def is_banned(sentence: Sentence, match: re.Match[str]) -> bool:
    """By "never" and its kin, in the sentence or over its list."""
    before, after = sentence.text[: match.start()], sentence.text[match.end() :]
    if _is_under_a_ban(sentence):
        return True
    clause = _NEW_CLAUSE.after_last(_without_quotations(before))
    for ban in _BAN.finditer(clause):
        reach = clause[ban.end() :]
        is_list = " or " in reach.partition(",")[2] + match[0] + after or '"' in reach
        if ("," not in reach or is_list) and _open_condition(clause[: ban.start()]) is None:
            return True
    return False


def _is_denied(sentence: Sentence, match: re.Match[str]) -> bool:
    if _LATE_DENIAL.search(match[0]):
        return True
    phrase = _NEW_CLAUSE.after_last(_CONDITION_ENDS.split(sentence.text[: match.start()])[-1])
    reach = _DENIED_STATE.after_last(phrase).split()[-_DENIAL_REACH:]
    return not IF.search(phrase) and _DENIAL.occurs_in(" ".join(reach))


def is_quoted(sentence: Sentence, match: re.Match[str]) -> bool:
    return sentence.text.count('"', 0, match.start()) % 2 == 1


def _is_under_a_ban(sentence: Sentence) -> bool:
    titles = (sentence.lead.rpartition(",")[2], sentence.heading)
    return any(_FORBIDDING_TITLE.search(title) and not IF.search(title) for title in titles if title)


def _without_quotations(text: str) -> str:
    """Of words to be said, only the sentence that is still open at the end can hold a ban."""
    *closed, last = text.split('"')
    outside = '""'.join(closed[::2])
    if len(closed) % 2 == 0:
        return f'{outside}""{last}' if closed else last
    return f'{outside}"' if _BAN.search(_NEW_CLAUSE.after_last(outside)) else re.split(r"[.!?] ", last)[-1]


def _open_condition(text: str) -> int | None:
    """Where a condition begins that has not ended by the end of the text."""
    start = max((end.end() for end in _CONDITION_ENDS.finditer(text)), default=0)
    for opening in IF.finditer(text[start:]):
        position = start + opening.start()
        # Spanish, Italian and Portuguese also use these as pronouns.
        is_pronoun = opening[0] in ("se", "si") and opening.start() > 1
        if not is_pronoun and not _ASKING.search(text, 0, position):
            return position
    return None
