"""`watchdog db`."""

import signal
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.output import JsonFlag, print_json
from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError
from watchdog.core.words import count

app = typer.Typer(help="Back up the database, restore it, or copy it to another.", no_args_is_help=True)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")],
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Write all the data, as of one moment, to a private file. The watchdog may keep running."""
    location = setup.settings_from(config).database
    from watchdog.store.backup import back_up

    _clean_up_if_terminated()
    _show("Backed up", location, file, back_up(location, file), as_json)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="From `watchdog db backup`.")],
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Load a backup into the config's database, which must be new or empty."""
    location = setup.settings_from(config).database
    from watchdog.store import backup

    _clean_up_if_terminated()
    _show("Restored", file, location, backup.restore(file, location), as_json)


@app.command()
def copy(
    url: Annotated[str, typer.Argument(help="A new or empty database: postgresql://... or sqlite:///...")],
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Move to another database. Stop the watchdog first; the present database is left as it is."""
    old = setup.settings_from(config).database
    from watchdog.config.database import parse_location
    from watchdog.store import runs
    from watchdog.store.copy import copy_rows
    from watchdog.store.database import Database, failures_explained, open_existing

    new = parse_location(url.strip(), Path())
    with failures_explained(old), open_existing(old) as source:
        with source.read() as tx:
            if runs.at_work(tx, SystemClock().now()):
                raise UserError(
                    "A watchdog is running, and what it stores from now on would be left behind.",
                    fix="Stop it first. If it was killed, wait a minute.",
                )
        with closing(Database(new)) as target:
            counts = copy_rows(source, target)
    _show("Copied", old, new, counts, as_json)
    if not as_json:
        print("Set `database` in the config to the new one, then start the watchdog.")


@app.command()
def token(config: setup.ConfigOption = setup.DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Show the API token that is made when the config has none."""
    settings = setup.settings_from(config)
    if settings.api_token:
        raise UserError("The config has its own api_token, which is the one in use.")
    from watchdog.daemon.api_token import made_token

    with setup.opened_database(settings) as db:
        made = made_token(db)
    if as_json:
        print_json({"api_token": made})
    else:
        print(made)


def _clean_up_if_terminated() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _show(done: str, source: object, target: object, counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        print_json({"from": str(source), "to": str(target), "rows": counts})
    else:
        held = f"{count(sum(counts.values()), 'row')}, with {count(counts['calls'], 'call record')}"
        print(f"{done} {held}, from {source} to {target}.")
