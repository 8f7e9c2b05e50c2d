"""How long each of a line's tools takes on real calls, beside its timeout."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from watchdog.audit.latency import NEAR_THE_LIMIT, Latency
from watchdog.audit.measured import RECENT
from watchdog.core.vitals import Mark, Topic
from watchdog.store import readings

MOST_RUNS = 500


@dataclass(frozen=True)
class ToolTimes:
    name: str
    runs: int
    failed: int
    worked_at: datetime | None
    p50_ms: int | None
    p95_ms: int | None
    timeout_ms: int | None

    @property
    def is_tight(self) -> bool:
        return bool(self.p95_ms and self.timeout_ms and self.p95_ms >= NEAR_THE_LIMIT * self.timeout_ms)

    @property
    def scale_ms(self) -> int:
        return max(self.timeout_ms or 0, self.p95_ms or 0, 1)


def tool_times(tx: Session, line: str, timeouts_ms: Mapping[str, int], now: datetime) -> list[ToolTimes]:
    since, found = now - RECENT, []
    for name in sorted({*readings.subjects(tx, line, Topic.TOOL, since), *timeouts_ms}):
        runs = readings.latest(tx, line, Topic.TOOL, name, since=since, until=now, limit=MOST_RUNS)
        good = [run for run in runs if run.mark is Mark.GOOD]
        times = Latency(sorted(run.ms for run in good if run.ms is not None), [])
        p50, p95 = (times.percentile_ms(percent) if times.answers_ms else None for percent in (50, 95))
        failed, worked_at = sum(run.mark.is_bad for run in runs), good[-1].at if good else None
        found.append(ToolTimes(name, len(runs), failed, worked_at, p50, p95, timeouts_ms.get(name)))
    return found
