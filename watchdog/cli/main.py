"""The `watchdog` command."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from watchdog.cli import (
    audit,
    backlog,
    backtest,
    calls,
    check,
    db,
    demo,
    drill,
    errors,
    history,
    incidents,
    init,
    link,
    listen,
    mute,
    probe,
    report,
    route,
    run,
    runbook,
    sandbox,
    status,
    switch,
)
from watchdog.cli.output import Exit
from watchdog.core.errors import UserError

app = typer.Typer(
    help="Notices when an AI phone agent stops answering, and tells a person.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which hold secrets
)

PANELS: dict[str, list[Callable[..., None]]] = {
    "Try": [demo.demo, audit.audit, backtest.backtest, listen.listen, sandbox.sandbox],
    "Set up": [
        init.init,
        check.check,
        route.route,
        probe.probe,
        history.import_calls,
        drill.test_page,
        runbook.runbook,
        link.link,
    ],
    "Watch": [run.run, status.status, calls.calls, errors.errors, report.report],
    "Respond": [incidents.incidents, incidents.ack, mute.mute, switch.bypass, switch.restore],
}
RESERVED_WORDS: dict[object, str] = {history.import_calls: "import"}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(RESERVED_WORDS.get(command), rich_help_panel=panel)(command)
app.add_typer(db.app, name="db", rich_help_panel="Set up")
app.add_typer(backlog.app, name="backlog", rich_help_panel="Respond")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"voice-watchdog {version('voice-watchdog')}")
        raise typer.Exit


@app.callback()
def before_any_command(
    context: typer.Context,
    config: Annotated[Path | None, typer.Option(help="The config file. May also follow the command.")] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    if config:
        context.obj = config


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(100_000)  # imports and a large config make many objects, and little garbage
    atexit.register(gc.freeze)  # collecting on the way out only delays the exit
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace", line_buffering=True
        )  # names need not fit the locale
    try:
        app(arguments, prog_name="watchdog")
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(Exit.COULD_NOT_CHECK)
