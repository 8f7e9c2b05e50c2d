"""A line's six layers, each with what is known of it. None is shown as working without proof."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from watchdog.config.settings import Line
from watchdog.core.incident import FELT_BY_CALLERS, Concern, Severity
from watchdog.core.layer import Layer
from watchdog.core.observation import Outcome
from watchdog.core.route import IfDown
from watchdog.reports.dashboard.tools import ToolTimes
from watchdog.reports.incidents import IncidentReport
from watchdog.reports.status import PROOF_LASTS, LineStatus, State

_IN_ORDER = list(Layer)
_OF_THE_AGENT = (Layer.PLATFORM, Layer.MODELS, Layer.TOOLS)
_FALLBACKS = {
    IfDown.STAFF: (State.OK, "Ready", "Set to ring staff."),
    IfDown.VOICEMAIL: (State.OK, "Ready", "Set to take a voicemail."),
    IfDown.DEAD_AIR: (State.DEGRADED, "Missing", "Callers would get dead air."),
    IfDown.LOOP: (State.DEGRADED, "Loops", "It leads back to the agent."),
}
Verdict = tuple[State, str, str]


@dataclass(frozen=True)
class LayerView:
    layer: Layer
    state: State
    word: str
    why: str


def chain(
    line: Line, status: LineStatus, tools: Sequence[ToolTimes], now: datetime, *, is_half_switched: bool
) -> list[LayerView]:
    if is_half_switched:
        return [LayerView(layer, *_unproven("Calls may go anywhere.")) for layer in Layer]
    troubles = sorted(status.incidents, key=lambda each: each.severity is not Severity.DOWN)
    return [LayerView(layer, *_judge(layer, line, status, troubles, tools, now)) for layer in Layer]


def _judge(
    layer: Layer,
    line: Line,
    status: LineStatus,
    troubles: Sequence[IncidentReport],
    tools: Sequence[ToolTimes],
    now: datetime,
) -> Verdict:
    if own := next((each for each in troubles if each.layer is layer and _is_felt(each)), None):
        return State(own.severity), own.severity.capitalize(), f"{own.summary}."
    if layer is Layer.FALLBACK:
        if status.bypass:
            return State.BYPASSED, "In use", "Calls are sent past the agent."
        return _FALLBACKS.get(
            status.if_platform_down or IfDown.UNKNOWN, _unproven("Its settings are not known.")
        )
    if status.bypass:
        skipped = State.BYPASSED, "Bypassed", "No call is sent here."
        return skipped if layer in _OF_THE_AGENT else _unproven("Ring the number to check.")
    if outage := next((each for each in troubles if each.concern is Concern.ANSWERING), None):
        if outage.layer is None:
            return _unproven("The fault may be here.")
        if _IN_ORDER.index(layer) < _IN_ORDER.index(outage.layer):
            return State.OK, "Working", "The fault is further on."
        if outage.severity is Severity.DOWN:
            return _unproven("Calls fail before this.")
    if layer is Layer.TOOLS:
        worked = any(each.worked_at and now - each.worked_at < PROOF_LASTS for each in tools)
        return (
            (State.OK, "Working", "A tool answered.")
            if worked
            else _unproven("None has run in the last day.")
        )
    return _by_calls(layer, line, status, now)


def _is_felt(incident: IncidentReport) -> bool:
    """Our own blindness is never blamed on a layer."""
    return incident.concern in (*FELT_BY_CALLERS, Concern.ERRORS) or incident.severity is Severity.DOWN


def _by_calls(layer: Layer, line: Line, status: LineStatus, now: datetime) -> Verdict:
    probe, call_at = status.last_probe, status.last_call_at
    if probe and probe.outcome is Outcome.FAIL and not (call_at and call_at > probe.at) and status.doubts:
        return _unproven("The last test call failed.")
    is_blind = any(each.concern is Concern.BLINDNESS for each in status.incidents)
    if is_blind or status.state is State.UNKNOWN:
        return _unproven("No fresh proof.")
    if call_at and now - call_at < PROOF_LASTS:
        return State.OK, "Working", "A caller got through."
    # Where staff ring first, most test calls go straight to the agent's number.
    skips_it = layer is Layer.CARRIER and line.staff_ring_first
    if probe and probe.outcome is Outcome.PASS and now - probe.at < PROOF_LASTS and not skips_it:
        return State.OK, "Working", "A test call got through."
    return _unproven("No call in the last day.")


def _unproven(why: str) -> Verdict:
    return State.UNKNOWN, "Not proven", why
