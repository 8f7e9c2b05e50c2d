"""Placing a failed probe by the logs, Twilio's alerts and a call to the agent's own number."""

import pytest

from tests.world import AGENT, PUBLIC


def diagnosis(world):
    [incident] = world.report("incidents")
    return incident["cause"], incident["layer"]


def test_the_page_goes_out_first_and_a_direct_dial_then_names_the_forwarding(world):
    del world.line["telephony"]
    world.net.set_fault("forwarding-to-voicemail")
    world.start().expect_page("DOWN", "Layer: not known", within="7m")
    assert [call.to for call in world.net.placed] == [PUBLIC, PUBLIC]

    world.wait("1m")
    assert diagnosis(world) == ("broken-forwarding", "carrier")
    world.expect_no_page(during="12m")
    assert diagnosis(world) == ("broken-forwarding", "carrier")
    assert [call.to for call in world.net.placed].count(AGENT) == 1
    assert world.status()["last_probe"]["outcome"] == "fail"


def test_a_probe_that_cannot_be_judged_does_not_end_the_lines_probing(world, monkeypatch, caplog):
    world.poll_every("1h")
    with monkeypatch.context() as patch:
        patch.setattr("watchdog.probe.steps.judge", lambda *_: 1 / 0)
        world.start().wait("21m")
    assert "failed while judging" in world.status()["last_probe"]["reason"]

    world.wait("4m")
    assert (world.status()["last_probe"]["outcome"], world.net.recordings) == ("pass", [])
    caplog.clear()


def test_when_the_direct_dial_fails_too_the_forwarding_is_not_blamed(world):
    del world.line["telephony"]
    world.net.set_fault("trunk-refused")
    world.start().expect_page("DOWN", within="3m")
    world.wait("5m")

    assert diagnosis(world) == ("no-answer", None)
    assert "further in than the forwarding" in world.report("incidents")[0]["evidence"]


@pytest.mark.parametrize(
    ("faults", "cause", "layer", "saying"),
    [
        (["number-disconnected"], "broken-forwarding", "carrier", "by an announcement"),
        (["ringing-after-answer"], "broken-forwarding", "carrier", "by more ringing"),
        (["sip-503"], "refused-before-platform", "telephony", "error 32011"),
        (["sip-503", "twilio-alerts-down"], "refused-before-platform", "telephony", "in Twilio's log"),
        (["stream-fails"], "refused-before-platform", "platform", "audio stream failed"),
        (["platform-down"], "refused-before-platform", "platform", "API has stopped answering too"),
        (["agent-hangs-up"], "call-error", "platform", "dropped within seconds"),
        (["llm-error"], "call-error", "models", "was ended with"),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, list) else "",
)
def test_the_evidence_names_the_layer(world, faults, cause, layer, saying):
    world.phone.trunk = "sip-503" in faults
    if "platform-down" in faults:
        world.cli("probe", "clinic")  # so that its log is known to have been readable
    for fault in faults:
        world.net.set_fault(fault)
    report = world.report("probe", "clinic")

    assert (report["cause"], report["layer"]) == (cause, layer)
    assert saying in report["reason"]
