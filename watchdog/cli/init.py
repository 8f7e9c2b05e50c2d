"""`watchdog init`: its options and its report."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated, Any

import typer

from watchdog.cli import setup
from watchdog.cli.check import print_checklist
from watchdog.cli.dialogue import Dialogue
from watchdog.cli.output import Exit, JsonFlag, print_json, print_table
from watchdog.cli.progress import progress
from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError
from watchdog.core.words import count

if TYPE_CHECKING:
    from watchdog.cli.interview import Options
    from watchdog.config.settings import Settings
    from watchdog.onboarding.summary import Summary

INTERRUPTED = 130
LINES_LISTED, CHECKLISTS_IN_FULL = 20, 3


def _option(metavar: str, panel: str, help: str) -> Any:
    return typer.Option(metavar=metavar, rich_help_panel=panel, help=help, show_default=False)


_ALL, _ONE, _REST = "For every line", "For a single line", "Probes and pages"


def init(
    number: Annotated[
        list[str] | None,
        _option(
            "PHONE", _ALL, "An agent's number to watch. May be repeated. By default, all that reach one."
        ),
    ] = None,
    timezone: Annotated[str | None, _option("ZONE", _ALL, "By default, from the number.")] = None,
    default_timezone: Annotated[
        str | None, _option("ZONE", _ALL, "Only for numbers that tell none, such as toll-free ones.")
    ] = None,
    country: Annotated[str | None, _option("CODE", _ALL, "By default, from the time zone.")] = None,
    hours: Annotated[str | None, _option("TEXT", _ALL, "When staff are in: 'Mo-Fr 08:00-17:00'.")] = None,
    name: Annotated[str | None, _option("TEXT", _ONE, "The business, as pages show it.")] = None,
    agent: Annotated[str | None, _option("ID", _ONE, "Its agent, if the number names none.")] = None,
    public_number: Annotated[str | None, _option("PHONE", _ONE, "What customers dial.")] = None,
    forwarding: Annotated[
        str | None, _option("WHEN", _ONE, "all-calls, overflow or after-hours. Needed with --public-number.")
    ] = None,
    forwarding_off: Annotated[
        list[str] | None, _option("STEP", _ONE, "The phone company's steps to turn it off. May be repeated.")
    ] = None,
    forwarding_on: Annotated[list[str] | None, _option("STEP", _ONE, "Likewise, to turn it on.")] = None,
    staff: Annotated[
        list[str] | None, _option("PHONE", _ONE, "Reaches people without passing the agent. May be repeated.")
    ] = None,
    probe_from: Annotated[
        str | None, _option("PHONE", _REST, "Or none. By default, a Twilio number that does nothing else.")
    ] = None,
    probes_per_day: Annotated[str | None, _option("N", _REST, "For each line. By default, 4.")] = None,
    on_call: Annotated[str | None, _option("NAME", _REST, "Who is paged, at ENGINEER_APPRISE_URL.")] = None,
    on_call_phone: Annotated[str | None, _option("PHONE", _REST, "Rung if a page goes unanswered.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Ask nothing, as when there is no terminal.")] = False,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Find numbers and agents through the API keys, and write a config.

    Reads TWILIO_ACCOUNT_SID with TWILIO_AUTH_TOKEN, RETELL_API_KEY, VAPI_API_KEY
    and ELEVENLABS_API_KEY: any of them, from the environment or from a .env file
    beside the config. TWILIO_BASE_URL and its kin replace a vendor's address.

    It overwrites no file, changes nothing at a vendor and places no call.
    """
    from watchdog.cli.interview import Options

    options = Options(
        number=", ".join(number) if number else None,
        timezone=timezone,
        default_timezone=default_timezone,
        country=country,
        hours=hours,
        name=name,
        agent=agent,
        public_number=public_number,
        forwarding=forwarding,
        forwarding_off=forwarding_off,
        forwarding_on=forwarding_on,
        staff=", ".join(staff) if staff else None,
        probe_from=probe_from,
        probes_per_day=probes_per_day,
        on_call=on_call,
        on_call_phone=on_call_phone,
    )
    at_a_terminal = bool(sys.stdin and sys.stdin.isatty())
    try:
        settings, summary = _set_up(config, options, Dialogue(asks=at_a_terminal and not yes))
    except (KeyboardInterrupt, EOFError):
        print(f"\nStopped. {config} was not written.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    if not as_json:
        _print_written(summary, settings)
    summary = _with_check(summary, settings)
    if as_json:
        print_json(summary)
    else:
        _print_rest(summary)
    raise typer.Exit(Exit.PROBLEM if summary.unread else Exit.FINE)


def _set_up(config: Path, options: "Options", dialogue: Dialogue) -> tuple["Settings", "Summary"]:
    from watchdog.cli.interview import Interview
    from watchdog.config.load import read_settings, variables_beside
    from watchdog.onboarding import files
    from watchdog.onboarding.config_text import config_text
    from watchdog.onboarding.discovery import discover
    from watchdog.onboarding.draft import Draft
    from watchdog.onboarding.keys import has_page_address
    from watchdog.onboarding.summary import summarise

    def loaded() -> "Settings":
        return read_settings(config_text(draft).encode(), variables_beside(config), config)

    files.check_is_free(config)
    variables = variables_beside(config)
    can_page = has_page_address(variables)
    dialogue.say("Reading your accounts. Nothing is changed there, and no call is placed. Ctrl-C stops.")
    found = discover(variables, SystemClock().now())
    draft = Draft(found, files.unused_database(config), has_page_address=can_page)
    for account, why in found.unread.items():
        dialogue.say(_wrapped("  ! ", f"{account} is left out. {why}"))
    interview = Interview(draft, options, dialogue)
    interview.about_lines()
    interview.about_probes(loaded)
    interview.about_pages(config)
    dialogue.say()
    settings = loaded()
    summary = summarise(draft, settings, config, is_usual_path=config == setup.DEFAULT_CONFIG)
    files.write_config(config, config_text(draft))
    return settings, summary


def _with_check(summary: "Summary", settings: "Settings") -> "Summary":
    """The config stands, whatever becomes of this."""
    from watchdog.runbook.checklist import checklists

    done = []
    try:
        with setup.opened_daemon(settings, serving=False) as daemon, progress("Checking") as advance:
            for checklist in checklists(daemon.context, settings.lines.values()):
                done.append(checklist)
                advance(len(done) / len(settings.lines))
    except (UserError, KeyboardInterrupt) as error:
        why = f"{error.message} {error.cause}".strip() if isinstance(error, UserError) else "It was stopped."
        return replace(summary, notes=[*summary.notes, f"The launch checklist was not finished. {why}"])
    return replace(summary, check=done)


def _print_written(summary: "Summary", settings: "Settings") -> None:
    from watchdog.onboarding.summary import cost_in_words

    print(f"Wrote {summary.config}, with {count(len(summary.lines), 'line')}.\n")
    rows = [
        (each.line, each.public_number, each.agent_account or "-", each.timezone, each.country, each.name)
        for each in summary.lines[:LINES_LISTED]
    ]
    print_table(("LINE", "CUSTOMERS DIAL", "AGENT AT", "TIME ZONE", "COUNTRY", "NAME"), rows)
    if unlisted := summary.lines[LINES_LISTED:]:
        zones = Counter(each.timezone for each in unlisted).most_common()
        print(_wrapped("", f"and {', '.join(f'{lines} more in {zone}' for zone, lines in zones)}."))
    if summary.probe_from:
        print("\n" + _wrapped("", f"Test calls come from {summary.probe_from}. {cost_in_words(settings)}"))


def _print_rest(summary: "Summary") -> None:
    if summary.check:
        print("\nThe launch checklist, on which a new line has items open:")
    if len(summary.check) <= CHECKLISTS_IN_FULL:
        for checklist in summary.check:
            print_checklist(checklist)
    else:
        for alike in zip(*(checklist.items for checklist in summary.check), strict=True):
            outcomes = Counter(item.outcome for item in alike).most_common()
            print(f"  {alike[0].title}: {', '.join(f'{lines} {outcome}' for outcome, lines in outcomes)}")
    remarks = [("problem: ", f"{account} is left out. {why}") for account, why in summary.unread.items()]
    remarks += [("note: ", note) for note in summary.notes]
    print("".join(f"\n{_wrapped(*remark)}" for remark in remarks) + "\n" * bool(remarks))
    print("Next:")
    width = max(len(step.command or "") for step in summary.next)
    for place, step in enumerate(summary.next, 1):
        lead = f"  {place}. "
        print(f"{lead}{step.command:<{width}}  # {step.why}" if step.command else _wrapped(lead, step.why))


def _wrapped(lead: str, text: str) -> str:
    return fill(text, 110, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)
