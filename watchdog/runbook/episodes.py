"""A line's incidents as its client felt them: each time that trouble began is one episode."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.incident import Concern, Severity, Spell
from watchdog.core.observation import Cause
from watchdog.runbook.periods import Period, overlap
from watchdog.runbook.wording import what_happened
from watchdog.store import bypasses, mutes
from watchdog.store.incidents import Incident


class Harm(StrEnum):
    OUTAGE = "outage"  # the agent did not answer
    FAULT = "fault"  # it answered, but something else went wrong


@dataclass(frozen=True)
class Signs:
    """When calls showed how the line stood, each in order."""

    got_through: list[datetime]  # callers and probes
    probes_failed: list[datetime]

    def lead_up(self, since: datetime, after: datetime | None) -> tuple[datetime | None, datetime]:
        """The last call that got through before an outage, and the first that did not.

        Neither is earlier than `after`. An incident is dated by the probe that confirms it, which is later.
        """
        earlier = self.got_through[: bisect_left(self.got_through, since)]
        if not (last_good := max(filter(None, (*earlier[-1:], after)), default=None)):
            return None, since
        return last_good, min([since, *self.probes_failed[bisect_right(self.probes_failed, last_good) :][:1]])


@dataclass(frozen=True)
class Episode:
    incident: int
    harm: Harm
    cause: Cause
    what: str
    last_worked_at: datetime | None  # before an outage, which truly began some time after that
    began_at: datetime  # the first evidence
    noticed_at: datetime
    switched_at: datetime | None  # to staff
    ended_at: datetime | None  # None while it goes on
    seconds_to_notice: int
    seconds_to_fix: int | None  # None until a call has proved it over
    was_muted: bool


def is_outage(incident: Incident, spell: Spell) -> bool:
    return spell.severity is Severity.DOWN and incident.concern in (Concern.ANSWERING, Concern.BYPASS)


def episodes(
    tx: Session, line: Line, incidents: Sequence[Incident], signs: Signs, whole: Period, now: datetime
) -> list[Episode]:
    """Those that reach into that time, oldest first."""
    told = [(incident, spells) for incident in incidents for spells in _unbroken(incident)]
    ends = sorted(spells[-1].ended_at or now for incident, spells in told if is_outage(incident, spells[0]))
    earliest = min([whole[0], *(spells[0].since for _, spells in told)])
    switches, muted = bypasses.reaching(tx, line.id, earliest), mutes.reaching(tx, line.id, earliest)
    found = []
    for incident, spells in told:
        first, last = spells[0], spells[-1]
        harm = Harm.OUTAGE if is_outage(incident, first) else Harm.FAULT
        last_good, began, end = None, first.since, last.ended_at or now
        if harm is Harm.OUTAGE and incident.concern is Concern.ANSWERING:
            last_good, began = signs.lead_up(
                began, max((each for each in ends if each <= began), default=None)
            )
        if not (overlap((last_good or began, end), whole) or whole[0] <= began < whole[1]):
            continue
        is_fixed = last.ended_at and (incident.is_proven or last != incident.history[-1])
        flips = (each.began_at for each in switches if began <= each.began_at < end)
        found.append(
            Episode(
                incident=incident.id,
                harm=harm,
                cause=last.cause,
                what=what_happened(last.cause) or "",
                last_worked_at=last_good,
                began_at=began,
                noticed_at=first.noticed_at,
                switched_at=min(flips, default=None),
                ended_at=last.ended_at,
                seconds_to_notice=seconds(first.noticed_at - began),
                seconds_to_fix=seconds(end - began) if is_fixed else None,
                was_muted=any(each.began_at <= first.noticed_at < each.ends_at for each in muted),
            )
        )
    return sorted(found, key=lambda each: each.began_at)


def seconds(length: timedelta) -> int:
    return max(round(length.total_seconds()), 0)


def _unbroken(incident: Incident) -> Iterator[list[Spell]]:
    """Runs of spells that follow on from one another and do the same harm."""
    run: list[Spell] = []
    for spell in (each for each in incident.history if what_happened(each.cause)):
        if run and (run[-1].ended_at, is_outage(incident, run[-1])) != (
            spell.since,
            is_outage(incident, spell),
        ):
            yield run
            run = []
        run.append(spell)
    if run:
        yield run
