"""Which probes ask their question, and which hang up on the greeting."""

from datetime import timedelta

import pytest

from tests.world import START


def depths(world):
    return "".join(
        "F" if "<Say" in call.twiml or "<Gather" in call.twiml else "g" for call in world.net.placed
    )


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
def test_each_days_first_probe_is_full_and_the_rest_are_greetings(world, platform):
    world.clock.move_to(START + timedelta(hours=14, minutes=10))
    world.on(platform).poll_every("1h").start().wait("95m")

    assert depths(world) == "FgFg"
    last = world.status()["last_probe"]
    assert (last["outcome"], last["greeting_only"], last["reply_ms"]) == ("pass", True, None)
    assert world.calls("customer") == []


@pytest.mark.parametrize("why", ["always-full", "no-platform", "no-greeting"])
def test_every_probe_is_full_where_a_greeting_would_prove_nothing(world, why):
    world.line["probe"]["always_full"] = why == "always-full"
    if why == "no-platform":
        del world.line["agent"]
    if why == "no-greeting":
        world.phone.greeting = ""
    world.taking_turns().start().wait("35m")

    assert (depths(world), world.status()["state"]) == ("FF", "ok")


@pytest.mark.parametrize(
    ("fault", "saying"),
    [("one-way-audio", "says nothing"), ("forwarding-to-voicemail", "not being forwarded")],
)
def test_a_greeting_finds_an_outage_and_a_full_probe_confirms_it(world, fault, saying):
    world.start().wait("5m")
    world.net.set_fault(fault)

    world.expect_page("DOWN", saying, within="30m")
    assert depths(world) == "FgF"


def test_a_greeting_without_the_platforms_record_is_repeated_in_full(world):
    world.taking_turns().start().wait("29m")  # any sooner, and the dark API would itself bring a probe
    world.net.set_fault("platform-api-down")
    world.wait("6m")

    assert depths(world) == "FgF"


def test_a_caller_left_in_silence_brings_a_full_probe_forward(world):
    world.start().wait("2m")
    world.ring()
    world.wait("8m")
    assert depths(world) == "F"

    world.net.set_fault("no-reply")
    world.ring()
    world.expect_page("greets, then does not reply", within="8m")
    world.expect_no_page(during="35m")
    assert set(depths(world)) == {"F"}


def test_silent_callers_cannot_run_up_the_bill(world):
    world.line["probe"]["every"] = "12h"
    for minutes in range(5, 75, 10):
        world.ring(after=f"{minutes}m", manner="robocall")
    world.start().expect_no_page(during="80m")

    assert depths(world) == "FFF"


def test_the_probe_command_does_not_pass_off_a_greeting_as_its_own(world):
    world.start().wait("30m2s")
    world.stop()
    world.net.set_fault("no-reply")

    assert (world.report("probe", "clinic")["cause"], depths(world)) == ("no-reply", "FgF")
