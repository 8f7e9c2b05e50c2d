"""The config to be. Each `read_` method takes what a person typed, and raises UserError if it will not do."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from watchdog.config.probing import Probing
from watchdog.config.settings import Forwarding
from watchdog.config.values import split_at_commas
from watchdog.core.errors import UserError, did_you_mean
from watchdog.core.phones import parse_number
from watchdog.core.words import printable
from watchdog.onboarding.discovery import TWILIO, Agent, Candidate, Found
from watchdog.onboarding.places import country_of

LONGEST_TEXT, LONGEST_KEY, MOST_PROBES = 280, 32, 1440
NONE = "none"
USUAL_PROBES = Probing.model_fields["per_day"].default


@dataclass
class DraftLine:
    found: Candidate
    name: str
    agent: Agent | None
    public_number: str
    forwarding: Forwarding | None = None  # None while nobody has said
    forwarding_off: list[str] = field(default_factory=list)
    forwarding_on: list[str] = field(default_factory=list)
    timezone: str = ""
    country: str = ""
    hours: str = ""
    staff: list[str] = field(default_factory=list)

    @property
    def number(self) -> str:
        return self.found.number

    @property
    def is_forwarded(self) -> bool:
        return self.public_number != self.number

    def parse(self, typed: str) -> str:
        return parse_number(typed, self.country or country_of(self.number))


@dataclass
class Draft:
    found: Found
    database: Path
    lines: list[DraftLine] = field(default_factory=list)
    probe_from: str | None = None
    probes_per_day: float = USUAL_PROBES
    on_call_name: str = "On-call engineer"
    on_call_phone: str | None = None
    has_page_address: bool = False

    def watch(self, chosen: list[Candidate]) -> None:
        """Pages show a line's name, so no two get the same."""
        uses = Counter(each.name.casefold() for each in chosen)
        for each in chosen:
            is_distinct = each.name and uses[each.name.casefold()] == 1
            name = each.name if is_distinct else f"{each.name or 'Line'} {each.number}"
            self.lines.append(DraftLine(each, name, each.agent, each.number))

    @property
    def agents_without_a_number(self) -> list[Agent]:
        paired = {each.agent for each in self.found.candidates.values()}
        return [agent for agent in self.found.agents.values() if agent not in paired]

    def by_key(self) -> dict[str, DraftLine]:
        """Short names, for commands and links."""
        stems = [_slug(line.name.removesuffix(line.number)) or "line" for line in self.lines]
        uses, keyed = Counter(stems), dict[str, DraftLine]()
        for stem, line in zip(stems, self.lines, strict=True):
            key = stem if uses[stem] == 1 and stem != "line" else f"{stem}-{line.number[-4:]}"
            while key in keyed:
                key = f"{key}-{line.number[1:-4]}"
            keyed[key] = line
        return keyed

    def read_choice(self, typed: str) -> list[Candidate]:
        """`all`, or places in the list, ranges of them and phone numbers."""
        listed = list(self.found.candidates.values())
        if typed.lower() == "all":
            return listed
        countries = {None, *(country_of(each.number) for each in listed)}
        chosen: dict[Candidate, None] = {}
        for part in split_at_commas(typed) or [typed]:
            if number := next(filter(self.found.candidates.get, _readings(part, countries)), None):
                chosen[self.found.candidates[number]] = None
            elif places := _places(part, len(listed)):
                chosen |= dict.fromkeys(listed[place - 1] for place in places)
            else:
                fix = f"Give one of them, such as {listed[0].number}, or a place from 1 to {len(listed)}."
                raise UserError(f"{part!r} is not among the numbers that take calls.", fix=fix)
        return list(chosen)

    def read_agent(self, typed: str) -> Agent | None:
        """By its id, its place among those without a number, or its name."""
        if typed.lower() == NONE:
            return None
        agents, unpaired = self.found.agents.values(), self.agents_without_a_number
        for matches in (
            [agent for agent in agents if agent.id == typed],
            [unpaired[place - 1] for place in _places(typed, len(unpaired))],
            [agent for agent in agents if agent.name.casefold() == typed.casefold()],
        ):
            if len(matches) == 1:
                return matches[0]
        raise UserError(f"{typed!r} does not name exactly one agent.", fix=f"Give its id, or say {NONE}.")

    def read_public_number(self, line: DraftLine, typed: str) -> str:
        number = line.parse(typed)
        return number if number == line.number else self._unless_taken(number, "Give each line its own.")

    def read_staff(self, line: DraftLine, typed: str) -> list[str]:
        fix = "A caller sent there would come back to the agent. Give a direct line or a mobile."
        numbers = dict.fromkeys(map(line.parse, split_at_commas(typed)))
        return [self._unless_taken(number, fix, staff_too=False) for number in numbers]

    def read_on_call_phone(self, typed: str) -> str | None:
        if not typed:
            return None
        number = self.lines[0].parse(typed)
        if number == self.probe_from:
            raise UserError(f"{number} is the number that probes come from.", fix="Give their own mobile.")
        return self._unless_taken(number, "Give their own mobile.", staff_too=False)

    def spare_numbers(self) -> list[str]:
        """Those in the lines' own country first, since a call from abroad may be refused."""
        taken = {number for line in self.lines for number in (line.public_number, *line.staff)}
        free = (number for number in self.found.spare if number not in taken)
        return sorted(free, key=lambda number: country_of(number) != self.lines[0].country)

    def read_probe_from(self, typed: str) -> str | None:
        if typed.lower() == NONE:
            return None
        if TWILIO not in self.found.accounts:
            raise UserError(
                "Probes need a Twilio account.", fix="Set TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN."
            )
        fix = f"Calls from it count as probes. Use a Twilio number that does nothing else, or say {NONE}."
        number = self._unless_taken(self.lines[0].parse(typed), fix)
        owned = self.found.at_twilio.get(number)
        if not (owned.has_voice if owned else number in self.found.verified):
            raise UserError(
                f"This Twilio account cannot call from {number}.",
                fix=f"Use one of its voice numbers or verified caller IDs, or say {NONE}.",
            )
        return number

    def _unless_taken(self, number: str, fix: str, *, staff_too: bool = True) -> str:
        for line in self.lines:
            if number in (line.number, line.public_number):
                raise UserError(f"{number} is a number of {line.name}.", fix=fix)
            if staff_too and number in line.staff:
                raise UserError(f"{number} is a staff number of {line.name}.", fix=fix)
        if (other := self.found.candidates.get(number)) and other.reaches_an_agent:
            raise UserError(f"{number} is answered by {other.answered_by}.", fix=fix)
        return number


