"""`watchdog incidents` and `watchdog ack`."""

from datetime import datetime
from typing import Annotated

import typer

from watchdog.cli.changes import ByOption, who
from watchdog.cli.output import Exit, JsonFlag, print_json, print_table
from watchdog.cli.setup import DEFAULT_CONFIG, ConfigOption, opened_database, reading, settings_from
from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError
from watchdog.core.words import count, local_time


def incidents(
    number: Annotated[
        int | None, typer.Argument(metavar="[ID]", min=1, max=2**62, help="Show one, with its timeline.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Open incidents, and those closed in the last 30 days. Exits 1 while any is open."""
    settings, now = settings_from(config), SystemClock().now()
    from watchdog.reports.incidents import one_incident, recent_incidents

    with reading(settings) as tx:
        shown = list(filter(None, [one_incident(tx, number)])) if number else recent_incidents(tx, now)
    if number and not shown:
        raise _no_such(number)

    def when(line: str, moment: datetime) -> str:
        return local_time(moment, settings.zone_of(line), now=now)

    if as_json:
        print_json(shown)
    elif not shown:
        print("No incidents.")
    else:
        print_table(
            ["ID", "LINE", "STATE", "SEVERITY", "LAYER", "OPENED", "OWNER", "WHAT"],
            (
                [
                    str(one.id),
                    one.line,
                    one.state,
                    one.severity,
                    one.layer or "-",
                    when(one.line, one.opened_at),
                    one.acknowledged_by or "-",
                    one.summary,
                ]
                for one in shown
            ),
        )
        for one in shown if number else ():
            print(f"\nCallers hear: {one.callers_hear}\nNext: {one.next_step}\n")
            print(*(f"{when(one.line, event.at)}  {event.text}" for event in one.timeline), sep="\n")
    raise typer.Exit(Exit.PROBLEM if any(one.closed_at is None for one in shown) else Exit.FINE)


def ack(
    number: Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62, help="From the page.")],
    whole_storm: Annotated[bool, typer.Option("--all", help="Also the lines that failed with it.")] = False,
    by: ByOption = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Take an incident on: its escalation stops, and the others are told who has it."""
    settings, now = settings_from(config), SystemClock().now()
    from watchdog.incidents.acknowledge import acknowledge, on_call_among
    from watchdog.reports.incidents import describe
    from watchdog.store.incidents import Incident, open_in_storm

    owner = settings.person_called(who(by))
    with opened_database(settings) as db, db.write() as tx:
        if (incident := tx.get(Incident, number)) is None:
            raise _no_such(number)
        storm = open_in_storm(tx, incident.storm)
        storm = on_call_among(settings, owner, storm) if owner in settings.people else storm
        taken = [
            incident,
            *(each for each in storm if whole_storm and each != incident and not each.acked_by),
        ]
        for each in taken:
            acknowledge(tx, settings, each, owner, "at the command line", now)
        shown, others = [describe(tx, each) for each in taken], sum(not each.acked_by for each in storm)
    if as_json:
        print_json(shown)
        return
    for one in shown:
        state = "is already closed" if one.closed_at else f"is now with {settings.name_of(owner)}"
        print(f"Incident {one.id} on {one.line} {state}.")
    if others:
        print(f"{count(others, 'other')} opened with it, and nobody has those. To take them too, add --all.")


def _no_such(number: int) -> UserError:
    return UserError(f"There is no incident {number}.", fix="`watchdog incidents` lists them.")
