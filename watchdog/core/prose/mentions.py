"""Which of an agent's tools a sentence is about."""

import re
from functools import lru_cache

from watchdog.core.prose.effects import guess_effect
from watchdog.core.prose.sentences import Sentence
from watchdog.core.prose.wording import Wording, flatten, name_words
from watchdog.core.tool import Effect

_EVERY_TOOL = Wording(r"""
    (?:an?|any|every|all|un|una|ein) (?:\w+ )?(?:tool|function|api|action)s?, tools, functions
""")
_IDENTIFIER_THAT_FAILS = Wording(r"""
    [a-z]+_[a-z_]+ (?:tool |function |call )?(?:fails|returns|errors|times out)
""")
_WRITES = Wording(r"writes?, side[ -]effects?, mutat\w+")
_NEXT_STEP = re.compile(r"(?:retry|again|more|twice)\b.*?\b(?:then|otherwise|else|before|if|but)\b")
_WORD = re.compile(r"[\w-]+")

# What a prompt calls an action, the words in the name of a tool that does it, and the effect of that tool.
_ACTIONS = (
    (Wording(r"cancel\w*"), Wording(r"cancel\w*"), None),
    (Wording(r"reschedul\w+"), Wording(r"reschedul\w+, modify, move"), None),
    (Wording("availability, calendar check, slots"), Wording(r"avail\w+, slots?, calendar"), Effect.READS),
    (Wording("look-?ups?, search(?:es)?"), Wording(r"\w+"), Effect.READS),
    (
        Wording(r"book(?:ings?)?, reserv\w+, scheduling, buchung, prenotazione"),
        Wording(r"book\w*, reserv\w+, schedule, appointment, meeting, event, termin, cita, prenota\w*"),
        Effect.CREATES,
    ),
    (Wording("sms, text"), Wording("sms, text"), None),
    (Wording("e-?mail"), Wording("e?mail"), Effect.CREATES),
    (Wording("payments?, charges?"), Wording(r"pay\w*, charge"), None),
    (Wording("order"), Wording("order"), None),
    (Wording("ticket"), Wording("ticket"), None),
)
_FAILING = re.compile(r"(?:\S+ ){0,4}(?:fail|error|time[sd]? ?out|does|did|is )|(?:retry|try) (?:\S+ ?){1,3}")


def tools_meant(sentence: Sentence, said: str, names: tuple[str, ...]) -> frozenset[str] | None:
    """Empty for all of them, and None for a tool that is not among them.

    `said` is the sentence's own words on them, after any earlier ones that say what failed.
    """
    if not names:
        return frozenset()
    # Not the tool that comes next in "retry once, then call take_message".
    next_step = _NEXT_STEP.search(said)
    if named := _named(said[: next_step.end()] if next_step else said, names):
        return named
    if _EVERY_TOOL.search(said):
        return frozenset()
    if _IDENTIFIER_THAT_FAILS.search(said):
        return None
    nearby = (sentence.lead, *sentence.earlier, *reversed(sentence.headings))
    named_nearby = next((named for text in nearby if (named := _named(text, names))), frozenset[str]())
    if (doing := _doing(" ".join(_FAILING.findall(said)), names)) is not None:
        return (doing & named_nearby) or doing or named_nearby or None
    return named_nearby or _doing(sentence.heading, names) or frozenset()


def tools_in(text: str, names: tuple[str, ...]) -> frozenset[str]:
    """Those that the text itself speaks of, by their names or by what they do."""
    if named := _named(text, names):
        return named
    if _WRITES.search(text):
        return may_write(names)
    parts = re.split(r",| or | and ", text)
    return frozenset(name for part in parts for name in _doing(part, names) or ())


def may_write(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(name for name in names if guess_effect(name, "", (), None) is not Effect.READS)


def _named(text: str, names: tuple[str, ...]) -> frozenset[str]:
    words = set(_WORD.findall(text))
    return frozenset(
        name for name, flat in _flattened(names) if flat in words or (" " in flat and flat in text)
    )


@lru_cache(maxsize=64)
def _flattened(names: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(name, flatten(name)) for name in names]


def _doing(text: str, names: tuple[str, ...]) -> frozenset[str] | None:
    """None if the text speaks of no known action."""
    for action, in_name, effect in _ACTIONS:
        if action.search(text):
            fitting = (name for name in names if in_name.search(" ".join(name_words(name))))
            return frozenset(name for name in fitting if effect in (None, guess_effect(name, "", (), None)))
    return None
