"""Calls, without anything that identifies a caller.

Each account that saw a call has a row. Twilio's row is `part_of` the platform's when both saw it, so the
rows that are part of no other are the records: one for each call.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Index, UniqueConstraint, bindparam, func, text
from sqlmodel import Session, col, select

from watchdog.core.call import Call, Origin
from watchdog.store.columns import json_column, partial_index, word_column
from watchdog.store.row import Row

LOOSE_MESSAGE = "message:"


class StoredCall(Row, table=True):
    __tablename__ = "calls"
    __table_args__ = (
        UniqueConstraint("account", "vendor_id"),
        Index("ix_calls_at", "at"),
        Index("ix_calls_seen_at", "seen_at"),
        Index("ix_calls_line", "line", "at"),
        Index("ix_calls_proofs", "line", "account", "proves_life", "at"),
        # Partial, or the planner takes them for a short cut to the many rows that have no value.
        partial_index("ix_calls_probe", "probe_id", where="probe_id IS NOT NULL"),
        partial_index("ix_calls_part", "part_of", where="part_of IS NOT NULL"),
        partial_index("ix_calls_blocked", "account", "at", where="account_blocked"),
        partial_index("ix_calls_fell_back", "line", "at", where="fell_back"),
        partial_index("ix_calls_triage", "line", "triage_at", where="triage_at IS NOT NULL"),
        partial_index("ix_calls_unfetched", "account", "at", where="unfetched"),
        partial_index("ix_calls_lacking_vitals", "at", where="lacks_vitals"),
        partial_index("ix_calls_announced", "line", "account", "at", where="webhook_at IS NOT NULL"),
    )

    account: str
    vendor_id: str
    facts: Call = json_column(Call)
    at: datetime  # when it began, or failing that when we first saw it
    backfilled: bool
    fetched: bool = False
    webhook_at: datetime | None = None  # when its first post-call event came
    triage_at: datetime | None = None  # when the backlog is to look at it next
    seen_at: datetime | None = None  # when it was first stored
    is_listable: bool = True  # not once its entry has expired, nor if it is older than its line
    is_relayed: bool = False  # or never will be, so that nothing more is rebuilt
    erased: bool = False  # so its caller's details are never stored again
    lacks_vitals: bool = False  # it was stored by a release that took none

    # Derived from the facts, the config and the probes.
    line: str | None = None
    origin: Origin = word_column(Origin)
    probe_id: int | None = None
    part_of: int | None = None
    proves_life: bool | None = None  # None until enough of the call has arrived
    unfetched: bool = False  # listed, perhaps ours, and not yet looked at by itself
    account_blocked: bool = False
    fell_back: bool = False  # a customer who reached our fallback

    @property
    def ended_at(self) -> datetime:
        return self.at + self.facts.duration

    @property
    def is_history(self) -> bool:
        """It teaches the health rules what is usual, and never pages."""
        return self.backfilled or self.lacks_vitals

    @property
    def is_at_its_vendor(self) -> bool:
        """Not so for a message that came without the id of its call."""
        return not self.vendor_id.startswith(LOOSE_MESSAGE)

    @property
    def may_be_relayed(self) -> bool:
        return (
            self.facts.finished
            and self.is_at_its_vendor
            and self.origin is not Origin.PROBE
            and not self.erased
        )

    @property
    def lacks_details(self) -> bool:
        """Those of a call to a number that nobody watches are not wanted."""
        return not self.facts.detailed and (self.line is not None or self.facts.business_number is None)


_NEWEST_FIRST = select(StoredCall).order_by(col(StoredCall.at).desc(), col(StoredCall.id).desc())
_IS_RECORD = col(StoredCall.part_of).is_(None)

# Each call is followed by these queries, and building one takes longer than running it.
_ON_LINE, _IN_LOG = col(StoredCall.line) == bindparam("line"), col(StoredCall.account) == bindparam("account")
_ON_OR_UNMATCHED = _ON_LINE | col(StoredCall.line).is_(None)
_IDS: Any = bindparam("ids", expanding=True)
_BY_VENDOR_ID = select(StoredCall).where(_IN_LOG, col(StoredCall.vendor_id).in_(_IDS))
_PARTS = select(StoredCall).where(col(StoredCall.part_of).in_(_IDS))
_PROVES = {
    proves: _ON_LINE & _IN_LOG & col(StoredCall.proves_life).is_(proves) for proves in (True, False, None)
}
_WITHIN = (col(StoredCall.at) >= bindparam("start")) & (col(StoredCall.at) < bindparam("end"))
_PROOF_TIMES = select(StoredCall.at).where(_PROVES[True], _WITHIN).order_by(col(StoredCall.at))
_PROOF_COUNT = select(func.count()).where(_PROVES[True], _WITHIN)
_LAST_PROOF = {proves: select(func.max(StoredCall.at)).where(which) for proves, which in _PROVES.items()}
_LAST_BLOCKED = _NEWEST_FIRST.where(_IN_LOG, text("account_blocked"), _ON_OR_UNMATCHED).limit(1)
_FALLEN_BACK = _NEWEST_FIRST.where(_ON_LINE, text("fell_back")).limit(bindparam("limit"))
_TO_TRIAGE = (
    select(StoredCall)
    .where(_ON_LINE, col(StoredCall.triage_at) <= bindparam("now"))
    .order_by(col(StoredCall.triage_at))
    .limit(bindparam("limit"))
)
_NEXT_TRIAGE = select(func.min(StoredCall.triage_at)).where(_ON_LINE, col(StoredCall.triage_at).is_not(None))
# Hops from each line to the next in the index, where DISTINCT would read all of it.
_LINES_WITH_CALLS = text(
    "WITH RECURSIVE hops(line) AS (SELECT min(line) FROM calls UNION ALL"
    " SELECT (SELECT min(line) FROM calls WHERE line > hops.line) FROM hops WHERE line IS NOT NULL)"
    " SELECT line FROM hops"
)
_LAST_ANNOUNCED = _NEWEST_FIRST.where(
    _ON_LINE, _IN_LOG, col(StoredCall.at) >= bindparam("since"), col(StoredCall.webhook_at).is_not(None)
).limit(1)


def by_vendor_id(tx: Session, account: str, vendor_ids: Sequence[str]) -> dict[str, StoredCall]:
    rows = tx.exec(_BY_VENDOR_ID, params={"account": account, "ids": list(vendor_ids)})
    return {row.vendor_id: row for row in rows}


def between(
    tx: Session, line: str | None, start: datetime, end: datetime, account: str | None = None
) -> Sequence[StoredCall]:
    query = select(StoredCall).where(StoredCall.line == line, col(StoredCall.at).between(start, end))
    query = query.where(StoredCall.account == account) if account else query
    return tx.exec(query.order_by(col(StoredCall.at))).all()


def records(
    tx: Session, *, limit: int, line: str | None = None, unmatched: bool = False
) -> Sequence[StoredCall]:
    query = _NEWEST_FIRST.where(_IS_RECORD).limit(limit)
    return tx.exec(query.where(StoredCall.line == line) if line or unmatched else query).all()


def latest_of_customers(tx: Session, line: str, *, since: datetime, limit: int) -> list[Call]:
    query = _NEWEST_FIRST.where(
        _IS_RECORD, StoredCall.line == line, StoredCall.at >= since, StoredCall.origin == Origin.CUSTOMER
    )
    return [row.facts for row in tx.exec(query.limit(limit))]


def parts_of(tx: Session, ids: Sequence[int]) -> dict[int | None, StoredCall]:
    return {row.part_of: row for row in tx.exec(_PARTS, params={"ids": list(ids)})}


def of_probe(tx: Session, probe_id: int) -> dict[str, StoredCall]:
    """By account."""
    return {row.account: row for row in tx.exec(select(StoredCall).where(StoredCall.probe_id == probe_id))}


def outside(tx: Session, lines: Sequence[str], after_id: int, limit: int) -> Sequence[StoredCall]:
    """Calls that belong to none of these lines."""
    strays = set(tx.scalars(_LINES_WITH_CALLS)) - {*lines, None}
    lost = col(StoredCall.line).is_(None) | col(StoredCall.line).in_(strays)
    number = col(StoredCall.id) + 0  # or the planner would go through every call in that order
    first = select(StoredCall.id).where(lost, number > after_id).order_by(number).limit(limit)
    return tx.exec(select(StoredCall).where(col(StoredCall.id).in_(first)).order_by(col(StoredCall.id))).all()


def lacking_vitals(tx: Session, since: datetime, limit: int) -> Sequence[StoredCall]:
    query = select(StoredCall).where(text("lacks_vitals"), StoredCall.at >= since)
    return tx.exec(query.order_by(col(StoredCall.at).desc()).limit(limit)).all()


def count_unannounced(tx: Session, since: datetime) -> dict[str, int]:
    """By account, the calls that no webhook told of."""
    recent = select(StoredCall.account).where(StoredCall.at >= since, col(StoredCall.webhook_at).is_(None))
    return Counter(tx.exec(recent))


def count_unmatched(tx: Session) -> int:
    return tx.exec(select(func.count()).where(col(StoredCall.line).is_(None), _IS_RECORD)).one()


def proof_times(tx: Session, line: str, account: str, start: datetime, end: datetime) -> Sequence[datetime]:
    return tx.exec(_PROOF_TIMES, params={"line": line, "account": account, "start": start, "end": end}).all()


def count_proofs(tx: Session, line: str, account: str, start: datetime, end: datetime) -> int:
    return tx.exec(_PROOF_COUNT, params={"line": line, "account": account, "start": start, "end": end}).one()


def last_proof_at(tx: Session, line: str, account: str, *, proves: bool | None = True) -> datetime | None:
    return tx.exec(_LAST_PROOF[proves], params={"line": line, "account": account}).one()


def any_unfetched(tx: Session, line: str, account: str, start: datetime, end: datetime) -> bool:
    """Whether a call of that time, which is or may be this line's, is known only from a list."""
    query = select(StoredCall.id).where(_IN_LOG, text("unfetched"), _ON_OR_UNMATCHED)
    query = query.where(col(StoredCall.at).between(start, end)).limit(1)
    return tx.exec(query, params={"line": line, "account": account}).first() is not None


def last_blocked(tx: Session, line: str, account: str) -> StoredCall | None:
    """The last call refused for the account's sake, on this line or on none."""
    return tx.exec(_LAST_BLOCKED, params={"line": line, "account": account}).first()


def last_fallen_back(tx: Session, line: str, limit: int) -> Sequence[StoredCall]:
    return tx.exec(_FALLEN_BACK, params={"line": line, "limit": limit}).all()


def to_triage(tx: Session, line: str, now: datetime, limit: int) -> Sequence[StoredCall]:
    return tx.exec(_TO_TRIAGE, params={"line": line, "now": now, "limit": limit}).all()


def next_triage_at(tx: Session, line: str) -> datetime | None:
    return tx.exec(_NEXT_TRIAGE, params={"line": line}).one()


def last_with_webhook(tx: Session, line: str, account: str, since: datetime) -> StoredCall | None:
    return tx.exec(_LAST_ANNOUNCED, params={"line": line, "account": account, "since": since}).first()
