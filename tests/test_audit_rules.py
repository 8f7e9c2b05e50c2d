"""The audit's levels, figures and near misses on agents. docs/audit-rules.md has the plain cases."""

import pytest

from tests.exports import PROMPT, TRANSFER, api_agent, flow, found, levels, llm, n8n, step, tool
from tests.support import cli

RETRY = f"{PROMPT}\nIf a tool times out, retry once."
PROMISE = "If you cannot help, say that someone will call them back today."
URL = "https://n8n.example.com/webhook/hook"
BOOK = ("Create event", "googleCalendar", {})
LOOK_UP = ("Find events", "googleCalendar", {"parameters": {"operation": "getAll"}})
LOG = ("Log", "googleSheets", {"parameters": {"operation": "append"}})
REPLY = ("Reply", "respondToWebhook", {})


def agent(*tools, prompt=PROMPT, **settings):
    return {**api_agent(), **settings, "retellLlmData": llm(*tools, general_prompt=prompt)}


def message(report, rule):
    [text] = [each["message"] for each in report["findings"] if each["rule"] == rule]
    return text


def test_a_healthy_agent_has_no_finding(audit):
    healthy = agent(tool(), tool("book_appointment"), TRANSFER, webhook_url="https://calls.example.org/hook")
    assert found(audit(healthy)) == []


def test_the_wait_counts_the_default_the_platform_and_the_prompt(audit):
    hung = tool("checkCalendar", timeout_ms=None, speak_during_execution=False)
    assert message(audit(agent(hung, prompt=RETRY)), "tool-timeout") == (
        "checkCalendar leaves the caller in silence for 240 s if it hangs: a default timeout of 120 s, "
        "and the prompt retries once. A caller waits about 8 s. See line 2 of the prompt."
    )
    assert "for 720 s" in message(audit(agent(hung | {"max_retry": 2}, prompt=RETRY)), "tool-timeout")


def test_a_guess_from_prose_is_never_an_error(audit):
    prompt = "If book_appointment fails, retry twice. If check_calendar fails, keep retrying until it works."
    report = audit(agent(tool("book_appointment", speak_during_execution=False), tool(), prompt=prompt))

    assert {"tool-timeout", "unsafe-retry", "unbounded-retry"} <= {rule for rule, _, _ in found(report)}
    assert "error" not in [level for _, level, _ in found(report)]


def test_a_retry_in_one_state_says_nothing_of_the_tools_of_another(audit):
    states = [
        {"state_prompt": RETRY, "tools": [tool()]},
        {"state_prompt": "Book.", "tools": [tool("book_visit")]},
    ]
    report = audit(llm(states=states))
    assert found(report, "tool-timeout", "unsafe-retry") == [("tool-timeout", "warning", "check_calendar")]


@pytest.mark.parametrize(
    ("retried", "expected"),
    [
        (tool("book_appointment", max_retry=1), ["warning"]),
        (tool("cal", type="book_appointment_cal", max_retry=1), ["error"]),
        (tool("book_appointment", max_retry=0), []),
        (tool("cancel_appointment", max_retry=1), []),
        (tool("check_calendar", max_retry=1), []),
        (tool("acme", max_retry=1), ["note"]),
    ],
)
def test_unsafe_retry_goes_by_what_a_repeat_would_do(audit, retried, expected):
    assert levels(audit(agent(retried)), "unsafe-retry") == expected


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("+12025550102", []),
        ("+44 20 7946 0000", []),
        ("(202) 555-0102", []),
        ("+12025550102,,123", []),
        ("sip:desk@pbx.example.com", []),
        ("911", []),
        ("{{desk}}", []),
        ("{{unset}}", ["note"]),
        ("{{placeholder}}", ["warning"]),
        ("+1202555", ["error"]),
        ("+1XXXXXXXXXX", ["error"]),
        ("YOUR_NUMBER", ["error"]),
        ("", ["error"]),
    ],
)
def test_transfer_undialable(audit, number, expected):
    variables = {"desk": "+12025550102", "placeholder": "<your number>"}
    export = llm(TRANSFER | {"transfer_destination": {"number": number}}, default_dynamic_variables=variables)
    assert levels(audit(export), "transfer-undialable") == expected


def test_a_destination_that_the_model_picks_is_not_missing(audit):
    inferred = TRANSFER | {"transfer_destination": {"type": "inferred", "prompt": "Pick one."}}
    assert found(audit(llm(inferred))) == []


