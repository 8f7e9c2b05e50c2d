"""`watchdog route`."""

from collections.abc import Iterator
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli import setup
from watchdog.cli.changes import ByOption, YesFlag, agreed, who
from watchdog.cli.output import Exit, JsonFlag, print_json, print_table
from watchdog.core.errors import UserError

if TYPE_CHECKING:
    from watchdog.config.settings import Line
    from watchdog.core.route import Branch, Proof
    from watchdog.jobs.context import Context


def route(
    line: setup.LineArgument,
    install: Annotated[bool, typer.Option("--install", help="Set the line's fallback at Twilio.")] = False,
    bins: Annotated[bool, typer.Option("--bins", help="Print the fallback as TwiML Bins to paste.")] = False,
    ring: Annotated[
        str | None, typer.Option(metavar="NUMBER", help="Ring this phone, and play it the fallback.")
    ] = None,
    yes: YesFlag = False,
    by: ByOption = None,
    config: setup.ConfigOption = setup.DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Prove where a line's calls go, and what a caller gets when each layer fails."""
    if install + bins + bool(ring) > 1:
        raise UserError("Give only one of --install, --bins and --ring.")
    settings = setup.settings_from(config)
    chosen = setup.line_named(settings, line)
    with setup.opened_daemon(settings, serving=False) as daemon:
        if bins:
            _print_bins(daemon.context, chosen, as_json=as_json)
            return
        if ring:
            _ring(daemon.context, chosen, ring, as_json=as_json)
            return
        if install:
            _install(daemon.context, chosen, who(by), yes=yes, as_json=as_json)
        proof = _prove(daemon.context, chosen)
    if as_json:
        shown = ("tree", "if_down", "because", "findings", "unread")
        print_json({"line": chosen.id} | {name: getattr(proof, name) for name in shown})
    else:
        _show(proof)
    if any(finding.level == "error" for finding in proof.findings):
        raise typer.Exit(Exit.PROBLEM)
    raise typer.Exit(Exit.COULD_NOT_CHECK if proof.unread else Exit.FINE)


def _prove(context: "Context", line: "Line") -> "Proof":
    from watchdog.routing.now import survey
    from watchdog.routing.thrift import thrifty_lookout
    from watchdog.store import bypasses

    with context.db.read() as tx:
        bypass = bypasses.open_on(tx, line.id)
    return survey(thrifty_lookout(context), line, bypass).proof


def _install(context: "Context", line: "Line", by: str, *, yes: bool, as_json: bool) -> None:
    from watchdog.routing.install import install, plan_install

    plan = plan_install(context, line)
    if agreed(f"Install the fallback of {line.id}", plan.differences, plan.remarks, yes=yes, aside=as_json):
        install(context, plan, by)


def _ring(context: "Context", line: "Line", typed: str, *, as_json: bool) -> None:
    from watchdog.core.phones import parse_number
    from watchdog.routing.install import ring

    played = ring(context, line, number := parse_number(typed, line.country))
    if as_json:
        print_json({"line": line.id, "rung": number, "fallback": str(played)})
    else:
        print(f"Ringing {number}. You will hear {played} as a caller would, and staff will be rung.")


def _print_bins(context: "Context", line: "Line", *, as_json: bool) -> None:
    from watchdog.routing.install import bins
    from watchdog.routing.lookout import Lookout

    made = bins(Lookout(context.settings, context.vendors, context.clock.now()), line)
    if as_json:
        print_json({"line": line.id, "bins": made})
        return
    print(
        "In Twilio's console, create these TwiML Bins in order. Replace each URL_OF_... with that Bin's URL."
    )
    for name, twiml in made.items():
        print(f"\n{name.upper()}\n{twiml}")
    print(f"\nThen give the URL of FALLBACK as fallback.url, and run `watchdog route {line.id} --install`.")


def _show(proof: "Proof") -> None:
    print(proof.tree.label, *_drawn(proof.tree, ""), "", sep="\n")
    rows = ([layer, gets, proof.because[layer]] for layer, gets in proof.if_down.items())
    print_table(["IF THIS FAILS", "A CALLER GETS", "WHY"], rows)
    for finding in proof.findings:
        place = f"  ({finding.file}:{finding.lineno})" * (not finding.pointer.startswith("/lines/"))
        print(f"\n{finding.level}: {finding.rule}{place}")
        for text in (finding.message, f"Fix: {finding.fix}"):
            print(
                fill(
                    text,
                    100,
                    initial_indent="  ",
                    subsequent_indent="  ",
                    break_on_hyphens=False,
                    break_long_words=False,
                )
            )
    for why in proof.unread:
        print(f"\nCould not check: {why}")


def _drawn(branch: "Branch", indent: str) -> Iterator[str]:
    for position, below in enumerate(branch.below, 1):
        is_last = position == len(branch.below)
        yield f"{indent}{'└─' if is_last else '├─'} {below.label}"
        yield from _drawn(below, indent + ("   " if is_last else "│  "))
