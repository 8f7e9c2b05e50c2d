"""The ways of switching one line's calls to staff and back, as steps that a front desk can follow."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import partial

from watchdog.config.settings import Line, Settings
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause
from watchdog.core.phones import as_dialled
from watchdog.core.route import Handler, IfDown, Proof, Setting
from watchdog.incidents.observe import DEFEATS_A_BYPASS
from watchdog.routing import by_hand
from watchdog.routing.targets import configured
from watchdog.store.bypasses import Bypass, Stage

DEFEATS_THE_SWITCH = (*DEFEATS_A_BYPASS, Cause.HALF_SWITCHED)
# Twilio has two consoles, which name the same things differently.
_HANDLERS = "Webhook, TwiML Bin, Function…"
_METHOD, _PRIMARY = "“Configure with” (or “Select a method”)", "“A call comes in” (or “primary method”)"


class Place(StrEnum):
    TWILIO = "twilio"
    CARRIER = "carrier"


class Position(StrEnum):
    TO_AGENT = "to-agent"
    FLIPPED = "flipped"
    BY_HAND = "by-hand"
    HALF_WAY = "half-way"


@dataclass(frozen=True)
class Step:
    text: str
    value: str = ""  # follows the text, and is to be copied exactly


@dataclass(frozen=True)
class Way:
    place: Place
    off: list[Step]
    back: list[Step]
    is_exact: bool  # nothing is left to be found out during an outage


@dataclass(frozen=True)
class Switch:
    position: Position
    by: str | None
    since: datetime | None
    has_button: bool
    by_hand: list[Way]  # none of which needs the watchdog
    check_off: str
    check_back: str


def switch_of(settings: Settings, line: Line, proof: Proof | None, bypass: Bypass | None) -> Switch:
    spell = partial(as_dialled, country=line.country)
    wiring, never_ring = (proof.wiring, proof.never_ring) if proof else (None, ())
    is_elsewhere = proof and proof.if_down[Layer.TELEPHONY] is IfDown.UNKNOWN and not proof.unread
    is_at_twilio = line.telephony is not None and not is_elsewhere
    ways = []
    if is_at_twilio:
        spare, staff = wiring.spare if wiring else Handler(), by_hand.staff_phones(line, never_ring)
        found, put_back = _at_twilio(spell(line.agent_number), *_settings(proof, bypass))
        ways.append(Way(Place.TWILIO, [found, *_target(spare, staff)], [put_back], bool(spare or staff)))
    if line.is_forwarded or line.forwarding_off or not ways:
        off, back = by_hand.at_the_carrier(line, spell, never_ring), by_hand.undo_at_the_carrier(line, spell)
        ways.insert(
            0, Way(Place.CARRIER, list(map(Step, off)), list(map(Step, back)), bool(line.forwarding_off))
        )
    has_fallback = configured(settings, line) or (wiring and wiring.spare)
    return Switch(
        position=_position(bypass),
        by=settings.name_of(bypass.began_by) if bypass else None,
        since=bypass.began_at if bypass else None,
        has_button=bool(is_at_twilio and has_fallback),
        by_hand=ways,
        check_off=by_hand.hear_staff(line, spell),
        check_back=by_hand.hear_the_agent(line, spell),
    )


def _position(bypass: Bypass | None) -> Position:
    if bypass is None:
        return Position.TO_AGENT
    if bypass.stage is not Stage.ON:
        return Position.HALF_WAY
    return Position.BY_HAND if bypass.is_manual else Position.FLIPPED


def _target(spare: Handler, staff: list[str]) -> list[Step]:
    """Never the hosted fallback: whoever is doing this by hand may be doing so because we are down."""
    if spare:
        choose = f"Set {_METHOD} to “{_HANDLERS}”, and {_PRIMARY} to Webhook, {spare.method}. Save it with"
        return [Step(f"{choose} this address:", spare.url)]
    create = "In another tab, search for “TwiML Bins”, and create one that holds"
    return [
        Step(f"{create}:", _dial(staff[0]))
        if staff
        else Step(
            f"{create} this. For MOBILE, put a staff mobile, with + and its country code:", _dial("MOBILE")
        ),
        Step(f"On the number, set {_METHOD} to “{_HANDLERS}”, and {_PRIMARY} to that Bin. Save."),
    ]


def _dial(number: str) -> str:
    return f"<Response><Dial>{number}</Dial></Response>"


def _settings(proof: Proof | None, bypass: Bypass | None) -> tuple[Setting | None, Setting | None]:
    """The number's present one, and the one that leads to the agent."""
    wiring, usual = (proof.wiring, proof.usual_wiring) if proof else (None, None)
    now = wiring.setting if wiring else None
    if not (bypass and bypass.saved):
        return now, usual.setting if usual else None
    is_newer = bypass.stage is Stage.ON and not (wiring and wiring.read_at > bypass.touched_at)
    return Setting.of(bypass.applied) if bypass.applied and is_newer else now, Setting.of(bypass.saved)


def _at_twilio(number: str, now: Setting | None, usual: Setting | None) -> tuple[Step, Step]:
    """How to find the setting, and how to put it back. Paper may be older than the setting."""
    find = f"Sign in, and under Phone Numbers open {number} and its voice configuration."
    if not (now and now.value):
        found = Step(f"{find} Write down what it is set to.")
    elif now.is_whole:
        found = _naming(f"{find} Write down its setting if it is not", now)
    else:
        found = _naming(f"{find} Copy its whole address first: a private part is not shown here. It is", now)
    if usual and usual.value and usual.is_whole:
        return found, _naming(f"Set {number} back, and save. Unless you wrote down another, it was", usual)
    return found, Step(f"Put back the setting that {number} had before it was switched, and save.")


def _naming(opening: str, setting: Setting) -> Step:
    kind = {"trunk": "SIP Trunk", "app": "TwiML App"}.get(setting.kind, f"Webhook, {setting.method}")
    return Step(f"{opening} {kind}:", setting.value + "…" * (not setting.is_whole))
