"""`watchdog run`."""

import logging
import threading
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.output import Exit, JsonFlag, print_json
from watchdog.cli.status import show_status
from watchdog.core.words import count

if TYPE_CHECKING:
    from watchdog.config.settings import Settings

log = logging.getLogger(__name__)


def run(
    once: Annotated[
        bool, typer.Option("--once", help="Do what is due now, then exit. Safe in cron.")
    ] = False,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Watch every line until stopped."""
    stopped = setup.stop_on_signal()
    from watchdog.daemon.config_file import ConfigFile

    file = ConfigFile(config)  # before it is read, so that no change can slip between
    settings = setup.settings_from(config)
    if once:
        raise typer.Exit(_run_once(settings, stopped, as_json))
    from watchdog.web.server import listen_on, serving

    with (
        listen_on(*settings.listen) as listener,
        setup.opened_daemon(settings, serving=True) as daemon,
        serving(daemon, listener),
        daemon.watching(),
    ):
        log.info(
            "Watching %s; listening on %s:%d.",
            count(len(settings.lines), "line"),
            *listener.getsockname()[:2],
        )
        while not stopped.wait(1):
            file.follow(daemon)
        log.info("Finishing the work in hand.")


def _run_once(settings: "Settings", stopped: threading.Event, as_json: bool) -> Exit:
    from watchdog.reports.status import status

    with setup.opened_daemon(settings, serving=False) as daemon:
        daemon.watch_once(setup.glancing(stopped))
        now = daemon.context.clock.now()
        with daemon.context.db.read() as tx:
            report = status(tx, settings, list(settings.lines.values()), now)
    if stopped.is_set():
        log.info("Stopped early. The next run finishes what is under way.")
    if as_json:
        print_json(report)
    else:
        show_status(report, settings, now)
    if report.pages_owed or any(line.incidents for line in report.lines):
        return Exit.PROBLEM
    return Exit.COULD_NOT_CHECK if any(line.blind for line in report.lines) else Exit.FINE
