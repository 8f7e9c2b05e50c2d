"""Keep each call's readings and errors in step with its record, so that no repeat can count one twice."""

from collections.abc import Collection, Iterator, Mapping
from datetime import timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core import vitals
from watchdog.core.call import Caller, Direction, Origin
from watchdog.core.vitals import Vital
from watchdog.store import callers, errors, readings
from watchdog.store.calls import StoredCall
from watchdog.store.errors import LoggedError


def take_vitals(
    tx: Session, settings: Settings, rows: Collection[StoredCall], numbers: Mapping[int, str | None]
) -> None:
    found, troubled = [], []
    for row in rows:
        line = settings.lines.get(row.line or "")
        rang_in = row.origin is Origin.CUSTOMER and row.facts.direction is not Direction.OUTBOUND
        if line and rang_in and row.is_at_its_vendor and numbers.get(row.id) not in line.ignore_callers:
            found.append((row, shown := list(_vitals(line, row))))
            if vitals.has_mishaps(row.facts, shown, line.caller_patience):
                troubled.append((line, row, shown))
    readings.replace(tx, ids := [row.id for row in rows], found)
    errors.clear_calls(tx, ids)
    if troubled:
        people = callers.of_calls(tx, (row.id for _, row, _ in troubled))
        for line, row, shown in troubled:
            tx.add_all(_errors(line, row, people.get(row.id), shown))
        errors.drop_echoes(tx, [row.vendor_id for _, row, _ in troubled])


def _vitals(line: Line, row: StoredCall) -> Iterator[Vital]:
    if row.part_of:
        return vitals.of_traced_transfer(row.facts)
    if line.agent.account and row.account == line.telephony:
        return vitals.of_lone_leg(row.facts, backfilled=row.backfilled)
    return vitals.of_record(row.facts, proves_life=row.proves_life, patience=line.caller_patience)


def _errors(line: Line, row: StoredCall, caller: Caller | None, shown: list[Vital]) -> Iterator[LoggedError]:
    for topic, into_ms, mishap in vitals.mishaps(row.facts, caller or Caller(), shown, line.caller_patience):
        error = LoggedError.of(
            mishap, line.id, row.at + timedelta(milliseconds=into_ms), row.seen_at or row.at
        )
        error.call_id, error.vendor_id = row.id, row.vendor_id
        error.topic, error.backfilled = topic, row.backfilled
        error.text = None if row.erased else error.text
        yield error
