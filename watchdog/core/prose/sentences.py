"""Split a prompt into sentences, each with the headings and the introduction that it stands under."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from watchdog.core.prose.languages import is_understood
from watchdog.core.prose.wording import flatten, to_ascii

__all__ = ["Sentence", "is_understood", "sentences"]

# Patterns only ever see this much at once, which keeps their time linear in the length of a prompt.
LONGEST_SENTENCE = 600
_LONGEST_TITLE = 120
_REACH = 3  # how many lines or sentences back an "it" may point
_DEEPEST_LEVEL = 7  # of a heading that is not marked with #

# Stands for a line break in the middle of a sentence.
_WRAP = "\v"
_WRAPPED = re.compile(r"\n(?<=[^\n]{50}[\w,]\n)(?= {0,12}[a-z])")
_MARKER = re.compile(r"\s*(?:(?P<bullet>[-+>|]+|\*(?= ))|(?P<number>\d[\d.]{0,8}[.)]|[a-z]\))(?= ))?")
_HEADING = re.compile(
    r"(?P<hashes>#{1,6}).*|\[[^\]]+\]:?|</?[\w -]+>|\*\*[^*:]+\*\*|[=-]{2,} ?\w.*[=-]{2}"
    r"|[A-Z][A-Z &/_-]{4,}:?"
)
_QUOTE_OR_STOP = re.compile(r'"[^"]{0,300}"|[.!?](?=\s)(?<!\.[a-z]\.)(?<!\b[DM]r\.)(?<!\betc\.)')
_QUOTED_STOP = re.compile(r'[.!?]"\s+[A-Z]')


class _Context(NamedTuple):
    headings: tuple[str, ...]
    lead: str


@dataclass(frozen=True)
class Sentence:
    """All of its text is flattened."""

    line: int
    text: str
    earlier: tuple[str, ...]  # a few sentences before it under the same heading, the nearest first
    following: str
    lead: str  # the line that introduces its list, such as "if the booking fails:"
    headings: tuple[str, ...]  # the nearest last
    is_heading: bool

    @property
    def previous(self) -> str:
        return self.earlier[0] if self.earlier else ""

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""


def sentences(prompt: str, cues: Iterable[str]) -> Iterator[Sentence]:
    """In order, those that hold one of the cues: lower-case parts of words, which are cheap to look for."""
    outline = _outline(prompt)
    present = [cue for cue in cues if cue in outline.lower]
    for row in sorted({row for cue in present for row in outline.rows_with(cue)}):
        yield from outline.sentences(row, present)


class _Outline:
    """A row is a line, together with those that it wraps into."""

    def __init__(self, prompt: str) -> None:
        text = _WRAPPED.sub(_WRAP, to_ascii(prompt).replace("\r", "").replace(_WRAP, " "))
        self.lower = text.lower().replace(_WRAP, " ")
        self._rows = text.split("\n")
        self._split: dict[int, list[tuple[int, str]]] = {}

    def rows_with(self, cue: str) -> Iterator[int]:
        position = self.lower.find(cue)
        while position >= 0:
            row = bisect_right(self._ends, position)
            yield row
            position = self.lower.find(cue, self._ends[row])

    def sentences(self, row: int, cues: list[str]) -> Iterator[Sentence]:
        parts = self._parts(row)
        headings, lead = self._contexts[row]
        rows_above = (
            each for each in range(max(0, row - _REACH), row) if self._contexts[each].headings == headings
        )
        above = [text for each in rows_above for _, text in self._parts(each)[-_REACH:]]
        texts = [*above, *(text for _, text in parts + self._parts(row + 1)[:1]), ""]
        is_heading = _heading_level(self._rows[row].strip()) > 0
        for index, (wraps, text) in enumerate(parts, start=len(above)):
            if any(cue in text for cue in cues):
                line = self._first_lines[row] + wraps
                earlier = tuple(reversed(texts[max(0, index - _REACH) : index]))
                yield Sentence(line, text, earlier, texts[index + 1], lead, headings, is_heading)

    def _parts(self, row: int) -> list[tuple[int, str]]:
        if row not in self._split:
            self._split[row] = list(_split(self._rows[row])) if row < len(self._rows) else []
        return self._split[row]

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(len(row) + 1 for row in self._rows))

    @cached_property
    def _first_lines(self) -> list[int]:
        return list(accumulate((row.count(_WRAP) + 1 for row in self._rows), initial=1))

    @cached_property
    def _contexts(self) -> list[_Context]:
        return list(_contexts(self._rows))


_outline = lru_cache(maxsize=512)(_Outline)


def _split(row: str) -> Iterator[tuple[int, str]]:
    """Each sentence, after the number of line breaks before it. A quotation stays with what introduces it."""
    start = _marker(row).end()
    stops = (
        mark.end()
        for mark in _QUOTE_OR_STOP.finditer(row, start)
        if mark[0][0] != '"' or _QUOTED_STOP.match(row, mark.end() - 2)
    )
    wraps = 0
    for stop in (*stops, len(row)):
        for cut in range(start, stop, LONGEST_SENTENCE):
            part = row[cut : min(cut + LONGEST_SENTENCE, stop)]
            if text := flatten(part):
                yield wraps + part.startswith(_WRAP), text
            wraps += part.count(_WRAP)
        start = stop


def _contexts(rows: list[str]) -> Iterator[_Context]:
    headings: dict[int, str] = {}
    context = _Context((), "")
    lead_row, is_first_item = "", False
    for row in rows:
        text = row.strip()
        if not text:
            yield context
            continue
        if level := _heading_level(text):
            headings = {above: title for above, title in headings.items() if above < level}
            if not text.startswith("</"):
                headings[level] = flatten(text).strip("#[]<>=-: ")
            context = _Context(tuple(headings.values()), "")
        elif context.lead and not _is_item_of(lead_row, row, is_first=is_first_item):
            context = _Context(context.headings, "")
        yield context
        is_first_item = not level and text.rstrip("*").endswith(":")
        if is_first_item:
            lead_row = row[:_LONGEST_TITLE]
            context = _Context(context.headings, _last_sentence(row))


def _last_sentence(row: str) -> str:
    return [text for _, text in _split(row.rstrip()[-LONGEST_SENTENCE:])][-1]


def _heading_level(text: str) -> int:
    """0 if it is no heading."""
    match = _HEADING.fullmatch(text) if len(text) <= _LONGEST_TITLE else None
    return (len(match["hashes"] or "") or _DEEPEST_LEVEL) if match else 0


def _is_item_of(lead: str, row: str, *, is_first: bool) -> bool:
    if len(row) - len(row.lstrip()) > len(lead) - len(lead.lstrip()):
        return True
    kind, kind_of_lead = _marker(row).lastgroup, _marker(lead).lastgroup
    return kind != kind_of_lead if kind else is_first


def _marker(row: str) -> re.Match[str]:
    match = _MARKER.match(row)
    assert match, "every part of the pattern is optional"
    return match
