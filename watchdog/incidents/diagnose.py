"""What a line's observations add up to. Plain functions: no store, no clock."""

from collections.abc import Sequence
from datetime import timedelta

from watchdog.core.incident import Concern, Diagnosis
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.incidents.causes import CASES

BLIND_AFTER = timedelta(minutes=15)
_UNANSWERED = (Cause.NO_ANSWER, Cause.BROKEN_FORWARDING, Cause.REFUSED_BEFORE_PLATFORM, Cause.CALL_ERROR)


def diagnose(symptoms: Sequence[Observation]) -> Diagnosis:
    """Name the cause, the layer and the severity, from the most telling symptom."""
    ranked = sorted(symptoms, key=lambda symptom: list(CASES).index(_cause(symptom)))
    cause = _cause(ranked[0])
    case = CASES[cause]
    evidence = " ".join(symptom.evidence for symptom in ranked)
    return Diagnosis(
        cause, ranked[0].layer, case.severity, case.summary, evidence, case.callers_hear, case.next_step
    )


def symptoms_after(
    symptoms: Sequence[Observation], concern: Concern, seen: Observation, lasted: timedelta
) -> tuple[Observation, ...]:
    """A concern's symptoms after an observation whose outcome has held for `lasted`. None is recovery."""
    left = tuple(symptom for symptom in symptoms if not _disproves(seen, symptom))
    counts = seen.outcome is Outcome.FAIL or (seen.outcome is Outcome.UNKNOWN and lasted >= BLIND_AFTER)
    if counts and CASES[_cause(seen)].concern is concern:
        return (*(symptom for symptom in left if not _same_test(symptom, seen)), seen)
    # An outage explains the silence that came with it, so its end need not wait for the next caller.
    outage_ended = len(left) < len(symptoms) and all(symptom.check is Check.SILENCE for symptom in left)
    return () if outage_ended else left


def _disproves(seen: Observation, symptom: Observation) -> bool:
    if symptom.outcome is Outcome.UNKNOWN:  # any verdict, even a bad one, shows that we can see again
        return seen.check is symptom.check and seen.outcome is not Outcome.UNKNOWN
    if seen.at <= symptom.at:
        return False
    may_be_forwarding = not symptom.skips_forwarding and symptom.layer in (None, Layer.CARRIER)
    if seen.skips_forwarding and may_be_forwarding:
        return False
    if (
        seen.cause is Cause.CANNOT_HEAR
    ):  # on a line that we cannot hear, being answered is all the proof there is
        return symptom.check is seen.check and symptom.cause in _UNANSWERED
    return seen.outcome is Outcome.PASS and seen.check in (symptom.check, *CASES[_cause(symptom)].cleared_by)


def _same_test(one: Observation, other: Observation) -> bool:
    return (one.check, one.skips_forwarding) == (other.check, other.skips_forwarding)


def _cause(observation: Observation) -> Cause:
    assert observation.cause, "only a pass has no cause"
    return observation.cause
