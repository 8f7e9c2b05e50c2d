"""Who rang and what was said. Any row may be deleted at any time without harm to the rest."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.core.call import Caller
from watchdog.store.calls import StoredCall
from watchdog.store.columns import json_column


class StoredCaller(SQLModel, table=True):
    __tablename__ = "caller_details"

    call_id: int = Field(primary_key=True, foreign_key="calls.id", ondelete="CASCADE")
    number: str | None = Field(index=True)  # so that one person's rows can be found and erased
    details: Caller = json_column(Caller)


def of_calls(tx: Session, call_ids: Iterable[int]) -> dict[int, Caller]:
    rows = tx.exec(select(StoredCaller).where(col(StoredCaller.call_id).in_(list(call_ids))))
    return {row.call_id: row.details for row in rows}


def put(tx: Session, call_id: int, caller: Caller, *, known: bool) -> None:
    row = StoredCaller(call_id=call_id, number=caller.number, details=caller)
    tx.add(tx.merge(row) if known else row)


def details(tx: Session, call_id: int) -> Caller:
    row = tx.get(StoredCaller, call_id)
    return row.details if row else Caller()


def numbers(tx: Session, call_ids: Iterable[int]) -> dict[int, str | None]:
    query = select(StoredCaller.call_id, StoredCaller.number).where(
        col(StoredCaller.call_id).in_(list(call_ids))
    )
    return dict(tx.exec(query).all())


def calls_from(tx: Session, number: str, line: str, after: datetime) -> Sequence[StoredCall]:
    query = select(StoredCall).join(StoredCaller).where(StoredCaller.number == number)
    # Filtered here, or the planner would go through the line's calls in place of the caller's.
    return [row for row in tx.exec(query) if row.line == line and row.at > after]
