"""Reading n8n workflows."""

import json

import pytest

from tests.readers import assert_survives_junk, exits_of, has_failure_path, read_export, read_flow, samples
from tests.support import cli, needs_shared
from watchdog.core.agent import Role
from watchdog.core.flow import Kind, Replies, Unhandled
from watchdog.core.tool import Effect, Heard

AI = "@n8n/n8n-nodes-langchain."


def node(name, kind="noOp", parameters=None, **settings):
    full_type = kind if "." in kind else f"n8n-nodes-base.{kind}"
    return {"name": name, "type": full_type, "parameters": parameters or {}, **settings}


def wires(*outputs, kind="main"):
    return {kind: [[{"node": name, "type": kind, "index": 0} for name in output] for output in outputs]}


def workflow(*nodes, connections=None, **more):
    return {"name": "Booking", "nodes": list(nodes), "connections": connections or {}, **more}


def step_of(kind, parameters=None, outputs="a", **settings):
    """A node whose outputs lead to the steps a, b, c and so on."""
    subject = node("x", kind, parameters, **settings)
    return read_flow(workflow(subject, *map(node, outputs), connections={"x": wires(*outputs)})).steps["x"]


def tool_of(kind, parameters=None, **settings):
    [tool] = step_of(kind, parameters, **settings).tools
    return tool


def compare(left, operation, right, **operator):
    return {"leftValue": left, "operator": {"operation": operation, **operator}, "rightValue": right}


def rule(value):
    return {"conditions": {"conditions": [compare("={{ $json.tool }}", "equals", value)]}}


@pytest.fixture
def audit(tmp_path):
    def audit(export):
        (tmp_path / "export.json").write_text(json.dumps(export))
        return cli("audit", tmp_path / "export.json", "--json").json()

    return audit


# Shapes

SMALL = workflow(node("Look up", "httpRequest"))


@pytest.mark.parametrize(
    "export",
    [
        SMALL,
        [SMALL],
        {"data": [SMALL], "nextCursor": None},
        {**SMALL, "connections": []},
        {"workflow": {"name": "Booking", "nodes": [{"name": "HTTP"}], "workflow": {**SMALL, "name": None}}},
    ],
)
def test_a_workflow_is_found_in_any_wrapper(audit, export):
    [agent] = audit(export)["agents"]

    assert (agent["platform"], agent["name"]) == ("n8n", "Booking")
    assert [tool["name"] for tool in agent["tools"]] == ["Look up"]


@pytest.mark.parametrize(
    "other",
    [
        {"nodes": [{"name": "a", "type": "http.request"}], "connections": {}},
        {"nodes": [{"type": "n8n-nodes-base.webhook", "description": "A catalogue entry"}]},
        {"n8n": {"nodes": ["dist/nodes/Example.node.js"]}, "name": "n8n-nodes-example"},
        workflow(),
    ],
)
def test_other_json_is_no_workflow(other):
    assert not read_export(other)


# Webhooks


@pytest.mark.parametrize(
    ("parameters", "path", "methods", "replies"),
    [
        ({}, "hook-id", ("GET",), Replies.AT_ONCE),
        (
            {"path": "/book/", "httpMethod": "POST", "responseMode": "lastNode"},
            "book",
            ("POST",),
            Replies.AT_END,
        ),
        ({"path": "=book/:id", "responseMode": "streaming"}, "hook-id/book/:id", ("GET",), Replies.AT_END),
        ({"path": "a", "multipleMethods": True}, "a", ("GET", "POST"), Replies.AT_ONCE),
        (
            {"path": "a", "multipleMethods": True, "httpMethod": ["PUT"], "responseMode": "responseNode"},
            "a",
            ("PUT",),
            Replies.AT_REPLY_STEP,
        ),
    ],
)
def test_an_endpoint(parameters, path, methods, replies):
    [endpoint] = read_flow(workflow(node("Hook", "webhook", parameters, webhookId="hook-id"))).endpoints

    assert (endpoint.path, endpoint.methods, endpoint.replies) == (path, methods, replies)


