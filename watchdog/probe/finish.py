"""What follows from a verdict: a second call, or an observation."""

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
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, enqueue_each
from watchdog.probe.conversation import SCOPE
from watchdog.probe.effects import side_effects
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
    seen, earlier = verdict.observation, _earlier(tx, probe)
    observations = list(_about_ourselves(probe, seen, earlier, record))
    failed_first = next((each for each in earlier if each.outcome is Outcome.FAIL), None)

    if seen.cause is Cause.CANNOT_BE_REACHED:
        start_probe(tx, context, line, probe.purpose, follows=probe).scripted = True
    elif seen.outcome is Outcome.FAIL and failed_first:
        observations.append(replace(seen, evidence=f"{seen.evidence} The one before it failed too."))
    elif seen.outcome is Outcome.FAIL and _needs_confirming(tx, line, seen):
        start_probe(tx, context, line, Purpose.CONFIRMATION, follows=probe)
    else:
        if failed_first and seen.cause is Cause.CANNOT_PROBE:
            evidence = f"{failed_first.evidence} This is unconfirmed. {seen.evidence}"
            observations.append(replace(failed_first, evidence=evidence))
        observations.append(seen)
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
    if was_waited_for:
        make_room(tx, probe, now)
    for kind in (Kind.JUDGE_SILENCE, Kind.REVIEW_CALLS, Kind.PLAN_PROBE):
        enqueue(tx, kind, probe.line, now)


def _earlier(tx: Session, probe: Probe) -> list[Observation]:
    """The verdicts that led to this probe, latest first."""
    before = tx.get(Probe, probe.follows) if probe.follows else None
    return [before.verdict.observation, *_earlier(tx, before)] if before and before.verdict else []


def _needs_confirming(tx: Session, line: Line, seen: Observation) -> bool:
    outage = incidents.open_on(tx, line.id).get(Concern.ANSWERING)
    known = outage is not None and any(symptom.cause is seen.cause for symptom in outage.symptoms)
    return not (known or seen.cause is Cause.ACCOUNT_BLOCKED or would_be_diverted(tx, line, seen))


def _about_ourselves(
    probe: Probe, seen: Observation, earlier: list[Observation], record: Call | None
) -> Iterator[Observation]:
    """What the probe showed of our own set-up, apart from the line."""
    if probe.heard:
        yield passed(Check.PUBLIC_URL, seen.at, "Twilio reached the watchdog.")
    elif seen.outcome is not Outcome.FAIL and earlier and earlier[0].cause is Cause.CANNOT_BE_REACHED:
        yield replace(earlier[0], check=Check.PUBLIC_URL)
    if side_effects(record):
        yield failed(Check.PROBE_EFFECTS, seen.at, seen.evidence, Cause.PROBE_SIDE_EFFECT, Layer.TOOLS)
    elif record and seen.outcome is Outcome.PASS:
        yield passed(Check.PROBE_EFFECTS, seen.at, "The last test call set nothing off.")
