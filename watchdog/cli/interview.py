"""The questions of `watchdog init`: only what no vendor can tell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from watchdog.cli.dialogue import Dialogue
from watchdog.config.settings import Forwarding, Settings
from watchdog.core.calendar import parse_country, parse_hours, parse_zone
from watchdog.core.errors import UserError
from watchdog.core.words import count
from watchdog.onboarding import places
from watchdog.onboarding.discovery import TWILIO
from watchdog.onboarding.draft import NONE, Draft, DraftLine, read_forwarding, read_probes_per_day, read_text
from watchdog.onboarding.files import add_page_address, dotenv_beside
from watchdog.onboarding.keys import PAGE_VARIABLE, read_page_address
from watchdog.onboarding.summary import cost_in_words

FEW = 3  # lines, each of which is asked about as a matter of course
OF_ONE_LINE = ("name", "agent", "public_number", "forwarding", "forwarding_off", "forwarding_on", "staff")


@dataclass(frozen=True)
class Options:
    number: str | None
    timezone: str | None
    default_timezone: str | None
    country: str | None
    hours: str | None
    name: str | None
    agent: str | None
    public_number: str | None
    forwarding: str | None
    forwarding_off: Sequence[str] | None
    forwarding_on: Sequence[str] | None
    staff: str | None
    probe_from: str | None
    probes_per_day: str | None
    on_call: str | None
    on_call_phone: str | None


class Interview:
    def __init__(self, draft: Draft, options: Options, dialogue: Dialogue) -> None:
        self._draft, self._dialogue = draft, dialogue
        self._options, self._quietly = options, Dialogue(asks=False)

    def about_lines(self) -> None:
        draft, dialogue = self._draft, self._dialogue
        self._choose_numbers()
        if len(draft.lines) > 1 and (given := [each for each in OF_ONE_LINE if getattr(self._options, each)]):
            raise UserError(
                f"--{given[0].replace('_', '-')} is for a single line, not {len(draft.lines)}.",
                fix="Name its number with --number.",
            )
        in_turn = len(draft.lines) <= FEW or dialogue.agrees(
            f"Go through the {len(draft.lines)} lines one by one? Otherwise, fill in their details later.",
            default=False,
        )
        if not (dialogue.asks and in_turn):
            self._place_in_bulk()
        for line in draft.lines:
            self._about_line(line, dialogue if in_turn else self._quietly)

    def about_probes(self, preview: Callable[[], Settings]) -> None:
        draft, dialogue, spare = self._draft, self._dialogue, self._draft.spare_numbers()
        if TWILIO in draft.found.unread:
            return
        if TWILIO not in draft.found.accounts:
            dialogue = self._quietly
        dialogue.say("\nTest calls")
        choices = f"Spare: {_some(spare)}." if spare else "None of your Twilio numbers is spare."
        verified = f" Verified caller IDs: {_some(draft.found.verified)}." * bool(draft.found.verified)
        draft.probe_from = dialogue.settle(
            "Which number should they come from?",
            draft.read_probe_from,
            default=spare[0] if spare else NONE,
            option="--probe-from",
            given=self._options.probe_from,
            hint=f"Calls from it count as probes, so it must do nothing else. {choices}{verified}",
        )
        draft.probes_per_day = (dialogue if draft.probe_from else self._quietly).settle(
            "How many a day, for each line?",
            read_probes_per_day,
            default=f"{draft.probes_per_day:g}",
            option="--probes-per-day",
            given=self._options.probes_per_day,
            hint=cost_in_words(preview()) if dialogue.asks else "",
        )

    def about_pages(self, config: Path) -> None:
        draft, dialogue = self._draft, self._dialogue
        dialogue.say("\nPages")
        draft.on_call_name = dialogue.settle(
            "Who is paged when a line fails?",
            read_text,
            default=draft.on_call_name,
            option="--on-call",
            given=self._options.on_call,
        )
        draft.on_call_phone = (dialogue if draft.probe_from else self._quietly).settle(
            "Their mobile, to ring if a page goes unanswered? (Enter to skip)",
            draft.read_on_call_phone,
            default="",
            option="--on-call-phone",
            given=self._options.on_call_phone,
        )
        if draft.has_page_address:
            dialogue.say(f"  Pages go to the address in {PAGE_VARIABLE}.")
            return
        draft.has_page_address = dialogue.settle(
            "Their Apprise URL? (hidden; Enter to skip)",
            partial(self._keep_page_address, config),
            default="",
            hint="Such as slack://..., mailto://... or pagerduty://...; see https://appriseit.com. "
            f"It is a secret, so it goes in {dotenv_beside(config)}, and not in the config.",
            hidden=True,
        )

    def _keep_page_address(self, config: Path, typed: str) -> bool:
        if not typed:
            return False
        url, dotenv = read_page_address(typed), dotenv_beside(config)
        asking = f"Add a line {PAGE_VARIABLE}=... to the end of {dotenv}?"
        if dotenv.exists() and not self._dialogue.agrees(asking, default=True):
            return False
        add_page_address(config, url)
        return True

    def _choose_numbers(self) -> None:
        draft, dialogue, given = self._draft, self._dialogue, self._options.number
        listed = list(draft.found.candidates.values())
        usual = sum(each.reaches_an_agent for each in listed)
        if usual == len(listed) == 1 and given is None:
            dialogue = self._quietly
        if given is None:
            dialogue.say(f"\nFound {count(len(listed), 'number')}:")
            for place, each in enumerate(listed, 1):
                dialogue.say(f"{place:>{len(str(len(listed))) + 2}}. {each.number}  {each.answered_by}")
        chosen = dialogue.settle(
            "Which should be watched?",
            draft.read_choice,
            default={0: None, 1: "1"}.get(usual, f"1-{usual}"),
            option="--number",
            given=given,
            hint="Give their places, as in 1,3-5, or the numbers themselves."
            if dialogue.asks
            else " ".join(
                [
                    f"No agent was found behind {_some(list(draft.found.candidates))}.",
                    *draft.found.unread.values(),
                ]
            ),
        )
        draft.watch(chosen)

    def _place_in_bulk(self) -> None:
        """One question for all of a country's numbers that tell no time zone."""
        options, unclear = self._options, dict[str | None, list[DraftLine]]()
        for line in self._draft.lines:
            if not (options.timezone or places.zone_of(line.number)):
                unclear.setdefault(places.country_of(line.number), []).append(line)
        for lines in unclear.values():
            zone = self._dialogue.settle(
                f"In which time zone is the business behind {_some([line.number for line in lines])}?",
                _zone,
                default=None,
                option="--default-timezone" if self._draft.lines[1:] else "--timezone",
                given=options.default_timezone,
                hint="The number alone does not tell. Use a region and city, such as America/New_York.",
            )
            for line in lines:
                line.timezone = zone

    def _about_line(self, line: DraftLine, dialogue: Dialogue) -> None:
        draft, options, settle = self._draft, self._options, dialogue.settle
        dialogue.say(f"\n{line.number}: {line.found.answered_by}")
        self._about_agent(line, dialogue)
        line.name = settle(
            "What is the business called?", read_text, default=line.name, option="--name", given=options.name
        )
        line.timezone = settle(
            "Its time zone?",
            _zone,
            default=line.timezone or places.zone_of(line.number) or options.default_timezone,
            option="--timezone",
            given=options.timezone,
        )
        line.country = settle(
            "Its country?",
            parse_country,
            default=places.country_in(line.timezone) or places.country_of(line.number),
            option="--country",
            given=options.country,
        )
        self._about_forwarding(line, dialogue)
        staff_first = line.forwarding in (Forwarding.OVERFLOW, Forwarding.AFTER_HOURS)
        line.hours = (dialogue if staff_first else self._quietly).settle(
            "When are staff in? (Enter to skip)",
            lambda typed: typed and parse_hours(read_text(typed)),
            default="",
            option="--hours",
            given=options.hours,
            hint="As in Mo-Fr 08:00-17:00; PH off. The public number is only tested outside them.",
        )
        line.staff = settle(
            "Staff numbers to ring when the agent is down? (with commas; Enter to skip)",
            partial(draft.read_staff, line),
            default="",
            option="--staff",
            given=options.staff,
        )

    def _about_agent(self, line: DraftLine, dialogue: Dialogue) -> None:
        draft, given = self._draft, self._options.agent
        unpaired = [] if line.agent or not dialogue.asks else draft.agents_without_a_number
        if given is None and not unpaired:
            return
        for place, agent in enumerate(unpaired if given is None else (), 1):
            dialogue.say(f"  {place}. {agent}")
        line.agent = dialogue.settle(
            "Which agent answers it?", draft.read_agent, default=NONE, option="--agent", given=given
        )

    def _about_forwarding(self, line: DraftLine, dialogue: Dialogue) -> None:
        options = self._options
        line.public_number = dialogue.settle(
            "Which number do customers dial?",
            partial(self._draft.read_public_number, line),
            default=line.number,
            option="--public-number",
            given=options.public_number,
        )
        if line.is_forwarded or options.forwarding:
            line.forwarding = dialogue.settle(
                "When are its calls forwarded?",
                partial(read_forwarding, line),
                default=None,  # a wrong guess would have probes ring the staff
                option="--forwarding",
                given=options.forwarding,
                hint="Say all-calls, overflow (when staff do not pick up) or after-hours.",
            )
        elif dialogue.asks or options.public_number:
            line.forwarding = Forwarding.NONE
        dialogue = dialogue if line.is_forwarded else self._quietly
        line.forwarding_off = _steps(dialogue, "off", options.forwarding_off)
        if line.forwarding_off or options.forwarding_on:
            line.forwarding_on = _steps(dialogue, "on", options.forwarding_on)


def _steps(dialogue: Dialogue, state: str, given: Sequence[str] | None) -> list[str]:
    def step(place: int, typed: str | None = None) -> str:
        return dialogue.settle(
            f"  Step {place}:", read_text, default="", option=f"--forwarding-{state}", given=typed
        )

    if given:
        return list(filter(None, (step(place, typed) for place, typed in enumerate(given, 1))))
    dialogue.say(f"How is forwarding turned {state}, in the phone company's words? (Enter alone to end)")
    steps: list[str] = []
    while typed := step(len(steps) + 1):
        steps.append(typed)
    return steps


def _zone(typed: str) -> str:
    return str(parse_zone(typed))


def _some(numbers: Sequence[str]) -> str:
    return ", ".join(numbers[:5]) + f" and {len(numbers) - 5} more" * bool(numbers[5:])
