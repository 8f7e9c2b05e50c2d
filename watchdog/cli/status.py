"""`watchdog status`."""

from collections import Counter
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli.output import Exit, JsonFlag, print_json, print_table
from watchdog.cli.setup import DEFAULT_CONFIG, ConfigOption, line_named, reading, settings_from
from watchdog.core.clock import SystemClock
from watchdog.core.words import count, local_time

if TYPE_CHECKING:
    from watchdog.config.settings import Settings
    from watchdog.reports.status import LineStatus, Status

HEADERS = [
    "LINE",
    "STATE",
    "LAST CALL",
    "LAST PROBE",
    "NEXT PROBE",
    "SILENCE PAGES",
    "AUDIT",
    "FALLBACK",
    "COST A MONTH",
]


def status(
    line: Annotated[str | None, typer.Argument(help="Show only this line, with its findings.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Every line at a glance. Exits 0 only when all are proven to work."""
    settings, now = settings_from(config), SystemClock().now()
    lines = [line_named(settings, line)] if line else list(settings.lines.values())
    from watchdog.reports import status as reports

    with reading(settings) as tx:
        report = reports.status(tx, settings, lines, now)
    if as_json:
        print_json(report)
    else:
        show_status(report, settings, now, findings=bool(line))
    fine = all(each.state is reports.State.OK for each in report.lines) and not (
        report.pages_owed or report.events_parked or report.leftovers
    )
    raise typer.Exit(Exit.FINE if fine else Exit.PROBLEM)


def show_status(report: "Status", settings: "Settings", now: datetime, *, findings: bool = False) -> None:
    from watchdog.config.settings import PAGES_NOBODY

    print_table(HEADERS, (_row(each, settings, now) for each in report.lines))
    notes = []
    for each in report.lines:
        notes += [f"{each.line}: incident {one.id}, {one.summary}. {one.evidence}" for one in each.incidents]
        notes += [f"{each.line}: {doubt}" for doubt in (*each.doubts, each.bypass) if doubt]
        if each.muted_until:
            until = local_time(each.muted_until, settings.zone_of(each.line), now=now)
            notes.append(f"{each.line}: muted until {until}.")
        if each.to_ring_back:
            notes.append(
                f"{each.line}: {count(each.to_ring_back, 'caller')} to ring back. See `watchdog backlog`."
            )
        for finding in (*each.route_findings, *(each.findings or ())) if findings else ():
            notes.append(
                f"{finding.file}:{finding.lineno}: {finding.level} {finding.rule}: {finding.message}"
                f"\n  fix: {finding.fix}"
            )
    notes += report.leftovers
    if report.monthly_probe_cost:
        notes.append(
            f"Probing costs about ${report.monthly_probe_cost:,.2f} a month, platform minutes included."
        )
    if report.unmatched_calls:
        notes.append(
            f"{count(report.unmatched_calls, 'call')} matched no line: see `watchdog calls --unmatched`."
        )
    if report.pages_owed:
        notes.append(f"{count(report.pages_owed, 'page')} not delivered yet.")
    if report.events_owed:
        notes.append(f"{count(report.events_owed, 'event')} not relayed yet.")
    if report.events_parked:
        notes.append(f"{count(report.events_parked, 'event')} parked: see `watchdog backlog parked`.")
    told = " ".join(notes)
    notes += [f"Failing: {why}" for why in report.failing_work if why not in told][:10]
    if settings.pages_nobody:
        notes.append(PAGES_NOBODY)
    if notes:
        print("", *notes, sep="\n")


def _row(each: "LineStatus", settings: "Settings", now: datetime) -> list[str]:
    line = settings.lines[each.line]

    def when(moment: datetime | None) -> str:
        return local_time(moment, line.timezone, now=now) if moment else "-"

    def due(moment: datetime | None) -> str:
        return "now" if moment and moment <= now else when(moment)

    levels = Counter(finding.level for finding in each.findings or ())
    audit = ", ".join(count(amount, level) for level, amount in levels.items()) or "clean"
    return [
        each.line,
        each.state,
        when(each.last_call_at),
        f"{each.last_probe.outcome} {when(each.last_probe.at)}" if each.last_probe else "-",
        due(each.next_probe_at) if settings.prober_for(line) else "off",
        "off" if not line.call_log else "learning" if each.learning else due(each.silence_page_at),
        "not audited" if each.findings is None else audit,
        each.if_platform_down or "unknown",
        f"${each.monthly_probe_cost:,.2f}",
    ]
