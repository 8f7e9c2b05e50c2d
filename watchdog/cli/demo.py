"""`watchdog demo`."""

import logging
import signal
from typing import Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.output import Exit


def demo(
    keep: Annotated[
        bool, typer.Option("--keep", help="Leave a dashboard up, with five lines for you to break.")
    ] = False,
) -> None:
    """Break a pretend phone line layer by layer, and watch each fault being caught."""
    stopped = setup.stop_on_signal()
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # a closed terminal, except under nohup
        signal.signal(signal.SIGHUP, lambda *_: stopped.set())
    from watchdog.demo.simulation import Stopped

    for name in ("watchdog", "apscheduler"):
        logging.getLogger(name).setLevel(logging.ERROR)  # the pages tell the story
    try:
        if keep:
            from watchdog.demo.keep import show

            show.keep(print, stopped)
        from watchdog.demo.story import tell

        raise typer.Exit(Exit.FINE if tell(print, stopped) else Exit.PROBLEM)
    except Stopped:
        print("\nStopped. Nothing is left behind.")
        raise typer.Exit(Exit.FINE if keep else Exit.COULD_NOT_CHECK) from None
