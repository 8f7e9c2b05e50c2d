"""Probes, real calls and polls together: each fault is one incident, named rightly and seen to end."""

from datetime import timedelta
from itertools import count

import pytest

from tests.routes import STAFF
from watchdog.core.observation import Cause, Check, unknown
from watchdog.incidents.observe import observe
from watchdog.sandbox.faults import FAULTS_BY_LAYER

NAMED = {
    "carrier": {"broken-forwarding": "broken-forwarding", "forwarding-to-voicemail": "broken-forwarding"},
    "telephony": {"sip-503": "refused-before-platform", "twilio-suspended": "account-suspended"},
    "platform": {"platform-down": "refused-before-platform", "agent-hangs-up": "call-error"},
    "models": {"mute-agent": "mute-agent", "llm-error": "call-error"},
    "tools": {"tool-404": "tool-failing", "tool-soft-failure": "tool-failing"},
    "fallback": {"transfer-lost": "transfers-failing", "warm-transfer-fails": "transfers-failing"},
    "watchdog": {"twilio-outbound-blocked": "cannot-probe", "twilio-bad-credentials": "cannot-read-calls"},
}
# Long enough for a probe to join the callers, or for our own blindness to be worth a page.
# If the callers open the incident first, that probe waits 3 minutes, and then has to be confirmed.
LASTS = {"mute-agent": "5m", "llm-error": "5m", "twilio-suspended": "30m", "platform-down": "11m"}
numbers = (f"+1415555{n:04}" for n in count(1000))


def callers(world, how_many, **errand):
    for n in range(how_many):
        world.ring(f"{20 * n}s", caller=next(numbers), **errand)


def named(world):
    return [(each["cause"], each["layer"]) for each in world.report("incidents")]


@pytest.mark.parametrize(
    ("layer", "fault", "cause"), [(layer, *row) for layer, rows in NAMED.items() for row in rows.items()]
)
def test_a_fault_is_one_incident_named_rightly_and_seen_to_end(world, layer, fault, cause):
    assert fault in FAULTS_BY_LAYER[layer]
    errand = {"transfer_to": STAFF} if layer == "fallback" else {"name": "Pat"}
    world.net.add_phone(STAFF, "accepts")
    world.phone.trunk = True
    world.line["probe"]["every"] = "10m" if layer == "carrier" or fault == "twilio-outbound-blocked" else "6h"
    if fault == "twilio-suspended":
        world.proving_routes()
    world.start().wait("1m")

    world.net.set_fault(fault)
    callers(world, 0 if layer in ("carrier", "watchdog") else 3, **errand)
    is_ours = layer == "watchdog"
    world.expect_page("DEGRADED" if is_ours or layer == "fallback" else "DOWN", within="40m")
    world.expect_no_page(LASTS.get(fault, "1m"))
    assert named(world) == [(cause, None if is_ours else layer)]

    world.net.clear_fault(fault)
    callers(world, 1, **errand)
    world.expect_page("RECOVERED", within="30m")
    assert len(named(world)) == 1


def test_a_caller_who_gets_through_brings_forward_the_probe_that_ends_the_outage(world):
    world.line["probe"]["every"] = "6h"
    world.poll_every("3m").start().wait("1m")
    world.net.set_fault("mute-agent")
    callers(world, 3)
    world.expect_page("DOWN", within="7m")
    world.run(timedelta(minutes=40), until=lambda: len(world.net.placed) == 6)
    world.wait("1m")
    world.net.clear_fault("mute-agent")
    callers(world, 1)

    world.expect_page("RECOVERED", "A test call", within="8m")


def test_platform_and_api_down_is_unknown_until_a_probe_that_waits_for_no_caller_fails(world):
    world.start().wait("1m")
    world.net.set_fault("platform-down")
    world.expect_no_page("5m")
    assert world.status()["state"] == "unknown"

    world.expect_page("DOWN", "Layer: platform", within="6m")


def test_a_probe_that_lacks_the_platforms_log_is_the_same_blind_spot(world):
    world.without_probes().start().net.set_fault("platform-api-down")
    world.expect_page("cannot read the call log", within="25m")
    for _ in range(2):
        context = world.daemon.context
        with context.db.write() as tx:
            seen = unknown(Check.PROBE, world.clock.now(), "Seen.", Cause.CANNOT_READ_CALLS)
            observe(tx, context, context.settings.lines["clinic"], seen)
        world.expect_no_page("15m")
    world.net.clear_fault("platform-api-down")

    world.expect_page("RECOVERED", within="5m")


def test_transfer_goes_nowhere_that_we_can_see_and_stays_unconfirmed(world):
    del world.line["telephony"]
    world.without_probes().on("vapi").start().net.set_fault("transfer-lost")
    callers(world, 1, transfer_to=STAFF)
    world.wait("15m")

    assert [call["transfers"][0]["outcome"] for call in world.calls()] == ["unconfirmed"]


def test_the_probes_layer_outranks_that_of_the_callers_whichever_came_last(world):
    world.start().wait("1m")
    world.net.set_fault("stream-fails")
    callers(world, 3)
    world.expect_page("DOWN", within="10m")
    world.wait("6m")

    assert named(world) == [("refused-before-platform", "platform")]
