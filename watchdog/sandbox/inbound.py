"""A call to one of the account's numbers follows that number's settings as they are now."""

from typing import TYPE_CHECKING

from watchdog.sandbox.account import Number, Trunk, Voice
from watchdog.sandbox.attempt import Attempt
from watchdog.sandbox.calls import Leg
from watchdog.sandbox.hosts import sip_address
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.twiml.documents import Address
from watchdog.sandbox.twiml.sides import CalledSide
from watchdog.sandbox.world import World

if TYPE_CHECKING:
    from watchdog.sandbox.exchange import Exchange

MOST_ROUNDS = 5  # a real loop goes on until the caller gives up
ORIGINATION_TIMEOUT_SECONDS = 4.0
ACCOUNT_INACTIVE, STREAM_CLOSED, SIP_FAILED = "10003", "31921", "32011"


def receive(exchange: "Exchange", attempt: Attempt, number: Number) -> Process:
    world, call, line = exchange.world, attempt.call, attempt.line
    call.rounds += 1
    if call.rounds > MOST_ROUNDS:
        return
    rewritten = line and attempt.dialled != number.phone_number and "rewritten-caller-id" in attempt.faults
    caller = attempt.dialled if rewritten else attempt.caller
    leg = Leg(world.new_id("CA"), world.timeline.now(), call, attempt.progress, "inbound", caller, "")
    log(world, leg, number)
    if world.faults.anywhere("twilio-suspended"):
        world.alert(leg, ACCOUNT_INACTIVE)
        return
    if number.trunk_sid:
        yield from _originate(exchange, attempt, leg, world.account.trunks[number.trunk_sid])
        return
    app_sid = number.voice_application_sid
    voice: Voice = world.account.apps[app_sid] if app_sid else number
    if voice.voice_url:
        fallback = Address(voice.voice_fallback_url, voice.voice_fallback_method)
        side = CalledSide(exchange, leg, attempt, fallback.url)
        yield from side.run(Address(voice.voice_url, voice.voice_method), fallback)


def log(world: World, leg: Leg, number: Number) -> None:
    """Address the leg to the number, in the SIP form if that is on a trunk, and add it to the log."""
    leg.to = number.phone_number
    if number.trunk_sid:
        uris = world.account.trunks[number.trunk_sid].uris_in_order()
        host = sip_address(uris[0]).host if uris else "pstn.twilio.com"
        leg.direction, leg.trunk_sid = "trunking-originating", number.trunk_sid
        leg.to = f"sip:{leg.to}@{host};region=us1"
    if world.account.holds(number):
        world.legs.add(leg)


def _originate(exchange: "Exchange", attempt: Attempt, leg: Leg, trunk: Trunk) -> Process:
    """Twilio does not say that recovery follows a refusal, or a trunk with no URI, so here it does not."""
    uris = trunk.uris_in_order()
    for uri in uris:
        if attempt.reaches_over_sip(uri):
            yield from exchange.hand_to_agent(attempt, leg)
            return
        yield 0 if "sip-503" in attempt.faults else ORIGINATION_TIMEOUT_SECONDS
        exchange.world.alert(leg, SIP_FAILED)
    if uris and trunk.disaster_recovery_url:
        recovery = Address(trunk.disaster_recovery_url, trunk.disaster_recovery_method)
        yield from CalledSide(exchange, leg, attempt, recovery.url).run(recovery)