def test_only_enabled_webhooks_start_a_flow():
    triggers = [node(kind, kind) for kind in ("manualTrigger", "formTrigger", "cron", f"{AI}chatTrigger")]
    [agent] = read_export(workflow(node("On", "webhook"), node("Off", "webhook", disabled=True), *triggers))

    assert (agent.role, agent.flows[0].starts, agent.tools) == (Role.HELPER, ("On",), ())


@pytest.mark.parametrize(
    ("settings", "pointer"),
    [
        ({}, None),
        ({"active": True}, None),
        ({"active": False}, "/active"),
        ({"isArchived": True}, "/isArchived"),
    ],
)
def test_switched_off(settings, pointer):
    place = read_flow({**SMALL, **settings}).switched_off

    assert (place and place.pointer) == pointer


def test_errors_are_reported_by_a_setting_or_an_enabled_trigger():
    assert read_flow({**SMALL, "settings": {"errorWorkflow": "7"}}).reports_errors
    assert read_flow(workflow(node("Oops", "errorTrigger"))).reports_errors
    assert not read_flow(workflow(node("Oops", "errorTrigger", disabled=True))).reports_errors


# Tools


@pytest.mark.parametrize(
    ("version", "options", "expected"),
    [
        (4.2, {}, (300_000, True)),
        (None, {}, (300_000, True)),
        (2, {}, (3_600_000, True)),
        (4.2, {"timeout": 4000}, (4000, False)),
        (4.2, {"timeout": "=4000"}, (4000, False)),
        (4.2, {"timeout": 0}, (300_000, True)),
        (4.2, {"timeout": "={{ $json.limit }}"}, (None, False)),
    ],
)
def test_the_timeout_of_a_request(audit, version, options, expected):
    report = audit(workflow(node("Look up", "httpRequest", {"options": options}, typeVersion=version)))

    [tool] = report["agents"][0]["tools"]
    assert (tool["timeout_ms"], tool["timeout_is_default"]) == expected


def test_a_request_has_an_address_and_a_place_for_its_timeout():
    tool = tool_of("httpRequest", {"url": "=https://Example.com/slots/{{ $json.id }}?key=1", "method": "PUT"})

    address = tool.address
    assert (address.host, address.path, address.method) == ("example.com", "/slots/{{ $json.id }}", "PUT")
    assert tool.timeout.setting.at.pointer == "/nodes/0/parameters/options/timeout"
    assert [wait.heard for wait in tool.waits] == [Heard.ELSEWHERE]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"maxTries": 5}, None),
        ({"retryOnFail": True}, (2, 1000)),
        ({"retryOnFail": True, "maxTries": 1, "waitBetweenTries": 0}, (1, 1000)),
        ({"retryOnFail": True, "maxTries": 9, "waitBetweenTries": 60_000}, (4, 5000)),
    ],
)
def test_retries_have_defaults_and_limits(settings, expected):
    retries = tool_of("twilio", **settings).retries

    assert (retries and (retries.count, retries.pause_ms)) == expected


@pytest.mark.parametrize(
    ("kind", "parameters", "effect"),
    [
        ("httpRequest", {}, Effect.READS),
        ("httpRequest", {"method": "DELETE"}, Effect.SETS),
        ("httpRequest", {"requestMethod": "POST"}, None),
        ("httpRequest", {"method": "={{ $json.method }}"}, None),
        ("googleCalendar", {}, Effect.CREATES),
        ("googleCalendar", {"resource": "calendar"}, Effect.READS),
        ("googleCalendar", {"operation": "getAll"}, Effect.READS),
        ("googleSheets", {"operation": "append"}, Effect.CREATES),
        ("googleSheets", {"operation": "appendOrUpdate"}, Effect.SETS),
        ("highLevel", {"operation": "create"}, Effect.SETS),
        ("postgres", {"operation": "executeQuery"}, None),
        ("executeWorkflow", {}, None),
        ("n8n-nodes-acme.acme", {}, None),
        ("n8n-nodes-acme.acme", {"operation": "settle"}, None),
        (f"{AI}chainLlm", {}, Effect.READS),
        (f"{AI}vectorStoreQdrant", {"mode": "insert"}, Effect.CREATES),
    ],
)
def test_an_effect_only_where_the_node_states_it(kind, parameters, effect):
    assert tool_of(kind, parameters).effect is effect


