"""What a probe's clues mean. In each table the first case that fits decides."""

from collections.abc import Callable
from dataclasses import dataclass

from watchdog.core.call import Ending
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Outcome
from watchdog.core.probe import Pickup
from watchdog.probe.clues import Clues

PASS, FAIL, UNKNOWN = Outcome.PASS, Outcome.FAIL, Outcome.UNKNOWN


@dataclass(frozen=True)
class Case:
    fits: Callable[[Clues], object]
    words: str  # what follows "A test call at 09:00", with the clues as {c}
    outcome: Outcome
    cause: Cause | Callable[[Clues], Cause] | None = None
    layer: Layer | Callable[[Clues], Layer | None] | None = None
    spoilt: bool = False


def _missed(c: Clues) -> Cause:
    return Cause.AGENT_NOT_REACHED if c.answered else Cause.NO_ANSWER


def _wrong(c: Clues) -> Cause:
    """Our own transcriber mishears too often to wake anybody by itself."""
    return Cause.AGENT_NOT_REACHED if c.gathered and not c.reached_twilio else Cause.WRONG_REPLY


def _inner(c: Clues) -> Layer | None:
    return c.inner_layer


# fmt: off

ENDED = (
    Case(lambda c: c.error_layer and c.record and c.record.ending is Ending.ACCOUNT_BLOCKED,
         "was ended with {c.record.end.reason!r}.",
         FAIL, Cause.ACCOUNT_BLOCKED, Layer.PLATFORM),
    Case(lambda c: c.error_layer,
         "was ended with {c.record.end.reason!r}.",
         FAIL, Cause.CALL_ERROR, lambda c: c.error_layer),
    Case(lambda c: c.fell_back,
         "was answered by the fallback.{c.alerted}",
         FAIL, Cause.ON_FALLBACK, lambda c: c.refusing_layer),
    Case(lambda c: c.pickup is Pickup.CANCELLED,
         "was cancelled at Twilio before it was answered.",
         UNKNOWN, Cause.CANNOT_PROBE),
    Case(lambda c: c.answered and c.arrived_at,
         "reached the agent at {c.arrived_at}, but the config says {c.line.agent_number}.",
         UNKNOWN, Cause.WRONG_AGENT_NUMBER),
    Case(lambda c: c.answered and c.unlogged and c.line.probe.expect and c.as_expected and not c.stand_in,
         "got the right answer, but it is not in the call log.",
         FAIL, Cause.NO_RECORD),
)

# The agent did not take it: the last log that has it says how far it got.
NOT_TAKEN = (
    Case(lambda c: c.record,
         "{c.happened}, although it reached the platform.",
         FAIL, _missed, Layer.PLATFORM),
    Case(lambda c: c.reached_twilio is False and c.forwarded,
         "{c.happened} and never reached the agent's number at Twilio.",
         FAIL, Cause.BROKEN_FORWARDING, Layer.CARRIER),
    Case(lambda c: c.reached_twilio is False,
         "{c.happened}, and Twilio has no record of its arriving.",
         FAIL, _missed, Layer.TELEPHONY),
    Case(lambda c: c.reached_twilio and c.platform_went_dark,
         "{c.happened}. It is in Twilio's log, and the platform's API has stopped answering too.{c.alerted}",
         FAIL, lambda c: c.refusal, Layer.PLATFORM),
    Case(lambda c: c.reached_twilio and c.platform_missed_it,
         "{c.happened}. It is in Twilio's log but not in the platform's.{c.alerted}",
         FAIL, lambda c: c.refusal, lambda c: c.refusing_layer),
    Case(lambda c: c.alert,
         "{c.happened}.{c.alerted}",
         FAIL, lambda c: c.refusal, lambda c: c.refusing_layer),
    Case(lambda c: c.platform_missed_it,
         "{c.happened}, and the platform has no record of it.",
         FAIL, _missed),
    Case(lambda c: True,
         "{c.happened}.",
         FAIL, _missed),
)

_DROPPED = Case(lambda c: c.dropped and not c.replied,
         "was picked up and dropped within seconds.",
         FAIL, Cause.CALL_ERROR, lambda c: Layer.PLATFORM if c.record else None)
