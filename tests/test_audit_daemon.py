"""The daemon's audit of each line's agent."""

import json

import pytest

from tests.exports import llm, tool
from tests.world import retell_event


@pytest.fixture
def world(world):
    return world.without_probes()


def export(name="book_visit", **settings):
    return json.dumps(llm(tool(name, **settings)) | {"agent_name": "Clinic", "post_session_tools": [{}]})


def rules(world):
    return [finding["rule"] for finding in world.status()["findings"] if finding["level"] != "note"]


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
    assert not any("get-retell-llm" in request.path for request in world.net.requests)


def test_a_missing_export_is_unknown_until_it_is_back(world):
    world.line["agent"]["exports"] = ["agent.json"]
    world.start().expect_page("cannot audit", "agent.json", within="20m")

    (world.folder / "agent.json").write_text(export())
    world.expect_page("RECOVERED", within="5m")


def test_the_live_agent_heeds_the_waivers_beside_the_config(world):
    world.phone.agent_timeout_ms = 120_000
    world.start()

    (policy := world.folder / "watchdog-audit.yaml").write_text(
        "waive: [{rule: tool-timeout, reason: Music.}]"
    )
    world.wait("5m")
    assert rules(world) == []

    policy.write_text("waive: [{rule: tool-timeout}]")
    world.expect_page("cannot audit", "needs a reason", within="25m")


def store_runs(world, *runs, name="book_visit"):
    """One call in which a tool ran this often, each as (latency in ms, whether it was answered)."""
    said = retell_event(world.clock.now())["call"]["transcript_with_tool_calls"]
    named = [{"tool_call_id": str(n), "name": name, "type": "custom"} for n in range(len(runs))]
    summaries = []
    for each, (ms, answered) in zip(named, runs, strict=True):
        said += [
            {"role": "tool_call_invocation", **each, "arguments": "{}"},
            {"role": "tool_call_result", **each, "content": "{}", "successful": answered},
        ]
        summaries.append({**each, "latency_ms": ms, "success": answered})
    world.post_event(retell_event(world.clock.now(), transcript_with_tool_calls=said, tool_calls=summaries))


STEADY = [(2000, True)] * 98 + [(4000, True), (30_000, True)]
CUT_OFF = [(2000, True)] * 90 + [(2900, True)] * 5 + [(3010, False)] * 5
OUTAGE = [(2000, True)] * 50 + [(60_000, False)] * 50


@pytest.mark.parametrize(
    ("runs", "settings", "too_tight", "fixed_ms"),
    [
        (STEADY, {"timeout_ms": 3000}, True, 6000),
        (STEADY, {"timeout_ms": 5000}, False, 5000),
        (STEADY, {"timeout_ms": 60_000}, False, 6000),
        (STEADY, {"timeout_ms": 60_000, "max_retry": 1}, False, 60_000),
        (STEADY[:19], {"timeout_ms": 60_000}, False, 60_000),
        (CUT_OFF, {"timeout_ms": 3000}, True, 5000),
        (OUTAGE, {"timeout_ms": 60_000}, False, 3000),
    ],
    ids=["too tight", "right", "too long", "retried", "too few runs", "cut off", "an outage"],
)
def test_stored_calls_measure_a_write_for_the_audit_and_its_fix(world, runs, settings, too_tight, fixed_ms):
    (file := world.folder / "agent.json").write_text(export(**settings))
    world.line["agent"]["exports"] = ["agent.json"]
    store_runs(world.on("retell", webhooks=True).start(), *runs)
    world.wait("5m")

    assert ("timeout-too-tight" in rules(world)) == too_tight
    assert ("timeout-too-tight" in world.cli("audit", file).out) == too_tight
    [agent] = world.report("audit", file, "--fix", "--yes")["agents"]
    assert agent["tools"][0]["timeout_ms"] == fixed_ms


def test_a_measured_write_whose_prompt_is_unseen_may_be_retried(world):
    server = {"url": "https://example.com", "timeoutSeconds": 60}
    lone = {"type": "function", "function": {"name": "book_visit"}, "server": server}
    (file := world.folder / "tool.json").write_text(json.dumps(lone))
    world.line["agent"]["exports"] = ["tool.json"]
    store_runs(world.on("retell", webhooks=True).start(), *STEADY)

    [left] = world.report("audit", file, "--fix", "--yes")["fix"]["left_alone"]
    assert "its prompt is not among the files" in left["why"]


def test_the_command_finds_an_agents_line_by_its_id_and_makes_no_database(world):
    agent = json.loads(export(timeout_ms=20_000)) | {"agent_id": "agent_clinic"}
    (file := world.folder / "agent.json").write_text(json.dumps(agent))
    world.line |= {"caller_patience": "20s", "no_transfer_reason": "Nobody is on site."}
    world.save()

    assert world.report("audit", file)["findings"] == []
    assert world.report("audit", file, "--caller-patience", "8s")["findings"][0]["rule"] == "tool-timeout"
    assert not (world.folder / "watchdog.db").exists()
