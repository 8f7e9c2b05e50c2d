"""Reading ElevenLabs agents, tools and CLI projects."""

import json

import pytest

from tests.readers import assert_survives_junk, exits, has_failure_path, read, read_one, samples
from tests.support import SHARED, cli, needs_shared
from watchdog.core.agent import Role
from watchdog.core.flow import Kind, On
from watchdog.core.tool import Heard
from watchdog.exports.read import read_paths


def tool(name="book", **settings):
    return {"type": "webhook", "name": name, "api_schema": {"url": "https://example.com/book"}, **settings}


def system(kind, **params):
    return {"type": "system", "name": kind, "params": {"system_tool_type": kind, **params}}


def to(number="+12025550102", kind="phone"):
    return {"transfer_destination": {"type": kind, "sip_uri" if "sip" in kind else "phone_number": number}}


def agent(**prompt):
    settings = {"first_message": "Hello.", "prompt": {"prompt": "Book visits.", **prompt}}
    return {"name": "Clinic", "conversation_config": {"agent": settings}}


def edge(source, target, kind="unconditional", **condition):
    return {"source": source, "target": target, "forward_condition": {"type": kind, **condition}}


def with_workflow(nodes, *edges, **prompt):
    graph = {"nodes": {"start": {"type": "start"}, **nodes}, "edges": dict(enumerate(edges))}
    return json.loads(json.dumps(agent(**prompt) | {"workflow": graph}))


def with_webhooks(**webhooks):
    return agent() | {"platform_settings": {"workspace_overrides": {"webhooks": webhooks}}}


def words(texts):
    return [text.words for text in texts]


TRANSFER = system("transfer_to_number", transfers=[to()])
SAVED = {"id": "tool_1", "tool_config": tool()}
FEW_TRIES = {
    "type": "lt_operator",
    "left": {"type": "dynamic_variable", "name": "tries"},
    "right": {"type": "number_literal", "value": 3},
}
BOOKING = with_workflow(
    {
        "ask": {
            "type": "override_agent",
            "additional_prompt": "Ask when.",
            "additional_tool_ids": ["tool_2"],
        },
        "hold": {"type": "say", "message": {"type": "literal", "text": "One moment."}},
        "save": {"type": "tool", "tools": [{"tool_id": "tool_1"}]},
        "desk": {"type": "phone_number", "label": "Front desk", **to()},
        "done": {"type": "end"},
    },
    edge("start", "ask"),
    edge("ask", "hold", "expression", expression=FEW_TRIES),
    edge("hold", "save"),
    edge("save", "done", "result", successful=True),
    {"source": "desk", "target": "save", "backward_condition": {"type": "result", "successful": False}},
    edge("save", "deleted"),
)


@pytest.fixture
def audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def audit(files):
        for name, export in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(json.dumps(export))
        return cli("audit", ".", "--json").json()

    return audit


# Shapes

SHAPES = [
    agent(tools=[tool()]),
    agent(tools=[SAVED], tool_ids=["tool_1"]),
    agent() | {"tools": [tool()]},
    {"agent": {"prompt": {"prompt": "Book visits.", "tools": [tool()]}}, "tts": {}},
    {"agents": [agent(tools=[tool()])]},
    tool(),
    SAVED,
    [tool(), system("end_call")],
    {"tools": [SAVED]},
    {"type": "client", "name": "book", "expects_response": True},
    {"type": "webhook", "name": "book", "description": "Books.", "api": {"url": "https://example.com"}},
]


@pytest.mark.parametrize("export", SHAPES)
def test_every_shape_gives_its_tool_the_default_timeout(audit, export):
    [entry] = audit({"export.json": export})["agents"]

    assert entry["platform"] == "elevenlabs"
    assert entry["tools"] == [{"name": "book", "timeout_ms": 20_000, "timeout_is_default": True}]