_UNHEARD = Case(lambda c: not c.greeted and not c.replied and c.lost_on_the_way,
         "was picked up and heard nothing, although the platform's transcript shows the agent speaking."
         " Either its voice failed, or the audio was lost on the way.",
         FAIL, Cause.MUTE_AGENT, Layer.MODELS)

GREETING = (
    _DROPPED,
    _UNHEARD,
    Case(lambda c: c.greeted and c.greeting_is_vouched_for,
         "was greeted by the agent, and hung up without asking anything.",
         PASS),
    Case(lambda c: c.by_ear and not c.greeted,
         "was picked up and heard no greeting.",
         FAIL, Cause.MUTE_AGENT, _inner),
    Case(lambda c: True,
         "was answered, but a greeting alone did not show by what.",
         UNKNOWN, Cause.CANNOT_HEAR, spoilt=True),
)

CONVERSATION = (
    Case(lambda c: c.heard is not None and not c.gathered,
         "was answered, but Twilio did not pass on what was said.",
         UNKNOWN, Cause.CANNOT_BE_REACHED),
    _DROPPED,
    Case(lambda c: c.talked_over and not c.is_content,
         "asked its question before the greeting had ended.",
         UNKNOWN, Cause.CANNOT_PROBE, spoilt=True),
    _UNHEARD,
    Case(lambda c: c.can_tell and not c.greeted and not c.replied,
         "was picked up and heard nothing.",
         FAIL, Cause.MUTE_AGENT, _inner),
    # What went wrong in these two is reported beside it, as TOOL or PACE has it.
    Case(lambda c: c.tool_failed,
         "was answered by the agent.",
         PASS),
    Case(lambda c: c.replied and c.left_in_dead_air and c.is_vouched_for,
         "was answered by the agent.",
         PASS),
    Case(lambda c: not c.replied and c.hung_up,
         "was greeted, and then hung up on.{c.doubt}",
         FAIL, Cause.NO_REPLY, lambda c: Layer.PLATFORM if c.record else None),
    Case(lambda c: not c.replied and c.lost_on_the_way,
         "was greeted, but heard no reply, although the platform's transcript shows the agent speaking.",
         FAIL, Cause.NO_REPLY, Layer.MODELS),
    Case(lambda c: c.can_tell and not c.replied,
         "was greeted, but its question got no reply.{c.doubt}",
         FAIL, Cause.NO_REPLY, _inner),
    Case(lambda c: c.as_expected and (c.line.probe.expect or c.is_vouched_for),
         "was answered as expected.{c.remarks}",
         PASS),
    Case(lambda c: c.reply and c.line.probe.expect,
         "got the reply {c.quoted}.",
         FAIL, _wrong, _inner),
    Case(lambda c: c.line.agent.account and not (c.record and c.record.detailed),
         "was answered, but the platform's record could not be read.",
         UNKNOWN, Cause.CANNOT_READ_CALLS),
    Case(lambda c: True,
         "was answered, but there is no transcript to say by what.",
         UNKNOWN, Cause.CANNOT_HEAR),
)

TOOL = (
    Case(lambda c: c.tool_failed,
         "made the agent call {c.line.probe.tool}, which {c.tool_trouble}.",
         FAIL, Cause.TOOL_FAILING, Layer.TOOLS),
    Case(lambda c: c.tool_run,
         "made the agent call {c.line.probe.tool}, which answered.",
         PASS),
    Case(lambda c: c.record and c.record.detailed and c.record.turns is not None,
         "was answered without a call to {c.line.probe.tool}.",
         FAIL, Cause.TOOL_NOT_CALLED, Layer.TOOLS),
)

PACE = (
    Case(lambda c: c.left_in_dead_air,
         "was asked to wait, and then heard nothing for {c.longest_silence}.",
         FAIL, Cause.SLOW_AGENT, lambda c: c.slow_layer),
    Case(lambda c: c.longest_silence_ms > c.patience_ms,
         "was kept waiting in silence for {c.longest_silence}.",
         FAIL, Cause.SLOW_AGENT, lambda c: c.slow_layer),
    Case(lambda c: c.reply_ms is not None and not c.left_waiting,
         "waited no longer than {c.longest_silence} at a time.",
         PASS),
)

# fmt: on
