"""How a line spent each moment of a month. A moment counts as up only where we were there to see it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import StrEnum

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.incident import Concern
from watchdog.core.observation import Cause
from watchdog.reports.status import PROOF_LASTS
from watchdog.runbook.episodes import Episode, Signs
from watchdog.runbook.periods import Period, gaps, paint
from watchdog.runbook.switch import DEFEATS_THE_SWITCH
from watchdog.store import bypasses, watches
from watchdog.store.incidents import Incident

_BLINDING = (Cause.CANNOT_PROBE, Cause.CANNOT_READ_CALLS, Cause.WRONG_AGENT_NUMBER, Cause.CANNOT_HEAR)


class Spent(StrEnum):
    ANSWERING = "answering"
    FAULTY = "answering-with-a-fault"
    SWITCHED = "switched-to-staff"
    DOWN = "down"
    NOT_WATCHED = "not-watched"
    MONITORING_OFF = "monitoring-off"
    BLIND = "blind"
    BEFORE_AN_OUTAGE = "before-an-outage"
    NO_PROOF = "no-proof"


UP = (Spent.ANSWERING, Spent.FAULTY)
SEEN = (*UP, Spent.SWITCHED, Spent.DOWN)


def timeline(
    tx: Session,
    line: Line,
    incidents: Sequence[Incident],
    episodes: Sequence[Episode],
    signs: Signs,
    whole: Period,
    now: datetime,
) -> list[tuple[Spent, Period]]:
    """Where two things were so at once, the one that is named first here counts."""

    def spells(causes: Sequence[Cause], *concerns: Concern) -> list[Period]:
        every = (spell for each in incidents if each.concern in concerns for spell in each.history)
        return [(each.since, each.ended_at or now) for each in every if each.cause in causes]

    flips = [(each.began_at, each.ended_at or now) for each in bypasses.reaching(tx, line.id, whole[0])]
    defeats = spells(DEFEATS_THE_SWITCH, Concern.ANSWERING, Concern.BYPASS)
    watched = [(each.began_at, each.ended_at or now) for each in watches.of_line(tx, line.id)]
    coats = {
        Spent.SWITCHED: [part for flip in flips for part in gaps(defeats, flip)],
        Spent.DOWN: [period for each in episodes for period in each.down],
        Spent.NOT_WATCHED: gaps(watched, whole),
        Spent.MONITORING_OFF: signs.unwatched,
        Spent.BLIND: spells(_BLINDING, Concern.BLINDNESS),
        Spent.BEFORE_AN_OUTAGE: [
            (each.last_worked_at, each.down[0][0]) for each in episodes if each.last_worked_at
        ],
        Spent.NO_PROOF: gaps(_vouched_for(signs, episodes), whole),
        Spent.FAULTY: [(each.began_at, each.ended_at or now) for each in episodes],
    }
    return paint(whole, coats, rest=Spent.ANSWERING)


def _vouched_for(signs: Signs, episodes: Sequence[Episode]) -> Iterator[Period]:
    """A call says nothing of the time after a later outage that nothing proved to be over."""
    lapses = [each.down[-1][1] for each in episodes if each.down and each.seconds_to_fix is None]
    for at in signs.got_through:
        yield at, min([at + PROOF_LASTS, *(each for each in lapses if each > at)])
