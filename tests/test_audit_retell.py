"""`watchdog audit` on Retell exports."""

import json

import pytest

from tests.exports import TRANSFER, api_agent, dashboard, flow, found, levels, llm, step, tool, tools_by_file
from tests.readers import assert_survives_junk
from tests.support import SHARED, cli, needs_shared

# Shapes

SLOW = tool(timeout_ms=None)
SLOW_FLOW = flow(step(), tools=[SLOW])
SHAPES = {
    "/retellLlmData/general_tools/0": dashboard(SLOW),
    "/retellLlmData/states/0/tools/0": {"retellLlmData": llm(states=[{"tools": [SLOW]}])},
    "/conversationFlow/tools/0": {"retellLlmData": None, "conversationFlow": SLOW_FLOW},
    "/conversation_flow/tools/0": {**api_agent(type="conversation-flow"), "conversation_flow": SLOW_FLOW},
    "/general_tools/0": llm(SLOW),
    "/tools/0": SLOW_FLOW,
    "/functions/0": {**api_agent(), "functions": [SLOW]},
    "/response_engine/llm/tools/0": api_agent(llm={"tools": [SLOW]}),
    "/a~1b/general_tools/0": {"a/b": llm(SLOW)},
    "/0/retellLlmData/general_tools/0": [dashboard(SLOW)],
    "/1/general_tools/0": [api_agent(llm_id="a"), llm(SLOW, llm_id="a")],
    "/llm/general_tools/0": {"llm": llm(SLOW), "agent": {"agent_name": "Clinic"}},
    "/engine/general_tools/0": {"settings": api_agent(llm_id="FILL_IN"), "engine": llm(SLOW)},
    "/data/agents/0/general_tools/0": {"data": {"agents": [llm(SLOW)]}},
    "/nodes/0/tools/0": flow({"type": "subagent", "tools": [SLOW]}),
    "/components/0/tools/0": flow(
        {"type": "component", "component_id": "booking"}, components=[{**SLOW_FLOW, "id": "booking"}]
    ),
}


@pytest.mark.parametrize("pointer", SHAPES)
def test_every_shape_gives_one_agent_and_the_place_of_its_tool(audit, pointer):
    report = audit(SHAPES[pointer], "--no-transfer-reason", "Nobody is on site.")

    [agent] = report["agents"]
    [finding] = [each for each in report["findings"] if each["rule"] == "tool-timeout"]
    assert agent["platform"] == "retell"
    assert agent["tools"] == [{"name": "check_calendar", "timeout_ms": 120000, "timeout_is_default": True}]
    assert finding["pointer"] == pointer


def test_each_kind_of_tool_has_its_own_default_timeout(audit):
    export = llm(
        {"type": "code", "name": "code", "code": "await fetch(url)"},
        {"type": "mcp", "name": "mcp", "mcp_id": "crm"},
        {"type": "mcp", "name": "mcp_elsewhere", "mcp_id": "gone"},
        {"type": "book_appointment_cal", "name": "cal"},
        {"type": "function", "function": {"name": "by_hand"}},
        tool("template", timeout_ms="{{timeout}}"),
        {"type": "end_call", "name": "not_a_tool"},
        mcps=[{"id": "crm", "timeout_ms": 9000}],
    )
    assert [tuple(each.values()) for each in audit(export)["agents"][0]["tools"]] == [
        ("code", 30000, True),
        ("mcp", 9000, False),
        ("mcp_elsewhere", None, False),
        ("cal", None, False),
        ("by_hand", None, False),
        ("template", None, False),
    ]


def test_an_agent_is_joined_to_the_version_of_the_llm_that_it_runs(write):
    write(api_agent(llm_id="a", version=1))
    write(llm(tool("old"), llm_id="a", version=1), "v1.json")
    write(llm(tool("new"), TRANSFER, llm_id="a", version=2), "v2.json")

    report = cli("audit", ".", "--json").json()

    assert found(report) == [("no-transfer", "warning", "Clinic")]
    assert sorted(tools_by_file(report)) == [("agent.json", []), ("v1.json", ["old"]), ("v2.json", ["new"])]


