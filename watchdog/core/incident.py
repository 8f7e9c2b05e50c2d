"""The words for incidents and pages."""

from dataclasses import dataclass
from enum import StrEnum

from watchdog.core.layer import Layer
from watchdog.core.observation import Cause


class Concern(StrEnum):
    """A line has at most one open incident for each, and for each subject."""

    ANSWERING = "answering"
    TOOL = "tool"
    PACE = "pace"
    TRANSFER = "transfer"
    ERRORS = "errors"
    CAPTURE = "capture"
    RELAY = "relay"
    PROBING = "probing"
    BYPASS = "bypass"
    BLINDNESS = "blindness"


class Severity(StrEnum):
    DOWN = "down"  # wakes people and escalates
    DEGRADED = "degraded"  # notifies once


class News(StrEnum):
    """What a page tells."""

    DEGRADED = "degraded"
    DOWN = "down"
    RECOVERED = "recovered"
    CLOSED = "closed"  # without proof, because no more can be had
    CALLERS = "callers"  # a backlog notice


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    layer: Layer | None
    severity: Severity
    summary: str
    evidence: str
    callers_hear: str
    next_step: str
    changes: str = ""  # to the routing or the agent, shortly before or since
