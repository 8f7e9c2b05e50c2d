"""What follows from a verdict: observations, and perhaps another call."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import Call
from watchdog.core.incident import Concern
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, Outcome, failed, passed, unknown
from watchdog.core.probe import Purpose, Stage, Verdict
from watchdog.incidents import storms
from watchdog.incidents.causes import CASES
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, enqueue_each
from watchdog.probe.conversation import SCOPE
from watchdog.probe.effects import side_effects
from watchdog.probe.judge import locate
from watchdog.probe.recordings import put_away
from watchdog.probe.start import start_probe
from watchdog.probe.target import would_be_diverted
from watchdog.store import incidents, links, probes
from watchdog.store.probes import Probe


def finish(
    tx: Session, context: Context, line: Line, probe: Probe, verdict: Verdict, record: Call | None
) -> None:
    if probe.done_at:
        return
    _close(tx, probe, verdict, context.clock.now())
    earlier = _earlier(tx, probe)
    if probe.purpose is Purpose.DIAGNOSIS:
        observations = list(_sharpened(tx, line, verdict, earlier))
    else:
        observations = [
            *_about_ourselves(probe, verdict.observation, earlier, record),
            *_of_answering(tx, context, line, probe, verdict, earlier),
            *_of_the_rest(tx, context, line, probe, verdict, earlier),
        ]
    for observation in observations:
        observe(tx, context, line, observation)


def give_up(tx: Session, context: Context, line: Line, probe: Probe, why: str) -> None:
    """Our own trouble, which says nothing about the line."""
    evidence = f"A test call could not be {'followed' if probe.dialled_at else 'placed'}. {why}"
    seen = unknown(Check.PROBE, context.clock.now(), evidence, Cause.CANNOT_PROBE)
    finish(tx, context, line, probe, Verdict(seen), record=None)


def abandon(tx: Session, probe: Probe, now: datetime) -> None:
    """Drop a probe that is no longer wanted, or no longer allowed."""
    _close(tx, probe, None, now)
    if probe.dialled_at is None:
        tx.delete(probe)


def make_room(tx: Session, probe: Probe, now: datetime) -> None:
    """This probe is off the agent's lines, so those that wait may dial."""
    enqueue_each(tx, Kind.STEP_PROBE, probes.next_in_queue(tx, probe.crowd), now, peer=probe.account or "")


def _close(tx: Session, probe: Probe, verdict: Verdict | None, now: datetime) -> None:
    was_waited_for = probe.stage is not Stage.ENDED
    probe.stage, probe.verdict, probe.done_at = Stage.DONE, verdict, now
    links.revoke(tx, SCOPE, str(probe.id))
    put_away(tx, probe, now, keep_a_copy=verdict is not None and verdict.worst.outcome is not Outcome.PASS)
    if was_waited_for:
        make_room(tx, probe, now)
    for kind in (Kind.JUDGE_SILENCE, Kind.REVIEW_CALLS, Kind.PLAN_PROBE):
        enqueue(tx, kind, probe.line, now)


def _earlier(tx: Session, probe: Probe) -> list[Verdict]:
    """The verdicts that led to this probe, latest first."""
    before = tx.get(Probe, probe.follows) if probe.follows else None
    return [before.verdict, *_earlier(tx, before)] if before and before.verdict else []


def _of_answering(
    tx: Session, context: Context, line: Line, probe: Probe, verdict: Verdict, earlier: list[Verdict]
) -> Iterator[Observation]:
    seen = verdict.observation
    failed_first = next(
        (each.observation for each in earlier if each.observation.outcome is Outcome.FAIL), None
    )
    if seen.cause is Cause.CANNOT_BE_REACHED:
        start_probe(tx, context, line, probe.purpose, follows=probe).scripted = True
    elif verdict.spoilt and (probe.greeting_only or not any(each.spoilt for each in earlier[:1])):
        # Taking turns would take the same pause in the greeting for its end.
        start_probe(tx, context, line, Purpose.CONFIRMATION, follows=probe).scripted = not probe.greeting_only
    elif seen.outcome is not Outcome.FAIL:
        if failed_first and seen.cause is Cause.CANNOT_PROBE:
            yield replace(
                failed_first, evidence=f"{failed_first.evidence} This is unconfirmed. {seen.evidence}"
            )
        yield seen
    elif failed_first:
        yield _with_audio(line, probe, _confirmed(seen))
        if _may_be_the_forwarding(line, verdict) and _may_call_again(tx, context, line, seen):
            start_probe(tx, context, line, Purpose.DIAGNOSIS, follows=probe)
    elif located := _as_last_located(tx, line, verdict):
        yield _with_audio(line, probe, located)
    elif (
        _is_known(tx, line, seen)
        or seen.cause is Cause.ACCOUNT_BLOCKED
        or not _may_call_again(tx, context, line, seen)
    ):
        yield _with_audio(line, probe, seen)
    else:
        start_probe(tx, context, line, Purpose.CONFIRMATION, follows=probe)


