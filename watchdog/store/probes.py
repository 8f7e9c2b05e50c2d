"""Probes: each a stored state machine, so that any run can carry one on."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache

from sqlalchemy import Index, bindparam, func
from sqlmodel import Field, Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from watchdog.core.hearing import Hearing
from watchdog.core.observation import Outcome
from watchdog.core.probe import Pickup, Purpose, Stage, Tape, Verdict
from watchdog.store.columns import json_column, word_column
from watchdog.store.row import Row


class Probe(Row, table=True):
    __tablename__ = "probes"
    __table_args__ = (
        Index("ix_probes_line", "line", "dialled_at"),
        Index("ix_probes_latest", "line", "id"),
        Index("ix_probes_stage", "stage", "crowd"),
    )

    line: str
    purpose: Purpose = word_column(Purpose)
    stage: Stage = word_column(Stage)
    created_at: datetime
    crowd: str  # the account whose probes in flight are counted together
    follows: int | None = None  # the probe that this one confirms or repeats
    scripted: bool = False  # inline TwiML, rather than turns taken over the public URL

    # Fixed when it is dialled.
    account: str | None = None
    from_number: str | None = None
    to_number: str | None = None
    question: str = ""
    greeting_only: bool = False
    dialled_at: datetime | None = None  # emptied again if Twilio certainly did not place it

    sid: str | None = Field(default=None, index=True)
    heard: tuple[str, ...] = json_column(tuple[str, ...], default=())  # the greeting, then the replies
    pickup: Pickup | None = word_column(Pickup, default=None)
    seconds: int | None = None  # from answer to hang-up
    ended_at: datetime | None = None
    tape: Tape | None = word_column(Tape, default=None)  # None if it is not recorded
    hearing: Hearing | None = json_column(Hearing, default=None)

    done_at: datetime | None = None
    verdict: Verdict | None = json_column(Verdict, default=None)

    @property
    def outcome(self) -> Outcome | None:
        return self.verdict.observation.outcome if self.verdict else None

    @property
    def is_thorough(self) -> bool:
        """Whether it tests all that a person who asks for a probe expects."""
        return not self.greeting_only and self.purpose is not Purpose.DIAGNOSIS

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASS


_IN_FLIGHT = col(Probe.stage).in_([Stage.DIALLING, Stage.CALLING])
SPEAKS_FOR_THE_LINE = col(Probe.purpose) != Purpose.DIAGNOSIS
_IN_PERIOD = (
    Probe.line == bindparam("line"),
    col(Probe.dialled_at).between(bindparam("start"), bindparam("end")),
)
_IN_ORDER = col(Probe.id) + 0  # or the planner would go through all of a line's probes in that order
_DIALLED = select(Probe).where(*_IN_PERIOD).order_by(_IN_ORDER)
_ROUTINE = select(Probe.created_at).where(*_IN_PERIOD, Probe.purpose == Purpose.ROUTINE).order_by(_IN_ORDER)


def latest(tx: Session, line: str, *, to_number: str | None = None, done: bool = False) -> Probe | None:
    return tx.exec(_latest(bool(to_number), done), params={"line": line, "to_number": to_number}).first()


@cache
def _latest(to_a_number: bool, done: bool) -> SelectOfScalar[Probe]:
    query = select(Probe).where(Probe.line == bindparam("line"))
    if to_a_number:
        query = query.where(Probe.to_number == bindparam("to_number"), col(Probe.dialled_at).is_not(None))
    if done:
        query = query.where(col(Probe.done_at).is_not(None), SPEAKS_FOR_THE_LINE)
    return query.order_by(col(Probe.id).desc()).limit(1)


def latest_thorough(tx: Session, line: str) -> Probe | None:
    """Of those that were dialled and judged."""
    judged = col(Probe.dialled_at).is_not(None), col(Probe.verdict).is_not(None)
    query = select(Probe).where(Probe.line == line, ~col(Probe.greeting_only), SPEAKS_FOR_THE_LINE, *judged)
    return _last(tx, query)


def latest_diagnosis(tx: Session, line: str, since: datetime) -> Probe | None:
    query = select(Probe).where(Probe.line == line, col(Probe.dialled_at) >= since, ~SPEAKS_FOR_THE_LINE)
    return _last(tx, query)


def _last(tx: Session, query: SelectOfScalar[Probe]) -> Probe | None:
    return tx.exec(query.order_by(col(Probe.id).desc()).limit(1)).first()


def dialled_between(tx: Session, line: str, start: datetime, end: datetime) -> Sequence[Probe]:
    return tx.exec(_DIALLED, params={"line": line, "start": start, "end": end}).all()


def routine_times(tx: Session, line: str, start: datetime, end: datetime) -> Sequence[datetime]:
    """When each routine probe that was dialled in that period had been planned."""
    return tx.exec(_ROUTINE, params={"line": line, "start": start, "end": end}).all()


def in_flight(tx: Session, crowd: str) -> Sequence[int]:
    return tx.exec(select(Probe.id).where(_IN_FLIGHT, Probe.crowd == crowd)).all()


def count_just_dialled(tx: Session, account: str, since: datetime) -> int:
    recent = select(func.count()).where(_IN_FLIGHT, Probe.account == account, col(Probe.dialled_at) > since)
    return tx.exec(recent).one()


def count_planned_before(tx: Session, probe_id: int) -> int:
    return tx.exec(select(func.count()).where(Probe.stage == Stage.PLANNED, Probe.id < probe_id)).one()


def next_in_queue(tx: Session, crowd: str) -> Sequence[int]:
    """The planned probes that have waited longest, confirmations first."""
    waiting = select(Probe.id).where(Probe.stage == Stage.PLANNED, Probe.crowd == crowd)
    return tx.exec(waiting.order_by(col(Probe.purpose) == Purpose.ROUTINE, col(Probe.id)).limit(2)).all()


def is_adopted(tx: Session, sid: str) -> bool:
    return tx.exec(select(Probe.id).where(Probe.sid == sid)).first() is not None
