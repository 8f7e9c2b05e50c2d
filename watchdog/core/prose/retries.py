"""Instructions to call a tool again after it has failed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from watchdog.core.prose.clauses import is_forbidden, is_instruction, is_quoted
from watchdog.core.prose.conditions import counts_rounds
from watchdog.core.prose.mentions import may_write, tools_in, tools_meant
from watchdog.core.prose.sentences import Sentence, sentences
from watchdog.core.prose.trouble import CALLER, CHECK_OF_A_CALLER, MACHINE, TRANSFER_FAILS, tells_of_failure
from watchdog.core.prose.wording import NUMBER, NUMBERS, Wording, any_of, cues

__all__ = ["Retry", "counts_rounds", "retries"]


@dataclass(frozen=True)
class Retry:
    line: int
    times: int | None  # further attempts; None for no bound
    tools: frozenset[str]  # empty for all
    after_timeout: bool  # False if only a corrected request is sent, which repeats nothing that hung


_CUES = cues("""
    retry, retri, re-try, again, attempt, more time, once more, second time, twice, times, trying, tries
    until, re-call, resubmit, re-submit, resend, rerun, re-run, repeat the, erneut, nochmal, noch einmal
    wiederhol, intent, essa, riprov, ritent, novamente, de novo, opnieuw, nog een
""")
_AGAIN = any_of(rf"""
    again, once more, (?:up to )?{NUMBER} more times?, a second time, twice, up to {NUMBER} times
""")
_CALLS = any_of("call, calling, run, invoke, use, trigger, submit, send, execute")
_RETRY = Wording(rf"""
    re-?try(?:ing)?, re-?attempt, re-?(?:submit|run|send|call) (?:it|the), (?:try|trying|attempt) ... {_AGAIN}
    {_CALLS} (?!(?:us|back|you|them|me) )(?:[^ ,;:]+ ){{1,4}}?{_AGAIN}
    (?:keep|continue) (?:on )?(?:trying|calling), repeat the (?:\w+ )?(?:call|request|tool|function)
    (?:make|allow) (?:one more|another|a second) attempt, (?:{NUMBER}|max\w*) retries(?= allowed| max|\W*$)
    make (?:up to |at most )?{NUMBER} (?:\w+ )?attempts
    (?:versuch|ruf|probier)\w* ... (?:erneut|nochmals?|noch einmal), (?:erneut|nochmal) (?:versuch|aufruf)\w+
    reintent\w+, intent\w+ ... (?:de nuevo|nuevamente|otra vez|una vez mas), vuelve a intentar\w*
    reessa\w+, riprov\w+, ritent\w+, tent\w+ ... (?:novamente|de novo), probeer ... (?:opnieuw|nog een keer)
""")
# A limit on failures implies the attempts before it.
_LIMIT = Wording(rf"""
    after {NUMBER} (?:\w+ )?(?:retries|retry|attempts|tries), fails? (?:twice|{NUMBER} times)
    (?:retry|try)(?: \w+){{0,4}} more than (?:once|twice|{NUMBER} times?)
""")
_ATTEMPTS = any_of("""
    times?, x, attempts?, tries, retry, retries, mal, versuche?n?, vez, veces, vezes, fois, volt[ae], keer
""")
_FURTHER = "(?P<further> more| additional| extra| further)"
_TIMES = Wording(rf"""
    (?P<once>once(?! (?:the|you|they|it)\b)|einmal), (?P<twice>twice|zweimal)
    (?:\d(?:-| to | or ))?(?P<number>{NUMBER}){_FURTHER}?(?: failed| total)? ?{_ATTEMPTS}
""")
_UNBOUNDED = Wording(r"""
    (?:keep|continue) (?:on )?(?:trying|retrying|calling), until ... (?:succe\w+|works|goes through)
    indefinitely, as many times as, bis es (?:klappt|funktioniert), hasta que funcione
""")
_IN_ALL = Wording(r"total, in all, altogether, attempts, tries, fails?, versuche?n?")

_ASKS = any_of("ask, tell, invite, advise, encourage, prompt, suggest, recommend, have, let")
_BY_THE_CALLER = Wording(rf"""
    {_ASKS}\w* (?:the |that )?(?:them|{CALLER})(?: \w+){{0,2}} $
    (?:ask|suggest|recommend|advise)\w* (?:to |that \w+ )?$
    (?:please|could you|can you|you can|you may|they can|bitte|por favor) (?:\w+ )?$
