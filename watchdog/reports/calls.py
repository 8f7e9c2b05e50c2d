"""Call records, without callers' details."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import Session

from watchdog.core.call import (
    AnsweredBy,
    Direction,
    Ending,
    FellBack,
    Onward,
    Origin,
    ToolRun,
    Transfer,
    TransferOutcome,
    Turn,
)
from watchdog.core.layer import Layer
from watchdog.store import calls
from watchdog.store.calls import StoredCall


@dataclass(frozen=True)
class CallReport:
    id: int
    line: str | None
    seen_by: dict[str, str]  # each account's id for it
    started_at: datetime
    duration_ms: int | None
    origin: Origin
    direction: Direction | None
    number: str | None  # the business's
    answered_by: AnsweredBy | None
    backfilled: bool
    end_reason: str | None
    ending: Ending | None  # None while it goes on
    layer: Layer | None
    fell_back: FellBack | None
    voicemail_id: str | None
    tools: tuple[ToolRun, ...]
    transfers: tuple[Transfer, ...]
    turns: tuple[Turn, ...] | None
    model_ms: int | None
    voice_ms: int | None
    longest_wait_ms: int | None
    left_waiting_ms: int | None


def latest_calls(tx: Session, *, line: str | None, unmatched: bool, limit: int) -> list[CallReport]:
    rows = calls.records(tx, line=line, unmatched=unmatched, limit=limit)
    legs = calls.parts_of(tx, [row.id for row in rows])
    return [_describe(row, legs.get(row.id)) for row in rows]


def _describe(row: StoredCall, leg: StoredCall | None) -> CallReport:
    call = row.facts
    return CallReport(
        id=row.id,
        line=row.line,
        seen_by={each.account: each.vendor_id for each in (row, leg) if each},
        started_at=row.at,
        duration_ms=call.duration_ms,
        origin=row.origin,
        direction=call.direction,
        number=call.business_number,
        answered_by=call.answered_by,
        backfilled=row.backfilled,
        end_reason=call.end.reason if call.end else None,
        ending=call.ending if call.finished else None,
        layer=call.ending.layer,
        fell_back=(leg or row).facts.fell_back,
        voicemail_id=(leg or row).facts.voicemail_id,
        tools=call.tools,
        transfers=tuple(_confirmed(each, leg.facts.onward if leg else None) for each in call.transfers),
        turns=call.turns,
        model_ms=call.model_ms,
        voice_ms=call.voice_ms,
        longest_wait_ms=call.longest_wait_ms,
        left_waiting_ms=call.left_waiting_ms,
    )


def _confirmed(transfer: Transfer, onward: Onward | None) -> Transfer:
    if transfer.outcome is not TransferOutcome.UNCONFIRMED or onward is None:
        return transfer
    answered = onward.connects_a_transfer
    return replace(transfer, outcome=TransferOutcome.CONNECTED if answered else TransferOutcome.FAILED)
