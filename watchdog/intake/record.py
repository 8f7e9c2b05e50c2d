"""Store what a vendor reports. Every way in ends here, so the result depends on neither route nor order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.call import AnsweredBy, Call, Caller, Direction, Ending, Origin, merge
from watchdog.intake import pairing, recognition
from watchdog.intake.vitals import take_vitals
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue_each
from watchdog.store import callers, calls, probes
from watchdog.store.calls import StoredCall

GATHER_FOR = timedelta(seconds=3)  # so that a burst of ordinary events costs each line one look
CLOCK_SKEW = timedelta(minutes=2)
SHORTEST_CONVERSATION = timedelta(seconds=5)


def record_calls(
    tx: Session,
    settings: Settings,
    account: str,
    reports: Sequence[Call],
    now: datetime,
    *,
    history_before: datetime | None = None,
    by_webhook: bool = False,
    triage_at: datetime | None = None,
) -> dict[str, StoredCall]:
    """Merge the reports into the account's rows, and return those by the vendor's id."""
    rows = calls.by_vendor_id(tx, account, [report.vendor_id for report in reports])
    people = callers.of_calls(tx, (row.id for row in rows.values()))
    known = {key: replace(row.facts, caller=people.get(row.id, Caller())) for key, row in rows.items()}
    merged = known.copy()
    for report in reports:
        merged[report.vendor_id] = merge(merged.get(report.vendor_id, report), report)
    # A bare change of status does not say who answered, and is not the event that follow-ups wait for.
    announced = {report.vendor_id for report in reports if by_webhook and report.answered_by}

    changed = []
    for vendor_id, call in merged.items():
        if vendor_id not in rows:
            rows[vendor_id] = StoredCall(
                account=account,
                vendor_id=vendor_id,
                at=now,
                seen_at=now,
                backfilled=True,
                origin=Origin.CUSTOMER,
            )
            tx.add(rows[vendor_id])
        row = rows[vendor_id]
        before = (known.get(vendor_id), row.backfilled, row.webhook_at)
        row.facts = replace(call, caller=Caller())
        if call.began_at and call.began_at <= now + CLOCK_SKEW:  # one from the future would outdate all news
            row.at = call.began_at
        row.backfilled = row.backfilled and history_before is not None and row.at < history_before
        row.webhook_at = row.webhook_at or (now if vendor_id in announced else None)
        if (call, row.backfilled, row.webhook_at) != before:
            changed.append(row)
    tx.flush()
    said = {row.id: merged[row.vendor_id].caller for row in changed if not row.erased}
    callers.put(tx, {key: caller for key, caller in said.items() if caller != people.get(key, Caller())})
    interpret(tx, settings, changed, now, unhurried=by_webhook, triage_at=triage_at)
    return rows


def interpret(
    tx: Session,
    settings: Settings,
    changed: Sequence[StoredCall],
    now: datetime,
    *,
    unhurried: bool = False,
    triage_at: datetime | None = None,
) -> None:
    """Work out whose these calls are and what they prove, and have their lines looked at again."""
    by_line: dict[str | None, list[StoredCall]] = defaultdict(list)
    meant = {row.id: _meaning(row) for row in changed}
    for row in changed:
        row.line = line.id if (line := settings.line_of(row.account, row.facts)) else None
        by_line[row.line].append(row)
    touched = {row.id: row for row in changed}
    for line_id, rows in by_line.items():
        if line := settings.lines.get(line_id or ""):
            for start, end in _periods(rows):
                touched |= {row.id: row for row in _relate(tx, line, start, end)}
    numbers = callers.numbers(tx, touched)
    for row in touched.values():
        _derive(row, is_probe=bool(row.probe_id) or numbers.get(row.id) in settings.probers.values())
        row.triage_at = now if row.line and not row.backfilled else None
    take_vitals(tx, settings, touched.values(), numbers)

    # The details of thousands of old calls rarely change what those calls meant.
    news = [row for row in changed if not row.backfilled or _meaning(row) != meant[row.id]]
    lines, look_at = {row.line for row in news if row.line}, now + GATHER_FOR if unhurried else now
    enqueue_each(tx, Kind.REVIEW_CALLS, lines, look_at)
    enqueue_each(tx, Kind.JUDGE_SILENCE, lines, look_at)
    enqueue_each(tx, Kind.TRIAGE, {row.line for row in touched.values() if row.triage_at}, triage_at or now)
    enqueue_each(tx, Kind.PLAN_PROBE, {row.line for row in news if _is_suspicious(settings, row)}, now)
    for line_id, account in {(row.line, row.account) for row in news if row.account_blocked}:
        concerned = [line_id] if line_id else [line.id for line in settings.lines_on(account)]
        enqueue_each(tx, Kind.REVIEW_CALLS, concerned, now, urgent=True)


def _is_suspicious(settings: Settings, row: StoredCall) -> bool:
    """Whether a probe may be wanted sooner for its sake."""
    line, call = settings.lines.get(row.line or ""), row.facts
    if not (line and call.finished and row.origin is Origin.CUSTOMER) or row.backfilled:
        return False
    return row.proves_life is False or call.ended_in_dead_air(line.caller_patience)


def _meaning(row: StoredCall) -> tuple[object, ...]:
    return row.line, row.proves_life, row.account_blocked


def _periods(rows: Sequence[StoredCall]) -> Iterator[tuple[datetime, datetime]]:
    """Stretches of time that cover the rows, leaving out long gaps between them."""
    start, *later = sorted(row.at for row in rows)
    end = start
    for moment in later:
        if moment - end > timedelta(days=1):
            yield start, end
            start = moment
        end = moment
    yield start, end


def _relate(tx: Session, line: Line, start: datetime, end: datetime) -> Sequence[StoredCall]:
    """Tie the calls of a period to Twilio's log and to our probes. Returns those that this may change."""
    repaired = pairing.pair(tx, line, start, end) if line.telephony else []
    reach = recognition.LATEST
    dialled = probes.dialled_between(tx, line.id, start - reach, end + reach)
    return [*repaired, *(recognition.recognise(tx, line, dialled) if dialled else ())]


def _derive(row: StoredCall, *, is_probe: bool) -> None:
    call = row.facts
    row.origin = Origin.WEB_TEST if call.on_web else Origin.PROBE if is_probe else Origin.CUSTOMER
    rang_in = row.origin is Origin.CUSTOMER and call.direction is not Direction.OUTBOUND
    row.unfetched = row.lacks_details and not row.fetched
    row.fell_back = rang_in and call.fell_back is not None
    row.proves_life = rang_in and not row.fell_back and _proves_life(call, backfilled=row.backfilled)
    row.account_blocked = call.ending is Ending.ACCOUNT_BLOCKED and row.origin is not Origin.PROBE


def _proves_life(call: Call, *, backfilled: bool) -> bool | None:
    if call.turns is not None:
        return call.conversed
    if not (call.detailed or (backfilled and call.finished)):
        return None
    # A carrier's log, or a platform that keeps no transcripts: go by how the call went.
    answered = call.answered_by is not AnsweredBy.NOBODY and call.ending.layer is None
    return answered and call.duration >= SHORTEST_CONVERSATION
