"""The verdict on a finished probe, from the tables in `cases`. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from watchdog.config.settings import Line
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.core.probe import Verdict
from watchdog.core.words import clock_time
from watchdog.probe import cases
from watchdog.probe.cases import Case
from watchdog.probe.clues import Clues
from watchdog.probe.effects import side_effects
from watchdog.probe.evidence import Evidence


def judge(line: Line, evidence: Evidence) -> Verdict:
    clues = Clues(**vars(evidence), line=line)
    taken = cases.GREETING if clues.greeting_only else cases.CONVERSATION
    case = _first_to_fit((*cases.ENDED, *(taken if clues.was_taken else cases.NOT_TAKEN)), clues)
    assert case, "each of these tables ends in a case that always fits"
    seen = _observation(Check.PROBE, case, clues)
    passed = seen.outcome is Outcome.PASS
    told = seen.evidence
    if direct := clues.number != line.public_number:
        told += " It dialled the agent's own number, so forwarding was not tested."
    if effects := side_effects(clues.record):
        told += f" It set off {effects}."
    dead_air = seen.cause in (Cause.MUTE_AGENT, Cause.NO_REPLY)
    by_ear = clues.by_ear if passed else dead_air and clues.lost_on_the_way
    return Verdict(
        replace(seen, evidence=told, skips_forwarding=direct, by_ear=by_ear),
        *clues.timings,
        besides=tuple(_besides(clues)) if passed and not clues.greeting_only else (),
        timed_by_ear=clues.sound is not None,
        greeted=clues.greeted,
        spoilt=case.spoilt,
        arrived=clues.arrived,
    )


def locate(line: Line, public: Verdict, direct: Verdict) -> Observation:
    """A failure at the public number, in the light of a call to the agent's own."""
    seen, other = public.observation, direct.observation
    also = f"{seen.evidence} A call to the agent's own number at {clock_time(other.at, line.timezone)}"
    got_further = (
        other.outcome is Outcome.PASS
        or (direct.arrived and public.arrived is False)
        or (other.cause is Cause.CANNOT_HEAR and seen.cause is Cause.NO_ANSWER)
    )
    if got_further:
        evidence = f"{also} did get through, so the fault is in the forwarding."
        return replace(seen, evidence=evidence, cause=Cause.BROKEN_FORWARDING, layer=Layer.CARRIER)
    if other.outcome is Outcome.FAIL:
        evidence = f"{also} failed too, so the fault is further in than the forwarding."
        return replace(seen, evidence=evidence, cause=other.cause, layer=other.layer)
    return seen


def _besides(clues: Clues) -> Iterator[Observation]:
    if (tool := clues.line.probe.tool) and (case := _first_to_fit(cases.TOOL, clues)):
        yield replace(_observation(Check.PROBE_TOOL, case, clues), subject=tool)
    # A tool that fails explains the wait for it.
    if not clues.tool_failed and (case := _first_to_fit(cases.PACE, clues)):
        yield _observation(Check.PROBE_PACE, case, clues)


def _first_to_fit(table: Sequence[Case], clues: Clues) -> Case | None:
    return next((case for case in table if case.fits(clues)), None)


def _observation(check: Check, case: Case, clues: Clues) -> Observation:
    when = clock_time(clues.dialled_at, clues.line.timezone)
    return Observation(
        check,
        case.outcome,
        clues.dialled_at,
        f"A test call at {when} {case.words.format(c=clues)}",
        case.cause(clues) if callable(case.cause) else case.cause,
        case.layer(clues) if callable(case.layer) else case.layer,
        greeting_only=clues.greeting_only,
    )
