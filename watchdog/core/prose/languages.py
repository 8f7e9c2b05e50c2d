"""Whether a prompt is in a language that the recognisers have words for."""

import re

from watchdog.core.prose.wording import to_ascii

_SAMPLE = 6000  # characters
_FEWEST_WORDS = 40  # below which having no common word proves nothing
_WORD = re.compile(r"[a-z]{2,}")
_NOT_LATIN = re.compile(r"[\u0370-\u1dff\u3040-\ud7ff]")

# The commonest words, less those that the two groups share.
_COVERED = frozenset(
    """
    the and you your is are if of with or not this that what when ask say use never only from call caller
    der die das und ist nicht wenn mit oder ein eine sie bist fur auf zu
    el los las que una por para con del eres usuario cliente
    le les des vous est une pas pour dans avec sur qui
    il che non per della sei gli sono chiedi
    nao voce uma com os seu sua ao
    het een van niet voor bent als je naar
    """.split()
)
# Nordic, Slavic, Turkish, Romanian, Hungarian, Finnish, Malay, Vietnamese, Tagalog and romanised Hindi.
_OTHERS = frozenset(
    """
    och att inte ar og ikke til pa som hvis skal jag jeg av
    nie jest jesli oraz lub czy nebo jsi pokud ako ili
    bir ve bu icin ile veya degil
    este sau pentru daca cu
    az hogy nem egy vagy
    ei jos tai olet
    yang untuk anda tidak dengan jika
    khong cua khach ban
    ang ng mga
    hai hain aap ka ki ke ko nahi
    """.split()
)


def is_understood(prompt: str) -> bool:
    """False only where it is evidently in another language."""
    sample = prompt[:_SAMPLE]
    words = _WORD.findall(to_ascii(sample).lower())
    # An ideograph says about as much as a word, and names of tools stay Latin in any language.
    if not sample.isascii() and len(_NOT_LATIN.findall(sample)) > 2 * len(words):
        return False
    covered = sum(map(_COVERED.__contains__, words))
    if sum(map(_OTHERS.__contains__, words)) > covered + 1:
        return False
    is_terse_english = sample.isascii()
    return is_terse_english or len(words) < _FEWEST_WORDS or covered > len(words) / 40
