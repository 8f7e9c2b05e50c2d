"""Whose number it is."""

import re
from collections.abc import Iterator
from functools import cached_property

from watchdog.core.prose.referrals.ringing import LINE, LONGEST_LEAD_IN, PREMISES
from watchdog.core.prose.sentences import Sentence
from watchdog.core.prose.spoken_numbers import MARKED, Written
from watchdog.core.prose.trouble import CALLER
from watchdog.core.prose.wording import Wording, name_words

_NOT_TO_RING = Wording(rf"""
    (?:ticket|order|card|case|reference|confirmation|account|policy|tracking|claim|invoice) (?:number|id)
    (?:ticket|card|case|reference|code|id|pin|passcode)\W*$, fax, e\.g, example, format\w*, pronounc\w+
    placeholder, dummy, argument, parameter, (?<!or )text (?:us|to)
    (?:call|ring|reach) (?:you|them) (?:back|at|on)
    (?:your|their|from|(?!contact){CALLER}(?:'s)?) (?:own |call ?back |mobile |cell )?(?:{LINE}|id)
""")
_OUTSIDERS = Wording(rf"""
    poison, crisis, suicide, lifeline, samaritans, abuse, violence, protective, police, ambulance, sheriff
    fire (?:department|brigade), emergency (?:services|room), nhs, national, federal, government, irs
    partner\w*, third[ -]party, manufacturer, supplier, vendor, carrier, courier, insurer, utility
    (?:gas|power|electric|water|insurance|towing|taxi) (?:company|provider|emergency), 988
    (?:the|an?) (?!support|service|customer|office) ?(?:\w+ ){{0,3}}(?:help|hot) ?line
    (?:their|your|{CALLER}'s) (?!(?:call|request|booking|appointment|order|question|convenience|earliest))\w+
    giftnotruf, polizei, policia
""")
# Outsiders, unless the agent works for one.
_TRADES = Wording("(?<!our )(?:pharmacy|hospital|bank|airline|council|urgent care|insurance)")
_INTRODUCTION = Wording("^you(?: are|'re| work| answer)")
_ASIDE = re.compile(r" ?(?:\([^)]{0,40}|(?:for|to reach) (?:the )?(?!your|their)\w+(?: \w+)?)")
THE_BUSINESS = Wording(
    r"^(?:(?:the|our|this) )?(?:(?:main|front|general|direct|regular|same) ?)?"
    rf"(?:{PREMISES}(?:'s)? ?)?(?:main |direct )?{LINE}?$"
)
_ENTRY_BEGINS = Wording(r"[;,|](?= \w), ^ ?(?:and|or)")
_NOT_A_LISTING = Wording(r"e\.g, examples?, pronunc\w+, pronounc\w+, format\w*, digits?, read, speak\w*")
_GENERAL = Wording(PREMISES, "main, general, public, (?:tele)?phone, tel, contact, us, our")
_SPECIAL = Wording(r"""
    emergenc\w+, urgent, after, hours, billing, sales, support, service, mobile, cell, personal, manager
    owner, dr, doctor, nurse, backup, accounts, transfer\w*, forward\w*
""")
_FILLER = frozenset("the our this s number line phone telephone direct desk department team".split())
_MOST_LISTED = 50  # numbers


def _is_general(label: frozenset[str]) -> bool:
    words = " ".join(label)
    return _GENERAL.occurs_in(words) and not _SPECIAL.occurs_in(words)


class Directory:
    """The numbers that a prompt gives, and which of them may be the business's own."""

    def __init__(self, sentences: list[Sentence], numbers: list[Written]) -> None:
        self._sentences, self._numbers = sentences, numbers
        self._looked_up: dict[frozenset[str], set[Written]] = {}

    def labelled(self, text: str) -> Iterator[tuple[str, Written, str]]:
        """Each number between the words that lead up to it and those that follow."""
        parts = MARKED.split(text)
        for before, mark, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            yield before, self._numbers[int(mark)], after

    def may_be_ours(self, before: str, number: Written, after: str) -> bool:
        aside = _ASIDE.match(after)
        labels = (before, " ".join(name_words(number.variable)), aside[0] if aside else "")
        if _NOT_TO_RING.occurs_in(*labels) or _OUTSIDERS.occurs_in(*labels):
            return False
        return all(trade[0] in self._introduction for label in labels for trade in _TRADES.finditer(label))

    def listed_as(self, name: str) -> set[Written]:
        """The numbers that the prompt lists for "the front desk" or "our main number"."""
        words = frozenset(name_words(name)) - _FILLER
        if words not in self._looked_up:
            named = {number for label, number in self._entries if words and words <= label}
            is_general = THE_BUSINESS.search(name)
            plain = {number for label, number in self._entries if is_general and _is_general(label)}
            main = {number for label, number in self._entries if "main" in label}
            self._looked_up[words] = (named & plain) or named or (plain & main) or plain
        return self._looked_up[words]

    @cached_property
    def _introduction(self) -> str:
        return next((each.text for each in self._sentences[:3] if _INTRODUCTION.search(each.text)), "")

    @cached_property
    def _entries(self) -> list[tuple[frozenset[str], Written]]:
        entries = []
        for sentence in self._sentences:
            for before, number, after in self.labelled(sentence.text):
                label = _ENTRY_BEGINS.after_last(before[-LONGEST_LEAD_IN:]).strip(" :") or sentence.lead
                if self.may_be_ours(label, number, after) and not _NOT_A_LISTING.occurs_in(
                    sentence.heading, sentence.lead, before
                ):
                    words = name_words(f"{label} {number.variable}")
                    entries.append((frozenset(words), Written(number.digits) if number.digits else number))
        return entries[:_MOST_LISTED]
