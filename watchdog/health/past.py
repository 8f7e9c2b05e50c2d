"""What people have already been told about a line, so that one cause is not told twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import HISTORY
from watchdog.core.incident import Concern, Severity
from watchdog.core.observation import QUIETNESS, Check, Observation, Outcome
from watchdog.incidents.diagnose import is_down
from watchdog.store import bypasses, checks, incidents
from watchdog.store.incidents import Incident

DAY = timedelta(days=1)
LEARNT_FROM = HISTORY


@dataclass
class Past:
    tx: Session
    line: Line
    now: datetime

    @cached_property
    def ongoing(self) -> Sequence[Incident]:
        return incidents.every_open_on(self.tx, self.line.id)

    @cached_property
    def closed(self) -> Sequence[Incident]:
        return incidents.closed_since(self.tx, self.now - LEARNT_FROM, self.line.id)

    def refresh(self) -> None:
        """After an observation, which may have opened or closed an incident."""
        for name in ("ongoing", "closed"):
            vars(self).pop(name, None)

    def symptoms(self, check: Check) -> dict[str, tuple[Incident, Observation]]:
        """By subject."""
        return {
            one.subject: (one, each) for one in self.ongoing for each in one.symptoms if each.check is check
        }

    def ended(self, check: Check, subject: str) -> list[Incident]:
        found = (one for one in self.closed if one.subject == subject)
        return [one for one in found if any(each.check is check for each in one.symptoms)]

    def is_out(self, apart_from: Check | None = None) -> bool:
        """Whether the agent is known not to be answering."""
        answering = (one for one in self.ongoing if one.concern is Concern.ANSWERING)
        symptoms = (each for one in answering for each in one.symptoms)
        return any(is_down(each) and each.check not in (*QUIETNESS, apart_from) for each in symptoms)

    def news_begins(self, check: Check, subject: str) -> datetime:
        """What came earlier has been told, or was the consequence of an outage or a bypass."""
        start = self.now - LEARNT_FROM
        outages = (one for one in self.closed if one.is_fault and one.round_severity is Severity.DOWN)
        ends = [one.closed_at for one in (*outages, *self.ended(check, subject))]
        ends += [each.ended_at for each in bypasses.reaching(self.tx, self.line.id, start)]
        standing = checks.standing(self.tx, self.line.id, check, subject)
        if standing and standing.latest.outcome is Outcome.PASS:
            ends.append(standing.latest.at)
        return max([start, *filter(None, ends)])
