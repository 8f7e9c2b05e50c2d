"""What was set up, what was not, and what to do next: one report behind the text and the JSON."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from watchdog.config.settings import Settings
from watchdog.core.words import count
from watchdog.onboarding.discovery import TWILIO
from watchdog.onboarding.draft import Draft, DraftLine
from watchdog.onboarding.files import usual_database
from watchdog.onboarding.keys import PAGE_VARIABLE
from watchdog.probe.cost import monthly_cost, monthly_dollars
from watchdog.runbook.checklist import Checklist


@dataclass(frozen=True)
class Watched:
    line: str
    name: str
    public_number: str
    agent_number: str
    telephony: str | None
    agent_account: str | None
    agent_id: str | None
    timezone: str
    country: str
    monthly_dollars: float


@dataclass(frozen=True)
class Step:
    command: str | None
    why: str


@dataclass(frozen=True)
class Summary:
    config: Path
    accounts: list[str]
    unread: dict[str, str]
    lines: list[Watched]
    left_out: dict[str, str]  # who answers each, by number
    probe_from: str | None
    monthly_dollars: float
    notes: list[str]
    check: list[Checklist]
    next: list[Step]


def summarise(draft: Draft, settings: Settings, config: Path, *, is_usual_path: bool) -> Summary:
    """Its `check` is yet to be filled."""
    lines = [
        Watched(
            line.id,
            line.name,
            line.public_number,
            line.agent_number,
            line.telephony,
            line.agent.account,
            line.agent.id,
            str(line.timezone),
            line.country,
            monthly_cost(settings, line),
        )
        for line in settings.lines.values()
    ]
    watched = {number for line in lines for number in (line.agent_number, line.public_number)}
    left_out = {
        each.number: each.answered_by
        for each in draft.found.candidates.values()
        if each.number not in watched
    }
    option = "" if is_usual_path else f" --config {shlex.quote(str(config))}"
    return Summary(
        config,
        accounts=list(settings.accounts),
        unread=draft.found.unread,
        lines=lines,
        left_out=left_out,
        probe_from=draft.probe_from,
        monthly_dollars=monthly_total(settings),
        notes=list(_notes(draft, config, left_out)),
        check=[],
        next=list(_next_steps(draft, settings, option)),
    )


def monthly_total(settings: Settings) -> float:
    return round(sum(monthly_cost(settings, line) for line in settings.lines.values()), 2)


def cost_in_words(settings: Settings) -> str:
    lines, total = len(settings.lines), monthly_total(settings)
    per_day = next(iter(settings.lines.values())).probe.per_day
    each = f" on each of {lines} lines" * (lines > 1)
    return f"At {per_day:g} a day{each}, they cost about ${total:,.2f} a month, by US list prices."


def _notes(draft: Draft, config: Path, left_out: dict[str, str]) -> Iterator[str]:
    if (usual := usual_database(config)).exists():
        yield (
            f"{usual.name} was already there, so the data goes in {draft.database.name}. "
            "To carry on with the old history, name that file under database."
        )
    if left_out:
        some = "; ".join(f"{number} ({who})" for number, who in list(left_out.items())[:3])
        yield f"Not watched: {some}" + f"; and {len(left_out) - 3} more" * (len(left_out) > 3) + "."
    if draft.found.is_trial:
        yield "This is a trial Twilio account, which cannot place probes. Upgrade it in Twilio's console."
    if not draft.probe_from:
        needs = "Buy a spare Twilio number" if TWILIO in draft.found.accounts else "Add a Twilio account"
        would_cost = f"${monthly_dollars(draft.probes_per_day):,.2f} a month for each line"
        yield f"No test call will be placed. {needs}, and set probe_from: they cost about {would_cost}."
    if unasked := [line for line in draft.lines if not line.forwarding]:
        yield (
            f"{_named(unasked)}: customers are taken to dial the agent's own number. Where another is "
            "forwarded to it, set public_number and agent_number, or the forwarding goes untested."
        )
    if unknown := [line for line in draft.lines if line.is_forwarded and not line.forwarding_off]:
        yield f"{_named(unknown)}: ask the phone company how to turn forwarding off, and set forwarding_off."
    if unstaffed := [line for line in draft.lines if not line.staff]:
        yield f"{_named(unstaffed)}: there is no staff number to send callers to. Set fallback.ring."
    if elsewhere := [line for line in draft.lines if not line.found.at_twilio]:
        yield (
            f"{_named(elsewhere)}: the agent's number was not found in a Twilio account of yours, so it "
            "can have no fallback, and its kill switch is worked by hand."
        )


def _next_steps(draft: Draft, settings: Settings, option: str) -> Iterator[Step]:
    first = next(iter(settings.lines.values()))
    if not draft.has_page_address:
        lack = "Nobody will be paged" if settings.pages_nobody else "Pages come only by phone"
        yield Step(
            None, f"{lack}: set {PAGE_VARIABLE} in .env, and remove the # before notify in the config."
        )
    if settings.prober_for(first):
        yield Step(
            None, f"Have your post-call automation ignore calls from {draft.probe_from}: they are probes."
        )
        yield Step(f"watchdog probe {first.id}{option}", "place one test call")
    yield Step(f"watchdog test-page{option}", "see that a page reaches you")
    yield Step(f"watchdog run{option}", "start watching")
    if switchable := next((line for line in settings.lines.values() if line.telephony), None):
        yield Step(f"watchdog route {switchable.id}{option}", "see what a caller gets when the agent is down")
    yield Step(f"watchdog check{option}", "work through what is still open")
    yield Step(f"watchdog runbook {first.id}{option}", "write the front desk's sheet for an outage")


def _named(lines: Sequence[DraftLine]) -> str:
    return lines[0].name if len(lines) == 1 else count(len(lines), "line")
