"""What a line's observations add up to. Plain functions: no store, no clock."""

from collections.abc import Sequence
from datetime import timedelta

from watchdog.core.incident import Concern, Diagnosis, Severity
from watchdog.core.layer import Layer
from watchdog.core.observation import QUIETNESS, Cause, Check, Observation, Outcome
from watchdog.incidents.causes import CASES, Case

BLIND_AFTER = timedelta(minutes=15)
_PLATFORM_LOG = (Check.PLATFORM_LOG, Cause.CANNOT_READ_CALLS)


def diagnose(symptoms: Sequence[Observation]) -> Diagnosis:
    """Name the cause, the layer and the severity, from the most telling symptom."""
    ranked = sorted(symptoms, key=_how_telling)
    cause, layer, case = _cause(ranked[0]), ranked[0].layer, _case(ranked[0])
    evidence = " ".join(symptom.evidence for symptom in ranked)
    summary = case.summary.format(subject=ranked[0].subject)
    return Diagnosis(cause, layer, case.severity, summary, evidence, case.callers_hear, case.next_step)


def _how_telling(symptom: Observation) -> tuple[int, bool, bool]:
    """Of two that name one cause, a probe's layer is the better founded: it has read Twilio's alerts too."""
    return list(CASES).index(_cause(symptom)), symptom.layer is None, symptom.check is not Check.PROBE


def explains(outage: Diagnosis, seen: Observation) -> bool:
    """Whether this trouble of our own is only another side of the outage that people have been told of."""
    if seen.cause is Cause.CANNOT_PROBE:
        return outage.cause is Cause.ACCOUNT_SUSPENDED
    is_the_platforms_api = _blind_spot(seen) == _PLATFORM_LOG or seen.check is Check.CALL_DETAILS
    return is_the_platforms_api and (outage.layer, outage.severity) == (Layer.PLATFORM, Severity.DOWN)


def is_worse(before: Sequence[Observation], after: Sequence[Observation]) -> bool:
    """Whether those who were told of the old symptoms must be told of the new."""
    if _case(after[0]).concern is Concern.BYPASS:  # each observation is a reminder
        return True
    if _case(after[0]).concern is Concern.BLINDNESS:  # a small blind spot must not hide a large one
        return not set(map(_blind_spot, after)) <= set(map(_blind_spot, before))
    return (diagnose(before).severity, diagnose(after).severity) == (Severity.DEGRADED, Severity.DOWN)


def symptoms_after(
    symptoms: Sequence[Observation], concern: Concern, seen: Observation, lasted: timedelta
) -> tuple[Observation, ...]:
    """A concern's symptoms after an observation whose outcome has held for `lasted`. None is recovery."""
    left = tuple(symptom for symptom in symptoms if not _disproves(seen, symptom))
    counts = seen.outcome is Outcome.FAIL or (seen.outcome is Outcome.UNKNOWN and lasted >= BLIND_AFTER)
    if counts and _case(seen).concern is concern:
        return (*(symptom for symptom in left if not _replaces(seen, symptom)), seen)
    # An outage explains the silence and the failed calls that came with it, so its end need not wait for
    # the next callers.
    outage_ended = any(is_down(symptom) for symptom in symptoms if symptom not in left)
    return () if outage_ended and all(map(_comes_with_any_outage, left)) else left


def _comes_with_any_outage(symptom: Observation) -> bool:
    return symptom.check in QUIETNESS or (symptom.check is Check.FAILURES and is_down(symptom))


def is_down(symptom: Observation) -> bool:
    return _case(symptom).severity is Severity.DOWN


def _disproves(seen: Observation, symptom: Observation) -> bool:
    if symptom.outcome is Outcome.UNKNOWN:  # any verdict, even a bad one, shows that we can see again
        return seen.check in (symptom.check, _blind_spot(symptom)[0]) and seen.outcome is not Outcome.UNKNOWN
    if symptom.check is Check.FAILURES and seen.check is not Check.FAILURES:
        return False  # real calls can go on failing while a probe, or the odd caller, gets through
    may_be_forwarding = not symptom.skips_forwarding and symptom.layer in (None, Layer.CARRIER)
    if seen.at <= symptom.at or (seen.skips_forwarding and may_be_forwarding):
        return False
    if (symptom.by_ear and not seen.by_ear) or (seen.greeting_only and _case(symptom).after_greeting):
        return False
    if seen.cause is Cause.CANNOT_HEAR:
        return _case(symptom).unanswered
    return seen.outcome is Outcome.PASS and seen.check in (symptom.check, *_case(symptom).cleared_by)


def _blind_spot(symptom: Observation) -> tuple[Check, Cause | None]:
    """A probe that cannot be judged for want of the platform's log is no second one."""
    spot = (symptom.check, symptom.cause)
    return _PLATFORM_LOG if spot == (Check.PROBE, Cause.CANNOT_READ_CALLS) else spot


def _replaces(seen: Observation, symptom: Observation) -> bool:
    same_test = (seen.check, seen.skips_forwarding) == (symptom.check, symptom.skips_forwarding)
    return same_test and (seen.by_ear or not symptom.by_ear)


def _case(observation: Observation) -> Case:
    return CASES[_cause(observation)]


def _cause(observation: Observation) -> Cause:
    assert observation.cause, "only a pass has no cause"
    return observation.cause
