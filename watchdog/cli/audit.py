"""`watchdog audit`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli.output import Exit, JsonFlag, confirmed, print_json
from watchdog.cli.setup import DEFAULT_CONFIG, ConfigOption
from watchdog.core.errors import UserError

if TYPE_CHECKING:
    from watchdog.audit.report import AuditReport


def _file_option(help: str) -> object:
    return typer.Option(metavar="FILE", help=help, dir_okay=False)


def audit(
    paths: Annotated[
        list[Path],
        # Typer's own check would stop at the first file that cannot be opened.
        typer.Argument(metavar="PATH...", help="Exports, or folders of them.", readable=False),
    ],
    json: JsonFlag = False,
    sarif: Annotated[bool, typer.Option("--sarif", help="Print only SARIF, for a code host.")] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Offer to rewrite timeouts and filler speech.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --fix, rewrite without asking.")] = False,
    baseline: Annotated[Path | None, _file_option("Report only findings that are not in it.")] = None,
    save_baseline: Annotated[Path | None, _file_option("Write today's findings to it.")] = None,
    caller_patience: Annotated[
        str | None, typer.Option(metavar="DURATION", help="How long a caller waits for a tool. Default: 8s.")
    ] = None,
    no_transfer_reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why these agents need no transfer to a person.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Check agent exports for what a caller hears when something fails."""
    from watchdog.audit import baseline as baselines
    from watchdog.audit.report import audit as audit_exports
    from watchdog.cli.audit_expectations import expectations
    from watchdog.exports.gather import Unreadable
    from watchdog.exports.read import read_paths

    if json and sarif:
        raise UserError("--json and --sarif both want standard output.", fix="Give one of them.")
    bad_policies: list[Unreadable] = []
    expect = expectations(config, caller_patience, no_transfer_reason, bad_policies)

    def run() -> "AuditReport":
        report = audit_exports(exports := read_paths(paths), expect)
        report = replace(report, exports=replace(exports, unreadable=[*exports.unreadable, *bad_policies]))
        return baselines.with_baseline(report, baseline) if baseline else report

    report = run()
    more: dict[str, object] = {}
    if fix and report.exports.agents:
        report, more = _offer_fixes(report, run, yes=yes, aside=json or sarif)
    if save_baseline and report.exports.unreadable:
        print("No baseline was saved, as it would lack the findings of an unreadable file.", file=sys.stderr)
    elif save_baseline and report.exports.agents:
        baselines.save_baseline(report, save_baseline)
        report = baselines.with_baseline(report, save_baseline)
    _show(report, more, json=json, sarif=sarif)
    raise typer.Exit(_verdict(report))


def _offer_fixes(
    report: "AuditReport", run_again: Callable[[], "AuditReport"], *, yes: bool, aside: bool
) -> tuple["AuditReport", dict[str, object]]:
    from watchdog.audit.fix import apply_fixes, plan_fixes
    from watchdog.audit.formats.diff import as_diff, as_json_diff
    from watchdog.core.words import count

    plan, out = plan_fixes(report), sys.stderr if aside else sys.stdout
    print(*as_diff(plan), sep="\n", file=out)
    files = count(len(plan.rewrites), "file")
    applied = bool(plan.rewrites) and (yes or confirmed(f"Rewrite {files}?"))
    if applied:
        apply_fixes(plan)
        print(f"Rewrote {files}. Import the result into the platform for it to take effect.", file=out)
    elif plan.rewrites:
        print("Nothing was changed. Answer yes, or give --yes.", file=out)
    print(file=out)
    return run_again() if applied else report, {"fix": as_json_diff(plan, applied=applied)}


def _show(report: "AuditReport", more: dict[str, object], *, json: bool, sarif: bool) -> None:
    if sarif:
        from watchdog.audit.formats.sarif import as_sarif

        print_json(as_sarif(report))
    elif json:
        from watchdog.audit.formats.json import as_json

        print_json(as_json(report) | more)
    else:
        from watchdog.audit.formats.text import as_text

        print("\n".join(as_text(report)))


def _verdict(report: "AuditReport") -> Exit:
    if report.exports.unreadable:
        return Exit.COULD_NOT_CHECK
    if not report.exports.agents:
        raise UserError(
            "There is nothing to audit.",
            cause="No JSON, YAML or Markdown file there is an export from Retell, Vapi, ElevenLabs, n8n, "
            "Twilio Studio or watsonx Orchestrate, or a flow in the neutral format.",
            fix="Export the agent from its platform, and give that file or its folder.",
        )
    return Exit.PROBLEM if any(finding.level == "error" for finding in report.findings) else Exit.FINE
