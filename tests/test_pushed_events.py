"""`POST /api/v1/events`, and the error log that it feeds."""

import json
from datetime import timedelta

import pytest

from tests.junk import mutants
from tests.support import ROOT, cli
from tests.world import call_with, post, tool_run
from watchdog.core.error_log import Mishap, Path
from watchdog.vendors.events import read_push
from watchdog.vendors.source import MalformedEvent

TOKEN, CALLER = "a-token-for-workflows", "+14155550123"


@pytest.fixture
def world(world, monkeypatch):
    monkeypatch.setattr("watchdog.audit.watch.LOOK_EVERY", timedelta(days=99))
    world.config["api_token"] = TOKEN
    return world.without_probes().poll_every("6h")


def push(world, event, query="", status=200, **headers):
    body = event if isinstance(event, bytes) else json.dumps(event).encode()
    headers = {"Authorization": f"Bearer {TOKEN}"} | headers
    reply = post(f"{world.url}/api/v1/events{query}", content=body, headers=headers)
    assert reply.status_code == status, reply.text
    world.wait("5s")
    return reply.json()


def logged(world, *fields):
    return [tuple(each[field] for field in fields) for each in reversed(world.report("errors")["errors"])]


def error(message="The calendar is down.", **fields):
    return {"type": "error", "step": "calendar", "message": message} | fields


def n8n(execution, message="Bad gateway", name="Book a visit", **fields):
    run = {
        "id": str(execution),
        "error": {"message": message, "stack": "..."},
        "lastNodeExecuted": "Create event",
    }
    return {"execution": run | fields, "workflow": {"id": "w1", "name": name}}


def run(status, *steps, id="r1", **fields):
    trace = [
        {"nodeId": node, "status": ended, "error": "HTTP 503" * ended.startswith("F")}
        for node, ended in steps
    ]
    return {"id": id, "status": status, "nodeTrace": trace} | fields


def test_the_same_error_five_times_in_a_day_pages_once_however_often_each_is_sent(world):
    world.start()
    for n in range(1, 5):
        push(world, [n8n(n, f"Contact c{n}f9a for pat{n}@example.com timed out after {n}000 ms")] * 2)
    push(world, [n8n(9, "Contact 7 for sam@example.com timed out after 1 ms", retryOf="4"), n8n(10)])
    world.expect_no_page()
    assert push(world, n8n(5, "Contact 55 for jo@example.com timed out after 9 ms"))["new_errors"] == 1
    page = world.expect_page("DEGRADED", "Book a visit / Create event", "timeout came 5 times")
    assert "example.com" not in page.message
    push(world, n8n(6, "Contact 55 for jo@example.com timed out after 9 ms"))
    world.expect_no_page("23h")
    world.expect_page("CLOSED", "not come for a day", within="2h")


def test_errors_of_earlier_days_neither_count_nor_let_a_usual_number_page(world):
    world.start()
    days = [world.clock.now() - timedelta(days=ago, hours=1) for ago in range(1, 8)]
    push(world, [error(id=f"{day} {n}", at=day.isoformat()) for day in days for n in range(4)])
    push(world, [error(id=n) for n in range(6)])
    world.expect_no_page()
    push(world, [error(id=n) for n in range(30)])
    world.expect_page("came 30 times")


def test_an_error_without_an_id_is_a_repeat_only_for_a_minute_or_under_the_same_key(world):
    world.start()
    keyed = {"Idempotency-Key": "k1"}
    assert [push(world, error(), **headers)["new_errors"] for headers in ({}, {}, keyed)] == [1, 0, 1]
    world.wait("2m")
    assert [push(world, error(), **headers)["new_errors"] for headers in ({}, keyed)] == [1, 0]


def test_pauses_and_retries_that_worked_wake_nobody_and_failed_runs_are_logged(world):
    world.start()
    push(
        world,
        [run(paused, ("crm", "FAILED_HANDLED"), id=paused) for paused in ("AWAITING_INPUT", "INTERRUPTED")],
    )
    push(world, [run("COMPLETED", ("crm", "FAILED_HANDLED"), ("crm", "COMPLETED"), id=n) for n in range(6)])
    push(world, [error(id=n, path="retried") for n in range(6)])
    runs = [
        run("FAILED", errorMessage="Unexpected token <"),
        run("COMPLETED", ("loop", "BUDGET_EXCEEDED"), id="r2"),
    ]
    push(world, {"data": {"workflowRuns": runs}})
    world.expect_no_page()
    assert logged(world, "step", "kind", "path")[13:] == [
        ("calendar", "external", "retried"),
        ("workflow", "broken-output", "ended"),
        ("loop", "external", "carried-on"),
    ]


