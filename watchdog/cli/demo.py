"""`watchdog demo`."""

import logging

import typer

from watchdog.cli.output import Exit


def demo() -> None:
    """Break a pretend phone line in four ways, and watch each being caught."""
    from watchdog.demo.story import tell

    logging.getLogger("watchdog").setLevel(logging.ERROR)  # the pages tell the story
    raise typer.Exit(Exit.FINE if tell(print) else Exit.PROBLEM)
