"""Whether a reply holds one of the expected phrases, however the transcriber spelt it."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from text_to_num import alpha2digit

from watchdog.config.probing import Probing


def is_expected(replies: Iterable[str], probing: Probing) -> bool:
    """With nothing expected in particular, any words will do."""
    reply = " ".join(replies)
    if not probing.expect:
        return bool(reply.strip())
    heard = _plain(reply, probing.language)
    phrases = (_plain(phrase, probing.language) for phrase in probing.expect)
    return any(re.search(_pattern(phrase), heard) for phrase in phrases if phrase)


def _pattern(phrase: str) -> str:
    # "monday" is in "Mondays" and "8" in "8am", but "8" is not in "18" or "80".
    before = "(?<![0-9])" if phrase[0].isdigit() else "(?<![a-z])"
    after = "(?![0-9])" if phrase[-1].isdigit() else ""
    return before + re.escape(phrase) + after


def _plain(text: str, language: str) -> str:
    """Lower case, numbers as digits, and no accents or punctuation."""
    spoken = text.lower()
    with suppress(ValueError):  # a language whose number words the library does not know
        spoken = alpha2digit(spoken, language.partition("-")[0], threshold=0)
    letters = "".join(
        char for char in unicodedata.normalize("NFKD", spoken) if not unicodedata.combining(char)
    )
    return " ".join(word.lstrip("0") or "0" for word in re.findall(r"\w+", letters))
