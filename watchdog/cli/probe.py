"""`watchdog probe`."""

from typing import TYPE_CHECKING

import typer

from watchdog.cli import setup
from watchdog.cli.output import Exit, JsonFlag, print_json
from watchdog.core.errors import UserError
from watchdog.core.observation import Outcome

if TYPE_CHECKING:
    from watchdog.reports.probes import ProbeReport

_EXITS = {Outcome.PASS: Exit.FINE, Outcome.FAIL: Exit.PROBLEM, Outcome.UNKNOWN: Exit.COULD_NOT_CHECK}


def probe(
    line: setup.LineArgument,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Place one test call now, and say how it went. Takes about a minute."""
    stopped, settings = setup.stop_on_signal(), setup.settings_from(config)
    chosen = setup.line_named(settings, line)
    from watchdog.reports.probes import describe_probe

    with setup.opened_daemon(settings, serving=False) as daemon:
        verdict = daemon.probe_now(chosen, setup.glancing(stopped))
    if verdict is None:
        fix = "The next run will finish it, without dialling again."
        raise UserError("Stopped before the test call ended.", fix=fix)
    report = describe_probe(verdict)
    if as_json:
        print_json(report)
    else:
        _show(report)
    raise typer.Exit(_EXITS[report.outcome])


def _show(report: "ProbeReport") -> None:
    print(f"{report.outcome}{f' ({report.layer})' if report.layer else ''}: {report.reason}")
    waits = {
        "greeting": report.greeting_ms,
        "reply": report.reply_ms,
        "longest silence": report.longest_silence_ms,
    }
    if measured := [f"{name} {ms / 1000:.1f} s" for name, ms in waits.items() if ms is not None]:
        print(f"By the platform's transcript: {', '.join(measured)}.")
    if report.next_step:
        print(f"Next: {report.next_step}")
