"""One incident, with what can be done about it."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from watchdog.core.incident import FELT_BY_CALLERS
from watchdog.reports.dashboard.access import Access
from watchdog.reports.dashboard.line import is_half_switched, status_of
from watchdog.reports.incidents import IncidentReport, describe
from watchdog.reports.probes import ProbeReport, describe_probe
from watchdog.reports.status import LineStatus
from watchdog.store import probe_audio
from watchdog.store.incidents import Incident


@dataclass(frozen=True)
class IncidentPage:
    report: IncidentReport
    since: datetime
    is_proven: bool
    switch_helps: bool
    recorded: ProbeReport | None
    status: LineStatus
    is_half_switched: bool


def incident_page(tx: Session, access: Access, incident: Incident, now: datetime) -> IncidentPage:
    recorded, _ = recording(tx, incident) or (None, b"")
    status = status_of(tx, access, access.line(incident.line), now)
    return IncidentPage(
        report=describe(tx, incident),
        since=incident.since,
        is_proven=incident.is_proven,
        switch_helps=incident.concern in FELT_BY_CALLERS and not incident.closed_at,
        recorded=recorded,
        status=status,
        is_half_switched=is_half_switched(tx, status),
    )


def recording(tx: Session, incident: Incident) -> tuple[ProbeReport, bytes] | None:
    probe, wav = probe_audio.latest_of(tx, incident.line, incident.since, incident.closed_at) or (None, b"")
    return (describe_probe(probe.verdict), wav) if probe and probe.verdict else None