def test_the_tools_of_an_ai_agent_are_tools_but_not_steps():
    export = workflow(
        node("Agent", f"{AI}agent"),
        node("Model", "n8n-nodes-acme.acmeChat"),
        node("Think", f"{AI}toolThink"),
        node("Book", "googleCalendarTool"),
        node("Spare request", "httpRequestTool"),
        node("Spare memory", f"{AI}memoryRedisChat"),
        node("Off", "gmailTool", disabled=True),
        node("Note", "stickyNote"),
        connections={
            "Agent": wires([], kind="ai_tool"),
            "Model": wires(["Agent"], kind="ai_languageModel"),
            **{name: wires(["Agent"], kind="ai_tool") for name in ("Think", "Book", "Off")},
        },
    )

    [agent] = read_export(export)

    assert list(agent.flows[0].steps) == ["Agent"]
    assert [(tool.name, len(tool.waits), tool.effect, tool.longest_ms) for tool in agent.tools] == [
        ("Agent", 1, None, None),
        ("Book", 0, Effect.CREATES, None),
        ("Spare request", 0, Effect.READS, 300_000),
    ]


# Steps

ERROR_OUTPUT = {"onError": "continueErrorOutput"}
NEVER_ERROR = {"options": {"response": {"response": {"neverError": True}}}}


@pytest.mark.parametrize(
    ("parameters", "settings", "outputs", "expected", "unhandled"),
    [
        ({}, {}, "ab", [("NEXT", "a")], Unhandled.HTTP_ERROR),
        ({}, ERROR_OUTPUT, "ab", [("NEXT", "a"), ("FAILURE", "b")], Unhandled.HTTP_ERROR),
        ({}, ERROR_OUTPUT, "a", [("NEXT", "a")], Unhandled.SWALLOWED),
        ({}, {"onError": "continueRegularOutput"}, "a", [("ANY", "a")], Unhandled.SWALLOWED),
        ({}, {"continueOnFail": True}, "a", [("ANY", "a")], Unhandled.SWALLOWED),
        (NEVER_ERROR, {}, "a", [("ANY", "a")], Unhandled.HTTP_ERROR),  # a timeout still fails the run
        ({"options": {"ignoreResponseCode": True}}, {}, "a", [("ANY", "a")], Unhandled.HTTP_ERROR),
    ],
)
def test_where_a_failed_call_goes(parameters, settings, outputs, expected, unhandled):
    step = step_of("httpRequest", parameters, outputs, **settings)

    assert (step.kind, exits_of(step), step.unhandled) == (Kind.CALL, expected, unhandled)


RULES = {"rules": {"values": [rule("book"), rule("cancel")]}}
OLD_RULES = {"value1": "={{ $json.n }}", "rules": {"rules": [{"value2": 1, "output": 2}, {"value2": 5}]}}
CLASSES = {"categories": {"categories": [{"category": "Urgent"}]}, "options": {"fallback": "other"}}


