"""What one customer's call shows about its line: readings to judge the line by, and errors to log."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum

from watchdog.core.backlog import TAKE_MESSAGE
from watchdog.core.call import (
    AnsweredBy,
    Call,
    Caller,
    Ending,
    Onward,
    ToolOutcome,
    ToolRun,
    TransferOutcome,
)
from watchdog.core.error_log import ErrorKind, Mishap, Path, step_name
from watchdog.core.words import seconds

TOO_SHORT_TO_BE_SERVED = timedelta(seconds=30)
HUNG_MS = 5000  # a tool that the caller gave less time may only have been cut short by their hanging up


class Topic(StrEnum):
    CALL = "call"
    TRANSFER = "transfer"
    TOOL = "tool"
    MODEL = "model"
    VOICE = "voice"
    WAIT = "wait"
    LENGTH = "length"


class Mark(StrEnum):
    GOOD = "good"
    UNKNOWN = "unknown"  # the rest of the call's record has yet to come
    FAILED = "failed"
    REPORTED = "reported"  # by the tool's reply alone
    REFUSED = "refused"  # between Twilio and the platform
    TELEPHONY = "telephony"
    PLATFORM = "platform"
    MODELS = "models"
    NO_REPLY = "no-reply"

    @property
    def is_bad(self) -> bool:
        return self not in (Mark.GOOD, Mark.UNKNOWN)


# Nothing quicker is slow, whatever is usual; and slow is at least this much more than usual.
NOTICEABLE_MS = {Topic.MODEL: 1000, Topic.VOICE: 1000, Topic.TOOL: 3000, Topic.WAIT: 3000}


@dataclass(frozen=True)
class Vital:
    topic: Topic
    mark: Mark = Mark.GOOD
    ms: int | None = None
    subject: str = ""  # the tool

    @property
    def is_suspect(self) -> bool:
        return self.mark.is_bad or (
            self.topic in NOTICEABLE_MS and (self.ms or 0) >= NOTICEABLE_MS[self.topic]
        )


def of_record(call: Call, *, proves_life: bool | None, patience: timedelta) -> Iterator[Vital]:
    """From the record that says most about the call. A failure's consequences are not read as more."""
    if call.fell_back or call.ending is Ending.ACCOUNT_BLOCKED:
        return  # each has a check of its own
    tools = list(_tools(call))
    yield from tools
    if failure := _failure(call, patience):
        yield Vital(Topic.CALL, failure)
        return
    if proves_life is not False:
        yield Vital(Topic.CALL, Mark.GOOD if proves_life else Mark.UNKNOWN)
    if transfer := _transfer(call):
        yield Vital(Topic.TRANSFER, transfer)
    times = {Topic.MODEL: call.model_ms, Topic.VOICE: call.voice_ms}
    if transfer is not Mark.FAILED and not any(each.mark.is_bad for each in tools):
        was_answered = call.detailed and call.answered_by is not AnsweredBy.NOBODY
        times |= {Topic.WAIT: call.longest_wait_ms, Topic.LENGTH: call.duration_ms if was_answered else None}
        # An agent that stalls around one tool may do so in too few of all calls to show there.
        if call.longest_wait_ms is not None:
            yield from (Vital(Topic.WAIT, ms=call.longest_wait_ms, subject=each.subject) for each in tools)
    yield from (Vital(topic, ms=ms) for topic, ms in times.items() if ms is not None)


def of_lone_leg(leg: Call, *, backfilled: bool) -> Iterator[Vital]:
    """From a call that is in Twilio's log and, so far, not in the platform's."""
    if leg.fell_back or leg.ending is Ending.GAVE_UP:
        return
    # History is not traced, so there every such call teaches what is usual, as with a menu's hang-ups.
    went_nowhere = backfilled or leg.onward is Onward.NOWHERE
    if leg.ending.layer or (leg.finished and went_nowhere and leg.duration < TOO_SHORT_TO_BE_SERVED):
        yield Vital(Topic.CALL, Mark.REFUSED)
    elif not (backfilled or leg.onward):
        yield Vital(Topic.CALL, Mark.UNKNOWN)


def of_traced_transfer(leg: Call) -> Iterator[Vital]:
    """From Twilio's side of a call that the agent handed on."""
    if leg.onward:
        yield Vital(Topic.TRANSFER, Mark.GOOD if leg.onward.connects_a_transfer else Mark.FAILED)


def has_mishaps(call: Call, vitals: list[Vital], patience: timedelta) -> bool:
    """A quick answer, which spares a healthy call the look at its caller's details."""
    return bool(
        any(each.mark.is_bad for each in vitals)
        or any(run.outcome.is_failure for run in call.tools if call.is_errand(run))
        or call.fell_back
        or call.ending is Ending.ACCOUNT_BLOCKED
        or timedelta(milliseconds=call.longest_wait_ms or 0) >= patience
    )


