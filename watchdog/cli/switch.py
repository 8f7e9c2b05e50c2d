"""`watchdog bypass` and `watchdog restore`."""

import sys
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.changes import ByOption, YesFlag, agreed, who
from watchdog.cli.output import Exit, JsonFlag, print_json
from watchdog.core.errors import UserError
from watchdog.core.observation import Outcome

if TYPE_CHECKING:
    from watchdog.config.settings import Line
    from watchdog.daemon.daemon import Daemon
    from watchdog.reports.probes import ProbeReport

DIAL_WITHIN = timedelta(seconds=15)
OverwriteFlag = Annotated[
    bool, typer.Option("--overwrite", help="Go on although somebody has changed the number since the bypass.")
]


def bypass(
    line: setup.LineArgument,
    yes: YesFlag = False,
    manual: Annotated[
        bool, typer.Option("--manual", help="Only record that a person has switched it.")
    ] = False,
    overwrite: OverwriteFlag = False,
    by: ByOption = None,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """The kill switch: send a line's calls past the agent, to its fallback."""
    settings = setup.settings_from(config)
    chosen = setup.line_named(settings, line)
    from watchdog.routing import switch
    from watchdog.routing.by_hand import or_by_hand

    if manual:
        with setup.opened_daemon(settings, serving=False) as daemon:
            switch.record_manual(daemon.context, chosen, who(by))
        target, changes, remarks = None, list[str](), list[str]()
    else:
        with or_by_hand(chosen), setup.opened_daemon(settings, serving=False) as daemon:
            flip = switch.plan_bypass(daemon.context, chosen, overwrite=overwrite)
        target, changes, remarks = str(flip.after.voice), flip.differences, flip.remarks
        _confirm(f"Bypass {chosen.id}", changes, remarks, yes=yes, aside=as_json)
        with or_by_hand(chosen), setup.opened_daemon(settings, serving=False) as daemon:
            switch.bypass(daemon.context, flip, who(by))
    if as_json:
        print_json(
            {"line": chosen.id, "bypassed": True, "to": target, "changes": changes, "remarks": remarks}
        )
    else:
        done = f"Its calls now go to {target}." if target else "Its public number is no longer probed."
        print(f"{chosen.id} is bypassed. {done} To undo it: watchdog restore {chosen.id}")


def restore(
    line: setup.LineArgument,
    yes: YesFlag = False,
    overwrite: OverwriteFlag = False,
    keep: Annotated[
        bool, typer.Option("--keep", help="End the bypass, and leave the number as it is now.")
    ] = False,
    wait: Annotated[
        bool | None,
        typer.Option("--wait/--no-wait", help="Stay for the test call. Default: only in a terminal."),
    ] = None,
    by: ByOption = None,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Undo a bypass: put back exactly what was there, and place a test call."""
    if overwrite and keep:
        raise UserError("Give only one of --overwrite and --keep.")
    settings = setup.settings_from(config)
    from watchdog.routing import switch
    from watchdog.routing.departed import departed_line

    with setup.reading(settings) as tx:
        chosen = departed_line(tx, settings, line) or setup.line_named(settings, line)
    out = sys.stderr if as_json else sys.stdout
    with setup.opened_daemon(settings, serving=False) as daemon:
        flip = switch.plan_restore(daemon.context, chosen, overwrite=overwrite, keep=keep)
        changes, remarks = (flip.differences, flip.remarks) if flip else ([], [])
        if flip:
            _confirm(f"Restore {chosen.id}", changes, remarks, yes=yes, aside=as_json)
        else:
            question = ["nothing is written: its calls must already go where you want them"]
            agreed(f"End the bypass of {chosen.id}", question, [], yes=yes, aside=as_json)
        left = switch.restore(daemon.context, chosen, flip, who(by))
        misses = bool(flip and flip.misses_the_agent)
        outcome = "has its saved settings, but no call reaches the agent" if misses else "is restored"
        print(
            f"{chosen.id} {outcome}.",
            *(f"Twilio would not keep this change to the {each}" for each in left),
            sep="\n",
            file=out,
        )
        report, told = (
            (None, "Connect the number to the agent at Twilio, then run `watchdog probe`.")
            if misses
            else _probe(daemon, chosen, stay=sys.stdout.isatty() if wait is None else wait)
        )
    print(told, file=out)
    if as_json:
        written = {"changes": changes, "remarks": remarks, "not_restored": left}
        print_json({"line": chosen.id, "bypassed": False, **written, "probe": report})
    raise typer.Exit(Exit.PROBLEM if misses or (report and report.outcome is Outcome.FAIL) else Exit.FINE)


def _confirm(action: str, changes: list[str], remarks: list[str], *, yes: bool, aside: bool) -> None:
    """The flip is recorded even with nothing to write, so its remarks still matter."""
    if not agreed(action, changes, remarks, yes=yes, aside=aside) and remarks:
        print(*remarks, "", sep="\n", file=sys.stderr if aside else sys.stdout)


def _probe(daemon: "Daemon", line: "Line", *, stay: bool) -> tuple["ProbeReport | None", str]:
    from watchdog.reports.probes import describe_probe
    from watchdog.store import probes

    context = daemon.context
    if why_not := context.settings.why_not_probed(line):
        return None, f"Ring {line.public_number} yourself, as no test call can be placed. {why_not}"
    glance, deadline = setup.glancing(setup.stop_on_signal()), context.clock.now() + DIAL_WITHIN

    def wait() -> bool:
        with context.db.read() as tx:
            is_placed = (probe := probes.latest(tx, line.id)) and probe.sid
        return (stay or not (is_placed or context.clock.now() > deadline)) and glance()

    if verdict := daemon.probe_now(line, wait):
        report = describe_probe(verdict)
        return report, f"{report.outcome}: {report.reason}"
    return None, "A test call is under way. The watchdog pages if it fails; `watchdog status` will show it."
