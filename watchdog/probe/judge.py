"""The verdict on a finished probe: first whether it reached the agent, then what was said. No I/O."""

from dataclasses import dataclass, replace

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

PASS, FAIL, UNKNOWN = Outcome.PASS, Outcome.FAIL, Outcome.UNKNOWN


@dataclass(frozen=True)
class _Found:
    outcome: Outcome
    words: str  # what follows "A test call at 09:00"
    cause: Cause | None = None
    layer: Layer | None = None
    by_ear: bool = False


@dataclass(frozen=True)
class _Said:
    greeting: str
    reply: str
    as_expected: bool


def judge(line: Line, evidence: Evidence) -> Verdict:
    said = _said(line, evidence)
    found = _not_reached(line, evidence, said) or (
        _spoken(line, evidence, said) if said else _unheard(line, evidence)
    )
    told = f"A test call at {clock_time(evidence.dialled_at, line.timezone)} {found.words}"
    if direct := evidence.number != line.public_number:
        told += " It dialled the agent's own number, so forwarding was not tested."
    if effects := side_effects(evidence.record):
        told += f" It set off {effects}."
    seen = Observation(Check.PROBE, found.outcome, evidence.dialled_at, told, found.cause, found.layer)
    seen = replace(seen, skips_forwarding=direct, by_ear=found.by_ear)
    return Verdict(seen, *timings(evidence.record))


def _said(line: Line, evidence: Evidence) -> _Said | None:
    """Our own ears come first, since a transcript can show speech that never left the platform."""
    transcribed = agent_words(evidence.record)
    words = transcribed if evidence.heard is None else evidence.heard if evidence.heard[1:] else None
    if words is None:
        return None
    reply = " ".join(words[1:]).strip()
    # Provided that we heard something, either transcriber may be the one that got it right.
    as_expected = bool(reply) and is_expected([reply, *(transcribed or ())[1:]], line.probe)
    return _Said(words[0], reply, as_expected)


def _not_reached(line: Line, evidence: Evidence, said: _Said | None) -> _Found | None:
    record, as_expected = evidence.record, said is not None and said.as_expected
    if record and record.end and record.ending.layer not in (None, Layer.FALLBACK) and not as_expected:
        cause = Cause.ACCOUNT_BLOCKED if record.ending is Ending.ACCOUNT_BLOCKED else Cause.CALL_ERROR
        return _Found(FAIL, f"was ended with {record.end.reason!r}.", cause, record.ending.layer)
    if evidence.fell_back:
        return _Found(FAIL, "was answered by the fallback.", Cause.ON_FALLBACK, Layer.PLATFORM)
    if evidence.pickup is Pickup.CANCELLED:
        return _Found(UNKNOWN, "was cancelled at Twilio before it was answered.", Cause.CANNOT_PROBE)
    if evidence.pickup is not Pickup.ANSWERED:
        return _how_far(evidence, evidence.pickup, Cause.NO_ANSWER)
    if evidence.arrived_at:
        words = f"reached the agent at {evidence.arrived_at}, but the config says {line.agent_number}."
        return _Found(UNKNOWN, words, Cause.WRONG_AGENT_NUMBER)
    if not (evidence.platform_missed_it if line.agent.account else evidence.reached_twilio is False):
        return None
    if as_expected and line.probe.expect:
        return _Found(FAIL, "got the right answer, but it is not in the call log.", Cause.NO_RECORD)
    return _how_far(evidence, "was picked up", Cause.AGENT_NOT_REACHED)


def _how_far(evidence: Evidence, happened: str, otherwise: Cause) -> _Found:
    """Place a call that the agent did not take by the last log that has it."""
    if evidence.record:
        return _Found(FAIL, f"{happened}, although it reached the platform.", otherwise, Layer.PLATFORM)
    if evidence.reached_twilio is False:
        words = f"{happened} and never reached the agent's number at Twilio."
        return _Found(FAIL, words, Cause.BROKEN_FORWARDING, Layer.CARRIER)
    if evidence.platform_missed_it and evidence.reached_twilio:
        words = f"{happened}. It is in Twilio's log but not in the platform's."
        return _Found(FAIL, words, Cause.REFUSED_BEFORE_PLATFORM, Layer.TELEPHONY)
    missed = ", and the platform has no record of it" if evidence.platform_missed_it else ""
    return _Found(FAIL, f"{happened}{missed}.", otherwise)


def _spoken(line: Line, evidence: Evidence, said: _Said) -> _Found:
    layer = Layer.MODELS if evidence.record else None
    unchecked = line.agent.account is not None and evidence.record is None
    if said.as_expected and unchecked and not line.probe.expect:  # any voicemail has words in it
        return _Found(
            UNKNOWN, "got a reply, but the platform's log could not be read.", Cause.CANNOT_READ_CALLS
        )
    if said.as_expected:
        notes = (
            " There was no greeting." * (not said.greeting)
            + " The platform's log could not be read." * unchecked
        )
        return _Found(PASS, f"was answered as expected.{notes}", by_ear=evidence.heard is not None)
    if said.reply:
        wanted = printable(" or ".join(map(repr, line.probe.expect)), 80)
        cause = Cause.WRONG_REPLY if evidence.reached_twilio else Cause.AGENT_NOT_REACHED
        return _Found(FAIL, f'got the reply "{printable(said.reply, 100)}", without {wanted}.', cause, layer)
    words = (
        "was greeted, but its question got no reply" if said.greeting else "was picked up and heard nothing"
    )
    transcribed = agent_words(evidence.record) or ()
    if one_way := any(transcribed[1:] if said.greeting else transcribed):
        words += ", although the platform's transcript shows the agent speaking"
    return _Found(
        FAIL, f"{words}.", Cause.NO_REPLY if said.greeting else Cause.MUTE_AGENT, layer, by_ear=one_way
    )


def _unheard(line: Line, evidence: Evidence) -> _Found:
    if evidence.heard is not None:
        return _Found(
            UNKNOWN, "was answered, but Twilio did not pass on what was said.", Cause.CANNOT_BE_REACHED
        )
    if evidence.dropped:
        return _Found(FAIL, "was picked up and dropped within seconds.", Cause.CALL_ERROR)
    if line.agent.account and not (evidence.record and evidence.record.detailed):
        return _Found(
            UNKNOWN, "was answered, but the platform's record could not be read.", Cause.CANNOT_READ_CALLS
        )
    return _Found(UNKNOWN, "was answered, but there is no transcript to say by what.", Cause.CANNOT_HEAR)
