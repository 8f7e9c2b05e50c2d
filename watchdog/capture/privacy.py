"""Callers' details expire, and can be erased."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from watchdog.config.settings import Settings
from watchdog.jobs.context import Context
from watchdog.store import backlog, callers, clock_doubt, forgetting, parcels
from watchdog.store.calls import StoredCall
from watchdog.store.database import Database

EXPIRE_EVERY, LOOK_AGAIN = timedelta(hours=6), timedelta(minutes=10)


@dataclass(frozen=True)
class Held:
    """What is stored about one caller."""

    calls: int
    entries: int
    events: int
    undelivered_events: int
    errors: int  # whose text gives the number
    mentioned_by: list[str]  # other callers, whose calls are theirs to keep


def expire(context: Context, _: str) -> datetime:
    with context.db.write() as tx:
        if clock_doubt.holds(tx, now := context.clock.now()):  # a wrong year must not delete everything
            return now + LOOK_AGAIN
        more = forgetting.expire(tx, before=now - context.settings.keep_details)
    return context.clock.now() + (timedelta(0) if more else EXPIRE_EVERY)


def erase(db: Database, settings: Settings, number: str, *, for_real: bool) -> Held:
    with db.read() as tx:  # the search is slow, and must not hold up the daemon's writes
        nobodys = {number, None, *(own for line in settings.lines.values() for own in line.own_numbers)}
        naming = forgetting.calls_naming(tx, number)
        caller_ids = callers.numbers(tx, (row.id for row in naming))
        others = {
            row.part_of or row.id: who for row in naming if (who := caller_ids.get(row.id)) not in nobodys
        }
        found = [row for row in naming if (row.part_of or row.id) not in others]
        call_ids, event_ids = [row.id for row in found], forgetting.events_about(tx, number, found)
        error_ids = forgetting.errors_naming(tx, number)
    with db.write() as tx:
        rows = [tx.get_one(StoredCall, call_id) for call_id in call_ids]
        held = Held(
            calls=sum(row.part_of is None for row in rows),
            entries=len({miss.entry_id for miss in backlog.misses(tx, [row.id for row in rows])}),
            events=len(event_ids),
            undelivered_events=sum(
                parcel.state in parcels.UNDELIVERED
                for row in rows
                for parcel in parcels.of_call(tx, row.account, row.vendor_id)
            ),
            errors=len(error_ids),
            mentioned_by=sorted(set(filter(None, others.values()))),
        )
        if for_real:
            forgetting.erase(tx, rows, event_ids)
            forgetting.erase_errors(tx, error_ids)
    if for_real:
        db.flush_log()
    return held
