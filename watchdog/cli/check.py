"""`watchdog check`."""

from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.output import Exit, JsonFlag, print_json
from watchdog.core.observation import Outcome

if TYPE_CHECKING:
    from watchdog.runbook.checklist import Checklist


def check(
    line: Annotated[str | None, typer.Argument(help="Check only this line.")] = None,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """The launch checklist. Exits 0 only when every item is proven."""
    settings = setup.settings_from(config)
    lines = [setup.line_named(settings, line)] if line else settings.lines.values()
    from watchdog.runbook.checklist import checklists

    with setup.opened_daemon(settings, serving=False) as daemon:
        found = list(checklists(daemon.context, lines))
    if as_json:
        print_json(found)
    for checklist in () if as_json else found:
        print_checklist(checklist)
    outcomes = {item.outcome for checklist in found for item in checklist.items}
    if Outcome.FAIL in outcomes:
        raise typer.Exit(Exit.PROBLEM)
    raise typer.Exit(Exit.COULD_NOT_CHECK if Outcome.UNKNOWN in outcomes else Exit.FINE)


def print_checklist(checklist: "Checklist") -> None:
    print(checklist.line)
    for item in checklist.items:
        print(f"  {item.outcome:<8} {item.title}")
        print(fill(item.evidence, 110, initial_indent=" " * 11, subsequent_indent=" " * 11))
    for warning in checklist.warnings:
        print(fill(warning, 110, initial_indent="  warning  ", subsequent_indent=" " * 11))
