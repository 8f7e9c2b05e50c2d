"""Look at each call of which there is news, and bring the backlog and the relay up to date with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.capture import entries
from watchdog.capture.at_twilio import keep_voicemail
from watchdog.capture.grievances import grievances, needs_tracing
from watchdog.capture.loose_messages import loose_messages
from watchdog.capture.particulars import particulars
from watchdog.capture.relay import expect_events
from watchdog.config.settings import Line
from watchdog.core.call import Call, Caller, Direction, FellBack, Origin, TransferOutcome
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import backlog, callers, calls, events, forgetting, incidents, polls
from watchdog.store.backlog import Miss
from watchdog.store.calls import StoredCall

BATCH = 50
LISTED_WITHIN = timedelta(minutes=2)  # of its end, by the platform
LONGEST_DOUBT = timedelta(minutes=10)  # over whether staff took a call, before its owner is told anyway
LOOK_AGAIN = timedelta(minutes=1)


@per_line
def triage(context: Context, line: Line) -> datetime | None:
    with context.db.write() as tx:
        now = context.clock.now()
        rows = calls.to_triage(tx, line.id, now, BATCH)
        for row, call in zip(rows, _Whole.of_each(tx, context, rows), strict=True):
            row.triage_at = None if _triage(tx, context, line, call) else now + LOOK_AGAIN
        return calls.next_triage_at(tx, line.id)


@dataclass(frozen=True)
class _Whole:
    """One call, from both sides."""

    main: StoredCall  # the platform's row, if it has one
    leg_row: StoredCall | None  # Twilio's
    caller: Caller
    numbers: list[str]  # as each side saw the caller
    was_listed: bool

    @classmethod
    def of_each(cls, tx: Session, context: Context, rows: Sequence[StoredCall]) -> Iterator["_Whole"]:
        mains = [tx.get_one(StoredCall, row.part_of) if row.part_of else row for row in rows]
        legs = calls.parts_of(tx, [main.id for main in mains])
        ids = [row.id for row in (*mains, *legs.values())]
        people, listed = callers.of_calls(tx, ids), {miss.call_id for miss in backlog.misses(tx, ids)}
        for main in mains:
            leg = main if main.account in context.vendors.twilios else legs.get(main.id)
            own = [each.id for each in (main, leg) if each]
            numbers = filter(None, (people[each].number for each in own if each in people))
            yield cls(main, leg, people.get(main.id, Caller()), list(numbers), not listed.isdisjoint(own))

    @property
    def rows(self) -> list[StoredCall]:
        return [self.main, self.leg_row] if self.leg_row and self.leg_row is not self.main else [self.main]

    @property
    def ids(self) -> list[int]:
        return [row.id for row in self.rows]

    @property
    def record(self) -> Call | None:
        return None if self.main is self.leg_row else replace(self.main.facts, caller=self.caller)

    @property
    def leg(self) -> Call | None:
        return self.leg_row.facts if self.leg_row else None


def _triage(tx: Session, context: Context, line: Line, call: _Whole) -> bool:
    """False where the passing of time alone may change the answer."""
    if len({row.erased for row in call.rows}) > 1:  # its other record has come since
        forgetting.erase(
            tx, call.rows, [event.id for row in call.rows for event in events.of_call(tx, row.id)]
        )
    expect_events(tx, context, call.main)
    if not all(map(_is_a_customers, call.rows)) or set(call.numbers) & set(line.ignore_callers):
        if call.was_listed:
            backlog.withdraw(tx, call.ids)
        return True
    if (leg := call.leg_row) and line.agent.account and needs_tracing(call.record, leg.facts):
        if leg is call.main and not _platform_would_know(tx, line, line.agent.account, leg):
            return False
        enqueue(tx, Kind.TRACE_CALL, leg.id, leg.ended_at + LISTED_WITHIN, peer=leg.account)
    return _list(tx, line, call, context.clock.now())


def _list(tx: Session, line: Line, call: _Whole, now: datetime) -> bool:
    record, leg, at = call.record, call.leg, call.main.at
    number = next((each for each in call.numbers if each not in line.own_numbers), None)
    outages = [] if record else incidents.outages(tx, line.id, at)
    in_outage = any(start <= at <= (end or now) for start, end in outages)
    found = grievances(record, leg, line.caller_patience, in_outage=in_outage)
    settled = not (found and _staff_may_yet_answer(line, call)) or now - call.main.ended_at >= LONGEST_DOUBT
    if found:
        miss = Miss(
            call_id=call.main.id,
            at=at,
            grievances=found,
            particulars=particulars(call.caller, line.country, line.own_numbers),
            messages=len({each.arguments for each in call.caller.messages}) + bool(leg and leg.voicemail_id),
            settled=settled,
            voicemail_id=keep_voicemail(tx, call.leg_row, now) if call.leg_row else None,
        )
        loose = loose_messages(tx, call.main, call.caller)
        entries.enter(tx, line, number, miss, replaces=[*call.ids, *(row.id for row in loose)], now=now)
        for row in loose:
            row.is_listable = False
        enqueue(tx, Kind.TELL_OWNER, line.id, now)
    elif call.was_listed:
        backlog.withdraw(tx, call.ids)
    if number and (found or call.main.facts.tools):
        entries.close_if_put_right(tx, line, number, now)
    return settled


def _is_a_customers(row: StoredCall) -> bool:
    rang_in = row.origin is Origin.CUSTOMER and row.facts.direction is not Direction.OUTBOUND
    return rang_in and row.is_listable and not (row.backfilled or row.erased)


def _staff_may_yet_answer(line: Line, call: _Whole) -> bool:
    if (leg := call.leg) and leg.fell_back:
        return leg.fell_back in (FellBack.REACHED, FellBack.UNANSWERED) and not leg.finished
    was_handed_on = any(each.outcome is TransferOutcome.UNCONFIRMED for each in call.main.facts.transfers)
    return was_handed_on and line.telephony is not None and not (leg and leg.onward)


def _platform_would_know(tx: Session, line: Line, account: str, leg: StoredCall) -> bool:
    """A log that is behind, or cannot be read, does not show that the platform never saw a call."""
    synced_at, end = polls.synced_at(tx, account), leg.ended_at
    if synced_at is None or synced_at < end + LISTED_WITHIN:
        return False
    return not calls.any_unfetched(tx, line.id, account, leg.at - LISTED_WITHIN, end)
