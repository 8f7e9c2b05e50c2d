"""A line's incidents as its client felt them: each time that trouble began is one episode."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import starmap

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.incident import Concern, Severity, Spell
from watchdog.core.observation import Cause
from watchdog.incidents.causes import CASES
from watchdog.reports.status import POLL_MAY_LAG, PROOF_LASTS
from watchdog.runbook.periods import Period
from watchdog.runbook.wording import what_happened
from watchdog.store import bypasses, mutes
from watchdog.store.incidents import Incident


class Harm(StrEnum):
    OUTAGE = "outage"  # for some of the time, the agent did not answer
    FAULT = "fault"  # it answered, but something else went wrong


@dataclass(frozen=True)
class Signs:
    """When calls showed how the line stood, each in order."""

    got_through: list[datetime]  # callers and probes
    probes_failed: list[datetime]  # to get through
    unwatched: list[Period]  # the calls of that time were read afterwards

    def lead_up(self, since: datetime, after: datetime | None) -> tuple[datetime | None, datetime]:
        """The last call that got through before an outage, and the first that did not.

        Neither is earlier than `after`. An incident is dated by the probe that confirms it, which is later.
        """
        earlier = self.got_through[: bisect_left(self.got_through, since)]
        if not (last_good := max(filter(None, (*earlier[-1:], after)), default=None)):
            return None, since
        return last_good, min([since, *self.probes_failed[bisect_right(self.probes_failed, last_good) :][:1]])

    def end_of(self, spell: Spell) -> datetime | None:
        """An incident that closed as we caught up was over by the first call that got through meanwhile."""
        end = spell.ended_at
        for left, back in self.unwatched:
            if end and left < end and back <= end <= back + POLL_MAY_LAG:
                after = max([left, spell.noticed_at, *(at for at in self.probes_failed if at < end)])
                return next((at for at in self.got_through if after < at < back), end)
        return end


@dataclass(frozen=True)
class Episode:
    incident: int
    harm: Harm
    cause: Cause
    what: str
    began_at: datetime  # the first evidence
    noticed_at: datetime
    switched_at: datetime | None  # to staff
    ended_at: datetime | None  # None while it goes on
    seconds_to_notice: int
    seconds_to_fix: int | None  # None until a call has proved it over
    was_muted: bool
    down: list[Period]  # when the agent did not answer, which may be only a part of it
    last_worked_at: datetime | None  # before the first of those, which truly began some time after this


def _is_outage(incident: Incident, spell: Spell) -> bool:
    return spell.severity is Severity.DOWN and incident.concern in (Concern.ANSWERING, Concern.BYPASS)


def episodes(
    tx: Session, line: Line, incidents: Sequence[Incident], signs: Signs, now: datetime
) -> list[Episode]:
    """Oldest first."""
    told = [(incident, spells) for incident in incidents for spells in _unbroken(incident)]
    ends = [
        each.ended_at or now for incident, spells in told for each in spells if _is_outage(incident, each)
    ]
    earliest = min((spells[0].since for _, spells in told), default=now) - PROOF_LASTS
    switches, muted = bypasses.reaching(tx, line.id, earliest), mutes.reaching(tx, line.id, earliest)

    def episode(incident: Incident, spells: list[Spell]) -> Episode:
        first, last = spells[0], spells[-1]
        is_fixed = last.ended_at and (incident.is_proven or last != incident.history[-1])
        if is_fixed and _is_outage(incident, last) and incident.concern is Concern.ANSWERING:
            spells = [*spells[:-1], last := replace(last, ended_at=signs.end_of(last))]
        outages = [each for each in spells if _is_outage(incident, each)]
        down, last_good = [(each.since, each.ended_at or now) for each in outages], None
        if down and incident.concern is Concern.ANSWERING:
            mended_at = max((each for each in ends if each < down[0][0]), default=None)
            last_good, first_bad = signs.lead_up(down[0][0], mended_at)
            down[0] = first_bad, down[0][1]
        began, end = min([first.since, *(start for start, _ in down)]), last.ended_at or now
        cause = min((each.cause for each in outages or spells), key=list(CASES).index)  # the most telling
        return Episode(
            incident=incident.id,
            harm=Harm.OUTAGE if outages else Harm.FAULT,
            cause=cause,
            what=what_happened(cause) or "",
            began_at=began,
            noticed_at=first.noticed_at,
            switched_at=min(
                (each.began_at for each in switches if began <= each.began_at < end), default=None
            ),
            ended_at=last.ended_at,
            seconds_to_notice=seconds(first.noticed_at - began),
            seconds_to_fix=seconds(end - began) if is_fixed else None,
            was_muted=any(each.began_at <= first.noticed_at < each.ends_at for each in muted),
            down=down,
            last_worked_at=last_good,
        )

    return sorted(starmap(episode, told), key=lambda each: each.began_at)


def seconds(length: timedelta) -> int:
    return max(round(length.total_seconds()), 0)


def _unbroken(incident: Incident) -> Iterator[list[Spell]]:
    """Runs of spells that follow on from one another."""
    run: list[Spell] = []
    for spell in (each for each in incident.history if what_happened(each.cause)):
        if run and run[-1].ended_at != spell.since:
            yield run
            run = []
        run.append(spell)
    if run:
        yield run
