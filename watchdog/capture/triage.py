"""Look at each call of which there is news, and bring the backlog and the relay up to date with it."""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.capture import entries
from watchdog.capture.at_twilio import keep_voicemail
from watchdog.capture.grievances import grievances, needs_tracing
from watchdog.capture.loose_messages import loose_messages
from watchdog.capture.particulars import particulars
from watchdog.capture.relay import expect_events
from watchdog.config.settings import Line
from watchdog.core.call import Call, Caller, Direction, FellBack, Origin
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import callers, calls, events, forgetting, incidents, polls
from watchdog.store.backlog import Miss
from watchdog.store.calls import StoredCall

BATCH = 20
LISTED_WITHIN = timedelta(minutes=2)  # of its end, by the platform
LONGEST_AT_FALLBACK = timedelta(minutes=10)  # for ringing and voicemail, when Twilio's log does not say
LOOK_AGAIN = timedelta(minutes=1)


@per_line
def triage(context: Context, line: Line) -> datetime | None:
    with context.db.write() as tx:
        now = context.clock.now()
        for row in calls.to_triage(tx, line.id, now, BATCH):
            row.triage_at = None if _triage(tx, context, line, row) else now + LOOK_AGAIN
        return calls.next_triage_at(tx, line.id)


def _triage(tx: Session, context: Context, line: Line, row: StoredCall) -> bool:
    """False where the passing of time alone may change the answer."""
    now, whole = context.clock.now(), tx.get_one(StoredCall, row.part_of) if row.part_of else row
    is_twilios = whole.account in context.vendors.twilios
    leg_row = whole if is_twilios else calls.parts_of(tx, [whole.id]).get(whole.id)
    rows = [whole, leg_row] if leg_row and not is_twilios else [whole]
    if not is_twilios:
        expect_events(tx, context, whole)

    if len({each.erased for each in rows}) > 1:  # its other record has come since
        forgetting.erase(tx, rows, [event.id for each in rows for event in events.of_call(tx, each.id)])
    ids = [each.id for each in rows]
    people = callers.of_calls(tx, ids)
    numbers = [people[each].number for each in ids if each in people]
    number = next((each for each in numbers if each and each not in line.own_numbers), None)
    if not all(map(_is_a_customers, rows)) or set(numbers) & set(line.ignore_callers):
        entries.withdraw(tx, ids)
        return True

    caller = people.get(whole.id, Caller())
    record, leg = (
        None if is_twilios else replace(whole.facts, caller=caller),
        leg_row.facts if leg_row else None,
    )
    if leg_row and leg and line.agent.account and needs_tracing(record, leg):
        if record is None and not _platform_would_know(tx, line, line.agent.account, leg_row):
            return False
        enqueue(tx, Kind.TRACE_CALL, leg_row.id, _end_of(leg_row) + LISTED_WITHIN, peer=leg_row.account)

    in_outage = is_twilios and any(
        start <= whole.at <= (end or now) for start, end in incidents.outages(tx, line.id, whole.at)
    )
    settled = _is_settled(leg, since_start=now - whole.at)
    if found := grievances(record, leg, in_outage=in_outage):
        miss = Miss(
            call_id=whole.id,
            at=whole.at,
            grievances=found,
            particulars=particulars(caller, line.country, line.own_numbers),
            messages=len({each.arguments for each in caller.messages}) + bool(leg and leg.voicemail_id),
            settled=settled,
            voicemail_id=keep_voicemail(tx, leg_row, now) if leg_row else None,
        )
        loose = loose_messages(tx, whole, caller)
        entries.enter(tx, line, number, miss, replaces=[*ids, *(each.id for each in loose)], now=now)
        for each in loose:
            each.backfilled = True  # history, which is never listed again
        enqueue(tx, Kind.TELL_OWNER, line.id, now)
    else:
        entries.withdraw(tx, ids)
    if number and (found or whole.facts.tools):
        entries.close_if_put_right(tx, line, number, now)
    return settled


def _is_a_customers(row: StoredCall) -> bool:
    rang_in = row.origin is Origin.CUSTOMER and row.facts.direction is not Direction.OUTBOUND
    return rang_in and not (row.backfilled or row.erased)


def _is_settled(leg: Call | None, since_start: timedelta) -> bool:
    is_at_the_desk = leg and leg.fell_back in (FellBack.REACHED, FellBack.UNANSWERED) and not leg.finished
    return not is_at_the_desk or since_start >= LONGEST_AT_FALLBACK


def _platform_would_know(tx: Session, line: Line, account: str, leg: StoredCall) -> bool:
    """A log that is behind, or cannot be read, does not show that the platform never saw a call."""
    synced_at, end = polls.synced_at(tx, account), _end_of(leg)
    if synced_at is None or synced_at < end + LISTED_WITHIN:
        return False
    return not calls.any_unfetched(tx, line.id, account, leg.at - LISTED_WITHIN, end)


def _end_of(row: StoredCall) -> datetime:
    return row.at + row.facts.duration