def test_a_fallback_in_a_paused_run_is_told_once_the_run_has_ended(world):
    push(world.start(), run("AWAITING_INPUT", ("crm", "FAILED_HANDLED")))
    world.expect_no_page()
    push(world, run("COMPLETED", ("crm", "FAILED_HANDLED"), ("reply", "COMPLETED")))
    world.expect_page("a fallback fired at crm")
    assert logged(world, "path") == [("fallback",)]


def test_a_fallback_that_fired_pages_at_once_and_ends_when_the_step_works(world):
    world.start()
    push(world, run("COMPLETED", ("crm", "FAILED_HANDLED"), ("apologise", "COMPLETED")))
    world.expect_page("DEGRADED", "a fallback fired at crm", "HTTP 503")
    push(
        world,
        [
            run("COMPLETED", ("crm", "FAILED_HANDLED"), id="r2"),
            run("COMPLETED", ("crm", "COMPLETED"), id="r3"),
        ],
    )
    world.expect_page("RECOVERED", "The step worked", within="61m")


def test_an_error_flows_reason_is_logged_without_secrets_and_kept_out_of_pages(world, caplog):
    reason = f"429 for Pat Example {CALLER} at https://u:hunter2@crm.example/a?key=abc, Bearer s3cr3t-t0ken"
    push(world.start(), {"_error_flow_reason": reason})
    page = world.expect_page("a fallback fired at error flow")
    assert not any(detail in page.message + caplog.text for detail in ("Pat", CALLER, "crm.example"))
    kept = f"429 for Pat Example {CALLER} at https://crm.example/a Bearer [hidden]"
    assert logged(world, "kind", "text") == [("rate-limit", kept)]


def test_error_text_is_erased_with_its_caller_and_expires(world):
    world.config["keep_details"] = "2h"
    failed = tool_run(reply="Error: no chart for Pat Example")
    world.start().post_event(call_with(world.clock.now(), failed, from_number=CALLER))
    push(
        world,
        [error("Pat Example", call_id="call_1"), error("No answer at (415) 555-0123"), error("Sam Other")],
    )
    world.cli("backlog", "erase", CALLER, "--yes")
    push(world, error("Pat Example again", call_id="call_1"))
    assert [text for (text,) in logged(world, "text")] == [None, None, None, "Sam Other", None]
    world.wait("7h")
    assert logged(world, "text") == [(None,)] * 5


def test_a_failing_tool_and_its_workflows_errors_are_one_incident(world):
    world.start()
    for n in range(6):
        push(world, [n8n(n), error(step="book", call_id=f"call_{n}")])
        fields = {"call_id": f"call_{n}", "from_number": f"+1415555010{n}"}
        world.post_event(call_with(world.clock.now(), tool_run(reply="HTTP 500", ok=False), **fields))
        world.wait("1m")
    world.expect_page("the tool book is failing")
    world.expect_no_page("40m")
    assert logged(world, "step").count(("book",)) == 6


def test_pushed_calls_count_on_a_line_that_is_not_polled(world):
    del world.line["agent"], world.line["telephony"]
    world.start()

    def call(n, ok):
        tools = [{"name": "book", "ok": ok, "latency_ms": 400.5, "error": None if ok else "status 500"}]
        return {"type": "call", "id": n, "caller": f"+1415555010{n}", "duration_ms": 40_000, "tools": tools}

    push(world, [call(n, False) for n in (1, 2, 2, 3)])
    world.expect_page("DOWN", "the tool book is failing")
    assert (len(world.calls()), world.backlog("why")) == (3, [("tool-failed",)] * 3)
    push(world, call(4, True))
    world.expect_page("RECOVERED")


def test_a_pushed_call_and_twilios_entry_for_it_are_one_call(world):
    del world.line["agent"]
    world.poll_every("1m").start().ring(caller=CALLER)
    began = world.clock.now().isoformat()
    world.wait("3m")
    push(world, {"type": "call", "id": "a", "caller": CALLER, "started_at": began, "duration_ms": 50_000})
    assert [sorted(call["seen_by"]) for call in world.calls()] == [["(pushed)", "twilio"]]


