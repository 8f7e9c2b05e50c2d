"""`watchdog check`: each item can pass, and can fail."""

import json
from collections import Counter
from dataclasses import asdict

import pytest

from tests.routes import RECORD, STAFF, dial, twiml
from tests.test_audit_daemon import STEADY, store_runs
from tests.world import PUBLIC
from watchdog.runbook.checklist import inspect_stored
from watchdog.sandbox.talk import BOOKING_TOOL

ITEMS = ["fallback", "timeouts", "capture", "transfer", "monitoring", "runbook"]


@pytest.fixture
def world(world):
    """A line that is ready to launch, but for having taken no calls yet."""
    world.on("retell", webhooks=True).taking_turns().phone.trunk = True
    world.net.trunk(world.net.number(world.phone).trunk_sid).disaster_recovery_url = f"{world.url}/fallback"
    world.config["people"]["front_desk"] = {"name": "Front desk"}
    world.line |= {"fallback": {"ring": [STAFF]}, "backlog_owner": "front_desk"}
    return world


def with_no_daemon(world):
    """The world's own port would leave each request to time out."""
    world.config["public_url"] = world.net.url
    trunk = world.net.trunk(world.net.number(world.phone).trunk_sid)
    trunk.disaster_recovery_url = f"{world.net.url}/fallback"


def outcomes(world):
    [checklist] = world.report("check")
    assert [item["id"] for item in checklist["items"]] == ITEMS
    assert all(item["evidence"] for item in checklist["items"])
    return {item["id"]: item["outcome"] for item in checklist["items"] if item["outcome"] != "pass"}


def served_items(world):
    context = world.daemon.context
    with context.db.read() as tx:
        found = inspect_stored(tx, context.settings, context.settings.lines["clinic"], world.clock.now())
    return [asdict(each) for each in found.checklist.items]


def test_another_clients_agent_in_the_same_folder_fails_no_item_and_gives_no_finding(world):
    (folder := world.folder / "agents").mkdir()
    for agent_id, seconds in ((world.phone.agent_id, 5), ("rival", 120)):
        tool = {"type": "function", "function": {"name": f"find_{agent_id}"}}
        tool["server"] = {"url": "https://tools.example.com", "timeoutSeconds": seconds}
        model = {"provider": "openai", "model": "gpt-4o", "tools": [tool]}
        (folder / f"{agent_id}.json").write_text(
            json.dumps({"id": agent_id, "name": agent_id, "model": model})
        )
    world.line["agent"]["exports"] = "agents"
    world.start().wait("3m")

    assert served_items(world) == world.report("check")[0]["items"]
    assert ("find_agent" in str(served_items(world)), "rival" in str(world.status()["findings"])) == (
        True,
        False,
    )


def test_it_passes_only_once_everything_is_proven(world):
    with_no_daemon(world)
    assert (outcomes(world), world.cli("check").code) == (
        dict.fromkeys(["fallback", "timeouts", "monitoring"], "unknown"),
        2,
    )

    world.net.trunk(world.net.number(world.phone).trunk_sid).disaster_recovery_url = f"{world.url}/fallback"
    world.taking_turns().start().wait("3m")
    store_runs(world, *STEADY, name=BOOKING_TOOL)

    assert (outcomes(world), world.cli("check", "clinic").code) == ({}, 0)

    world.wait("6m")
    assert served_items(world) == world.report("check")[0]["items"]


@pytest.mark.parametrize(
    ("item", "spoil"),
    [
        (
            "fallback",
            lambda world: setattr(
                world.net.trunk(world.net.number(world.phone).trunk_sid), "disaster_recovery_url", ""
            ),
        ),
        ("fallback", lambda world: world.line.update(fallback={"ring": [PUBLIC]})),
        ("timeouts", lambda world: setattr(world.phone, "agent_timeout_ms", 120_000)),
        ("timeouts", lambda world: setattr(world.phone, "prompt", "If a tool fails, retry once.")),
        ("capture", lambda world: setattr(world.phone, "webhook_url", "https://tools.example.com/calls")),
        ("transfer", lambda world: world.line.update(public_number=STAFF, fallback={})),
        ("monitoring", lambda world: world.without_probes()),
        ("monitoring", lambda world: world.line.update(forwarding="overflow")),
        ("runbook", lambda world: world.line.pop("backlog_owner")),
    ],
)
def test_each_item_can_fail(world, item, spoil):
    with_no_daemon(world)
    spoil(world)
    assert [name for name, outcome in outcomes(world).items() if outcome == "fail"] == [item]
    assert world.cli("check").code == 1


