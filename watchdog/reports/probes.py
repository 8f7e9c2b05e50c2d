"""A finished probe."""

from dataclasses import dataclass
from datetime import datetime

from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Outcome
from watchdog.core.probe import Verdict
from watchdog.incidents.causes import CASES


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


def describe_probe(verdict: Verdict) -> ProbeReport:
    seen = verdict.observation
    timings = verdict.greeting_ms, verdict.reply_ms, verdict.longest_silence_ms
    next_step = CASES[seen.cause].next_step if seen.cause else None
    return ProbeReport(seen.outcome, seen.layer, seen.cause, seen.evidence, next_step, seen.at, *timings)
