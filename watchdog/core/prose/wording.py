"""Patterns written as lists of phrases, for text that is lower-case ASCII with single spaces."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

_PLAIN_FORMS = {
    "\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\N{DOUBLE LOW-9 QUOTATION MARK}«»": '"',
    "\N{EM DASH}\N{EN DASH}": " - ",
    "→⇒➡➜": " -> ",
    "•●▪◦": "-",
    "\N{NO-BREAK SPACE}": " ",
    "\N{NON-BREAKING HYPHEN}": "-",
    "≠": "!=",
    "≤": "<=",
    "≥": ">=",
    "ß": "ss",
    "❌🚫": "Never: ",
}
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Up to four words, within one clause.
_GAP = r"(?: [^ ,;:]+){0,4}? "

NUMBERS = {
    word: value
    for value, words in enumerate(
        (
            "one eine un una uma een",
            "two couple zwei dos deux due duas dois twee",
            "three few drei tres trois tre drie",
            "four vier cuatro quatre quattro quatro",
            "five funf cinco cinq cinque vijf",
            *"six seven eight nine ten".split(),
        ),
        start=1,
    )
    for word in words.split()
}
NUMBER = rf"(?:\d{{1,3}}|{'|'.join(NUMBERS)})"


def to_ascii(text: str) -> str:
    """Without accents, emoji or typographic marks. Line breaks stay where they are."""
    if text.isascii():
        return text
    for marks, plain in _PLAIN_FORMS.items():
        for mark in marks:
            text = text.replace(mark, plain)
    return unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()


def flatten(text: str) -> str:
    """As a `Wording` expects it."""
    return " ".join(to_ascii(text).lower().replace("*", "").replace("`", "").split())


def name_words(name: str) -> list[str]:
    """Of a name in snake, camel or kebab case, or of a title."""
    return [part.lower() for part in _NAME_PART.findall(to_ascii(name))]


def cues(phrases: str) -> tuple[str, ...]:
    """Given one after another with a comma and a space, or a line each."""
    return tuple(phrase for line in phrases.splitlines() for phrase in line.strip().split(", ") if phrase)


def any_of(*lists: str) -> str:
    """A group of regular expressions, listed as for `cues`.

    ` ... ` in one stands for a few words or none.
    """
    phrases = (phrase for each in lists for phrase in cues(each))
    return f"(?:{'|'.join(phrases)})".replace(" ... ", _GAP)


class Wording:
    """Any of some phrases, as whole words. An underscore parts words too.

    It is compiled on first use: most runs need only some, and all of them would slow every start.
    """

    def __init__(self, *lists: str) -> None:
        self._lists = lists

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        inside_a_word = "(?<=[a-z0-9])[a-z0-9]"
        return re.compile(f"(?!{inside_a_word}){any_of(*self._lists)}(?!{inside_a_word})", re.ASCII)

    def search(self, text: str) -> re.Match[str] | None:
        return self._pattern.search(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._pattern.finditer(text)

    def occurs_in(self, *texts: str) -> bool:
        return any(self.search(text) for text in texts if text)

    def removed_from(self, text: str) -> str:
        return self._pattern.sub("#", text)

    def after_last(self, text: str) -> str:
        """All of the text if there is none."""
        return text[max((match.end() for match in self.finditer(text)), default=0) :]
