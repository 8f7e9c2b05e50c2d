"""Phone numbers as prompts write them: in digits, in words to be spoken, or as variables."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from watchdog.core.prose.wording import Wording, name_words, to_ascii

# What `with_marks` leaves in place of a number. It survives flattening, and no sentence ends inside it.
MARK = "@"
MARKED = re.compile(rf"{MARK}(\d+)#")

_FEWEST_DIGITS, _MOST_DIGITS = 7, 15
_NEARBY = 60  # characters

_DIGIT_WORDS = {
    "en": "zero/oh/o/nought/naught one two three four five six seven eight nine/niner",
    "de": "null eins zwei/zwo drei vier funf/fuenf sechs sieben acht neun",
    "es": "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "fr": "zero un deux trois quatre cinq six sept huit neuf",
    "it": "zero uno due tre quattro cinque sei sette otto nove",
    "pt": "zero um dois tres quatro cinco seis/meia sete oito nove",
    "nl": "nul een twee drie vier vijf zes zeven acht negen",
}
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_ZEROS = {"hundred": "00", "thousand": "000"}

_SPELLINGS = [
    (language, word, str(digit))
    for language, words in _DIGIT_WORDS.items()
    for digit, spellings in enumerate(words.split())
    for word in spellings.split("/")
]
_DIGITS = {
    **{word: digit for _, word, digit in _SPELLINGS},
    **{word: str(value) for value, word in enumerate(_TEENS, start=10)},
    **{word: f"{tens}0" for tens, word in enumerate(_TENS, start=2)},
    **_ZEROS,
    **dict.fromkeys(_REPEATS, ""),
}
_LANGUAGES = {
    word: {language for language, spelling, _ in _SPELLINGS if spelling == word} or {"en"} for word in _DIGITS
}

_BREAK_TAG = r"<break[^<>]{0,30}>"
# Grouped by initial, which halves the time that a search takes.
_NUMBER_WORD = "|".join(
    f"{initial}(?:{'|'.join(word[1:] for word in words)})"
    for initial, words in groupby(sorted(_DIGITS), key=lambda word: word[0])
)
_TOKEN = re.compile(rf"\d+|\b(?:{_NUMBER_WORD})\b(?!'[a-z])|{_BREAK_TAG}", re.ASCII)
_PAUSE = rf"{_BREAK_TAG}|[(\[]pause[)\]]|\b(?:dash|hyphen|dot|pause)\b"
_NEXT_ITEM = r"\s*(?:\n|[-*] |\d{1,2}[.)] )"
_JOINT = re.compile(rf"(?:[ \t\r,.()/-]|\n(?!{_NEXT_ITEM})|{_PAUSE}|(?<=hundred )and)*")
_BREAK = re.compile(r"[,\n(]|\. | - ")
_PLUS = re.compile(r"(?:\(?\+ ?|\b(?:plus|mas|piu|mais)[ ,-]{1,2}|\()\(?$")
_NORTH_AMERICAN = re.compile(r"(?:\+?1)?[2-9]\d{9}")
_COUNTS_SOMETHING = re.compile(
    r":\d\d|/7| ?[ap]\.?m\b| (?:hours?|days?|minutes?|times|more|moment|o'clock|uhr)\b"
    r"| (?:to|till|until) (?:\d|five|six)"
)
_DATE = re.compile(r"(?:19|20)\d\d-[01]\d-[0-3]\d|[0-3]?\d[./][0-3]?\d[./](?:19|20)\d\d")
_LETTERED = re.compile(r"-(?<=\b8\d\d-)(?=[\dA-Z-]{0,6}[A-Z])(?:-?[\dA-Z]){7}\b")
_KEYPAD = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "22233344455566677778889999")


class Found(NamedTuple):
    start: int
    end: int
    digits: str  # with a leading "+" if it had one


class _Token(NamedTuple):
    start: int
    end: int
    text: str
    joint: str  # what parts it from the token before


def numbers_in(text: str) -> Iterator[Found]:
    """Whatever has the length of a phone number in ASCII text. Only its context can tell that it is one."""
    text = _LETTERED.sub(lambda letters: letters[0].translate(_KEYPAD), text).lower()
    for run in _runs(text):
        start = run[0].start
        opening = _PLUS.search(text, max(0, start - 8), start)
        plus = "+" if opening and opening[0].strip("(") else ""
        if len(run) > 1 and _ends_in_a_quantity(run, text):
            run.pop()
        digits, end = _read(run, has_country_code=bool(plus)), run[-1].end
        if _FEWEST_DIGITS <= len(digits) <= _MOST_DIGITS and not _DATE.match(text, start, end):
            is_bracketed = opening and ")" in text[start:end]
            yield Found(opening.start() if opening and (plus or is_bracketed) else start, end, plus + digits)


def _runs(text: str) -> Iterator[list[_Token]]:
    """Numerals and number words that follow one another."""
    run: list[_Token] = []
    for match in _TOKEN.finditer(text):
        word = match[0]
        if word.startswith("<"):
            continue  # the length of a pause is no part of the number
        start = match.start()
        is_joined = run and start - run[-1].end < _NEARBY and _JOINT.fullmatch(text, run[-1].end, start)
        token = _Token(start, match.end(), word, text[run[-1].end : start] if is_joined else "")
        if run and not (is_joined and _continues(run, token)):
            if len(run) > 1 or len(run[0].text) >= _FEWEST_DIGITS:
                yield run
            run = []
        run.append(token)
    if run:
        yield run


def _continues(run: list[_Token], token: _Token) -> bool:
    if len(run) > 2 * _MOST_DIGITS:
        return True  # too long already, and no part of it is a phone number
    last, so_far = run[-1], _read(run)
    if last.text.isdigit() != token.text.isdigit():
        # "Step 2. Five five five" holds two things, and "two oh two 555 0100" one.
        return 3 <= len(so_far) < _FEWEST_DIGITS or token.text in _ZEROS or last.text in _REPEATS
    is_break = bool(_BREAK.search(token.joint))
    is_whole = bool(_NORTH_AMERICAN.fullmatch(so_far))
    if not token.text.isdigit():
        return bool(_LANGUAGES[last.text] & _LANGUAGES[token.text]) and not (is_whole and is_break)
    if len(run) == 1 and len(so_far) <= 2 and token.joint in (". ", ") "):
        return token.joint == ") " and len(so_far) == 2  # the number of a list's item, or an area code
    if is_whole and (is_break or len(last.text) >= 4):
        return False
    return not (len(so_far) >= 10 and len(last.text) > 1 and (is_break or "/" in token.joint))


def _ends_in_a_quantity(run: list[_Token], text: str) -> bool:
    """As in "020 7946 0100, 9 to 5"."""
    last = run[-1]
    stands_apart = _BREAK.search(last.joint) or (last.joint == " " and last.text.isdigit())
    return bool(stands_apart and len(_read([last])) <= 2 and _COUNTS_SOMETHING.match(text, last.end))


def _read(run: list[_Token], *, has_country_code: bool = False) -> str:
    digits, before = "", ""
    for _, _, word, joint in run:
        more = _DIGITS.get(word, word) * _REPEATS.get(before, 1)
        if has_country_code and word == "0" and joint.endswith("("):
            continue  # +44 (0)20
        if _fills_zeros(before, joint, more):
            digits = digits[: -len(more)]
        digits, before = digits + more, word
    return digits


def _fills_zeros(before: str, joint: str, digits: str) -> bool:
    """As in "thirty-four" and "two hundred and six", but not "eight hundred five five five"."""
    if joint not in (" ", "-", " and ") or not digits.strip("0"):
        return False
    if before in _TENS:
        return len(digits) == 1
    return before in _ZEROS and (joint == " and " or len(digits) == 2)


@dataclass(frozen=True)
class Written:
    digits: str | None
    variable: str = ""  # through which it is written


_VARIABLE = re.compile(
    r"\{\{?\s{0,9}(?P<name>[A-Za-z_][\w. /-]{0,60})(?P<filters>\|[^{}\n]{0,200})?\}\}?"
    r"|\[(?P<blank>[A-Za-z_ ]{0,30}(?i:phone|number))\]"
)
_DEFINED = re.compile(r"""(?<![\w.])([\w.]+)[ }"'`*]*(?:=|:|->| is| - )[ "'`*]*$""")
_NAMES_A_NUMBER = Wording(
    r"\w*phone, tel, telefon\w*, num, \w*nummer, number, numero, (?:hot|help|land|main)?line, mobile, cell"
)
_NAMES_SOMETHING_ELSE = Wording(r"time, hours?, date, day, open\w*, name, url, link, e?mail, address, web\w*")
_WHERE_A_NUMBER_GOES = re.compile(r"(?:call|ring) (?:us |back ){1,2}(?:at|on) $", re.IGNORECASE)


