"""What follows from a verdict: a second call, or an observation."""

from dataclasses import replace
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.call import Call
from watchdog.core.incident import Concern
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.core.probe import Purpose, Stage, Verdict
from watchdog.incidents.observe import observe
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, enqueue_each
from watchdog.probe.conversation import SCOPE
from watchdog.probe.effects import side_effects
from watchdog.probe.start import start_probe
from watchdog.store import incidents, links, probes
from watchdog.store.probes import Probe


def finish(
    tx: Session,
    settings: Settings,
    line: Line,
    probe: Probe,
    verdict: Verdict,
    record: Call | None,
    now: datetime,
) -> None:
    if probe.done_at:
        return
    _close(tx, probe, verdict, now)
    seen, earlier = verdict.observation, _earlier(tx, probe)
    observations = _about_ourselves(probe, seen, earlier, record)
    failed_first = next((each for each in earlier if each.outcome is Outcome.FAIL), None)

    if seen.cause is Cause.CANNOT_BE_REACHED:
        start_probe(tx, settings, line, probe.purpose, now, follows=probe, scripted=True)
    elif seen.outcome is Outcome.FAIL and failed_first:
        observations.append(replace(seen, evidence=f"{seen.evidence} The one before it failed too."))
    elif seen.outcome is Outcome.FAIL and _needs_confirming(tx, line, seen):
        start_probe(tx, settings, line, Purpose.CONFIRMATION, now, follows=probe)
    else:
        if failed_first and seen.cause is Cause.CANNOT_PROBE:
            evidence = f"{failed_first.evidence} This is unconfirmed. {seen.evidence}"
            observations.append(replace(failed_first, evidence=evidence))
        observations.append(seen)
    for observation in observations:
        observe(tx, settings, line, observation, now)


def give_up(tx: Session, settings: Settings, line: Line, probe: Probe, why: str, now: datetime) -> None:
    """Our own trouble, which says nothing about the line."""
    verb = "followed" if probe.dialled_at else "placed"
    seen = Observation(
        Check.PROBE, Outcome.UNKNOWN, now, f"A test call could not be {verb}. {why}", Cause.CANNOT_PROBE
    )
    finish(tx, settings, line, probe, Verdict(seen), None, now)


def abandon(tx: Session, probe: Probe, now: datetime) -> None:
    """Drop a probe that is no longer wanted, or no longer allowed."""
    _close(tx, probe, None, now)
    if probe.dialled_at is None:
        tx.delete(probe)


def make_room(tx: Session, probe: Probe, now: datetime) -> None:
    """This probe is off the agent's lines, so those that wait may dial."""
    enqueue_each(
        tx, Kind.STEP_PROBE, probes.next_in_queue(tx, probe.crowd or ""), now, peer=probe.account or ""
    )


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
    return not known and seen.cause is not Cause.ACCOUNT_BLOCKED


def _about_ourselves(
    probe: Probe, seen: Observation, earlier: list[Observation], record: Call | None
) -> list[Observation]:
    """What the probe showed of our own set-up, apart from the line."""
    found = []
    if probe.heard:
        found.append(Observation(Check.PUBLIC_URL, Outcome.PASS, seen.at, "Twilio reached the watchdog."))
    elif seen.outcome is not Outcome.FAIL and earlier and earlier[0].cause is Cause.CANNOT_BE_REACHED:
        found.append(replace(earlier[0], check=Check.PUBLIC_URL))
    if side_effects(record):
        found.append(
            Observation(
                Check.PROBE_EFFECTS,
                Outcome.FAIL,
                seen.at,
                seen.evidence,
                Cause.PROBE_SIDE_EFFECT,
                Layer.TOOLS,
            )
        )
    elif record and seen.outcome is Outcome.PASS:
        found.append(
            Observation(Check.PROBE_EFFECTS, Outcome.PASS, seen.at, "The last test call set nothing off.")
        )
    return found
