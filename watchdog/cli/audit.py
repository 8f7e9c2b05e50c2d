"""`watchdog audit`."""

from pathlib import Path
from typing import Annotated

import typer

from watchdog.cli.output import Exit, JsonFlag, print_json
from watchdog.core.errors import UserError


def audit(
    paths: Annotated[
        list[Path],
        # Typer's own check would stop at the first file that cannot be opened.
        typer.Argument(metavar="PATH...", help="Exports, or folders of them.", readable=False),
    ],
    json: JsonFlag = False,
    caller_patience: Annotated[
        str, typer.Option(metavar="DURATION", help="How long a caller waits for a tool.")
    ] = "8s",
    no_transfer_reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why these agents need no transfer to a person.")
    ] = None,
) -> None:
    """Check agent exports for what a caller hears when something fails."""
    from watchdog.audit.formats import as_json, as_text
    from watchdog.audit.report import Expectations, audit_paths
    from watchdog.core.durations import parse_duration
    from watchdog.core.finding import Level

    report = audit_paths(paths, Expectations(parse_duration(caller_patience), no_transfer_reason))
    if json:
        print_json(as_json(report))
    else:
        print(*as_text(report), sep="\n")

    if report.unreadable:
        raise typer.Exit(Exit.COULD_NOT_CHECK)
    if not report.agents:
        raise UserError(
            "There is nothing to audit.",
            cause="No .json file there is an export of a Retell agent, LLM or conversation flow.",
            fix="Export the agent from Retell's dashboard, and give that file or its folder.",
        )
    if any(finding.level is Level.ERROR for finding in report.findings):
        raise typer.Exit(Exit.PROBLEM)