@pytest.mark.parametrize(
    ("prompt", "tools", "expected"),
    [
        ("If asked, transfer the caller to a human receptionist.", [tool("transferToHuman")], ["warning"]),
        ("If asked, transfer the caller to a human receptionist.", [{"type": "agent_swap"}], ["warning"]),
        ("For invoices, transfer the call to the billing agent.", [{"type": "agent_swap"}], []),
        ("If asked, transfer the caller to a human receptionist.", ["an id"], []),
        ("You cannot transfer calls.", [], []),
    ],
)
def test_phantom_transfer(audit, prompt, tools, expected):
    assert levels(audit(agent(*tools, prompt=prompt)), "phantom-transfer") == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["note"]),
        ({"webhook_url": URL}, []),
        ({"post_session_tools": [{"type": "custom"}]}, []),
        ({"webhook_url": URL, "webhook_events": ["call_started"]}, ["warning"]),
    ],
)
def test_an_account_wide_webhook_cannot_be_ruled_out(audit, settings, expected):
    report = audit(agent(tool("book_appointment"), prompt=PROMISE, **settings))

    for rule in ("empty-promise", "details-lost"):
        assert levels(report, rule) == expected
        assert expected != ["note"] or "not checkable" in message(report, rule)


@pytest.mark.parametrize(("host", "expected"), [("example.com", ["note"]), ("other.example.org", [])])
def test_details_are_safe_only_on_another_server(audit, host, expected):
    report = audit(agent(tool("book_appointment"), tool("take_message", url=f"https://{host}/message")))
    assert levels(report, "details-lost") == expected


def test_a_failure_rule_in_an_unread_language_is_not_called_missing(audit):
    report = audit(agent(tool(), prompt="あなたは歯科医院の受付です。予約を受け付けてください。" * 10))
    assert levels(report, "no-failure-rule") == ["note"]


def edge(to, condition=""):
    return {"destination_node_id": to, "transition_condition": {"type": "prompt", "prompt": condition}}


def talk(key, text="Tell them.", **more):
    return {"id": key, "type": "conversation", "instruction": {"type": "prompt", "text": text}, **more}


@pytest.mark.parametrize(
    ("exits", "then", "expected"),
    [
        ({"edges": [edge("a", "Found")]}, talk("a"), ["warning"]),
        ({"edges": [edge("a", "Slots found"), edge("a", "No slots")]}, talk("a"), ["warning"]),
        ({"edges": [edge("a", "Found"), edge("nowhere", "It failed")]}, talk("a"), ["warning"]),
        ({"always_edge": edge("a")}, talk("a"), ["warning"]),
        ({"edges": [edge("a", "Die Abfrage ist fehlgeschlagen")]}, talk("a"), []),
        ({"edges": [edge("a", "Found")], "else_edge": edge("a")}, talk("a"), []),
        ({"always_edge": edge("a")}, talk("a", "If the tool failed, apologise and take a message."), []),
        ({}, talk("a", global_node_setting={"condition": "Any tool call fails"}), []),
        ({"wait_for_result": False}, talk("a"), []),
    ],
)
def test_a_failure_path_in_a_conversation_flow(audit, exits, then, expected):
    assert levels(audit(flow(step(**exits), then, tools=[tool()])), "no-failure-path") == expected


def test_a_flow_that_offers_to_book_again_repeats_the_write(audit):
    booking = step(tool_id="book_visit", edges=[edge("sorry", "Booking failed")])
    check = step(id="check", edges=[edge("step-1", "It is not booked")])
    tools = [tool("book_visit"), tool()]

    blindly = flow(booking, talk("sorry", edges=[edge("step-1", "Yes")]), tools=tools)
    having_checked = flow(booking, talk("sorry", edges=[edge("check", "Yes")]), check, tools=tools)

    assert levels(audit(blindly), "unsafe-retry") == ["warning"]
    assert levels(audit(having_checked), "unsafe-retry") == []


def test_a_retry_in_a_tools_own_description_counts(audit):
    described = tool("book_visit", description="Books the visit. If it times out, retry once.")
    report = audit(agent(described, tool("send_sms")))
    assert found(report, "unsafe-retry") == [("unsafe-retry", "warning", "book_visit")]


@pytest.mark.parametrize(
    "prompt",
    [
        "If a read-only tool fails, retry once.",
        "If you fail twice at one step, take a message.",
        "If the look-up fails because the name was wrong, retry once.",
    ],
)
def test_a_retry_that_is_not_about_the_write(audit, prompt):
    assert levels(audit(agent(tool(), tool("book_visit"), prompt=prompt)), "unsafe-retry") == []


def test_a_placeholder_is_not_a_prompt_without_a_failure_rule(audit):
    assert levels(audit(agent(tool(), prompt="PROMPT_FROM_FILE")), "no-failure-rule") == ["note"]


def test_a_line_spoken_just_before_a_step_is_not_silence(audit):
    silent = step(speak_during_execution=False)
    export = flow(talk("hold", skip_response_edge=edge("step-1")), silent, start_node_id="hold")
    report = audit(export | {"tools": [tool(timeout_ms=10_000, speak_during_execution=False)]})
    assert (levels(report, "tool-timeout"), levels(report, "silent-tool")) == (["warning"], ["note"])


def test_what_no_call_reaches_neither_fails_the_audit_nor_keeps_a_promise(audit):
    spare = flow(step(), tools=[tool(timeout_ms=None, url="https://example.com/webhook-test/a")], id="spare")
    offer = talk("step-1", "If asked, transfer the caller to a human receptionist.")
    report = audit(flow(offer, {"id": "desk", "type": "transfer_call"}, components=[spare]))
    assert [each[:2] for each in found(report)] == [
        ("phantom-transfer", "warning"),
        ("transfer-undialable", "note"),
    ]


