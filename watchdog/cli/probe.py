"""`watchdog probe`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.output import Exit, JsonFlag, print_json
from watchdog.core.errors import UserError
from watchdog.core.observation import Outcome

if TYPE_CHECKING:
    from watchdog.config.settings import Line, Settings
    from watchdog.reports.probes import ProbeReport

_EXITS = {Outcome.PASS: Exit.FINE, Outcome.FAIL: Exit.PROBLEM, Outcome.UNKNOWN: Exit.COULD_NOT_CHECK}


def probe(
    line: setup.LineArgument,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
    save_audio: Annotated[
        Path | None, typer.Option(help="Place no call, and save the last failed one's recording here.")
    ] = None,
    incident: Annotated[
        int | None, typer.Option(min=1, max=2**31, help="With --save-audio: the last during this incident.")
    ] = None,
) -> None:
    """Place one test call now, and say how it went. Takes about a minute."""
    stopped, settings = setup.stop_on_signal(), setup.settings_from(config)
    chosen = setup.line_named(settings, line)
    if save_audio:
        return _save_audio(settings, chosen, incident, save_audio, as_json=as_json)
    if incident:
        raise UserError("--incident only says which recording to save.", fix="Add --save-audio FILE.wav.")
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


def _save_audio(
    settings: "Settings", line: "Line", incident: int | None, file: Path, *, as_json: bool
) -> None:
    from watchdog.reports.probes import kept_recording

    with setup.reading(settings) as tx:
        report, wav = kept_recording(tx, line.id, incident)
    try:
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as saved:
            saved.write(wav)
    except OSError as error:
        raise UserError(
            f"Could not write {file}.", cause=f"{error.strerror}.", fix="Name a new file."
        ) from None
    if as_json:
        print_json(report)
    else:
        print(f"Saved {file}, of {report.at.astimezone(line.timezone):%a %d %b}. {report.reason}")


def _show(report: "ProbeReport") -> None:
    layer = report.layer or ("layer not known" if report.outcome is Outcome.FAIL else None)
    print(f"{report.outcome}{f' ({layer})' if layer else ''}: {report.reason}")
    waits = {
        "greeting": report.greeting_ms,
        "reply": report.reply_ms,
        "longest silence": report.longest_silence_ms,
    }
    if measured := [f"{name} {ms / 1000:.1f} s" for name, ms in waits.items() if ms is not None]:
        source = "the recording" if report.timed_by_ear else "the platform's transcript"
        print(f"By {source}: {', '.join(measured)}.")
    if report.next_step:
        print(f"Next: {report.next_step}")
