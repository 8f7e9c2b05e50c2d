"""`watchdog link`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.output import JsonFlag, print_json, print_table
from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError, did_you_mean
from watchdog.core.words import count, local_time, printable

if TYPE_CHECKING:
    from datetime import datetime

    from watchdog.config.settings import Settings
    from watchdog.reports.dashboard.links import LinkReport


def link(
    person: Annotated[
        str | None,
        typer.Argument(help="Whose lines it opens. With nobody, it is the operator's and opens all."),
    ] = None,
    runbook: Annotated[
        str | None, typer.Option(metavar="LINE", help="Open only this line's runbook, to view.")
    ] = None,
    length: Annotated[
        str | None, typer.Option("--for", metavar="30d", help="Default: until it is revoked.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="The operator's name in timelines.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the links that were made here.")] = False,
    revoke: Annotated[
        str | None,
        typer.Option(metavar="ID|LINK|PERSON", help="End one link, or all of a person's, at once."),
    ] = None,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Make, list or revoke links to the dashboard or to a runbook."""
    if sum(each is not None for each in (person, runbook, by, revoke, listing or None)) > 1:
        raise UserError("Give only one of PERSON, --runbook, --by, --list and --revoke.")
    if length is not None and (listing or revoke is not None):
        raise UserError("--for is only for a new link.")
    settings, now = setup.settings_from(config), SystemClock().now()
    from watchdog.core.durations import parse_duration
    from watchdog.reports.dashboard import links as reports
    from watchdog.store.links import Kind

    if listing:
        with setup.reading(settings) as tx:
            made = reports.made_by_hand(tx, settings, now)
        return print_json(made) if as_json else _list(made, settings, now)
    if revoke is not None:
        with setup.opened_database(settings) as db, db.write() as tx:
            ended = reports.revoke(tx, settings, revoke, now)
        return print_json({"revoked": ended}) if as_json else print(f"Revoked {count(len(ended), 'link')}.")

    if person is not None:
        kind, subject = Kind.PERSON, _person_named(settings, person)
    elif runbook is not None:
        kind, subject = Kind.RUNBOOK, setup.line_named(settings, runbook).id
    else:
        kind, subject = Kind.OPERATOR, printable(by or "", 60) or "Operator"
    lasts = None if length is None else parse_duration(length)
    with setup.opened_database(settings) as db, db.write() as tx:
        new = reports.make(tx, settings, kind, subject, now, lasts)
    if as_json:
        return print_json(new)
    print(new.url)
    told = (
        f"Link {new.id} opens {new.opens} for anybody who has it. To end it: watchdog link --revoke {new.id}"
    )
    local = "\nThe config has no public_url, so this is the `listen` address." * (not settings.public_url)
    return print(told + local, file=sys.stderr)


def _person_named(settings: "Settings", name: str) -> str:
    if len(keys := settings.people_called(name)) > 1:
        raise UserError(f"Several people are called {name!r}.", fix=f"Give one's key: {', '.join(keys)}.")
    if not keys:
        fix = f"For its runbook, give --runbook {name}." if name in settings.lines else ""
        raise UserError(
            f"The config has no person named {name!r}.", fix=fix or did_you_mean(name, settings.people)
        )
    return keys[0]


def _list(made: "list[LinkReport]", settings: "Settings", now: "datetime") -> None:
    def when(moment: "datetime | None") -> str:
        return local_time(moment, settings.zone_of(None), now=now) if moment else "-"

    rows = [
        [str(each.id), each.kind, each.subject, when(each.made_at), when(each.expires_at), each.opens]
        for each in made
    ]
    if rows:
        print_table(["ID", "KIND", "FOR", "MADE", "EXPIRES", "OPENS"], rows)
    else:
        print("No link is in force. `watchdog link` makes the operator's.")
