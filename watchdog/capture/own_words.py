"""What callers themselves said: why they rang, and where to ring them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from watchdog.capture.fields import is_placeholder
from watchdog.core.call import Speaker, Utterance
from watchdog.core.prose.spoken_numbers import numbers_in
from watchdog.core.prose.wording import Wording, flatten, to_ascii
from watchdog.core.words import printable

_LONGEST_TURN = 2000
_NEARBY = 80
_ENOUGH_WORDS = 8
_SMALL_TALK = Wording(r"""
    hello, hi, hey, good (?:morning|afternoon|evening), yes, yeah, yep, no, nope, ok, okay, sure, um+, uh+, oh
    (?:is |are )?(?:you|any ?one|any ?body|some ?one) (?:still )?there
    can you hear me, i can't hear you, sorry
    thanks?(?: you)?(?: (?:very|so) much)?, (?:good)?bye, please
    that's (?:right|correct|all|fine|me), how are you
    (?:my name is|my name's|this is) [a-z]+(?: [a-z]+)?(?=[,.]|$), hallo, guten (?:tag|morgen|abend), ja, nein
    danke, horen sie mich, hola, buen[oa]s(?: dias| tardes)?, si, gracias
    me (?:oye|escucha), bonjour, allo, oui
    merci, vous m'entendez, zero, one, two, three, four, five, six, seven, eight, nine
    my (?:phone )?number is, is this (?:a real person|a robot), correct
""")
_A_PHONE = Wording(r"""
    \w*phone, mobile, cell, call[ -]?back, (?:call|ring|reach|text|contact) (?:me|you|us), reached
    (?:my|your|best|good|contact|new|other|what|which|a) number, telefon\w*
    \w*rufnummer, handy\w*, erreich\w+
    (?:meine|ihre) nummer, (?:mi|su|tu|mon|votre) numero(?! d), llam\w+, movil, celular, rappel\w+, joindre
""")
_ANOTHER_NUMBER = Wording(r"""
    (?:account|order|policy|member\w*|card|reference|booking|confirmation) (?:number|id|is)
    (?:invoice|claim|case|tracking) (?:number|id|is)
    medicare, insurance, social security, ssn, nhs, birth, born, dob, zip, licen[sc]e, fax, serial, old number
    (?:his|her|their|\w+'s) (?:phone )?number(?<!what's number), call from
    (?:called|calling|rang|dialled|dialed) (?=\d)
    kundennummer, versicher\w+, geburt\w+, nacimiento, dni, naissance
""")


def first_words(transcript: Sequence[Utterance], limit: int) -> str | None:
    """The caller's first turns that say something, in quotation marks."""
    quoted: list[str] = []
    for _, said in _exchanges(transcript):
        if not is_placeholder(said) and _weight(said) >= (4 if quoted else 2):
            quoted.append(said)
            if len(quoted) == 2 or _weight(said) >= _ENOUGH_WORDS:
                break
    return f'"{printable(" ... ".join(quoted), limit - 2)}"' if quoted else None


def numbers_spoken(transcript: Sequence[Utterance]) -> Iterator[str]:
    """The digits of what the caller, or the question put to them, calls a phone number. The latest first."""
    for asked, said in reversed(list(_exchanges(transcript))):
        text = to_ascii(said)
        for number in reversed(list(numbers_in(text))):
            before = flatten(text[max(0, number.start - _NEARBY) : number.start]) + " "
            if _is_about_a_phone(before, flatten(asked[-2 * _NEARBY :])):
                yield number.digits


def _is_about_a_phone(*contexts: str) -> bool:
    for context in contexts:
        if _A_PHONE.search(_ANOTHER_NUMBER.after_last(context)):
            return True
        if _ANOTHER_NUMBER.search(context):
            return False
    return False


def _exchanges(transcript: Sequence[Utterance]) -> Iterator[tuple[str, str]]:
    """Each turn of the caller's, after what the agent had just said."""
    asked = ""
    for speaker, turn in groupby(transcript, key=lambda utterance: utterance.speaker):
        text = " ".join(utterance.text for utterance in turn)
        if speaker is Speaker.CALLER:
            yield asked, printable(text[:_LONGEST_TURN], _LONGEST_TURN)
        else:
            asked = text


def _weight(said: str) -> int:
    plain = flatten(said)
    words = _SMALL_TALK.removed_from(plain).split() if any(map(str.isalpha, plain)) else said.split()
    return sum(any(map(str.isalpha, word)) for word in words)
