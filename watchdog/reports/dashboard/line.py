"""One line in full."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.finding import Finding, Level
from watchdog.probe.cost import dollars_spent
from watchdog.reports.dashboard.access import Access
from watchdog.reports.dashboard.layers import LayerView, chain
from watchdog.reports.dashboard.tools import ToolTimes, tool_times
from watchdog.reports.dashboard.traffic import HOURS_A_BAR, Traffic, traffic
from watchdog.reports.status import LineStatus, line_statuses
from watchdog.store import bypasses, incidents, spending
from watchdog.store.audits import Audit
from watchdog.store.incidents import Incident


@dataclass(frozen=True)
class OperatorsPart:
    findings: list[Finding]
    probes_this_month: int
    dollars_this_month: float


@dataclass(frozen=True)
class LinePage:
    status: LineStatus
    is_half_switched: bool
    layers: list[LayerView]
    traffic: Traffic
    tools: list[ToolTimes]
    past: Sequence[Incident]
    for_operator: OperatorsPart | None


def line_page(tx: Session, access: Access, line: Line, days: int, now: datetime) -> LinePage:
    standing, audit = status_of(tx, access, line, now), tx.get(Audit, line.id)
    tools = tool_times(tx, line.id, (audit and audit.timeouts_ms) or {}, now)
    past = incidents.closed_since(tx, now - timedelta(max(HOURS_A_BAR)), line.id)
    is_half_way = is_half_switched(tx, standing)
    return LinePage(
        status=standing,
        is_half_switched=is_half_way,
        layers=chain(line, standing, tools, now, is_half_switched=is_half_way),
        traffic=traffic(tx, line, [*past, *incidents.every_open_on(tx, line.id)], days, now),
        tools=tools,
        past=past,
        for_operator=_operators_part(tx, access, line, standing, now) if access.is_operator else None,
    )


def status_of(tx: Session, access: Access, line: Line, now: datetime) -> LineStatus:
    return line_statuses(tx, access.settings, [line], now)[0]


def is_half_switched(tx: Session, status: LineStatus) -> bool:
    return bool(status.bypass) and not bypasses.in_force(tx, status.line)


def _operators_part(
    tx: Session, access: Access, line: Line, standing: LineStatus, now: datetime
) -> OperatorsPart:
    month = line.calendar.start_of(line.calendar.day_of(now).replace(day=1))
    placed = spending.probes_placed(tx, line.id, month)
    findings = (*standing.route_findings, *(standing.findings or ()))
    return OperatorsPart(
        findings=sorted(findings, key=lambda each: list(Level).index(each.level)),
        probes_this_month=sum(each.calls for each in placed),
        dollars_this_month=dollars_spent(access.settings.prices, placed),
    )
