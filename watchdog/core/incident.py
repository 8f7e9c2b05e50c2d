"""The words for incidents and pages."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from watchdog.core.layer import Layer
from watchdog.core.observation import Cause

STORM_OF = 3  # lines failing together, before it is taken for one outage
FLAPS_WITHIN = timedelta(minutes=30)  # of a recovery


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


FELT_BY_CALLERS = (Concern.ANSWERING, Concern.TOOL, Concern.PACE, Concern.TRANSFER)


class Severity(StrEnum):
    DOWN = "down"  # wakes people and escalates
    DEGRADED = "degraded"  # notifies once


class News(StrEnum):
    """What a page tells."""

    DEGRADED = "degraded"
    DOWN = "down"
    ACKNOWLEDGED = "acknowledged"
    RECOVERED = "recovered"
    CLOSED = "closed"  # without proof, because no more can be had
    CALLERS = "callers"  # a backlog notice
    BULLETIN = "bulletin"  # about no incident: the digest, or the watchdog itself
    TEST = "test"

    @property
    def is_alert(self) -> bool:
        return self in (News.DEGRADED, News.DOWN)

    @property
    def is_end(self) -> bool:
        return self in (News.RECOVERED, News.CLOSED)


@dataclass(frozen=True)
class Bulletin:
    title: str
    body: str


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


@dataclass(frozen=True)
class Spell:
    """A stretch of an incident with one cause. An incident can worsen, ease, end and come back."""

    cause: Cause
    severity: Severity
    since: datetime  # of the first evidence
    noticed_at: datetime
    ended_at: datetime | None = None
