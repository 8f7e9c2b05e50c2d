"""A transfer to a missing or made-up number drops the caller who most needed a person."""

import re
from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.phones import could_be_dialled

_VARIABLE = re.compile(r"\{.*\}", re.DOTALL)
_SIP = re.compile(r"sips?:\S+|[^\s@]+@\S+", re.IGNORECASE)


def check(review: Review) -> Iterator[Fault]:
    for transfer in review.agent.transfers:
        for destination in (each for each in transfer.destinations if each.is_number):
            if _VARIABLE.search(destination.dials[:200]):
                says = "dials a variable that has no default, so whether it reaches anybody is not checkable."
                fix = "Make sure that every call sets it."
                yield Fault(Level.NOTE, destination.at, transfer.name, says, fix)
            elif not (_SIP.fullmatch(destination.dials[:200]) or could_be_dialled(destination.dials)):
                what = (
                    "a destination that is no whole phone number" if destination.dials else "no destination"
                )
                says = f"has {what}: a caller who is promised a person reaches nobody."
                fix = "Give it a staff number with its country code, such as +12025550102."
                # A call can override a variable's default, and an unconnected step may be connected later.
                level = Level.WARNING if destination.is_default else Level.ERROR
                level = level if transfer in review.live_transfers else Level.NOTE
                yield Fault(level, destination.at, transfer.name, says, fix)
