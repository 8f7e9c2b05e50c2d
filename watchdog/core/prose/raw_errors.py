"""Text that would have a caller hear an error as a program wrote it."""

import re

from watchdog.core.prose.clauses import is_banned, is_instruction, is_quoted, is_supposed
from watchdog.core.prose.sentences import Sentence, sentences
from watchdog.core.prose.trouble import CALLER
from watchdog.core.prose.wording import Wording, any_of

_VARIABLE = re.compile(r"\{(?P<inside>[^{}]{1,200})\}|_lastnodeerror\b|_error_flow_reason\b")
_ERROR_VALUE = re.compile(
    r"""
    (?: (?<![a-z]) (?:last|tool|api|http|node|raw|system|lastnode)? (?:err|errors?|exception)
        (?: [._'"\[\]?\d ]{0,4} (?:message|msg|stack|text|details?|description|reason|body|flow_reason) )?
      | stack_?trace | traceback )
    ['"\])\d\[ ]{0,6} (?: \| .* )? $
    """,
    re.VERBOSE,
)
# A flag, a test, a template's own logic, JSON, or words that someone wrote for callers.
_NO_RAW_VALUE = re.compile(
    r"""^ ?[%#/"']|[=<>:]| \? |(?:has|is|on|no)_?err|friendly|spoken|user_|custom|safe"""
)
_TESTED = Wording(r"^\W*(?:exists|is (?:not )?(?:set|empty|present|null|true|false)), ^\W*[!=]=")
_NOT_FOR_THE_CALLER = Wording(r"""
    log, logs, internal\w*, silently, for your (?:\w+ )?(?:reference|information|context)
    (?:never|do not|don't) (?:\w+ ){0,2}(?:say|read|speak|mention|repeat|reveal|share|show|expose|tell|quote)
""")

_SAY = any_of("""
    read, relay, repeat, say, speak, tell, share, give, recite, quote, report, state, pass on, provide
""")
_ERROR = r"errors?(?: (?:messages?|text|codes?|details?|response))?"
_AS_IT_IS = any_of("""
    verbatim, word[ -]for[ -]word, exactly, as[ -]is, as (?:returned|received), in full, unchanged
""")
_READS_ERROR = Wording(rf"""
    {_SAY} ... (?:exact|raw|full|entire|literal|complete) (?:\w+ )?{_ERROR}
    {_SAY} ... {_ERROR} ... {_AS_IT_IS}
    (?:read|recite|repeat|speak) ... {_ERROR} (?:back )?(?:aloud|out|to them|to (?:the )?{CALLER})
    (?:read (?:out|aloud|back)|relay|recite) (?:[\w']+ ){{0,2}}{_ERROR}
    read (?:them|the {CALLER}) the {_ERROR}
    lies ... fehlermeldung ... vor, lee ... mensaje de error, lis\w* ... message d'erreur
""")
_BY_THE_CALLER = Wording(r"(?:ask|have) (?:them|the \w+) (?:to )?$")
_REWORDED = Wording(r"plain, simple, friendly, own words, natural\w*, paraphras\w+, summar\w+, polite\w*")


def raw_error(text: str) -> int | None:
    """The line at which a variable that holds an error is put into what is said."""
    found = sentences(text, ("err", "exception", "stack", "traceback"))
    return next((sentence.line for sentence in found if _interpolates_error(sentence)), None)


def _interpolates_error(sentence: Sentence) -> bool:
    for match in _VARIABLE.finditer(sentence.text):
        inside = match["inside"]
        if inside and (not _ERROR_VALUE.search(inside) or _NO_RAW_VALUE.search(inside.partition("|")[0])):
            continue
        is_tested = is_supposed(sentence, match) or _TESTED.search(sentence.text[match.end() :])
        is_kept_back = _NOT_FOR_THE_CALLER.occurs_in(sentence.text, sentence.following)
        if not (is_tested or is_banned(sentence, match) or (is_kept_back and not is_quoted(sentence, match))):
            return True
    return False


def reads_error_aloud(prompt: str) -> int | None:
    """The line of an instruction to give the caller a tool's error in the tool's own words."""
    for sentence in sentences(prompt, ("err", "fehler")):
        match = _READS_ERROR.search(sentence.text)
        if (
            not match
            or _REWORDED.search(sentence.text)
            or _BY_THE_CALLER.search(sentence.text[: match.start()])
        ):
            continue
        if is_instruction(sentence, match):
            return sentence.line
    return None
