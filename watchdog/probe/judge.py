"""The verdict on a finished probe. A plain function of the evidence."""

from dataclasses import dataclass

from watchdog.config.settings import Line
from watchdog.core.call import Ending
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.core.probe import Pickup, Verdict
from watchdog.core.words import clock_time, printable
from watchdog.probe.effects import side_effects
from watchdog.probe.evidence import Evidence
from watchdog.probe.replies import is_expected
from watchdog.probe.transcript import agent_words, timings

DROPPED_WITHIN_SECONDS = 12  # our script lasts over thirty, and asks its question at ten


@dataclass(frozen=True)
class _Finding:
    outcome: Outcome
    words: str  # what follows "A test call at 09:00"
    cause: Cause | None = None
    layer: Layer | None = None


def judge(line: Line, evidence: Evidence) -> Verdict:
    found, direct = _find(line, evidence), evidence.number != line.public_number
    told = f"A test call at {clock_time(evidence.dialled_at, line.timezone)} {found.words}"
    if direct:
        told += " It dialled the agent's own number, so forwarding was not tested."
    if effects := side_effects(evidence.record):
        told += f" It set off {effects}."
    seen = Observation(
        Check.PROBE, found.outcome, evidence.dialled_at, told, found.cause, found.layer, direct
    )
    return Verdict(seen, *timings(evidence.record))


def _find(line: Line, evidence: Evidence) -> _Finding:
    record, heard = evidence.record, evidence.heard
    transcribed = agent_words(record)
    # What we heard is what a caller would have: a transcript can show speech that never left the platform.
    greeting, *replies = (transcribed if heard is None else heard) or ("",)
    replied = any(replies)
    answered_well = replied and (
        is_expected(replies, line.probe) or is_expected((transcribed or ())[1:], line.probe)
    )
    unseen = evidence.platform_missed_it or (not line.agent.account and evidence.reached_twilio is False)

    if record and record.end and record.ending.layer not in (None, Layer.FALLBACK) and not answered_well:
        cause = Cause.ACCOUNT_BLOCKED if record.ending is Ending.ACCOUNT_BLOCKED else Cause.CALL_ERROR
        return _Finding(Outcome.FAIL, f"was ended with {record.end.reason!r}.", cause, record.ending.layer)
    if evidence.pickup is Pickup.CANCELLED:
        return _Finding(
            Outcome.UNKNOWN, "was cancelled at Twilio before it was answered.", Cause.CANNOT_PROBE
        )
    if evidence.pickup is not Pickup.ANSWERED:
        return _lost(evidence, evidence.pickup, Cause.NO_ANSWER)
    if unseen and answered_well and line.probe.expect:
        return _Finding(Outcome.FAIL, "got the right answer, but it is not in the call log.", Cause.NO_RECORD)
    if unseen:
        return _lost(evidence, "was picked up", Cause.AGENT_NOT_REACHED)
    if heard is not None and len(heard) < 2:
        return _Finding(
            Outcome.UNKNOWN,
            "was answered, but Twilio did not pass on what was said.",
            Cause.CANNOT_BE_REACHED,
        )
    if heard is None and transcribed is None:
        return _unheard(line, evidence)

    if answered_well:
        if line.agent.account and record is None and not line.probe.expect:
            return _unheard(line, evidence)  # any voicemail has words in it
        notes = "" if greeting else " There was no greeting."
        notes += " The platform's log could not be checked." if line.agent.account and record is None else ""
        return _Finding(Outcome.PASS, f"was answered as expected.{notes}")
    if replied:
        cause, layer = (
            (Cause.WRONG_REPLY, Layer.MODELS)
            if record or evidence.reached_twilio
            else (Cause.AGENT_NOT_REACHED, None)
        )
        wanted = " or ".join(map(repr, line.probe.expect))
        return _Finding(
            Outcome.FAIL,
            f'got the reply "{printable(" ".join(replies), 100)}", without {printable(wanted, 80)}.',
            cause,
            layer,
        )
    layer = Layer.MODELS if record else None
    if greeting:
        return _Finding(Outcome.FAIL, "was greeted, but its question got no reply.", Cause.NO_REPLY, layer)
    contrast = (
        ", although the platform's transcript shows the agent speaking" if any(transcribed or ()) else ""
    )
    return _Finding(Outcome.FAIL, f"was picked up and heard nothing{contrast}.", Cause.MUTE_AGENT, layer)


def _lost(evidence: Evidence, happened: str, otherwise: Cause) -> _Finding:
    """Place a call that the agent did not take by how far it got."""
    if evidence.record:
        return _Finding(
            Outcome.FAIL, f"{happened}, although it reached the platform.", otherwise, Layer.PLATFORM
        )
    if evidence.reached_twilio is False:
        words = f"{happened} and never reached the agent's number at Twilio."
        return _Finding(Outcome.FAIL, words, Cause.BROKEN_FORWARDING, Layer.CARRIER)
    if evidence.platform_missed_it and evidence.reached_twilio:
        words = f"{happened}. It is in Twilio's log but not in the platform's."
        return _Finding(Outcome.FAIL, words, Cause.REFUSED_BEFORE_PLATFORM, Layer.TELEPHONY)
    missed = ", and the platform has no record of it" if evidence.platform_missed_it else ""
    return _Finding(Outcome.FAIL, f"{happened}{missed}.", otherwise)


def _unheard(line: Line, evidence: Evidence) -> _Finding:
    if evidence.heard is None and evidence.seconds is not None and evidence.seconds < DROPPED_WITHIN_SECONDS:
        return _Finding(
            Outcome.FAIL, f"was picked up and dropped after {evidence.seconds} s.", Cause.CALL_ERROR
        )
    if line.agent.account and not (evidence.record and evidence.record.detailed):
        words = "was answered, but the platform's record of it could not be read."
        return _Finding(Outcome.UNKNOWN, words, Cause.CANNOT_READ_CALLS)
    return _Finding(
        Outcome.UNKNOWN, "was answered, but there is no transcript to say by what.", Cause.CANNOT_HEAR
    )
