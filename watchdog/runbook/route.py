"""A line's route as a plain diagram, and what a caller hears when each part of it fails."""

from collections.abc import Iterator
from dataclasses import dataclass

from watchdog.config.settings import Forwarding, Line, Settings
from watchdog.core.layer import Layer
from watchdog.core.phones import as_dialled
from watchdog.core.route import IfDown, Proof, Wiring

_PLATFORMS = {"retell": "Retell", "vapi": "Vapi", "elevenlabs": "ElevenLabs"}
_FORWARDS = {
    Forwarding.OVERFLOW: "forwards calls that staff do not pick up",
    Forwarding.AFTER_HOURS: "forwards calls after hours",
}
_NOT_KNOWN = "Not known: perhaps an error message or silence."
_LOOP = "Ringing or silence: the backup leads back to the agent."
_WITHOUT_AGENT = {
    IfDown.STAFF: "The backup rings staff. In some faults the call drops instead.",
    IfDown.VOICEMAIL: "The backup takes a voicemail. In some faults the call drops instead.",
    IfDown.DEAD_AIR: "An error message or silence, then the call drops.",
    IfDown.LOOP: _LOOP,
    IfDown.UNKNOWN: _NOT_KNOWN,
}
_WITHOUT_STAFF = {
    IfDown.VOICEMAIL: "Voicemail.",
    IfDown.DEAD_AIR: "The call ends, and no message is taken.",
    IfDown.LOOP: _LOOP,
}


@dataclass(frozen=True)
class Stop:
    name: str
    detail: str = ""


@dataclass(frozen=True)
class Failure:
    layer: Layer | None  # None for the watchdog itself
    when: str
    callers_hear: str
    do: str


@dataclass(frozen=True)
class Route:
    stops: list[Stop]  # from the caller to the agent
    backup: list[Stop]  # when the agent cannot be reached
    failures: list[Failure]


def route_of(settings: Settings, line: Line, proof: Proof | None) -> Route:
    """As it is while nobody has switched it."""
    wiring = proof.usual_wiring if proof else None
    rung = [each for each in line.fallback.ring if not (proof and each in proof.never_ring)]
    return Route(
        list(_stops(settings, line)),
        _backup(line, wiring, rung),
        list(_failures(settings, line, proof, wiring)),
    )


def _stops(settings: Settings, line: Line) -> Iterator[Stop]:
    yield Stop("A caller dials", as_dialled(line.public_number, line.country))
    number = as_dialled(line.agent_number, line.country) * line.is_forwarded
    if line.is_forwarded or line.staff_ring_first:
        forwards = _FORWARDS.get(line.forwarding, "forwards every call")
        yield Stop("Phone company" if line.is_forwarded else "Staff ring first", forwards * line.is_forwarded)
    if line.telephony:
        yield Stop("Twilio", f"connects {number or 'the call'}")
    account = settings.accounts.get(line.agent.account or "")
    details = (number * (not line.telephony), f"runs on {_PLATFORMS[account.provider]}" if account else "")
    yield Stop("AI agent", ", ".join(filter(None, details)))


def _backup(line: Line, wiring: Wiring | None, rung: list[str]) -> list[Stop]:
    voicemail = Stop("Voicemail", "takes a message")
    match wiring.without_agent if wiring else IfDown.UNKNOWN:
        case IfDown.STAFF if wiring:
            phones = ", ".join(as_dialled(each, line.country) for each in rung * wiring.has_our_fallback)
            return [
                Stop("Staff phones ring", phones),
                *[voicemail] * (wiring.without_staff is IfDown.VOICEMAIL),
            ]
        case IfDown.VOICEMAIL:
            return [voicemail]
        case IfDown.UNKNOWN:
            return [Stop("No backup is confirmed")]
    return [Stop("No working backup", "the caller reaches nobody")]


def _failures(
    settings: Settings, line: Line, proof: Proof | None, wiring: Wiring | None
) -> Iterator[Failure]:
    switch = "Switch calls to staff."
    yield Failure(
        Layer.CARRIER,
        "The phone company fails",
        "Not known: perhaps ringing, a busy tone or a recording.",
        "Ring the phone company.",
    )
    yield Failure(
        Layer.TELEPHONY,
        "Twilio fails" if line.telephony else "The agent's number fails",
        "An error message or silence. No backup runs." if proof and proof.wiring else _NOT_KNOWN,
        "Switch at the phone company." if line.is_forwarded else "Ring for help.",
    )
    gets = wiring.without_agent if wiring else IfDown.UNKNOWN
    yield Failure(Layer.PLATFORM, "The agent cannot be reached", _WITHOUT_AGENT[gets], switch)
    yield Failure(
        Layer.MODELS, "The agent loses its voice", "It picks up, then silence. No backup runs.", switch
    )
    loops = proof and any(each.rule in ("callback-loop", "transfer-loop") for each in proof.findings)
    yield Failure(
        Layer.TOOLS,
        "Bookings or look-ups fail",
        "The agent, which cannot help" + (" and may send them back to itself." if loops else " them."),
        "Ring those callers back.",
    )
    yield Failure(
        Layer.FALLBACK,
        "Nobody picks up the backup",
        _WITHOUT_STAFF.get(wiring.without_staff, _NOT_KNOWN) if wiring else _NOT_KNOWN,
        "Ring those callers back.",
    )
    is_relayed = settings.relay_for(line.agent.account or "", line.id)
    agent = "The agent, which may be unable to help them." if is_relayed else "The agent, as usual."
    may_switch_to_us = line.telephony and settings.public_url and not (wiring and wiring.spare)
    if may_switch_to_us or any(each and each.has_our_fallback for each in (wiring, proof and proof.wiring)):
        stops, do = (
            "Alerts stop. So does the backup, even after a switch.",
            "Test by ringing. Switch by hand.",
        )
    else:
        stops, do = "Alerts stop.", "Test by ringing."
    yield Failure(None, "The monitoring is down", f"{agent} {stops}", do)