@pytest.mark.parametrize(
    ("kind", "parameters", "settings", "expected_kind", "expected"),
    [
        ("if", {}, ERROR_OUTPUT, Kind.CONDITION, "TRUE a, FALSE b, FAILURE c"),
        ("if", {}, {"disabled": True}, Kind.OTHER, "NEXT a"),
        ("twilio", {}, {"disabled": True}, Kind.OTHER, "NEXT a"),
        ("filter", {}, {}, Kind.OTHER, "NEXT a"),
        ("switch", RULES, {}, Kind.ROUTER, "CASE a, CASE b"),
        (
            "switch",
            {**RULES, "options": {"fallbackOutput": "extra"}},
            {},
            Kind.ROUTER,
            "CASE a, CASE b, DEFAULT c",
        ),
        ("switch", {**RULES, "options": {"fallbackOutput": 0}}, {}, Kind.ROUTER, "CASE a, CASE b, DEFAULT a"),
        (
            "switch",
            {**OLD_RULES, "fallbackOutput": 1},
            {"typeVersion": 1},
            Kind.ROUTER,
            "CASE c, CASE a, DEFAULT b",
        ),
        ("switch", {**OLD_RULES, "fallbackOutput": -1}, {"typeVersion": 2}, Kind.ROUTER, "CASE a, CASE b"),
        ("switch", {"fallbackOutput": "extra"}, {}, Kind.ROUTER, "CASE a, CASE b, DEFAULT c"),
        ("switch", {"mode": "expression", "numberOutputs": 2}, {}, Kind.OTHER, "CASE a, CASE b"),
        ("splitInBatches", {}, {"typeVersion": 3}, Kind.EACH, "FALSE a, TRUE b"),
        ("splitInBatches", {}, {"typeVersion": 2}, Kind.EACH, "TRUE a, FALSE b"),
        ("webhook", {"multipleMethods": True}, {}, Kind.OTHER, "CASE a, CASE b"),
        ("stopAndError", {}, {}, Kind.HANG_UP, ""),
        ("respondToWebhook", {}, ERROR_OUTPUT, Kind.REPLY, "NEXT a, NEXT b, FAILURE c"),
        (f"{AI}textClassifier", CLASSES, ERROR_OUTPUT, Kind.CALL, "CASE a, DEFAULT b, FAILURE c"),
        ("n8n-nodes-acme.acme", {}, {}, Kind.CALL, "NEXT a, NEXT b, NEXT c"),
    ],
)
def test_kinds_and_their_outputs(kind, parameters, settings, expected_kind, expected):
    step = step_of(kind, parameters, "abc", **settings)

    assert (step.kind, ", ".join(map(" ".join, exits_of(step)))) == (expected_kind, expected)


def test_conditions_hold_what_is_compared():
    tests = [
        compare("={{ $runIndex }}", "lt", 3),
        compare("={{ $json.error }}", "exists", "x", singleValue=True),
    ]
    new = step_of("if", {"conditions": {"conditions": tests, "combinator": "or"}}, "ab")
    old = step_of("if", {"conditions": {"boolean": [{"value1": "={{ $json.ok }}"}]}})

    assert [each.condition for each in new.exits] == ["{{ $runIndex }} lt 3 or {{ $json.error }} exists"] * 2
    assert new.unhandled is Unhandled.SWALLOWED
    assert old.exits[0].condition == "{{ $json.ok }} equal false"
    assert step_of("switch", RULES).exits[0].condition == "{{ $json.tool }} equals book"
    assert step_of("switch", OLD_RULES, typeVersion=2).exits[0].condition == "{{ $json.n }} smaller 1"


@pytest.mark.parametrize(
    ("kind", "parameters", "expected"),
    [
        ("code", {"jsCode": "return { booked: !$json.error };"}, True),
        ("set", {"value": '={{ $json["statusCode"] }}'}, True),
        ("respondToWebhook", {"responseBody": "={{ $json.id ? 'Booked' : 'Sorry' }}"}, True),
        ("respondToWebhook", {"responseBody": '{"status": "ok", "success": true, "error": null}'}, False),
        ("code", {"jsCode": "return { success: true };"}, False),
    ],
)
def test_code_and_templates_that_may_notice_a_failure(kind, parameters, expected):
    assert step_of(kind, parameters).reads_errors is expected