@pytest.mark.parametrize(
    "other",
    [
        {"properties": {"conversation_config": {"type": "object", "properties": {"agent": {}}}}},
        {"conversation_config": {"max_turns": 3}},
        {"conversation_config_override": {"agent": {"prompt": {"prompt": "Hi."}}, "tts": {}}},
        {
            "channels": [
                {"type": "webhook", "name": "ops", "description": "Pages.", "url": "https://a.example"}
            ]
        },
        {"tool_config": {"function_calling_config": {"mode": "ANY"}}},
        {"agents": [{"name": "coder", "config": "agent_configs/coder.yaml"}]},
        {"nodes": {"a": {"type": "start"}}, "edges": {"e": {"source": "a", "target": "a"}}},
    ],
)
def test_lookalikes_are_not_exports(other):
    assert read({"other.json": other}) == []


def test_a_text_only_agent_is_a_chat_and_a_file_of_tools_a_helper():
    chat = agent()
    chat["conversation_config"]["conversation"] = {"text_only": True}

    agents = read({"phone.json": agent(), "chat.json": chat, "tools.json": [tool(), tool("cancel")]})

    assert [each.role for each in agents] == [Role.PHONE, Role.CHAT, Role.HELPER]
    assert [len(each.waits) for each in agents[2].tools] == [1, 1]


# Joining


def test_a_cli_project_is_one_agent(audit, tmp_path):
    report = audit(
        {
            "agents.json": {"agents": [{"config": "agent_configs/clinic.json", "id": "agent_1"}]},
            "tools.json": {"tools": [{"config": "./tool_configs/book.json", "id": "tool_1"}]},
            "agent_configs/clinic.json": agent(tool_ids=["tool_1"], tools=[tool(response_timeout_secs=90)]),
            "tool_configs/book.json": tool(response_timeout_secs=7),
        }
    )

    timeouts = [(entry["file"], each["timeout_ms"]) for entry in report["agents"] for each in entry["tools"]]
    assert (timeouts, report["skipped"]) == ([("tool_configs/book.json", 7000)], [])
    [clinic] = read_paths([tmp_path]).agents
    assert (clinic.id, clinic.unseen, len(clinic.files)) == ("agent_1", (), 4)


def test_an_index_without_its_files_says_so():
    early = {"agents": [{"name": "Clinic", "environments": {"dev": {"config": "agent_configs/dev/a.json"}}}]}

    assert [each.why for each in read_one(early).unseen] == ["lists files that were not given"]


def test_the_nearest_copy_of_a_tool_is_joined_and_the_other_stands_alone():
    agents = read(
        {"old/tool.json": SAVED, "new/agent.json": agent(tool_ids=["tool_1"]), "new/tool.json": SAVED}
    )

    assert [(each.role, each.tools[0].at.file) for each in agents] == [
        (Role.HELPER, "old/tool.json"),
        (Role.PHONE, "new/tool.json"),
    ]


@pytest.mark.parametrize(
    ("export", "says"),
    [
        (agent(tool_ids=["a", "b"], tools=[TRANSFER]), ["2 tools"]),
        (agent(tool_ids=["a", "b"], tools=[tool()]), ["1 tool"]),
        (agent(tool_ids=["a", "b"], tools=[tool(), tool("cancel")]), []),
        (agent(native_mcp_server_ids=["a"]), ["MCP server"]),
        (agent() | {"procedures": {"a": {}}}, ["procedures"]),
        (agent(prompt=None), ["prompt"]),
    ],
)
def test_what_the_files_lack_is_unseen(export, says):
    found = read_one(export)
    assert all(part in each.why for part, each in zip(says, found.unseen + found.unseen_prompts, strict=True))


# Tools


@pytest.mark.parametrize(
    ("settings", "heard", "filler"),
    [
        ({"pre_tool_speech": "force"}, Heard.SPEECH, {}),
        ({"force_pre_tool_speech": True}, Heard.SPEECH, {}),
        ({"force_pre_tool_speech": "force"}, Heard.SPEECH, {}),
        ({"tool_call_sound": "typing", "tool_call_sound_behavior": "always"}, Heard.SOUND, {}),
        (
            {"tool_call_sound": "typing", "pre_tool_speech": "off"},
            Heard.SILENCE,
            {"/pre_tool_speech": "force"},
        ),
        ({}, Heard.UNKNOWN, {"/pre_tool_speech": "force"}),
        ({"force_pre_tool_speech": False}, Heard.UNKNOWN, {"/force_pre_tool_speech": True}),
        ({"force_pre_tool_speech": "auto"}, Heard.UNKNOWN, {"/force_pre_tool_speech": "force"}),
    ],
)
def test_what_a_caller_hears(settings, heard, filler):
    [wait] = read_one(tool(**settings)).tools[0].waits

    assert (wait.heard, {edit.at.pointer: edit.value for edit in wait.filler}) == (heard, filler)


