from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from watchdog.volume.model import Model


@dataclass(frozen=True)
class LastProof:
    call_at: datetime | None
    probe_at: datetime | None


@dataclass(frozen=True)
class Deadlines:
    next_probe_at: datetime | None
    silence_page_at: datetime | None


def deadlines(model: Model, proof: LastProof, probes_per_day: float) -> Deadlines:
    latest = max(at for at in (proof.call_at, proof.probe_at) if at).astimezone(UTC)
    page = probe = None
    if proof.call_at and not model.learning:
        due = model.calls.reaches(model.calls.at(proof.call_at.timestamp()) + 13)
        page = datetime.fromtimestamp(round(due), UTC) if due < float("inf") else None
    if probes_per_day:
        probe = (proof.probe_at or latest).astimezone(UTC) + timedelta(days=1 / max(probes_per_day, 1))
        probe = max(probe, latest + timedelta(seconds=1))
        if page and page > latest:
            probe = min(probe, page)
    return Deadlines(probe, page)
