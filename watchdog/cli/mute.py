"""`watchdog mute`."""

from typing import Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.changes import ByOption, who
from watchdog.cli.output import JsonFlag, print_json
from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError
from watchdog.core.words import local_time, printable


def mute(
    line: setup.LineArgument,
    length: Annotated[str | None, typer.Option("--for", metavar="2h", help="For how long.")] = None,
    off: Annotated[bool, typer.Option("--off", help="End the mute now.")] = False,
    reason: Annotated[str, typer.Option(help="For the timeline.")] = "",
    by: ByOption = None,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Hold a line's pages for a while. It is still watched, and what is broken at the end pages then."""
    if off == (length is not None):
        raise UserError("A mute always has an end.", fix="Give either --for 2h, or --off.")
    settings, now = setup.settings_from(config), SystemClock().now()
    chosen, name = setup.line_named(settings, line), settings.name_of(settings.person_called(who(by)))
    from watchdog.core.durations import parse_duration
    from watchdog.incidents import quiet

    with setup.opened_database(settings) as db, db.write() as tx:
        if length is None:
            until, told = (
                None,
                "is no longer muted" if quiet.unmute(tx, chosen, name, now) else "was not muted",
            )
        else:
            until = quiet.mute(tx, chosen, parse_duration(length), name, printable(reason), now).ends_at
            told = (
                f"is muted until {local_time(until, chosen.timezone, now=now)}. What is broken then will page"
            )
    if as_json:
        print_json({"line": chosen.id, "muted_until": until})
    else:
        print(f"{chosen.id} {told}.")