def with_marks(prompt: str, variables: Mapping[str, str]) -> tuple[str, list[Written]]:
    """The prompt with each number replaced by a mark with its index in the list. Lines keep their numbers."""
    text = to_ascii(prompt).replace(MARK, "~")
    literals = list(numbers_in(text))
    known = _definitions(text, literals)
    places = [(each.start, each.end, Written(each.digits)) for each in literals]
    for match in _VARIABLE.finditer(text):
        name = (match["name"] or match["blank"]).strip()
        digits = _number_in(variables.get(name, "")) or known.get(name) or _number_in(match["filters"] or "")
        if digits or _stands_for_a_number(name, text[max(0, match.start() - _NEARBY) : match.start()]):
            places.append((match.start(), match.end(), Written(digits, name)))
    parts: list[str] = []
    numbers: list[Written] = []
    done = 0
    for start, end, number in sorted(places, key=lambda place: place[0]):
        if start >= done:  # or it is the default inside a variable
            parts += text[done:start], f"{MARK}{len(numbers)}#", "\n" * text.count("\n", start, end)
            numbers.append(number)
            done = end
    return "".join(parts) + text[done:], numbers


def _definitions(text: str, literals: list[Found]) -> dict[str, str]:
    """Such as `{{office_phone}} = 555 0100`."""
    return {
        name[1]: each.digits
        for each in reversed(literals)
        if (name := _DEFINED.search(text, max(0, each.start - _NEARBY), each.start))
    }


@lru_cache(maxsize=64)
def _number_in(value: str) -> str | None:
    return next((each.digits for each in numbers_in(to_ascii(value[: 4 * _NEARBY]))), None)


def _stands_for_a_number(name: str, before: str) -> bool:
    words = " ".join(name_words(name))
    is_likely = _NAMES_A_NUMBER.search(words) or _WHERE_A_NUMBER_GOES.search(before)
    return bool(is_likely) and not _NAMES_SOMETHING_ELSE.search(words)