def read_text(typed: str) -> str:
    if typed and not printable(typed):
        raise UserError("That has no words in it.")
    if len(typed) > LONGEST_TEXT:
        raise UserError(f"That is {len(typed)} characters long.", fix=f"Use {LONGEST_TEXT} at most.")
    return printable(typed, LONGEST_TEXT)


def read_forwarding(line: DraftLine, typed: str) -> Forwarding:
    """A line with one number can still have staff ring first."""
    ways = [way for way in Forwarding if not (way is Forwarding.NONE and line.is_forwarded)]
    with suppress(ValueError):
        if (way := Forwarding(typed)) in ways:
            return way
    raise UserError(f"{typed!r} is not a way of forwarding.", fix=did_you_mean(typed, ways))


def read_probes_per_day(typed: str) -> float:
    with suppress(ValueError):
        if 0 <= (amount := float(typed)) <= MOST_PROBES:
            return amount
    raise UserError(f"{typed!r} is not a number of probes.", fix=f"Use 0 to {MOST_PROBES}.")


def _readings(typed: str, countries: set[str | None]) -> list[str]:
    numbers = []
    for country in countries:
        with suppress(UserError):
            numbers.append(parse_number(typed, country))
    return sorted(numbers)


def _places(typed: str, length: int) -> list[int]:
    """From `2`, `2 5` or `2-5`. Empty unless every one is in a list of that length."""
    spans = [re.fullmatch(r"([1-9]\d{0,5})(?:-([1-9]\d{0,5}))?", each) for each in typed.split()]
    ends = [(int(span[1]), int(span[2] or span[1])) for span in spans if span]
    if len(ends) < len(spans) or not all(first <= last <= length for first, last in ends):
        return []
    return [place for first, last in ends for place in range(first, last + 1)]


def _slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name.casefold().replace("'", "")).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:LONGEST_KEY].strip("-")
