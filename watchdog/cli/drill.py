"""`watchdog test-page`."""

import sys
from datetime import timedelta
from typing import Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.output import Exit, JsonFlag, print_json, print_table
from watchdog.core.errors import UserError, did_you_mean
from watchdog.core.words import span

CRON_MAY_WAIT = timedelta(minutes=15)


def test_page(
    people: Annotated[
        list[str] | None, typer.Argument(metavar="[PERSON]...", help="Default: everybody.")
    ] = None,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Send a test to every address and ring every phone on call, through the real queue."""
    stopped, settings = setup.stop_on_signal(), setup.settings_from(config)
    for name in people or ():
        if name not in settings.people:
            raise UserError(
                f"The config has no person named {name!r}.", fix=did_you_mean(name, settings.people)
            )
    from watchdog.daemon.drill import try_destinations

    with setup.opened_daemon(settings, serving=False) as daemon:
        tried, idle_for = try_destinations(
            daemon, dict.fromkeys(people or settings.people), setup.glancing(stopped)
        )
    if not tried:
        raise UserError(
            "There is nowhere to send a page.", fix="Give a person a notify address in the config."
        )
    if as_json:
        print_json(tried)
    else:
        rows = (
            [one.person, one.destination, "ok" if one.delivered else "FAILED", one.detail] for one in tried
        )
        print_table(["PERSON", "DESTINATION", "RESULT", "DETAIL"], rows)
    has_died = idle_for is not None and idle_for > CRON_MAY_WAIT
    if idle_for is None or has_died:
        since = f"has not run for {span(idle_for)}" if idle_for else "has never run"
        print(f"The watchdog {since}, so no real page is sent. Start `watchdog run`.", file=sys.stderr)
    raise typer.Exit(Exit.FINE if all(one.delivered for one in tried) and not has_died else Exit.PROBLEM)
