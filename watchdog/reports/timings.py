"""How long a line's tools, model and voice take, over the calls that the audit measures."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from watchdog.audit.latency import Latency, measure
from watchdog.audit.measured import measured_calls
from watchdog.core.vitals import Topic


@dataclass(frozen=True)
class Timing:
    line: str
    of: Topic
    tool: str | None
    count: int  # of a tool's runs that were timed and answered; otherwise of calls
    failed: int
    p50_ms: int | None
    p95_ms: int | None
    p99_ms: int | None


def timings(tx: Session, line: str, now: datetime) -> list[Timing]:
    calls = measured_calls(tx, line, now)
    runs = [run for call in calls for run in call.tools if call.is_errand(run)]
    tools, failures = measure(runs, fewest=1), Counter(run.name for run in runs if run.outcome.is_failure)
    found = [
        _timing(line, Topic.TOOL, tools.get(name), name, failures[name])
        for name in sorted({*tools, *failures})
    ]
    for topic, times in (
        (Topic.MODEL, [call.model_ms for call in calls]),
        (Topic.VOICE, [call.voice_ms for call in calls]),
        (Topic.WAIT, [call.longest_wait_ms for call in calls]),
        (Topic.LENGTH, [call.duration_ms or None for call in calls]),
    ):
        if known := sorted(ms for ms in times if ms is not None):
            found.append(_timing(line, topic, Latency(known, [])))
    return found


def _timing(
    line: str, topic: Topic, latency: Latency | None, tool: str | None = None, failed: int = 0
) -> Timing:
    p50, p95, p99 = (latency.percentile_ms(percent) if latency else None for percent in (50, 95, 99))
    return Timing(line, topic, tool, len(latency.answers_ms) if latency else 0, failed, p50, p95, p99)
