"""Keep each call's readings and errors in step with its record, so that no repeat can count one twice."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core import vitals
from watchdog.core.call import HISTORY, Caller, Direction, Origin
from watchdog.core.vitals import Topic, Vital
from watchdog.store import callers, calls, errors, readings
from watchdog.store.calls import StoredCall
from watchdog.store.errors import LoggedError


def learn_from_earlier_calls(tx: Session, settings: Settings, now: datetime, limit: int) -> bool:
    """From those stored before there were readings. Returns whether there were any."""
    if rows := calls.lacking_vitals(tx, now - HISTORY, limit):
        take_vitals(tx, settings, rows, callers.numbers(tx, (row.id for row in rows)))
    return bool(rows)


def take_vitals(
    tx: Session, settings: Settings, rows: Collection[StoredCall], numbers: Mapping[int, str | None]
) -> None:
    found, troubled = [], []
    for row in rows:
        line = settings.lines.get(row.line or "")
        is_a_customers = row.origin is Origin.CUSTOMER and row.is_at_its_vendor
        if line and is_a_customers and numbers.get(row.id) not in line.ignore_callers:
            found.append((row, shown := _vitals(tx, line, row)))
            if vitals.has_mishaps(row.facts, shown, line.caller_patience):
                troubled.append((line, row, shown))
    readings.replace(tx, ids := [row.id for row in rows], found)
    errors.clear_calls(tx, ids)
    if troubled:
        people = callers.of_calls(tx, (row.id for _, row, _ in troubled))
        for line, row, shown in troubled:
            tx.add_all(_errors(line, row, people.get(row.id), shown))
        errors.drop_echoes(tx, [row.vendor_id for _, row, _ in troubled])
    for row in rows:
        row.lacks_vitals = False


def _vitals(tx: Session, line: Line, row: StoredCall) -> list[Vital]:
    call = row.facts
    if row.part_of:
        was_traced_transfer = call.onward and tx.get_one(StoredCall, row.part_of).facts.transfers
        return list(vitals.of_traced_transfer(call)) if was_traced_transfer else []
    if line.agent.account and row.account == line.telephony:
        shown = vitals.of_lone_leg(call, backfilled=row.is_history)
    else:
        shown = vitals.of_record(call, proves_life=row.proves_life, patience=line.caller_patience)
    # How a call that the agent placed went depends on who was rung, but its tools are the same.
    return [each for each in shown if call.direction is not Direction.OUTBOUND or each.topic is Topic.TOOL]


def _errors(line: Line, row: StoredCall, caller: Caller | None, shown: list[Vital]) -> Iterator[LoggedError]:
    for topic, into_ms, mishap in vitals.mishaps(row.facts, caller or Caller(), shown, line.caller_patience):
        error = LoggedError.of(
            mishap, line.id, row.at + timedelta(milliseconds=into_ms), row.seen_at or row.at
        )
        error.call_id, error.vendor_id = row.id, row.vendor_id
        error.topic, error.backfilled = topic, row.is_history
        error.text = None if row.erased else error.text
        yield error
