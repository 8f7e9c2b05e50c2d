"""Whether the settings that a bypass saves, and `restore` puts back, lead to the agent."""

from dataclasses import dataclass

from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError
from watchdog.core.route import IfDown, Number
from watchdog.routing.at_twilio import what_it_lacks
from watchdog.routing.hops import cannot_run, fate, may_reach_the_agent
from watchdog.routing.lookout import Lookout
from watchdog.routing.targets import own_url
from watchdog.routing.tracer import Tracer


@dataclass(frozen=True)
class Miss:
    why: str  # a clause
    is_dead: bool = False  # callers reach nobody at all
    is_gone: bool = False  # so the settings cannot even be written


def misses_the_agent(lookout: Lookout, line: Line, account: str, number: Number) -> Miss | None:
    """Only what is proven: a read that fails must not stand in the way of a flip."""
    try:
        entry = lookout.entry(account, number)
    except OutsideError as error:
        lost = f"trunk {number.trunk}" if number.trunk else f"TwiML App {number.app}"
        return Miss(f"{lost} has been deleted", is_dead=True, is_gone=True) if error.status == 404 else None
    route = Tracer(lookout, line).primary(entry)
    if cannot_run(route):
        return Miss(what_it_lacks(entry), is_dead=True)
    if may_reach_the_agent(route) and not (entry.voice and entry.voice.url == own_url(line).url):
        return None
    is_dead = fate(route).gets is IfDown.DEAD_AIR
    return Miss(f"{entry} sends calls to {entry.voice}{', which ends them' * is_dead}", is_dead)