def test_copies_of_an_llm_go_to_the_agent_in_their_own_folder(write):
    for folder, tools in {"live": [TRANSFER], "draft": []}.items():
        write(api_agent(folder, llm_id="a"), f"{folder}/agent.json")
        write(llm(*tools, llm_id="a"), f"{folder}/llm.json")

    assert found(cli("audit", ".", "--json").json()) == [("no-transfer", "warning", "draft")]


def test_an_llm_shared_by_two_agents_is_reported_once(write):
    write([api_agent("North", llm_id="a"), api_agent("South", llm_id="a")])
    write(llm(SLOW, TRANSFER, llm_id="a"), "llm.json")

    report = cli("audit", ".", "llm.json", "--json").json()

    assert found(report) == [("tool-timeout", "error", "check_calendar")]
    assert tools_by_file(report) == [("agent.json", []), ("agent.json", []), ("llm.json", ["check_calendar"])]


@pytest.mark.parametrize(
    "other",
    [
        {"name": "n8n", "nodes": [{"type": "function"}], "pinData": {"Get": [{"json": llm(SLOW)}]}},
        {"start_node_id": "a", "nodes": [{"type": "conversation"}], "edges": []},
        {"model": {"provider": "openai", "tools": [SLOW]}, "voice": {}},
        {"agent": {"agent_name": "Clinic", "voice_id": "v"}},
        {"properties": {"general_prompt": {"type": "string"}, "response_engine": {"type": "object"}}},
        {"event": "call_ended", "call": {"agent_id": "a", "agent_name": "Clinic"}},
    ],
)
def test_other_json_is_not_taken_for_retell(audit, other):
    assert "retell" not in [agent["platform"] for agent in audit(other)["agents"]]


# Rules


@pytest.mark.parametrize(
    ("settings", "level", "words"),
    [
        ({"timeout_ms": 8001}, "warning", "waiting for 8 s"),
        ({"timeout_ms": 24000}, "warning", "waiting for 24 s"),
        ({"timeout_ms": "20000"}, "warning", "waiting for 20 s"),
        ({"timeout_ms": 25000}, "error", "waiting for 25 s"),
        ({"timeout_ms": 9000, "speak_during_execution": False}, "error", "in silence for 9 s"),
        ({"max_retry": 2}, "warning", "15 s if it hangs: a timeout of 5 s, and the platform retries twice"),
        ({"timeout_ms": None}, "error", "120 s if it hangs: a default timeout of 120 s"),
        ({"type": "book_appointment_cal", "timeout_ms": None}, "note", "not checkable"),
    ],
)
def test_tool_timeout_weighs_the_longest_wait(write, settings, level, words):
    result = cli("audit", write(dashboard(tool(**settings), TRANSFER)), "--json")

    finding = result.json()["findings"][0]
    assert (finding["rule"], finding["level"]) == ("tool-timeout", level)
    assert words in finding["message"]
    assert result.code == (1 if level == "error" else 0)


def test_a_wait_within_the_callers_patience_is_fine(audit):
    assert found(audit(dashboard(tool(timeout_ms=8000), TRANSFER))) == []
    assert found(audit(dashboard(SLOW, TRANSFER), "--caller-patience", "2m")) == []


@pytest.mark.parametrize("patience", ["soon", "-5s", "0"])
def test_a_patience_that_is_no_duration_is_refused(write, patience):
    result = cli("audit", write(dashboard()), f"--caller-patience={patience}")
    assert result.code == 2
    assert patience in result.err


@pytest.mark.parametrize(
    "export",
    [
        flow(TRANSFER, tools=[SLOW]),
        flow(step(wait_for_result=False, speak_during_execution=False), TRANSFER, tools=[SLOW]),
        flow({"type": "code", "code": "return 1 + 1"}, TRANSFER),
        {**dashboard(SLOW), "channel": "chat"},
    ],
    ids=["unused", "in the background", "code that only computes", "chat"],
)
def test_a_tool_that_no_caller_waits_for_is_listed_but_not_faulted(audit, export):
    report = audit(export)
    assert len(report["agents"][0]["tools"]) == 1
    assert found(report, "tool-timeout", "silent-tool") == []


MUTE = {"speak_during_execution": False, "timeout_ms": 9000}


