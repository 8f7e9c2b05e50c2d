"""What the commands that change something at a vendor share: show it, ask, and note who did it."""

import getpass
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from watchdog.cli.output import confirmed
from watchdog.core.errors import UserError
from watchdog.core.words import printable

YesFlag = Annotated[bool, typer.Option("--yes", help="Make the change without asking.")]
ByOption = Annotated[str | None, typer.Option(metavar="NAME", help="Who is doing it. Default: your login.")]


def who(given: str | None) -> str:
    try:
        return printable(given or getpass.getuser(), 60)
    except (KeyError, OSError):  # a container's user may have no name
        return "somebody"


def agreed(
    action: str, differences: Sequence[str], remarks: Sequence[str], *, yes: bool, aside: bool
) -> bool:
    """False where there is nothing to change. A refusal is an error, so that no script takes it for done."""
    out = sys.stderr if aside else sys.stdout
    if not differences:
        print("Twilio already has these settings.\n", file=out)
        return False
    print(f"{action}:", *(f"  {each}" for each in differences), *remarks, "", sep="\n", file=out)
    if not (yes or confirmed("Go ahead?")):
        raise UserError("Nothing was changed.", fix="Answer yes, or give --yes.")
    return True
