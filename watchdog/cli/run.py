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
    host: Annotated[str | None, typer.Option(help="In place of the host in `listen`.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="In place of the port in `listen`.")
    ] = None,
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
    from watchdog.daemon.lookout import Lookout
    from watchdog.web.server import keep_pauses_short, listen_on, serving

    with (
        listen_on(host or settings.listen[0], port or settings.listen[1]) as listener,
        setup.opened_daemon(settings, serving=True, opened=False) as daemon,
        (lookout := Lookout(daemon)).opened(),
        serving(daemon, listener),
        lookout.watching(),
    ):
        keep_pauses_short()
        log.info(
            "Watching %s; listening on %s:%d.",
            count(len(settings.lines), "line"),
            *listener.getsockname()[:2],
        )
        while not stopped.wait(1):
            lookout.look()
            file.follow(daemon)
        log.info("Finishing the work in hand.")


def _run_once(settings: "Settings", stopped: threading.Event, as_json: bool) -> Exit:
    from watchdog.daemon.lookout import Lookout
    from watchdog.reports.status import status

    with setup.opened_daemon(settings, serving=False, opened=False) as daemon:
        Lookout(daemon).watch_once(setup.glancing(stopped))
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