""")
_AT_ANOTHER_TIME = any_of("""
    later, tomorrow, another (?:time|day), in a (?:few minutes|while), spater, mas tarde, plus tard, piu tardi
    mais tarde
""")
_LATER = Wording(f"^ ... {_AT_ANOTHER_TIME}")
_BY_THE_AGENT = Wording(r"let me, let's, i'll, i will, i'm, i am, riprovo, ich, voy a, je")
_ABOUT_HEARING = Wording(r"""
    unclear, understand, understood, catch, hear, inaudible, silen(?:ce|t), spell\w*, rephrase, clarif\w+
    verification, verify (?:their|the caller's) identity
""")
_EMPTY = Wording("empty, nothing, not found, no (?:results?|match\\w*|slots?|availability)")
_CORRECTED = Wording(r"""
    (?<!goes )(?<!went )(?<!go )wrong, invalid, validation, missing, required, malformed, format, fix
    correct\w*, re-?ask, re-?collect, change
    adjust\w*, what's, what is, (?:can|could) you, different, alternative
    (?:another|new|next) (?:slot|time|date|day), taken, conflict\w*, wider?n?, broad\w+
    (?:re-?confirm|double-check|confirm) (?:the|their), korrigier\w+, corrig\w+, corregi\w+, corregg\w+
""")
_HANGS = Wording(r"time[sd]? ?-?outs?, (?:not|\w+n't) respond, no response, any (?:error|reason|failure)")
_NEW_CASE = Wording(r"^(?:if|when)(?! (?:it|that|so)\b)")
_BOUND_FOLLOWS = Wording(r"^retry \w+ (?:until|up to|once|twice)")
_ONLY_A_BOUND = Wording(rf"^retry (?:once|twice|(?:up to )?{NUMBER} times)\W*$")
_ABOUT_A_PERSON = Wording(CHECK_OF_A_CALLER, r"ask\w*, collect\w*, confirm\w*, transfer\w*, dial")
_PERSON_MAY_FAIL = Wording(CHECK_OF_A_CALLER, "(?:you|they) fail")
_EXCEPTION = Wording(r"""
    (?:except|excluding|apart from|other than|unless it(?: is|'s)) [^;)]*
    but (?:not|never) (?!(?:say|tell|mention|confirm|claim|promise|call|retry|more|again|before)\b)[^;)]*
""")
_ONLY_READS = Wording(r"""
    only (?:re-?try )?(?:for )?(?:look-?ups|reads), (?:look-?ups|reads) only
    read[ -]only (?:tool|function|call)s?
""")
_BAN_ENDS = re.compile(r"[;(]| - |\b(?:use|call|instead|then|after)\b")
_SUCCEEDED = Wording(r"succeed(?:s|ed), success(?:ful)?")
_EXCEPTION_ENDS = re.compile(r" (?:fails|errors|times out|then|if|when)\b|, (?:then|re-?try|try)\b|$")
_NEARBY_LINES = 3


def retries(prompt: str, tool_names: tuple[str, ...]) -> tuple[Retry, ...]:
    """One for each instruction. One that is evidently about none of these tools is left out."""
    return tuple(dict.fromkeys(_retries(prompt, tool_names)))


def _retries(prompt: str, tool_names: tuple[str, ...]) -> Iterator[Retry]:
    last_line = -_NEARBY_LINES
    for sentence in sentences(prompt, _CUES):
        order = next((each for each in _RETRY.finditer(sentence.text) if _is_an_order(sentence, each)), None)
        # Soon after an order to retry, a limit is only the end of the same instruction.
        is_limit = sentence.line > last_line + _NEARBY_LINES and _LIMIT.occurs_in(sentence.text)
        if not (order or is_limit) or sentence.is_heading:
            continue
        cause = _cause(sentence, order)
        if cause is None:
            continue
        last_line = sentence.line
        said = cause if cause == sentence.text else f"{cause} {sentence.text}"
        tools = _tools(prompt, sentence, said, tool_names)
        if tools is not None:
            after_timeout = _HANGS.occurs_in(said) or not _CORRECTED.occurs_in(said)
            yield Retry(sentence.line, _times(sentence, order), tools, after_timeout)


def _tools(prompt: str, sentence: Sentence, said: str, names: tuple[str, ...]) -> frozenset[str] | None:
    """As `tools_meant`, less those that the sentence excepts, or that the prompt spares a general rule."""
    said, exception = _without_exception(said)
    tools = tools_meant(sentence, said, names)
    if tools is None:
        return None
    if _ONLY_READS.search(said):
        return (tools or frozenset(names)) - may_write(names) or None
    spared = tools_in(exception, names) | (frozenset() if tools else _never_retried(prompt, names))
    return ((tools or frozenset(names)) - spared or None) if spared else tools


def _without_exception(text: str) -> tuple[str, str]:
    if not (exception := _EXCEPTION.search(text)):
        return text, ""
    words = _EXCEPTION_ENDS.split(exception[0], maxsplit=1)[0]
    return text.replace(words, "", 1), words


@lru_cache(maxsize=64)
def _never_retried(prompt: str, names: tuple[str, ...]) -> frozenset[str]:
    spared: set[str] = set()
    for sentence in sentences(prompt, _CUES):
        text = sentence.text
        ban = next((each for each in _RETRY.finditer(text) if is_forbidden(sentence, each)), None)
        if _ONLY_READS.search(text) and _RETRY.search(text):
            spared |= may_write(names)
        # A limit allows the attempts below it, and the others are about cases that are no failure.
        elif ban and not any(other.occurs_in(text) for other in (_LIMIT, _CORRECTED, _EMPTY, _SUCCEEDED)):
            own_clause = ban[0] + _BAN_ENDS.split(text[ban.end() :])[0]
            spared |= tools_in(own_clause, names) or tools_in(text[: ban.start()], names)
    return frozenset(spared)


def _is_an_order(sentence: Sentence, match: re.Match[str]) -> bool:
    before, after = sentence.text[: match.start()], sentence.text[match.end() :]
    is_a_noun = before.endswith((" the ", " after ", " a "))
    if is_a_noun or _BY_THE_CALLER.search(before) or _LATER.search(after):
        return False
    is_said_to_the_caller = is_quoted(sentence, match) and not _BY_THE_AGENT.search(before[-20:] + match[0])
    return not is_said_to_the_caller and is_instruction(sentence, match)


def _cause(sentence: Sentence, order: re.Match[str] | None) -> str | None:
    """The words about the failure that the retry answers. None if it answers something else."""
    text = sentence.text
    # "If it fails three times" may count the attempts of a caller who is being checked, or the agent's own.
    if not (order or MACHINE.occurs_in(text)) and _PERSON_MAY_FAIL.occurs_in(text, *sentence.earlier):
        return None
    if tells_of_failure(text):
        return text if MACHINE.occurs_in(text) or not _ABOUT_HEARING.occurs_in(text) else None
    if any(other.occurs_in(text) for other in (_NEW_CASE, _ABOUT_HEARING, TRANSFER_FAILS, _EMPTY)):
        return None
    for context in (sentence.previous, sentence.lead, sentence.heading):
        if tells_of_failure(context):
            return context
        if _NEW_CASE.occurs_in(context):
            return None
    # With no failure to answer, "call it again" is as likely to be the next step.
    if order is None or "try" not in order[0]:
        return None
    if _ONLY_A_BOUND.search(text):
        context = f"{sentence.heading} {sentence.lead} {sentence.previous}"
        return None if _ABOUT_A_PERSON.search(context) or _ABOUT_HEARING.search(context) else text
    names_a_tool = order[0] == "retry" and (_BOUND_FOLLOWS.occurs_in(text) or MACHINE.occurs_in(text))
    return text if names_a_tool or tells_of_failure(sentence.following) else None


def _times(sentence: Sentence, order: re.Match[str] | None) -> int | None:
    start = order or _LIMIT.search(sentence.text)
    assert start, "a retry is one or the other"
    words = sentence.text[start.start() :]
    is_unbounded = _UNBOUNDED.occurs_in(sentence.text)
    count = _TIMES.search(words) or (_TIMES.search(sentence.following) if is_unbounded else None)
    if count is None:
        return None if is_unbounded else 1
    number = count["number"]
    times = (NUMBERS.get(number) or int(number)) if number else 2 if count["twice"] else 1
    counts_the_first = (
        _IN_ALL.occurs_in(count[0], start[0], words[count.end() :][:12]) and not count["further"]
    )
    return max(1, times - counts_the_first)
