"""Who rang and what was said. Any row may be deleted at any time without harm to the rest."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.core.call import Caller
from watchdog.store.calls import StoredCall
from watchdog.store.columns import json_column
from watchdog.store.row import upsert


class StoredCaller(SQLModel, table=True):
    __tablename__ = "caller_details"

    call_id: int = Field(primary_key=True, foreign_key="calls.id", ondelete="CASCADE")
    number: str | None = Field(index=True)  # so that one person's rows can be found and erased
    details: Caller = json_column(Caller)


_AMONG = col(StoredCaller.call_id).in_(bindparam("ids", expanding=True))
_DETAILS = select(StoredCaller.call_id, col(StoredCaller.details)).where(_AMONG)
_NUMBERS = select(StoredCaller.call_id, StoredCaller.number).where(_AMONG)
_new = upsert(StoredCaller)
_PUT = _new.on_conflict_do_update(
    index_elements=["call_id"], set_={"number": _new.excluded.number, "details": _new.excluded.details}
)


def of_calls(tx: Session, call_ids: Iterable[int]) -> dict[int, Caller]:
    ids = list(call_ids)
    return dict(tx.connection().execute(_DETAILS, {"ids": ids}).all()) if ids else {}


def put(tx: Session, by_call: Mapping[int, Caller]) -> None:
    if rows := [{"call_id": key, "number": each.number, "details": each} for key, each in by_call.items()]:
        tx.connection().execute(_PUT, rows)


def details(tx: Session, call_id: int) -> Caller:
    return of_calls(tx, [call_id]).get(call_id, Caller())


def numbers(tx: Session, call_ids: Iterable[int]) -> dict[int, str | None]:
    ids = list(call_ids)
    return dict(tx.connection().execute(_NUMBERS, {"ids": ids}).all()) if ids else {}


def calls_from(tx: Session, number: str, line: str, after: datetime) -> Sequence[StoredCall]:
    query = select(StoredCall).join(StoredCaller).where(StoredCaller.number == number)
    # Filtered here, or the planner would go through the line's calls in place of the caller's.
    return [row for row in tx.exec(query) if row.line == line and row.at > after]