def test_nobody_waits_for_an_async_tool_or_a_client_tool_that_gives_no_answer():
    background, client = read_one([tool(execution_mode="async"), tool(type="client")]).tools

    assert (background.waits, background.drops_answer) == ((), None)
    assert (client.waits, client.drops_answer) == ((), client.at)


def test_no_limit_and_raw_errors():
    settings = {
        "expects_response": True,
        "response_timeout_secs": -1,
        "tool_error_handling_mode": "passthrough",
    }
    [found] = read_one(tool(type="client", **settings)).tools

    assert (found.timeout.ms, found.timeout.setting.most_ms) == (None, 120_000)
    assert found.passes_raw_errors.pointer == "/tool_error_handling_mode"


@pytest.mark.parametrize("properties", [{"phone": {"type": "string"}}, [{"id": "phone"}]])
def test_parameters_as_the_api_and_the_dashboard_write_them(properties):
    request = {"url": "https://example.com/book", "request_body_schema": {"properties": properties}}
    [found] = read_one(tool(api_schema=request)).tools

    assert (found.parameters, found.address.method, found.address.path) == (("phone",), "GET", "/book")


# Transfers, prompts and webhooks


def test_a_transfer_counts_once_and_only_when_it_is_on(audit):
    report = audit(
        {
            "off.json": agent(built_in_tools={"transfer_to_number": None}),
            "on.json": agent(built_in_tools={"transfer_to_number": TRANSFER}, tools=[TRANSFER]),
        }
    )

    assert {entry["file"]: (entry["tools"], entry["transfers"]) for entry in report["agents"]} == {
        "off.json": ([], []),
        "on.json": ([], [{"name": "transfer_to_number", "destinations": ["+12025550102"]}]),
    }


@pytest.mark.parametrize(
    ("params", "dials"),
    [
        ({"transfers": [{"phone_number": "+1202"}, to("sip:a@b", "sip_uri")]}, ["+1202", "sip:a@b"]),
        ({"transfers": [to("desk", "phone_dynamic_variable")]}, ["{{desk}}"]),
        ({"transfers": [], "transfer_rules": [{"provider_configs": [{"config": to("+1202")}]}]}, ["+1202"]),
        ({"transfers": []}, [""]),
    ],
)
def test_destinations(params, dials):
    [transfer] = read_one(agent(tools=[system("transfer_to_number", **params)])).transfers

    assert [each.dials for each in transfer.destinations] == dials


def test_a_hand_over_is_no_transfer_and_a_voicemail_message_no_prompt():
    hand_over = system("transfer_to_agent", transfers=[{"agent_id": "b", "transfer_message": "Hold on."}])
    found = read_one(agent(tools=[hand_over, system("voicemail_detection", voicemail_message="Call us.")]))

    assert (found.hands_over, found.transfers, found.tools) == (True, (), ())
    assert words(found.prompts) == ["Book visits.", "Hello.", "Hold on."]


@pytest.mark.parametrize(
    ("webhooks", "is_set", "is_unsubscribed"),
    [
        ({"post_call_webhook_id": None, "events": []}, False, False),
        ({"post_call_webhook_id": "a"}, True, False),
        ({"post_call_webhook_id": "a", "events": ["transcript"]}, True, False),
        ({"post_call_webhook_id": "a", "events": ["audio"]}, True, True),
    ],
)
def test_the_post_call_webhook(webhooks, is_set, is_unsubscribed):
    [webhook] = read_one(with_webhooks(**webhooks)).webhooks

    assert (webhook.is_set, bool(webhook.unsubscribed)) == (is_set, is_unsubscribed)