@pytest.mark.parametrize(
    ("export", "expected"),
    [
        (llm(tool(**MUTE)), ["warning"]),
        (llm(tool(speak_during_execution=None)), ["note"]),
        (llm(tool(**MUTE, enable_typing_sound=True)), []),
        (flow(step(), tools=[tool(**MUTE)]), []),
        (flow(step(), step(speak_during_execution=None), tools=[tool(**MUTE)]), ["warning"]),
        (flow(step(speak_during_execution=False), tools=[tool(timeout_ms=9000)]), ["note"]),
        (flow({"type": "subagent", "tool_ids": ["check_calendar"]}, tools=[tool()]), []),
        (flow({"type": "subagent", "tool_ids": ["check_calendar"]}, tools=[tool(**MUTE)]), ["warning"]),
        (flow({"type": "mcp", "mcp_id": "crm"}, mcps=[{"id": "crm"}]), ["warning"]),
    ],
)
def test_silent_tool_goes_by_what_the_caller_hears(audit, export, expected):
    assert levels(audit(export), "silent-tool") == expected


@pytest.mark.parametrize(
    ("export", "expected"),
    [
        (llm(), ["warning"]),
        (llm(tool("transfer_call")), ["warning"]),
        (llm({"type": "agent_swap", "name": "billing"}), ["warning"]),
        (llm(states=[{"tools": [TRANSFER]}]), []),
        (flow({"type": "subagent", "tools": [TRANSFER]}), []),
        (flow(step(), tools=[tool()], components=[flow(TRANSFER)]), []),
        (llm(is_transfer_llm=True), []),
        (flow(conversation_flow_component_id="c"), []),
    ],
)
def test_no_transfer_looks_for_a_way_to_a_person(audit, export, expected):
    assert levels(audit(export), "no-transfer") == expected


@pytest.mark.parametrize(
    "export",
    [
        api_agent(llm_id="elsewhere"),
        api_agent(type="custom-llm"),
        flow(step(tool_type="shared")),
        flow({"type": "component", "component_id": "elsewhere"}),
        llm({"type": "warm_transfer"}),
        llm("transfer_call"),
    ],
)
def test_what_the_files_do_not_show_is_noted_and_not_claimed(audit, export):
    report = audit(export)
    assert [each[:2] for each in found(report, "tool-timeout", "no-transfer")] == [
        ("tool-timeout", "note"),
        ("no-transfer", "note"),
    ]
    assert all("not checkable" in each["message"] for each in report["findings"] if each["level"] == "note")


def test_mutated_exports_give_a_result_or_a_clear_error():
    wired = step(edges=[{"destination_node_id": "b", "transition_condition": {"prompt": "It failed"}}])
    assert_survives_junk([*SHAPES.values(), flow(wired, TRANSFER | {"id": "b"}, tools=[SLOW])], rounds=600)


@needs_shared
def test_public_exports_agree_with_their_recorded_facts():
    folder = SHARED / "samples/exports"
    facts = json.loads((SHARED / "samples/exports-facts-retell-vapi.json").read_text())["files"]
    retell = {str(folder / name): each for name, each in facts.items() if each["platform"] == "retell"}

    report = cli("audit", folder, "--json").json()

    assert report["unreadable"] == []
    assert {agent["file"] for agent in report["agents"] if agent["platform"] == "retell"} == set(retell)
    for file, fact in retell.items():
        tools = [each for agent in report["agents"] if agent["file"] == file for each in agent["tools"]]
        assert [(each["name"], each["timeout_ms"]) for each in tools] == [
            (each["name"], each["timeout_ms"] or {"custom": 120000}.get(each["kind"]))
            for each in fact["tools"]
        ]
        findings = [each for each in report["findings"] if each["file"] == file]
        assert any(each["rule"] == "no-transfer" for each in findings) != fact["has_transfer"]
        silent = {each["subject"] for each in findings if each["rule"] == "silent-tool"}
        for each in fact["tools"]:
            if each["spoken_during_execution"] is not None:
                assert (each["name"] in silent) != each["spoken_during_execution"], (file, each["name"])
        transfers = [
            each for agent in report["agents"] if agent["file"] == file for each in agent["transfers"]
        ]
        assert len(transfers) == len(fact["transfers"])
        numbers = {number for each in transfers for number in each["destinations"] if number}
        assert numbers == {each for each in fact["transfer_destinations"] if "{" not in each}