@pytest.mark.parametrize(
    ("version", "parameters", "pause_ms"),
    [
        (1.1, {}, 5000),
        (1, {}, 3_600_000),
        (1.1, {"amount": "=1.5", "unit": "minutes"}, 90_000),
        (1.1, {"amount": "={{ $json.delay }}"}, 0),
        (1.1, {"resume": "webhook"}, 0),
    ],
)
def test_a_wait(version, parameters, pause_ms):
    step = step_of("wait", parameters, typeVersion=version)

    assert (step.kind, step.pause_ms) == (Kind.PAUSE, pause_ms)


@pytest.mark.parametrize(("order", "expected"), [("v1", "cba"), (None, "abc")])
def test_branches_are_in_the_order_that_they_run(order, expected):
    branches = [node("a", position=[0, 90]), node("b", position=[50, 0]), node("c", position=[10, 0])]
    export = workflow(
        node("x"), *branches, connections={"x": wires("abc")}, settings={"executionOrder": order}
    )

    assert "".join(to for _, to in exits_of(read_flow(export).steps["x"])) == expected


def test_connections_go_by_exact_name_and_may_be_loosely_written():
    connections = {"x": {"main": [{"node": "a "}]}, "a": wires(["gone", "x"]), "gone": wires("a")}

    steps = read_flow(workflow(node("x"), node("a"), node("a "), connections=connections)).steps

    assert [exits_of(step) for step in steps.values()] == [[("NEXT", "a ")], [("NEXT", "x")], []]


def test_a_workflow_longer_than_the_stack():
    names = [str(index) for index in range(2000)]
    connections = {name: wires([str(int(name) + 1)]) for name in names}

    assert list(read_flow(workflow(*map(node, names), connections=connections)).steps) == names


def test_junk_in_any_slot_is_survived():
    nodes = [
        node("a", "webhook", {"path": "a/:b", "httpMethod": ["GET", "POST"]}, webhookId="id"),
        node("b", "httpRequest", {"url": "x", "method": "GET", "options": {"timeout": 1}}, typeVersion=2),
        node("c", "switch", {**RULES, "options": {"fallbackOutput": 1}}, position=[0, 0], **ERROR_OUTPUT),
        node("d", "switch", OLD_RULES, typeVersion=1, position=[0, 1]),
        node("e", "switch", {"mode": "expression", "numberOutputs": 2, "output": "=1"}),
        node("f", "wait", {"amount": 1, "unit": "days"}),
        node("g", f"{AI}textClassifier", CLASSES, retryOnFail=True, maxTries=2, waitBetweenTries=5),
        node("h", "gmailTool", {"operation": "send"}),
    ]
    connections = {**{name: wires("cd", "f") for name in "abcdeg"}, "h": wires("g", kind="ai_tool")}
    export = workflow(*nodes, connections=connections, settings={"executionOrder": "v1"}, active=False)

    assert_survives_junk([export])


@needs_shared
def test_the_samples_agree_with_the_facts():
    modes = {None: Replies.AT_ONCE, "lastNode": Replies.AT_END, "responseNode": Replies.AT_REPLY_STEP}
    for agent, facts in samples("n8n"):
        [flow] = agent.flows
        steps = {tool: step for step in flow.steps.values() for tool in step.tools}

        assert [
            (
                tool.name,
                tool.timeout.ms if tool.timeout and not tool.timeout.is_default else None,
                tool.attempts - 1,
                tool in steps and has_failure_path(steps[tool]),
                tool not in steps,
            )
            for tool in agent.tools
        ] == [
            (each["name"], each["timeout_ms"], each["retries"], each["has_failure_path"], each["sub_node"])
            for each in facts["steps"]
        ]
        assert [(each.step, each.path, each.methods, each.replies) for each in flow.endpoints] == [
            (each["name"], each["path"], (each["method"] or "GET",), modes[each["responseMode"]])
            for each in facts["webhooks"]
        ]
        assert bool(flow.switched_off) == (facts["active"] is False)
        assert sum(step.kind is Kind.REPLY for step in flow.steps.values()) == facts["respond_nodes"]
