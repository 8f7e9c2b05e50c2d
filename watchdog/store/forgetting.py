"""Every place that holds a caller's details, and how they leave it."""

from collections.abc import Sequence
from datetime import datetime
from urllib.parse import unquote

from sqlalchemy import ColumnElement, String, case, cast, delete, exists, func, update
from sqlmodel import Session, col, select

from watchdog.core.phones import pattern_of
from watchdog.store import backlog, ring_backs, voicemails
from watchdog.store.backlog import Entry, Miss, Notice
from watchdog.store.callers import StoredCaller
from watchdog.store.calls import StoredCall
from watchdog.store.errors import LoggedError
from watchdog.store.events import RawEvent
from watchdog.store.links import Link
from watchdog.store.parcels import UNDELIVERED, Parcel
from watchdog.store.probe_audio import ProbeAudio
from watchdog.store.voicemails import Voicemail

BATCH = 500
_HAS_TEXT = col(LoggedError.text).is_not(None)
# A workflow's id for a session is often the caller's number, so a pushed one goes with the text.
_UNLESS_PUSHED = case((col(LoggedError.call_id).is_not(None), LoggedError.vendor_id))


def expire(tx: Session, before: datetime) -> bool:
    """Forget a batch of what is older, but for open entries and undelivered events. True if more is left."""
    tx.exec(delete(Link).where(col(Link.expires_at) < before))
    dealt_with = select(Miss.call_id).join(Entry).where(col(Entry.closed_at) < before)
    tx.exec(update(StoredCall).where(col(StoredCall.id).in_(dealt_with)).values(is_listable=False))
    ring_backs.keep_count(tx, closed_before=before)
    tx.exec(delete(Entry).where(col(Entry.closed_at) < before))
    tx.exec(delete(Notice).where(col(Notice.sent_at) < before))
    tx.exec(delete(ProbeAudio).where(col(ProbeAudio.at) < before))

    is_owed = exists().where(col(Parcel.event_id) == RawEvent.id, col(Parcel.state).in_(UNDELIVERED))
    old = select(RawEvent.id).where(RawEvent.received_at < before, col(RawEvent.read), ~is_owed)
    # Events are numbered as they arrive, so the search can stop at the first young one.
    young = select(RawEvent.id).where(RawEvent.received_at >= before).order_by(col(RawEvent.id))
    if first_young := tx.exec(young.limit(1)).first():
        old = old.where(RawEvent.id < first_young)
    event_ids = tx.exec(old.limit(BATCH)).all()
    tx.exec(delete(RawEvent).where(col(RawEvent.id).in_(event_ids)))

    listed = select(func.coalesce(StoredCall.part_of, StoredCall.id)).join(Miss)
    unlisted = func.coalesce(StoredCall.part_of, StoredCall.id).not_in(listed.correlate(None))
    is_old = func.coalesce(StoredCall.seen_at, StoredCall.at) < before
    # Spares a look at the details of each younger call. Adding 0 keeps the planner to the index of times.
    may_be_old = (col(StoredCall.seen_at) < before) | col(StoredCall.seen_at).is_(None)
    last_old = tx.exec(select(func.max(col(StoredCall.id) + 0)).where(may_be_old)).one() or 0
    detailed = select(StoredCaller.call_id).where(StoredCaller.call_id <= last_old)
    holds = col(StoredCall.id).in_(detailed.union(select(Voicemail.call_id)))
    holders = select(StoredCall.id).where(holds, is_old, unlisted, col(StoredCall.triage_at).is_(None))
    call_ids = list(tx.exec(holders.limit(BATCH)))
    _drop_details(tx, call_ids)

    error_ids = tx.exec(
        select(LoggedError.id).where(_HAS_TEXT, LoggedError.seen_at < before).limit(BATCH)
    ).all()
    tx.exec(
        update(LoggedError)
        .where(col(LoggedError.id).in_(error_ids))
        .values(text=None, vendor_id=_UNLESS_PUSHED)
    )
    return BATCH in (len(event_ids), len(call_ids), len(error_ids))


def calls_naming(tx: Session, number: str) -> list[StoredCall]:
    """Those from the number or that mention it, and the other records of both."""
    every = select(StoredCaller.call_id, cast(StoredCaller.details, String)).execution_options(yield_per=200)
    written = pattern_of(number)
    ids = {call_id for call_id, details in tx.exec(every) if written.search(details)}
    ids |= {miss.call_id for miss in tx.exec(select(Miss)) if miss.particulars.given_number == number}
    wholes = select(func.coalesce(StoredCall.part_of, StoredCall.id)).where(col(StoredCall.id).in_(ids))
    whole_ids = tx.exec(wholes).all()
    related = col(StoredCall.id).in_(whole_ids) | col(StoredCall.part_of).in_(whole_ids)
    return list(tx.exec(select(StoredCall).where(related)))


def events_about(tx: Session, number: str, rows: Sequence[StoredCall]) -> list[int]:
    """Bodies are searched, since some have not been read yet, or report on no call that we know."""
    call_ids = {row.id for row in rows}
    marks = [number.lstrip("+").encode(), *(f'"{row.vendor_id}"'.encode() for row in rows)]
    every = tx.exec(select(RawEvent.id, RawEvent.call_id, RawEvent.body).execution_options(yield_per=50))
    return [
        event_id
        for event_id, call_id, body in every
        if call_id in call_ids or (call_id is None and any(mark in body for mark in marks))
    ]


def errors_naming(tx: Session, number: str) -> list[int]:
    written = pattern_of(number)
    every = select(LoggedError.id, LoggedError.text, LoggedError.vendor_id).where(_HAS_TEXT)
    return [
        error_id
        for error_id, text, call_id in tx.exec(every.execution_options(yield_per=500))
        if written.search(unquote(f"{text}\n{call_id}"))
    ]


def erase_errors(tx: Session, error_ids: Sequence[int]) -> None:
    _blank_errors(tx, col(LoggedError.id).in_(error_ids))


def _blank_errors(tx: Session, which: ColumnElement[bool]) -> None:
    """A fingerprint goes too, since it would confirm a guess at the text."""
    blank = {"text": None, "fingerprint": cast(LoggedError.id, String), "vendor_id": _UNLESS_PUSHED}
    tx.exec(update(LoggedError).where(which).values(blank))


def erase(tx: Session, rows: Sequence[StoredCall], event_ids: Sequence[int]) -> None:
    call_ids = [row.id for row in rows]
    backlog.withdraw(tx, call_ids)
    tx.exec(delete(RawEvent).where(col(RawEvent.id).in_(event_ids)))
    _drop_details(tx, call_ids)
    _blank_errors(tx, col(LoggedError.vendor_id).in_([row.vendor_id for row in rows]))
    for row in rows:
        row.erased = True
        tx.exec(
            delete(Parcel).where(col(Parcel.account) == row.account, col(Parcel.vendor_id) == row.vendor_id)
        )


def _drop_details(tx: Session, call_ids: list[int]) -> None:
    voicemails.remove(tx, call_ids)
    tx.exec(delete(StoredCaller).where(col(StoredCaller.call_id).in_(call_ids)))
