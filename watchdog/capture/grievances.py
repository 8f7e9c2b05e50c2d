"""How a call let its caller down, if it did. Plain functions of what is known about it."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby

from watchdog.core.backlog import TAKE_MESSAGE, Grievance, Why
from watchdog.core.call import (
    AnsweredBy,
    Call,
    Ending,
    FellBack,
    Onward,
    Speaker,
    ToolOutcome,
    TransferOutcome,
)
from watchdog.core.prose.claims import claims_booking, may_book, promises_call_back, surely_books
from watchdog.core.vitals import TOO_SHORT_TO_BE_SERVED
from watchdog.core.words import printable

_FAILURES = {
    ToolOutcome.FAILED: "failed",
    ToolOutcome.REPORTED_FAILURE: "reported a failure",
    ToolOutcome.NO_RESULT: "never answered",
}


def grievances(
    record: Call | None, leg: Call | None, patience: timedelta, *, in_outage: bool = False
) -> tuple[Grievance, ...]:
    """`record` is the platform's account of the call, and `leg` is Twilio's."""
    reached_staff = _reached_staff(record, leg)
    found = [
        *(_at_twilio(leg, seen=record is not None, in_outage=in_outage) if leg and not reached_staff else ()),
        *(_asked_for(record) if record else ()),
        *(_failures(record, leg, patience) if record and not reached_staff else ()),
    ]
    if len({each.why for each in found}) > 1:  # then it was no idle hang-up
        found = [each for each in found if each.why is not Why.HUNG_UP]
    return tuple(sorted(dict.fromkeys(found), key=lambda each: list(Why).index(each.why)))


def needs_tracing(record: Call | None, leg: Call) -> bool:
    """Whether only the rest of Twilio's log can say if anybody took the call."""
    if leg.onward or leg.fell_back or not leg.finished or leg.answered_by is AnsweredBy.NOBODY:
        return False
    return record is None or (record.detailed and TransferOutcome.UNCONFIRMED in _transfers(record))


def tools_that_worked(call: Call) -> set[str]:
    last = {run.name: run.outcome for run in call.tools if run.outcome is not ToolOutcome.NOT_RUN}
    return {name for name, outcome in last.items() if outcome is ToolOutcome.OK}


def _transfers(record: Call) -> set[TransferOutcome]:
    return {transfer.outcome for transfer in record.transfers}


def _reached_staff(record: Call | None, leg: Call | None) -> bool:
    transfers = _transfers(record) if record else set()
    if TransferOutcome.CONNECTED in transfers or (leg and leg.fell_back is FellBack.STAFF):
        return True
    if leg is None or leg.onward is None or leg.voicemail_id:
        return False
    return leg.onward.connects_a_transfer if transfers else leg.onward is Onward.ANSWERED


def _at_twilio(leg: Call, *, seen: bool, in_outage: bool) -> Iterator[Grievance]:
    if leg.voicemail_id or leg.fell_back is FellBack.VOICEMAIL:
        yield Grievance(Why.VOICEMAIL, "They left a voicemail at the fallback.")
    elif leg.fell_back:
        yield Grievance(Why.MISSED_AT_FALLBACK, "They reached the fallback, and nobody took the call.")
    elif seen:
        return
    elif leg.answered_by is AnsweredBy.NOBODY:
        refused = Grievance(Why.NEVER_ARRIVED, "Twilio could not put the call through.")
        yield _HUNG_UP if leg.ending is Ending.GAVE_UP else refused
    elif leg.onward in (Onward.UNANSWERED, Onward.BRIEFLY):
        yield Grievance(Why.MISSED_AT_FALLBACK, "Staff were rung in place of the agent, and nobody took it.")
    # Something that we cannot see, such as a queue, may well have served a longer call.
    elif leg.onward is Onward.NOWHERE and (in_outage or leg.duration < TOO_SHORT_TO_BE_SERVED):
        yield Grievance(Why.NEVER_ARRIVED, "The call reached Twilio, but neither the agent nor a person.")


_HUNG_UP = Grievance(Why.HUNG_UP, "They hung up while it was ringing.")


def _asked_for(record: Call) -> Iterator[Grievance]:
    tried = (run.name for run in record.tools if run.outcome is not ToolOutcome.NOT_RUN)
    if record.caller.messages or TAKE_MESSAGE in tried:
        yield Grievance(Why.MESSAGE, "They left a message with the agent.")


def _failures(record: Call, leg: Call | None, patience: timedelta) -> Iterator[Grievance]:
    transfers = _transfers(record)
    if record.ending is Ending.TRANSFER_FAILED or transfers == {TransferOutcome.FAILED}:
        yield Grievance(Why.TRANSFER_FAILED, "The transfer to a person failed.")
    elif transfers and leg and leg.onward:
        yield Grievance(Why.TRANSFER_FAILED, "The agent transferred the call, but nobody answered it.")
    elif record.end and record.ending.layer:
        yield Grievance(Why.CALL_FAILED, f"The platform ended the call with {record.end.reason}.")
    elif record.finished and record.answered_by is AnsweredBy.NOBODY:
        never = Grievance(Why.CALL_FAILED, "The call rang, and never connected.")
        yield never if record.ending is Ending.UNCLASSIFIED else _HUNG_UP
    elif record.ended_in_dead_air(patience):
        yield Grievance(Why.DEAD_AIR, "The call ended while they were waiting for the agent to speak.")
    yield from _of_tools(record)
    yield from _of_words(record)


def _of_tools(record: Call) -> Iterator[Grievance]:
    unresolved: dict[str, ToolOutcome] = {}
    for run in record.tools:
        if run.name == TAKE_MESSAGE or not record.is_errand(run):
            continue
        if run.outcome in _FAILURES:
            unresolved[run.name] = run.outcome
        elif run.outcome is ToolOutcome.OK:
            unresolved.pop(run.name, None)
    for name, outcome in unresolved.items():
        yield Grievance(Why.TOOL_FAILED, f"{printable(name, 60)} {_FAILURES[outcome]}.", name)

    runs = zip(record.tools, record.caller.tools, strict=False)
    done = Counter((run.name, asked.arguments) for run, asked in runs if run.outcome is ToolOutcome.OK)
    for name in (name for (name, _), times in done.items() if times > 1 and surely_books(name)):
        yield Grievance(Why.BOOKED_TWICE, f"{printable(name, 60)} succeeded twice with the same details.")


def _of_words(record: Call) -> Iterator[Grievance]:
    by_speaker = groupby(record.caller.transcript or (), key=lambda each: each.speaker)
    said = [" ".join(each.text for each in turn) for speaker, turn in by_speaker if speaker is Speaker.AGENT]
    worked = (run for run in record.tools if run.outcome in (ToolOutcome.OK, ToolOutcome.UNKNOWN))
    if not any(may_book(run.name) for run in worked if not run.built_in) and any(map(claims_booking, said)):
        yield Grievance(Why.NOT_BOOKED, "The agent confirmed a booking, but no booking tool succeeded.")
    if any(map(promises_call_back, said)):
        yield Grievance(Why.PROMISED, "The agent promised a call-back.")
