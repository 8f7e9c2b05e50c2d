"""A cold transfer's onward leg, which only Twilio sees."""

from typing import TYPE_CHECKING

from watchdog.sandbox.attempt import Attempt
from watchdog.sandbox.calls import Leg, Progress, Sound
from watchdog.sandbox.timeline import Process

if TYPE_CHECKING:
    from watchdog.sandbox.exchange import Exchange

RING_SECONDS = 30


def ring_onward(exchange: "Exchange", agent_leg: Leg, to: str) -> Process:
    """Runs until the number rings out or hangs up."""
    world, call, progress = exchange.world, agent_leg.call, Progress()
    leg = Leg(world.new_id("CA"), world.timeline.now(), call, progress, "outbound-dial", agent_leg.from_, to)
    leg.parent_sid = agent_leg.parent_sid or agent_leg.sid
    world.legs.add(leg)
    world.rung.append(to)
    call.branches.append(progress)

    call.sounds.append(ringing := Sound.endless("ringback", call.offset(leg.at)))

    def put_through() -> Process:
        call.bridged_to, ringing.until = to, call.offset(world.timeline.now())
        return iter(())

    attempt = Attempt(call, progress, leg.from_, to, world.lines.get(to), RING_SECONDS, put_through)
    exchange.start_ringing(attempt)
    yield from exchange.reach(attempt, leg)
    progress.finish(attempt.outcome, world.timeline.now())
