"""What a person does where we cannot flip the switch. Carriers' codes differ, so none is guessed."""

from collections.abc import Iterator
from contextlib import contextmanager

from watchdog.config.settings import Line
from watchdog.core.errors import UserError


def steps(line: Line) -> list[str]:
    staff = next(iter((*line.fallback.ring, *line.staff_numbers)), "a staff phone")
    if line.is_forwarded:
        switch = (
            f"At the phone company of {line.public_number}, turn off forwarding to {line.agent_number}, "
            f"or forward to {staff} instead."
        )
    else:
        switch = (
            f"Where {line.public_number} is held, note its present routing, then forward it to {staff}. "
            "If that is the voice platform and it is down, only its support can."
        )
    return [
        switch,
        f"Ring {line.public_number} from a mobile, and make sure that a person or a voicemail answers.",
        f"Run `watchdog bypass {line.id} --manual`, so that test calls stop ringing that number.",
    ]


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
    return "".join(f"\n       {number}. {step}" for number, step in enumerate(steps(line), 1))