def mishaps(
    call: Call, caller: Caller, vitals: list[Vital], patience: timedelta
) -> Iterator[tuple[Topic, int, Mishap]]:
    """Each with its topic, and how many milliseconds into the call it came."""
    marks, end_ms = {each.topic: each.mark for each in vitals}, call.duration_ms or 0
    reason = call.end.reason if call.end else ""
    yield from _tool_mishaps(call, caller)
    if call.fell_back:
        yield Topic.CALL, 0, Mishap("call", "The fallback answered in place of the agent.", Path.FALLBACK)
    elif marks.get(Topic.CALL) is Mark.REFUSED:
        yield Topic.CALL, 0, Mishap("telephony", "The call reached Twilio but not the platform.", Path.ENDED)
    elif marks.get(Topic.CALL) is Mark.NO_REPLY:
        yield Topic.CALL, end_ms, Mishap("reply", "The agent never replied.", Path.ENDED, ErrorKind.TIMEOUT)
    elif marks.get(Topic.TRANSFER) is Mark.FAILED:
        path = Path.ENDED if call.onward or call.ending.layer else Path.CARRIED_ON
        yield Topic.TRANSFER, end_ms, Mishap("transfer", "Nobody took the transfer.", path)
    elif call.ending.layer and (Topic.CALL in marks or call.ending is Ending.ACCOUNT_BLOCKED):
        yield Topic.CALL, end_ms, Mishap(call.ending.layer, reason, Path.ENDED)
    elif Topic.WAIT in marks and timedelta(milliseconds=(wait_ms := call.longest_wait_ms or 0)) >= patience:
        path = Path.ENDED if call.ended_in_dead_air(patience) else Path.CARRIED_ON
        text = f"The caller waited {seconds(round(wait_ms, -2))} in silence."
        yield Topic.WAIT, 0, Mishap("reply", text, path, ErrorKind.TIMEOUT)


def _failure(call: Call, patience: timedelta) -> Mark | None:
    if call.ending.layer and call.ending is not Ending.TRANSFER_FAILED:
        return Mark(call.ending.layer)
    waited_for_a_tool = any(map(call.is_errand, call.tools))
    return (
        Mark.NO_REPLY
        if not (call.conversed or waited_for_a_tool) and call.ended_in_dead_air(patience)
        else None
    )


def _transfer(call: Call) -> Mark | None:
    outcomes = {each.outcome for each in call.transfers}
    if TransferOutcome.CONNECTED in outcomes:
        return Mark.GOOD
    if TransferOutcome.UNCONFIRMED in outcomes:
        return None  # Twilio's log may yet say
    return Mark.FAILED if outcomes or call.ending is Ending.TRANSFER_FAILED else None


def _mark(call: Call, run: ToolRun) -> Mark | None:
    if not call.is_errand(run):
        return None
    if run.outcome is ToolOutcome.NO_RESULT:
        waited_ms = HUNG_MS if run.start_ms is None else (call.duration_ms or 0) - run.start_ms
        return Mark.FAILED if waited_ms >= HUNG_MS else None
    marks = {
        ToolOutcome.OK: Mark.GOOD,
        ToolOutcome.FAILED: Mark.FAILED,
        ToolOutcome.REPORTED_FAILURE: Mark.REPORTED,
    }
    return marks.get(run.outcome)


def _tools(call: Call) -> Iterator[Vital]:
    """Each by its last run, so that a retry that worked is a success."""
    last = {step_name(run.name): (mark, run) for run in call.tools if (mark := _mark(call, run))}
    for name, (mark, run) in last.items():
        yield Vital(Topic.TOOL, mark, None if mark.is_bad else run.latency_ms, name)


def _tool_mishaps(call: Call, caller: Caller) -> Iterator[tuple[Topic, int, Mishap]]:
    replies = dict(enumerate(each.result for each in caller.tools))
    last_worked = {run.name: place for place, run in enumerate(call.tools) if run.outcome is ToolOutcome.OK}
    was_transferred = any(each.outcome is not TransferOutcome.FAILED for each in call.transfers)
    for place, run in enumerate(call.tools):
        if not ((mark := _mark(call, run)) and mark.is_bad):
            continue
        path = Path.CARRIED_ON
        if last_worked.get(run.name, -1) > place:
            path = Path.RETRIED
        elif was_transferred or last_worked.get(TAKE_MESSAGE, -1) > place:
            path = Path.HANDED_OVER
        mishap = Mishap(step_name(run.name), replies.get(place) or "It failed, and gave no reason.", path)
        if run.outcome is ToolOutcome.NO_RESULT:
            mishap = replace(mishap, text="It never answered.", stated_kind=ErrorKind.TIMEOUT)
        elif mark is Mark.FAILED and (run.latency_ms or 0) >= HUNG_MS and not mishap.status:
            mishap = replace(mishap, stated_kind=ErrorKind.TIMEOUT)  # platforms seldom say so
        yield Topic.TOOL, run.start_ms or 0, mishap
