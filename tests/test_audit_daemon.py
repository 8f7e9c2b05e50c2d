"""The daemon's audit of each line's agent."""

import json

import pytest


@pytest.fixture
def world(world):
    return world.without_probes()


def export(**tool):
    custom = {"type": "custom", "name": "book", "speak_during_execution": True, "timeout_ms": 5000}
    return json.dumps({"general_prompt": "Book visits.", "general_tools": [custom | tool]})


def rules(world):
    return [finding["rule"] for finding in world.status()["findings"]]


def test_the_live_agent_is_audited_again_when_it_changes(world):
    world.start()
    assert rules(world) == []

    world.phone.agent_timeout_ms = 120_000
    world.wait("5m")
    assert rules(world) == ["tool-timeout"]
    assert "1 error" in world.cli("status").out
    assert "tool-timeout" in world.cli("status", "clinic").out


def test_exports_are_audited_by_the_lines_own_expectations(world):
    (file := world.folder / "agent.json").write_text(export())
    world.line["agent"]["exports"] = ["agent.json"]
    world.start()
    assert rules(world) == ["no-transfer"]

    world.line["no_transfer_reason"] = "Nobody is on site."
    world.restart(after="1s")
    assert rules(world) == []

    file.write_text(export(timeout_ms=60_000))
    world.wait("5m")
    assert rules(world) == ["tool-timeout"]
    assert not any("get-agent" in request.path for request in world.net.requests)


def test_a_missing_export_is_unknown_until_it_is_back(world):
    world.line["agent"]["exports"] = ["agent.json"]
    world.start().expect_page("cannot audit", "agent.json", within="20m")

    (world.folder / "agent.json").write_text(export())
    world.expect_page("RECOVERED", within="5m")
