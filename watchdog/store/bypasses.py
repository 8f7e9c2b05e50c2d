"""Each use of the kill switch, with the settings to put back."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index, bindparam, or_, text
from sqlmodel import Session, col, select

from watchdog.config.settings import Line
from watchdog.core.route import Number
from watchdog.store.columns import json_column, word_column
from watchdog.store.row import Row

_OPEN = text("ended_at IS NULL")


class Stage(StrEnum):
    SWITCHING = "switching"
    ON = "on"
    RESTORING = "restoring"


class Bypass(Row, table=True):
    __tablename__ = "bypasses"
    __table_args__ = (
        # So that no second flip, even from another process, can save the bypass as what was there.
        Index("ix_bypasses_open", "line", unique=True, sqlite_where=_OPEN, postgresql_where=_OPEN),
        Index("ix_bypasses_line", "line", "ended_at"),
    )

    line: str
    stage: Stage = word_column(Stage)
    began_at: datetime
    began_by: str
    touched_at: datetime  # when somebody last ran either command
    account: str | None = None
    saved: Number | None = json_column(Number, default=None)
    applied: Number | None = json_column(Number, default=None)  # None where a person did it by hand
    ended_at: datetime | None = None
    ended_by: str | None = None

    @property
    def is_manual(self) -> bool:
        return self.applied is None


_OF_LINE = select(Bypass).where(Bypass.line == bindparam("line"))
_OPEN_ON, _REACHING = (
    _OF_LINE.where(_OPEN),
    _OF_LINE.where(or_(col(Bypass.ended_at) >= bindparam("start"), _OPEN)),
)


def open_on(tx: Session, line: str) -> Bypass | None:
    return tx.exec(_OPEN_ON, params={"line": line}).first()


def in_force(tx: Session, line: str) -> Bypass | None:
    """One that was cut short may have left the calls anywhere."""
    bypass = open_on(tx, line)
    return bypass if bypass and bypass.stage is Stage.ON else None


def at_twilio(tx: Session, line: str) -> Number | None:
    """What the number was set to, if the switch has been flipped from here."""
    bypass = open_on(tx, line)
    return bypass.applied if bypass else None


def follow_renames(tx: Session, lines: Mapping[str, Line]) -> None:
    """A line that has been renamed in the config is still bypassed, and must keep its snapshot."""
    switched = all_open(tx)
    orphans = {row.saved.number: row for key, row in switched.items() if row.saved and key not in lines}
    for line in lines.values() if orphans else ():
        if line.id not in switched and line.agent_number in orphans:
            orphans.pop(line.agent_number).line = line.id
    tx.flush()


def all_open(tx: Session) -> dict[str, Bypass]:
    return {row.line: row for row in tx.exec(select(Bypass).where(_OPEN))}


def reaching(tx: Session, line: str, start: datetime) -> Sequence[Bypass]:
    """Those that ended since then, or have not."""
    return tx.exec(_REACHING, params={"line": line, "start": start}).all()
