"""A finished probe."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from watchdog.core.errors import UserError
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Outcome
from watchdog.core.probe import Verdict
from watchdog.incidents.causes import CASES
from watchdog.store import probe_audio
from watchdog.store.incidents import Incident


@dataclass(frozen=True)
class ProbeReport:
    outcome: Outcome
    layer: Layer | None
    cause: Cause | None
    reason: str
    next_step: str | None
    at: datetime
    greeting_ms: int | None
    reply_ms: int | None
    longest_silence_ms: int | None
    timed_by_ear: bool  # from our recording, rather than the platform's transcript
    greeting_only: bool


def describe_probe(verdict: Verdict) -> ProbeReport:
    seen = verdict.worst
    timings = verdict.greeting_ms, verdict.reply_ms, verdict.longest_silence_ms
    next_step = CASES[seen.cause].next_step if seen.cause else None
    return ProbeReport(
        seen.outcome,
        seen.layer,
        seen.cause,
        seen.evidence,
        next_step,
        seen.at,
        *timings,
        verdict.timed_by_ear,
        seen.greeting_only,
    )


def kept_recording(tx: Session, line: str, incident_id: int | None) -> tuple[ProbeReport, bytes]:
    incident = tx.get(Incident, incident_id) if incident_id else None
    if incident_id and not (incident and incident.line == line):
        raise UserError(f"{line} has no incident {incident_id}.", fix="See `watchdog incidents`.")
    period = (incident.since, incident.closed_at) if incident else (None, None)
    probe, wav = probe_audio.latest_of(tx, line, *period) or (None, b"")
    if not (probe and probe.verdict):
        raise UserError(
            f"No recording is kept for {f'incident {incident_id}' if incident else line}.",
            cause="One is kept, for keep_details, of a test call that was picked up and did not pass.",
        )
    return describe_probe(probe.verdict), wav