def test_which_line_an_event_is_about(world):
    world.add_line("clinic-north", "+12025550188", timezone="America/Los_Angeles")
    world.start()
    for event, query, line in [
        (n8n(1, name="Clinic North: booking"), "", "clinic-north"),
        (n8n(2, name="Example Dental reminders"), "", "clinic"),
        (n8n(3, name="Clinic North: booking"), "?line=clinic", "clinic"),
        (error(line="clinic-north"), "?line=clinic", "clinic-north"),
    ]:
        assert push(world, event, query)["lines"] == [line]
    assert "?line=KEY" in push(world, n8n(4, name="Clinical trials"), status=422)["detail"]
    hours = world.report("errors")["by_hour"]["external"]
    assert (hours[6], hours[9], sum(hours)) == (2, 2, 4)
    assert "06:00  2\nall    2" in world.cli("errors", "clinic-north").out


def test_a_bad_push_is_refused_whole_with_its_cause(world):
    world.start()
    for event, status, cause in [
        (b"{", 400, "not JSON"),
        (b"[" * 100_000, 400, "nested"),
        (b"[" * 70 + b"]" * 70, 400, "nested"),
        ([error(), {"type": "error"}], 400, "Event 2: message: Field required"),
        (error(kind="odd"), 400, "kind: Input should be 'timeout'"),
        (error(at="2027-03-02 09:00"), 400, "at: Input should have timezone"),
        ({"hello": 1}, 400, "type of error, success or call"),
        (run("EXPLODED"), 400, "status must be one of"),
        ([error()] * 101, 413, "at most 100"),
        (error("x" * 1_000_000), 413, "1 MB"),
        ([error(), error(line="nope")], 422, "no line named 'nope'"),
        ({"type": "call", "id": 1, "duration_ms": 1}, 422, "would count twice"),
    ]:
        assert cause in push(world, event, status=status)["detail"]
    push(world, error(), status=401, Authorization="Bearer wrong")
    assert world.cli("errors").out == "No errors in the last 7 days.\n"


def test_any_mangled_event_is_read_or_refused():
    call = {
        "type": "call",
        "id": "a",
        "duration_ms": 1,
        "started_at": None,
        "tools": [{"name": "b", "ok": False}],
    }
    events = [
        error(at=None, id=1, call_id="c"),
        n8n(1),
        run("FAILED", ("a", "FAILED")),
        call,
        {"_error_flow_reason": "x"},
    ]
    read = []
    for mutant in mutants(events, 3000):
        try:
            read += read_push(json.dumps(mutant).encode())
        except MalformedEvent as refusal:
            assert str(refusal).encode()
    mishaps = [each.mishap for event in read for each in event.errors]
    assert len(mishaps) > 500
    assert all((each.step + each.kept_text + each.fingerprint + each.kind).encode() for each in mishaps)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Axios Error: error code: ECONNABORTED", "timeout"),
        ("ReadTimeout: HTTPSConnectionPool", "timeout"),
        ("Request failed with status code 429", "rate-limit"),
        ("pipeline-error-openai-429-exceeded-quota", "rate-limit"),
        ("Model output doesn't fit required format", "broken-output"),
        ("JSONDecodeError: Expecting value", "broken-output"),
        ("The response was blocked by the content filter", "content"),
        ("Order 429 could not be saved", "external"),
        ("error code: ERR_BAD_RESPONSE, Request failed with status code 503", "external"),
        ("connect ECONNREFUSED", "external"),
    ],
)
def test_an_errors_kind_is_read_from_its_text(text, kind):
    assert Mishap("step", text, Path.ENDED).kind == kind


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("No slot on Monday 3 May at 9 am", "No slot on Friday 12 June at 4 pm", True),
        ("Run 0b1e6f0a-aaaa-4bbb-8ccc-dddddddddddd failed", "Run 77 failed", True),
        ("Contact ocQHyuzHvysMo not found", "Contact ve9EPM428h8vShlRW1KT not found", True),
        ("Call call_abcdefXYZ failed", "Call call_q1 failed", True),
        ("Failed, request_id=kqzwv", "Failed, request_id=mmxpt", True),
        ("Timed out after 8000ms", "Timed out after 8.5 seconds", True),
        ("订单123失败", "订单45失败", True),
        ("订单123失败", "支付456超时", False),
        ("No patient 'Pat Example'", "No patient 'Sam'", True),
        ('{"error": "No calendar", "name": "Pat"}', '{"error": "No calendar", "name": "Sam"}', True),
        ('{"error": "No calendar"}', '{"error": "Token expired"}', False),
        ('Server said "no calendar" (500)', "Server timed out (500)", False),
    ],
)
def test_ids_and_numbers_do_not_make_an_error_different(one, other, same):
    assert (Mishap("", one, Path.ENDED).fingerprint == Mishap("", other, Path.ENDED).fingerprint) == same