def test_a_line_that_cannot_be_switched_from_here_needs_its_carriers_steps(world):
    del world.line["telephony"]
    assert outcomes(world)["runbook"] == "fail"
    world.line["forwarding_off"] = "Turn off Forward all calls in the phone company's portal."
    assert "runbook" not in outcomes(world)

    assert "nobody to ring" in world.cli("check").out
    world.config["agency"] = {"phone": "+12025550160"}
    assert world.report("check")[0]["warnings"] == []


def test_a_forwarded_line_at_twilio_is_told_of_both_ways_to_a_switch(world):
    del world.config["public_url"], world.line["fallback"]
    world.net.trunk(world.net.number(world.phone).trunk_sid).disaster_recovery_url = ""
    runbook = world.cli("check", "--json").json()[0]["items"][-1]
    assert runbook["outcome"] == "fail"
    assert "Set fallback.ring, or give the phone company's steps" in runbook["evidence"]


def test_monitoring_fails_when_the_probes_asked_for_cannot_all_be_placed(world):
    world.line["probe"] = {"every": "1m", "always_full": True}
    for each in range(3):
        world.add_line(f"l{each}", f"+1303555011{each}")
    monitoring = world.report("check", "clinic")[0]["items"][4]
    assert (monitoring["outcome"], "needs 3 test calls at once" in monitoring["evidence"]) == ("fail", True)


def test_the_backlog_captures_once_it_is_reading_and_has_somebody_to_tell(world):
    world.phone.webhook_url = "https://tools.example.com/calls"
    world.config["people"]["front_desk"]["notify"] = world.net.inbox_url("desk")
    world.config["on_call"] = {"default": [{"notify": "engineer"}]}
    assert outcomes(world)["capture"] == "fail"
    assert "capture" not in outcomes(world.start())


@pytest.mark.parametrize("platform", ["retell", "vapi"])
def test_it_says_when_the_relay_puts_the_watchdog_in_the_call_path(world, platform):
    world.on(platform).line["relay_to"] = world.net.crm_url
    assert ("in the call path" in world.cli("check").out) == (platform == "vapi")


def test_a_voicemail_counts_only_if_somebody_checks_it(world):
    world.line["fallback"] = {}
    assert "fallback" not in outcomes(world.start())
    del world.line["backlog_owner"]
    assert outcomes(world)["fallback"] == "fail"


@pytest.mark.parametrize(("rung", "outcome", "most"), [(STAFF, "pass", 1), ("{{To}}", "fail", 12)])
def test_what_lines_share_is_fetched_once_unless_it_differs_by_number(world, rung, outcome, most):
    shared = world.net.add_bin(twiml(dial(rung), RECORD))
    trunk = world.net.add_trunk("sip:sip.retellai.com", disaster_recovery_url=shared)
    for phone in (world.phone, *(world.add_line(f"l{each}", f"+130355501{each}") for each in range(10, 21))):
        phone.trunk, world.net.number(phone).trunk_sid = True, trunk.sid

    found = world.report("check")

    assert [(each["line"], each["items"][0]["outcome"]) for each in found] == [
        (line, outcome) for line in world.config["lines"]
    ]
    asked = Counter(each.path if "twiml" in each.path else each.target for each in world.net.requests)
    assert asked.pop(next(path for path in asked if "/twiml/" in path)) == most
    assert set(asked.values()) == {1}


def test_what_cannot_be_read_is_not_passed(world):
    world.net.set_fault("twilio-api-down")
    world.net.set_fault("platform-api-down")
    assert outcomes(world) == dict.fromkeys(ITEMS[:5], "unknown")
