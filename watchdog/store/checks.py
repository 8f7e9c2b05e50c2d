"""The latest observation of each check on each line."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlmodel import Field, Session, SQLModel, select

from watchdog.core.observation import Check, Observation
from watchdog.store.columns import json_column


class Standing(SQLModel, table=True):
    __tablename__ = "checks"

    line: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    latest: Observation = json_column(Observation)
    since: datetime  # the outcome and its cause have been the same from then on


def name_of(check: Check, subject: str) -> str:
    return f"{check}:{subject}" if subject else check


def standing(tx: Session, line: str, check: Check, subject: str = "") -> Standing | None:
    return tx.get(Standing, (line, name_of(check, subject)))


def every(tx: Session) -> Sequence[Standing]:
    return tx.exec(select(Standing)).all()


def names(tx: Session) -> Iterator[tuple[str, Check, str]]:
    """The line, the check and the subject of each."""
    for line, name in tx.exec(select(Standing.line, Standing.name)).all():
        check, _, subject = name.partition(":")
        yield line, Check(check), subject