def _of_the_rest(
    tx: Session, context: Context, line: Line, probe: Probe, verdict: Verdict, earlier: list[Verdict]
) -> Iterator[Observation]:
    """Its pace and its tool, each of which must fail twice by itself."""
    suspected = {seen.check for each in earlier for seen in each.besides if seen.outcome is Outcome.FAIL}
    for seen in verdict.besides:
        if seen.outcome is Outcome.PASS:
            yield seen
        elif seen.check in suspected:
            yield _with_audio(line, probe, _confirmed(seen))
        elif _is_known(tx, line, seen):
            yield _with_audio(line, probe, seen)
        elif not suspected:  # or the two could keep each other's calls going
            start_probe(tx, context, line, Purpose.CONFIRMATION, follows=probe)


def _may_call_again(tx: Session, context: Context, line: Line, seen: Observation) -> bool:
    """Not if that would ring staff, nor if the vendor's other lines have already made the case."""
    in_storm = storms.is_raging(tx, context.settings, line, seen, context.clock.now())
    return not (in_storm or would_be_diverted(tx, line, seen))


def _confirmed(seen: Observation) -> Observation:
    return replace(seen, evidence=f"{seen.evidence} The one before it failed too.")


def _with_audio(line: Line, probe: Probe, seen: Observation) -> Observation:
    hint = f" `watchdog probe {line.id} --save-audio FILE` has its recording."
    return replace(seen, evidence=seen.evidence + hint) if probe.hearing else seen


def _is_known(tx: Session, line: Line, seen: Observation) -> bool:
    assert seen.cause
    incident = incidents.open_on(tx, line.id, seen.subject).get(CASES[seen.cause].concern)
    return incident is not None and any(symptom.cause is seen.cause for symptom in incident.symptoms)


def _may_be_the_forwarding(line: Line, verdict: Verdict) -> bool:
    seen = verdict.observation
    is_unplaced = not verdict.arrived and seen.cause is not Cause.NO_RECORD
    return line.is_forwarded and not seen.skips_forwarding and is_unplaced


def _sharpened(tx: Session, line: Line, direct: Verdict, earlier: list[Verdict]) -> Iterator[Observation]:
    """A call to the agent's own number only ever places the outage that it was made for."""
    if earlier and _is_known(tx, line, earlier[0].observation):
        located = locate(line, replace(earlier[0], observation=_confirmed(earlier[0].observation)), direct)
        yield replace(located, at=direct.observation.at)


def _as_last_located(tx: Session, line: Line, verdict: Verdict) -> Observation | None:
    """While an outage stays the same, so does what the call to the agent's own number showed."""
    outage = incidents.open_on(tx, line.id).get(Concern.ANSWERING)
    direct = probes.latest_diagnosis(tx, line.id, outage.opened_at) if outage else None
    if not (direct and direct.verdict and _may_be_the_forwarding(line, verdict)):
        return None
    is_same = any(each.observation.cause is verdict.observation.cause for each in _earlier(tx, direct)[:1])
    return locate(line, verdict, direct.verdict) if is_same else None


def _about_ourselves(
    probe: Probe, seen: Observation, earlier: list[Verdict], record: Call | None
) -> Iterator[Observation]:
    """What the probe showed of our own set-up, apart from the line."""
    before = earlier[0].observation if earlier else None
    if probe.heard:
        yield passed(Check.PUBLIC_URL, seen.at, "Twilio reached the watchdog.")
    elif seen.outcome is not Outcome.FAIL and before and before.cause is Cause.CANNOT_BE_REACHED:
        yield replace(before, check=Check.PUBLIC_URL)
    if side_effects(record):
        yield failed(Check.PROBE_EFFECTS, seen.at, seen.evidence, Cause.PROBE_SIDE_EFFECT, Layer.TOOLS)
    elif record and seen.outcome is Outcome.PASS and not probe.greeting_only:
        yield passed(Check.PROBE_EFFECTS, seen.at, "The last test call set nothing off.")
