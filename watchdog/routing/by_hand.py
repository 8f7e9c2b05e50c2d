"""What a person does where we cannot flip the switch. Carriers' codes differ, so none is guessed."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from watchdog.config.settings import Line
from watchdog.core.errors import UserError

Spell = Callable[[str], str]


def staff_phones(line: Line, never_ring: Collection[str] = ()) -> list[str]:
    """Those that will not send a caller straight back to the agent."""
    loops = {line.public_number, line.agent_number, *never_ring}
    return [each for each in dict.fromkeys((*line.fallback.ring, *line.staff_numbers)) if each not in loops]


def at_the_carrier(line: Line, spell: Spell, never_ring: Collection[str] = ()) -> list[str]:
    if line.forwarding_off:
        return list(line.forwarding_off)
    public, staff = (
        spell(line.public_number),
        next(map(spell, staff_phones(line, never_ring)), "a staff phone"),
    )
    if line.is_forwarded:
        return [
            f"Ask the phone company of {public} to turn off forwarding to {spell(line.agent_number)}, "
            f"or to forward to {staff} instead."
        ]
    return [
        f"Where {public} is held, note its present routing, then forward it to {staff}. "
        "If that is the voice platform and it is down, only its support can."
    ]


def undo_at_the_carrier(line: Line, spell: Spell) -> list[str]:
    public = spell(line.public_number)
    if line.forwarding_on:
        return list(line.forwarding_on)
    if line.is_forwarded:
        return [f"Ask the phone company to forward {public} to {spell(line.agent_number)} again, as before."]
    return [f"Where {public} is held, put its routing back as it was."]


def hear_staff(line: Line, spell: Spell) -> str:
    # The desk would pick up whether or not the switch had worked.
    wait = " leave it unanswered at the desk," * line.staff_ring_first
    public = spell(line.public_number)
    return f"Ring {public} from a mobile,{wait} and make sure that a person or a voicemail answers."


def hear_the_agent(line: Line, spell: Spell) -> str:
    when = " when staff do not" * line.staff_ring_first
    return f"Ring {spell(line.public_number)} from a mobile, and make sure that the agent answers{when}."


def cannot_switch(line: Line, why: str) -> UserError:
    return UserError(
        f"{line.id} cannot be switched from here.", cause=why, fix=f"Do it by hand:{_listed(line)}"
    )


@contextmanager
def or_by_hand(line: Line) -> Iterator[None]:
    """Whatever stops a bypass, the callers are still waiting."""
    try:
        yield
    except UserError as error:
        if _listed(line) not in error.fix:
            error.fix = f"{error.fix} Failing that, do it by hand:{_listed(line)}".lstrip()
        raise


def _listed(line: Line) -> str:
    record = f"Run `watchdog bypass {line.id} --manual`, so that test calls stop ringing that number."
    listed = [*at_the_carrier(line, str), hear_staff(line, str), record]
    return "".join(f"\n       {number}. {step}" for number, step in enumerate(listed, 1))
