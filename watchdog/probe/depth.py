"""Whether a probe asks its question, or hangs up on the greeting for a third of the price."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import Call, Direction, Origin
from watchdog.core.layer import Layer
from watchdog.core.observation import Check, Observation, Outcome
from watchdog.core.probe import Purpose
from watchdog.incidents.causes import CASES
from watchdog.store import calls, incidents, probes
from watchdog.store.probes import Probe

SHORTEST_WAIT_MS = 4000  # a caller who hangs up sooner was not waiting for a reply
UNSPOKEN_RUN = 3  # calls running that never got past the greeting
_OURS = {Check.PROBE, Check.PROBE_PACE, Check.PROBE_TOOL}


def greeting_will_do(tx: Session, line: Line, probe: Probe, now: datetime) -> bool:
    # A voicemail greets too, so only a platform's record can vouch for a greeting.
    if line.probe.always_full or not line.agent.account:
        return False
    if probe.purpose is Purpose.DIAGNOSIS:  # it only has to arrive
        return True
    if probe.purpose is not Purpose.ROUTINE or probe.follows:
        return False
    midnight, last = line.calendar.start_of(line.calendar.day_of(now)), probes.latest_thorough(tx, line.id)
    if not (last and last.verdict and last.dialled_at and last.dialled_at >= midnight):
        return False
    # Where greetings mislead, each would cost a second call.
    today = probes.dialled_between(tx, line.id, midnight, now)
    misled = any(each.verdict and each.verdict.spoilt for each in today if each.greeting_only)
    return (
        last.verdict.worst.outcome is Outcome.PASS
        and last.verdict.greeted
        and not misled
        and not any(_needs_a_reply(each) for each in _open_symptoms(tx, line))
        and not any_suspicious_call(tx, line, last.dialled_at, now)
    )


def any_suspicious_call(tx: Session, line: Line, since: datetime, now: datetime) -> bool:
    real = [row.facts for row in calls.between(tx, line.id, since, now) if row.origin is Origin.CUSTOMER]
    return any(is_suspicious(call, line.caller_patience) for call in real) or _all_end_at_the_greeting(real)


def _all_end_at_the_greeting(real: list[Call]) -> bool:
    """Many a caller hangs up on a greeting. When the latest all seem to, it may be the agent that does."""
    ended = (call for call in real if call.finished and call.direction is not Direction.OUTBOUND)
    latest = [call for call in ended if call.turns is not None][-UNSPOKEN_RUN:]
    return len(latest) == UNSPOKEN_RUN and not any(call.conversed or call.transfers for call in latest)


def is_suspicious(call: Call, patience: timedelta) -> bool:
    """It failed, went unanswered after the greeting, or ended in dead air."""
    if call.direction is Direction.OUTBOUND or not call.finished:
        return False
    if call.fell_back or call.ending.layer not in (None, Layer.FALLBACK):
        return True
    if call.turns is None or call.transfers or call.conversed:
        return call.ended_in_dead_air(patience)
    # With its transcriber down, an agent's record shows a greeting and a caller who never spoke.
    last_ms = max((turn.end_ms or turn.start_ms or 0 for turn in call.turns), default=0)
    return (call.duration_ms or 0) - last_ms >= SHORTEST_WAIT_MS


def _open_symptoms(tx: Session, line: Line) -> list[Observation]:
    """Of the line itself, and of the one tool that a probe tries."""
    subjects = {"", line.probe.tool or ""}
    ongoing = (each for subject in subjects for each in incidents.open_on(tx, line.id, subject).values())
    return [symptom for incident in ongoing for symptom in incident.symptoms]


def _needs_a_reply(symptom: Observation) -> bool:
    assert symptom.cause
    case = CASES[symptom.cause]
    return case.after_greeting and not _OURS.isdisjoint({symptom.check, *case.cleared_by})
