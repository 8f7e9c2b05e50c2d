"""Our copy of a probe's recording: until it is judged, and for longer if the probe did not pass."""

from datetime import datetime

from sqlalchemy import delete
from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.store.probes import Probe


class ProbeAudio(SQLModel, table=True):
    __tablename__ = "probe_audio"

    probe_id: int = Field(primary_key=True, foreign_key="probes.id", ondelete="CASCADE")
    at: datetime = Field(index=True)
    wav: bytes


def latest_of(
    tx: Session, line: str, start: datetime | None, end: datetime | None
) -> tuple[Probe, bytes] | None:
    """The last finished probe of a period whose recording was kept."""
    query = select(Probe, ProbeAudio.wav).join(ProbeAudio).where(Probe.line == line)
    query = query.where(col(Probe.dialled_at) >= start) if start else query
    query = query.where(col(Probe.done_at) <= end if end else col(Probe.done_at).is_not(None))
    return tx.exec(query.order_by(col(Probe.id).desc()).limit(1)).first()


def remove(tx: Session, probe_id: int) -> None:
    tx.exec(delete(ProbeAudio).where(col(ProbeAudio.probe_id) == probe_id))