# Workflows


def test_a_workflow_with_its_tools():
    [found] = read(
        {"agent.json": BOOKING, "tools.json": [SAVED, {"id": "tool_2", "tool_config": tool("look")}]}
    )

    assert exits(found) == {
        "start": [(On.NEXT, "ask")],
        "ask": [(On.CASE, "hold")],
        "hold": [(On.NEXT, "save")],
        "save": [(On.SUCCESS, "done"), (On.FAILURE, "desk")],
        "desk": [],
        "done": [],
    }
    steps, (look, book) = found.flows[0].steps, found.tools
    assert steps["ask"].exits[0].condition == "{{tries}} < 3"
    assert (steps["save"].kind, steps["save"].tools, steps["ask"].tools) == (Kind.CALL, (book,), ())
    assert (steps["desk"].transfer,) == found.transfers
    assert (words(look.prompts), look.waits[0].heard) == (["Book visits.", "Ask when."], Heard.UNKNOWN)
    assert (book.prompts, book.waits[0].heard, found.unseen) == ((), Heard.SPEECH, ())


def test_a_tool_node_stands_in_for_a_tool_that_is_not_given():
    found = read_one(BOOKING)

    assert [(each.name, each.timeout, each.waits) for each in found.tools] == [("save", None, ())]
    assert [each.subject for each in found.unseen] == ["ask", "save"]
    assert found.flows[0].steps["save"].kind is Kind.CALL


def test_an_empty_workflow_is_none_and_a_bare_one_a_helper():
    assert read_one(with_workflow({})).flows == ()
    assert read_one({"workflow": BOOKING["workflow"]}).role is Role.HELPER


def test_junk_never_crashes_the_reader():
    whole = agent(tools=[tool(), TRANSFER], tool_ids=["a"], built_in_tools={"transfer_to_number": TRANSFER})
    index = {"tools": [{"config": "tool_configs/a.json", "id": "a", "type": "webhook"}]}
    hooks = with_webhooks(post_call_webhook_id="a", events=["audio"])

    assert_survives_junk([*SHAPES, whole, BOOKING, [BOOKING, SAVED], [index, whole], hooks])


# Live agents


def live_findings(world):
    return [(each["rule"], each["file"]) for each in world.status()["findings"]]


def test_the_live_agent_is_audited_with_its_tools(world):
    world.without_probes().on("elevenlabs").start()
    assert live_findings(world) == []

    world.phone.agent_timeout_ms = 120_000
    world.wait("5m")
    assert live_findings(world) == [("tool-timeout", f"tool_{world.phone.agent_id}")]


def test_a_tool_that_cannot_be_found_does_not_stop_the_audit(world):
    world.phone.agent_timeout_ms = 120_000
    world.without_probes().on("elevenlabs").refuse("/convai/tools/", 404)
    world.start()

    assert live_findings(world) == [("tool-timeout", world.phone.agent_id)]


# Real exports


@needs_shared
def test_the_samples_agree_with_their_facts():
    for found, facts in samples("elevenlabs"):
        failing = {
            step.name for flow in found.flows for step in flow.steps.values() if has_failure_path(step)
        }
        assert [
            (each.name, each.timeout.ms if each.timeout and not each.timeout.is_default else None)
            for each in found.tools
        ] == [(step["name"], step["timeout_ms"]) for step in facts["steps"]]
        assert failing == {step["name"] for step in facts["steps"] if step["has_failure_path"]}
        assert [(each.name, target.dials) for each in found.transfers for target in each.destinations] == [
            (each["name"], each["destination"]) for each in facts["transfers"]
        ]
        assert any(each.is_set for each in found.webhooks) == facts.get("post_call_webhook", False)


@needs_shared
def test_nothing_else_in_the_shared_folder_is_taken_for_elevenlabs_or_studio():
    for found in read_paths(
        [SHARED / "vendors", SHARED / "samples/calls", SHARED / "samples/exports"]
    ).agents:
        for platform in ("elevenlabs", "twilio-studio"):
            assert (found.platform == platform) == (f"/exports/{platform}/" in found.at.file)
