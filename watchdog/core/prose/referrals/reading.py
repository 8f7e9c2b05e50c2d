"""Put the verb, the number and the failure together."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from watchdog.core.prose.clauses import is_banned, is_forbidden, is_quoted, is_supposed
from watchdog.core.prose.referrals import ringing
from watchdog.core.prose.referrals.directory import THE_BUSINESS, Directory
from watchdog.core.prose.referrals.failure_paths import FARTHEST, FailurePaths
from watchdog.core.prose.sentences import Sentence, sentences
from watchdog.core.prose.spoken_numbers import MARK, Written, with_marks
from watchdog.core.prose.trouble import TRANSFER
from watchdog.core.prose.wording import flatten
from watchdog.core.words import printable


@dataclass(frozen=True)
class Referral:
    line: int
    digits: str | None  # as dialled, national if written so; None if no number is given
    variable: str | None  # an unresolved one that stands for the number
    in_open_hours: bool  # the caller is to ring when staff are in
    says: str = field(default="", compare=False)  # the sentence, with its numbers as digits


def referrals(prompt: str, variables: Mapping[str, str], *, on_failure: bool = False) -> tuple[Referral, ...]:
    """In order. `on_failure` says that all of the text is a failure path. Leans towards finding none."""
    text, numbers = with_marks(prompt, variables)
    if not ringing.might_refer(flatten(text)):
        return ()
    return tuple(dict.fromkeys(_Reading(text, numbers, on_failure).referrals()))


class _Advice(NamedTuple):
    number: Written
    when: str  # the words that may say when to ring it


_NO_NUMBER = Written(None)


class _Reading:
    """Of a prompt whose numbers are marked."""

    def __init__(self, text: str, numbers: list[Written], on_failure: bool) -> None:
        self._sentences = list(sentences(text, [""]))
        self._on_failure, self._numbers = on_failure, numbers
        self._cased = " ".join(re.sub("[*`]", "", text).split())
        self._flat = flatten(text)
        self._failure_paths = FailurePaths(self._sentences, text.split("\n"), on_failure)
        self._directory = Directory(self._sentences, numbers)

    def referrals(self) -> Iterator[Referral]:
        for index, sentence in enumerate(self._sentences):
            text = sentence.text
            if MARK not in sentence.following and not ringing.might_refer(text):
                continue
            verbs = ringing.ring_verbs(text)[: ringing.MOST_VERBS]
            advice = [
                each
                for verb, following in zip_longest(verbs, verbs[1:])
                for each in self._advice(index, verb, following.start() if following else len(text))
            ]
            # "Ask them to call back, and give them 555 0100" is one referral.
            for number, when in [each for each in advice if each.number != _NO_NUMBER] or advice[:1]:
                variable = None if number.digits else number.variable or None
                in_open_hours = ringing.OPEN_HOURS.occurs_in(when)
                yield Referral(sentence.line, number.digits, variable, in_open_hours, self._quoted(text))

    def _quoted(self, flat: str) -> str:
        def spelt(mark: re.Match[str]) -> str:
            number = self._numbers[int(mark[1])]
            return f"{{{{{number.variable}}}}}" if number.variable else number.digits or ""

        start = self._flat.find(flat)
        cased = self._cased[start : start + len(flat)]
        return printable(re.sub(rf"{re.escape(MARK)}(\d+)#", spelt, cased if cased.lower() == flat else flat))

    def _advice(self, index: int, verb: re.Match[str], end: int) -> list[_Advice]:
        sentence = self._sentences[index]
        rest = sentence.text[verb.end() : end]
        if (verb["informs"] and not ringing.WHAT_TO_GIVE.search(rest)) or not self._is_told(index, verb):
            return []
        if MARK in rest[: ringing.LONGEST_LEAD_IN]:
            advice = list(self._numbers_after(rest))
        else:
            advice = self._without_a_number(index, verb, rest)
        return advice if advice and self._failure_paths.include(index, verb.start()) else []

    def _is_told(self, index: int, verb: re.Match[str]) -> bool:
        """Whether it is the caller who is to ring, and now rather than some day."""
        sentence = self._sentences[index]
        before = sentence.text[: verb.start()]
        subject = ringing.subject_of(verb)
        clause = ringing.CLAUSE_ENDS.after_last(before)
        if subject and subject["staff"] and not verb["informs"]:
            return False
        if verb["states"] and not self._is_for_the_caller(sentence, verb):
            return False
        # "I can't book that. Please call" denies nothing, though the quotation is read as one sentence.
        forbids = is_banned if ringing.STOPS_JUST_BEFORE.search(before) else is_forbidden
        if (
            forbids(sentence, verb)
            or ringing.AVOIDS.search(clause)
            or ringing.RULED_OUT.search(sentence.text)
        ):
            return False
        # "If it fails ask them to ring back, then hang up" has no comma to end its condition.
        if is_supposed(sentence, verb) and not ringing.TELLS.search(clause + verb[0]):
            return False
        context = (before, sentence.lead, sentence.heading, self._continued(index))
        if any(ringing.VOICEMAIL.search(each) and not TRANSFER.search(each) for each in context):
            return False
        return not ringing.FAREWELL.search(
            sentence.text[max(0, verb.start() - ringing.LONGEST_LEAD_IN // 2) :]
        )

    def _continued(self, index: int) -> str:
        """The sentence before, if it is on the same line."""
        sentence = self._sentences[index]
        return sentence.previous if index and self._sentences[index - 1].line == sentence.line else ""

    def _numbers_after(self, rest: str) -> Iterator[_Advice]:
        for position, (before, number, after) in enumerate(self._directory.labelled(rest)):
            if position and not ringing.ANOTHER_NUMBER.fullmatch(before):
                return
            is_for_the_agent = ringing.LEAVES_THE_VERB.search(before) or ringing.FOR_A_TOOL.search(after)
            if not is_for_the_agent and self._directory.may_be_ours(before, number, after):
                yield _Advice(number, after if position else before + after)

    def _without_a_number(self, index: int, verb: re.Match[str], rest: str) -> list[_Advice]:
        sentence = self._sentences[index]
        if ringing.IN_WRITING.search(rest) or not self._directory.may_be_ours(
            ringing.first_clause(rest), _NO_NUMBER, ""
        ):
            return []
        us, again, place = ringing.US.search(rest), ringing.AGAIN.search(rest), ringing.PLACE.search(rest)
        names_a_number = bool(place and ringing.A_NUMBER.search(place["place"]))
        is_abroad = any(
            each.start() <= verb.start() < each.end() for each in ringing.AGAIN_ABROAD.finditer(sentence.text)
        )
        if not (us or is_abroad or verb["informs"] or self._is_for_the_caller(sentence, verb)):
            return []  # "if it fails, try calling again" is for the agent
        if verb["informs"] and not names_a_number:
            return []
        if (us or again or place or not rest.strip(' :."')) and (stated := self._stated_next(index)):
            return [_Advice(number, rest + when) for number, when in stated]
        dials = bool(verb["dials"] or verb["dialling"] or verb["gives_a_call"] or names_a_number)
        if ringing.COURTESY.search(sentence.text) and not ringing.SOON.search(rest):
            return []
        if place or (us and us["directly"] and dials):
            name = place["place"] if place else "main"
            if listed := self._directory.listed_as(name):
                # Which of several branches is meant is anyone's guess.
                return [_Advice(number, rest) for number in listed if len(listed) == 1]
            return [_Advice(_NO_NUMBER, rest)] if dials and THE_BUSINESS.search(name) else []
        when = ringing.CLAUSE_ENDS.after_last(sentence.text[: verb.start()]) + rest if is_abroad else rest
        return [_Advice(_NO_NUMBER, when)] if is_abroad or (dials and (us or again)) else []

    def _is_for_the_caller(self, sentence: Sentence, verb: re.Match[str]) -> bool:
        subject = ringing.subject_of(verb)
        if (
            (subject and not subject["you"])
            or ringing.TELLS.search(verb[0])
            or ringing.TELLS.search(sentence.lead)
        ):
            return True
        return self._on_failure or is_quoted(sentence, verb)

    def _stated_next(self, index: int) -> list[_Advice]:
        """The numbers in what follows, as in "The number is 555 0100", or in a list."""
        advice: list[_Advice] = []
        sentence = self._sentences[index]
        opens_a_list = sentence.text.endswith(":")
        for each in self._sentences[index + 1 : index + 1 + (FARTHEST if opens_a_list else 1)]:
            is_near = opens_a_list or each.line - sentence.line <= 1
            if not is_near or not ringing.STATES_A_NUMBER.search(each.text):
                break
            advice += self._numbers_after(each.text)
        return advice
