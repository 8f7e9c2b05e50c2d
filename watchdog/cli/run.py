"""`watchdog run` and `watchdog probe`."""

import logging
from contextlib import closing
from typing import Annotated

import typer

from watchdog.cli.output import Exit, JsonFlag, print_json
from watchdog.cli.setup import (
    DEFAULT_CONFIG,
    ConfigOption,
    line_named,
    log_to_stderr,
    reading,
    settings_from,
    stop_on_signal,
)
from watchdog.cli.status import show_status
from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError
from watchdog.core.words import count

log = logging.getLogger(__name__)

GLANCE_SECONDS = 0.1


def run(
    once: Annotated[
        bool, typer.Option("--once", help="Do what is due now, then exit. Safe in cron.")
    ] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Watch every line until stopped."""
    stopped, settings = stop_on_signal(), settings_from(config)
    from watchdog.daemon.daemon import Daemon
    from watchdog.reports.status import status

    log_to_stderr()
    clock = SystemClock()
    if once:
        with closing(Daemon(settings, clock, serving=False)) as daemon:
            daemon.watch_once(lambda: not stopped.wait(GLANCE_SECONDS))
        if stopped.is_set():
            log.info("Stopped early. The next run finishes what is under way.")
        with reading(settings) as tx:
            report = status(tx, settings, list(settings.lines.values()), clock.now())
        print_json(report) if as_json else show_status(report, settings, clock.now())
        if report.pages_owed or any(line.incidents for line in report.lines):
            raise typer.Exit(Exit.PROBLEM)
        raise typer.Exit(Exit.COULD_NOT_CHECK if any(line.blind for line in report.lines) else Exit.FINE)

    from watchdog.web.server import listen_on, serving

    listener = listen_on(*settings.listen)
    with (
        listener,
        closing(Daemon(settings, clock, serving=True)) as daemon,
        serving(daemon, listener),
        daemon.watching(),
    ):
        log.info(
            "Watching %s; listening on %s:%d.",
            count(len(settings.lines), "line"),
            *listener.getsockname()[:2],
        )
        stopped.wait()
        log.info("Finishing the work in hand.")


def probe(
    line: Annotated[str, typer.Argument(help="The line's key in the config.")],
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Place one test call now, and say how it went."""
    stopped, settings = stop_on_signal(), settings_from(config)
    chosen = line_named(settings, line)
    from watchdog.core.observation import Outcome
    from watchdog.daemon.daemon import Daemon
    from watchdog.reports.probes import describe_probe

    log_to_stderr()
    with closing(Daemon(settings, SystemClock(), serving=False)) as daemon:
        verdict = daemon.probe_now(chosen, lambda: not stopped.wait(GLANCE_SECONDS))
    if verdict is None:
        raise UserError(
            "Stopped before the test call ended.", fix="The next run will finish it, without dialling again."
        )
    report = describe_probe(verdict)
    if as_json:
        print_json(report)
    else:
        print(f"{report.outcome}{f' ({report.layer})' if report.layer else ''}: {report.reason}")
        if report.next_step:
            print(f"Next: {report.next_step}")
        waits = {
            "greeting": report.greeting_ms,
            "reply": report.reply_ms,
            "longest silence": report.longest_silence_ms,
        }
        if measured := [f"{name} {ms / 1000:.1f} s" for name, ms in waits.items() if ms is not None]:
            print(f"By the platform's transcript: {', '.join(measured)}.")
    raise typer.Exit(
        {Outcome.PASS: Exit.FINE, Outcome.FAIL: Exit.PROBLEM}.get(report.outcome, Exit.COULD_NOT_CHECK)
    )