def test_the_error_workflow_passes_our_own_audit():
    report = cli("audit", ROOT / "config" / "n8n-error-workflow.json", "--json").json()
    assert (len(report["agents"]), report["findings"]) == (1, [])


def test_n8n_errors_are_read_in_each_shape_that_n8n_sends(world):
    refused = {"name": "NodeApiError", "message": "The service refused the connection"}
    wrapped = {"message": "There was a problem", "node": {"name": "Poll"}, "cause": {"message": "429 - {}"}}
    wrapped["cause"]["httpCode"] = "429"
    trigger = {"trigger": {"error": wrapped, "mode": "trigger"}, "workflow": {"id": 7, "name": "Sync"}}
    push(world.start(), [n8n(1, error={}), n8n(2, error=refused | {"httpCode": "ECONNREFUSED"}), trigger])
    assert logged(world, "step", "kind", "text") == [
        ("Book a visit / Create event", "external", "It failed, and gave no reason."),
        ("Book a visit / Create event", "external", "ECONNREFUSED: The service refused the connection"),
        ("Sync / Poll", "rate-limit", "HTTP 429: There was a problem 429 - {}"),
    ]


def test_an_empty_error_flow_reason_does_not_turn_a_success_into_a_fallback(world):
    empty = {"_error_flow_reason": None}
    push(world.start(), [{"type": "success"} | empty, run("COMPLETED") | empty])
    assert logged(world) == []


def test_runs_without_ids_each_count_but_their_push_can_be_sent_again(world):
    runs = {"data": {"workflowRuns": [{"status": "FAILED", "errorMessage": "HTTP 503", "nodeTrace": []}] * 5}}
    assert [push(world, runs)["new_errors"] for world in [world.start()] * 2] == [5, 0]
    world.expect_page("came 5 times")


def test_a_run_is_judged_when_it_ends_however_long_it_was_under_way(world):
    long_ago = (world.clock.now() - timedelta(days=2)).isoformat()
    push(world.start(), run("AWAITING_INPUT", ("crm", "FAILED_HANDLED"), updatedAt=long_ago))
    push(world, [run("RUNNING", ("sms", "FAILED"), id=n) for n in range(5)])
    world.expect_no_page()
    push(world, [run("COMPLETED", ("crm", "FAILED_HANDLED")), run("FAILED", ("sms", "FAILED"), id=4)])
    world.expect_page("a fallback fired at crm")
    assert ("sms", "ended") in logged(world, "step", "path")


def test_only_a_later_success_or_a_retry_is_a_recovery(world):
    push(world.start(), [{"type": "success", "step": "calendar"}, error(id=1, path="fallback")])
    world.expect_page("a fallback fired")
    world.expect_no_page("2h")
    push(world, error(id=1, path="retried"))
    world.expect_page("RECOVERED", "A retry of the step worked")


def test_a_number_in_a_session_id_a_url_or_a_tools_name_is_not_kept(world):
    del world.line["agent"], world.line["telephony"]
    world.config["keep_details"] = "2h"
    tools = [{"name": f"look up {CALLER}", "ok": False}]
    events = [
        {"type": "call", "id": "c", "caller": CALLER, "duration_ms": 40_000, "tools": tools},
        run("FAILED", sessionId=CALLER),
        error("No /contacts/%2B14155550123"),
        error(call_id="sms:+14155550188"),
    ]
    push(world.start(), events)
    world.cli("backlog", "erase", CALLER, "--yes")
    assert "4155550123" not in str([world.report("errors"), world.calls()])
    world.wait("7h")
    assert "4155550188" not in str(world.report("errors"))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Authorization: Token 9f8e7d6c5b4a", "Authorization: [hidden]"),
        ("Bad eyJhbGciOiJub25lIn0.eyJzdWIiOiIx-In0.c2ln_bmF0", "Bad [hidden]"),
        ("Bad key_" + "3f9a" * 7, "Bad [hidden]"),
        ("API key AIza" + "Sy-9t" * 7 + " is invalid", "API key [hidden] is invalid"),
        ("https://hooks.example/T1/B1/" + "aB3" * 8, "https://hooks.example/T1/B1/[hidden]"),
        ("postgres://pat:pa/ss@db/calls", "postgres://db/calls"),
        ("http://crm:8080/people/pat@example.com", None),
        ("Basic authentication failed. Unexpected token: <", None),
        ("Run 0b1e6f0a-aaaa-4bbb-8ccc-dddddddddddd failed", None),
    ],
)
def test_secrets_are_hidden_and_explanations_are_not(text, kept):
    assert Mishap("", text, Path.ENDED).kept_text == (kept or text)