# Across files


@pytest.fixture
def served(write):
    def served(workflow, name="book_appointment", url=URL):
        write(agent(tool(name, url=url)))
        write(workflow, "workflow.json")
        return cli("audit", ".", "--json").json()

    return served


@pytest.mark.parametrize(
    ("path", "url", "matches"),
    [
        ("hook", "https://example.com/n8n/webhook/hook/?key=1", True),
        ("/a/b", "{{base}}/webhook/a/b", True),
        ("orders/:id", "https://example.com/webhook/the-id/orders/{{id}}", True),
        ("hook", "https://example.com/webhook/hook2", False),
        ("hook", "https://example.com/api/hook", False),
    ],
)
def test_a_tool_is_matched_to_its_workflow_by_path(served, path, url, matches):
    workflow = n8n(BOOK, REPLY, path=path, active=False)
    workflow["nodes"][0]["webhookId"] = "the-id"
    assert len(levels(served(workflow, url=url), "workflow-inactive")) == matches


def test_a_path_under_a_prefix_may_be_somebody_elses(served):
    report = served(n8n(REPLY, active=False), url="https://example.com/api/webhook/hook")
    assert levels(report, "workflow-inactive") == ["warning"]


def test_an_old_copy_or_another_clients_workflow_is_not_blamed(write):
    for client, active in {"north": True, "south": False}.items():
        write(agent(tool(f"find_{client}", url=URL)), f"{client}/agent.json")
        write(n8n(REPLY, active=False), f"{client}/old.json")
        write(n8n(REPLY, active=active), f"{client}/workflow.json")

    report = cli("audit", ".", "--json").json()
    assert found(report, "workflow-inactive") == [("workflow-inactive", "error", "find_south")]


@pytest.mark.parametrize(
    ("name", "workflow", "is_early"),
    [
        ("book_appointment", n8n(BOOK, replies="onReceived"), True),
        ("book_appointment", n8n(REPLY, BOOK), True),
        ("book_appointment", n8n(LOOK_UP, REPLY, BOOK), True),
        ("check_calendar", n8n(LOOK_UP, replies="onReceived"), True),
        ("book_appointment", n8n(BOOK, REPLY, LOG), False),
        ("check_calendar", n8n(LOOK_UP, REPLY, LOG), False),
        ("book_appointment", n8n(("AI Agent", "agent", {}), REPLY, LOG), False),
        ("get_time", n8n(REPLY, LOG), False),
    ],
)
def test_workflow_answers_early(served, name, workflow, is_early):
    assert levels(served(workflow, name), "workflow-answers-early") == ["warning"] * is_early


def test_a_post_call_webhook_may_answer_at_once_but_must_be_active(write):
    write(agent(TRANSFER, webhook_url=URL))
    write(n8n(LOG, replies="onReceived", active=False, settings={"errorWorkflow": "7"}), "workflow.json")
    assert found(cli("audit", ".", "--json").json()) == [("workflow-inactive", "error", "Clinic's webhook")]


def careless(node):
    return (*node[:2], node[2] | {"onError": "continueRegularOutput"})


@pytest.mark.parametrize(
    ("chain", "confirms"),
    [
        ((careless(BOOK), REPLY), True),
        ((careless(BOOK), LOG, REPLY), True),
        ((BOOK, careless(LOG), REPLY), False),
        ((careless(LOOK_UP), REPLY), False),
        ((careless(BOOK), ("Worked?", "if", {}), REPLY), False),
        (
            (careless(BOOK), (*REPLY[:2], {"parameters": {"responseBody": "={{ {ok: !$json.error} }}"}})),
            False,
        ),
        (
            (careless(BOOK), ("Shape", "code", {"parameters": {"jsCode": "if (!$json.id) throw 1"}}), REPLY),
            False,
        ),
    ],
)
def test_workflow_confirms_failure(audit, chain, confirms):
    assert levels(audit(n8n(*chain)), "workflow-confirms-failure") == ["warning"] * confirms


def test_a_workflows_timeouts_retries_and_pauses_add_up_until_its_reply(served):
    def request(name, **more):
        return (name, "httpRequest", {"parameters": {"options": {"timeout": 1500}}, **more})

    slow = n8n(
        request("a", retryOnFail=True, maxTries=2, waitBetweenTries=700), request("b"), REPLY, request("c")
    )

    assert "after 5 s, but the workflow Workflow can run for 5.2 s" in message(
        served(slow), "workflow-too-slow"
    )
    assert (
        levels(
            served(n8n(request("a"), request("b"), REPLY, request("c"), request("d"))), "workflow-too-slow"
        )
        == []
    )


def test_nobody_waits_for_a_workflow_that_no_webhook_starts(audit):
    workflow = n8n(("Fetch", "httpRequest", {}))
    workflow["nodes"][0]["type"] = "n8n-nodes-base.scheduleTrigger"
    assert found(audit(workflow)) == []
