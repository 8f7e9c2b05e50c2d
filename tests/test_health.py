"""What real calls say about a line, and how each such incident ends."""

import itertools
from datetime import timedelta

import pytest

from tests.routes import STAFF
from tests.world import PLATFORMS, ZONE, call_with, said, tool_run
from watchdog.intake.record import record_calls
from watchdog.vendors.retell.calls import read_call

BROKEN = tool_run(reply="Axios Error: status code 404 for Pat Example", ok=False)
WORKED = tool_run()
DROPPED = {"call_status": "error", "disconnection_reason": "error_llm_websocket_open"}
numbers = (f"+1415555{n:04}" for n in itertools.count(1000))


@pytest.fixture
def world(world, monkeypatch):
    for slow in ("audit.watch.LOOK_EVERY", "routing.watch.LOOK_EVERY", "capture.privacy.EXPIRE_EVERY"):
        monkeypatch.setattr(f"watchdog.{slow}", timedelta(days=99))
    return world.without_probes().poll_every("6h")


def a_call(at, *steps, **fields):
    number = next(numbers)
    return call_with(at, *steps, **{"call_id": f"call{number}", "from_number": number} | fields)


def call(*steps, **fields):
    return steps, fields


def store(world, calls, over, history_before=None):
    """As one poll would, with the calls spread over the time just past."""
    context, now = world.daemon.context, world.clock.now()
    times = (now - over * ago / len(calls) for ago in range(len(calls), 0, -1))
    events = (a_call(at, *steps, **fields) for at, (steps, fields) in zip(times, calls, strict=True))
    records = [read_call(event["call"], whole=True) for event in events]
    with context.db.write() as tx:
        record_calls(tx, context.settings, "platform", records, now, history_before=history_before)
    world.daemon.runner.settle()


def post(world, *calls):
    world.wait(f"{10 * len(calls) + 1}s")
    store(world, calls, timedelta(seconds=10 * len(calls)))


def with_history(world, calls):
    store(world.start(), calls, timedelta(days=10), history_before=world.clock.now())
    return world


def incidents(world, *fields):
    return [tuple(each[field] for field in fields) for each in world.report("incidents")]


def test_refused_before_platform(world):
    world.poll_every("1m").start().net.set_fault("trunk-refused")
    for minute in range(3):
        world.ring(f"{minute}m", caller=next(numbers))
    world.expect_page("DOWN", "between Twilio's trunk and the platform", within="6m")
    assert world.backlog("why") == [("never-reached-agent",)] * 3
    world.net.clear_fault("trunk-refused")
    for minute in range(3):
        world.ring(f"{minute}m", caller=next(numbers))
    world.expect_page("RECOVERED", within="8m")
    assert incidents(world, "layer") == [("telephony",)]


def test_intermittent_sip_failures(world):
    world.config["accounts"]["twilio"]["probe_from"] = world.net.probe_from
    world.phone.trunk = True
    world.on("vapi").poll_every("5m").start()
    for minute in range(30):
        world.ring(f"{20 * minute + 120}s", caller=next(numbers), faults=["sip-503"] * (minute % 5 == 4))
    world.expect_page("DEGRADED", "some calls are failing", within="20m")
    world.ring("8m", caller=next(numbers))
    world.expect_no_page("25m")
    assert world.status()["last_probe"]["outcome"] == "pass"
    assert incidents(world, "cause", "state") == [("calls-failing", "open")]


def test_six_of_thirty_are_one_incident_that_twenty_good_calls_end(world):
    world.start()
    reasons = ["error_asr", "error_llm_websocket_open", "error_llm_websocket_runtime"] * 2
    post(world, *(each for why in reasons for each in [call()] * 4 + [call(disconnection_reason=why)]))
    world.expect_page("6 of the last 26 calls", "model")
    post(world, *[call()] * 19)
    world.expect_no_page()
    post(world, call())
    world.expect_page("RECOVERED", "20 calls without a failure")


def test_on_a_quiet_line_one_good_call_and_a_day_without_failure_end_it(world):
    world.start()
    post(world, *[call(**DROPPED)] * 3)
    world.expect_page("DOWN", "The last 3 calls")
    post(world, call())
    world.expect_no_page("23h")
    assert incidents(world, "severity") == [("degraded",)]
    world.expect_page("RECOVERED", within="2h")


def test_an_outage_that_probes_confirm_ends_with_a_probe_and_its_consequences_stay_quiet(world):
    world.config["accounts"]["twilio"]["probe_from"] = world.net.probe_from
    world.poll_every("5m").start().wait("2m")
    world.net.set_fault("mute-agent")
    post(world, *[call(**DROPPED)] * 3)
    world.expect_page("DOWN")
    world.wait("5m")
    post(world, *[call(BROKEN, **DROPPED)] * 6)
    world.net.clear_fault("mute-agent")
    world.expect_page("RECOVERED", within="20m")
    post(world, call(**DROPPED))
    world.expect_no_page("5m")
    assert len(incidents(world)) == 1


@pytest.mark.parametrize("platform", PLATFORMS)
def test_active_but_404(world, platform):
    world.on(platform, webhooks=True).start().net.set_fault("tool-404")
    for minute in range(6):
        world.ring(f"{2 * minute}m", caller=next(numbers), name="Pat Example")
    page = world.expect_page("DOWN", "the tool book_appointment is failing", "last 3 calls", within="7m")
    assert "Pat" not in page.message
    world.expect_no_page("7m")
    assert world.backlog("why") == [("tool-failed",)] * 6
    world.net.clear_fault("tool-404")
    world.ring(caller=next(numbers), name="Sam Example")
    world.expect_page("RECOVERED", "The tool worked", within="3m")
    assert incidents(world, "layer", "cause") == [("tools", "tool-failing")]


def test_async_tool_ignored(world, audit):
    tool = {"type": "function", "async": True, "function": {"name": "check_availability"}}
    found = audit({"name": "Clinic", "model": {"provider": "openai", "model": "gpt-4o", "tools": [tool]}})
    assert "async-tool-ignored" in [finding["rule"] for finding in found["findings"]]

    def report(result):
        request = {"id": "run", "function": {"name": "check_availability"}}
        messages = [
            {"role": "tool_calls", "toolCalls": [request]},
            {"role": "tool_call_result", "toolCallId": "run", "result": result},
        ]
        record = {"id": next(numbers), "type": "inboundPhoneCall", "assistantId": world.phone.agent_id}
        ended = {"endedReason": "customer-ended-call", "messages": messages}
        world.post_event({"message": {"type": "end-of-call-report", "call": record} | ended})
        world.wait("5s")

    world.on("vapi").start()
    for result in ("No result returned.", "Success.", "No result returned.", "No result returned."):
        report(result)
    world.expect_page("the tool check_availability is failing")
    report("Success.")  # proves nothing
    world.expect_no_page()
    outcomes = [each["tools"][0]["outcome"] for each in world.calls()]
    assert outcomes == ["unknown", "failed", "failed", "unknown", "failed"]


def test_booked_without_tool(world):
    world.start()
    free = tool_run("check_availability", reply='{"free": ["09:00"]}')
    claim = said("Your appointment is booked for Monday at nine.")
    post(world, call(free, claim), call(free, said("Monday at nine is free.")), call(WORKED, claim))
    assert world.backlog("why") == [("confirmed-not-booked",)]


def test_booked_twice(world):
    world.start()
    booked, looked = (
        [tool_run(name, reply=f"Done {n}", day="Monday") for n in "12"] for name in ("book", "get_slots")
    )
    post(world, call(*booked), call(*looked), call(booked[0], tool_run("book", day="Friday")))
    assert world.backlog("why") == [("possible-duplicate",)]


def test_neither_a_retry_that_worked_nor_one_caller_ringing_back_pages(world):
    world.start()
    post(world, *[call(BROKEN, WORKED)] * 6, *[call(BROKEN, BROKEN, from_number="+14155550100")] * 3)
    world.expect_no_page()
    assert [each["path"] for each in world.report("errors")["errors"]] == ["carried-on"] * 6 + ["retried"] * 6


def test_the_same_error_five_times_is_the_tools_incident_and_can_get_worse(world):
    world.start()
    for n in range(5):
        world.expect_no_page()
        post(
            world, *[call(WORKED)] * 3, call(tool_run(reply=f"Error: request r{n}x timed out after {n}0 ms"))
        )
    world.expect_page("DEGRADED", "book is failing for some callers", "timeout came 5 times")
    post(world, call(BROKEN), call(BROKEN))
    world.expect_page("DOWN", "the tool book is failing")
    assert len(incidents(world)) == 1


def test_five_errors_far_apart_are_told_and_not_ended_by_the_next_success(world):
    post(world.start(), *[*[call(WORKED)] * 31, call(BROKEN)] * 5, call(WORKED))
    world.expect_page("HTTP 404 error came 5 times")
    post(world, call(WORKED))
    world.expect_no_page()


def test_a_tool_that_is_renamed_closes_its_incident_without_claiming_recovery(world):
    world.start()
    post(world, *[call(BROKEN)] * 3)
    world.expect_page("DOWN")
    post(world, *[call(tool_run("book_v2"))] * 5)
    world.expect_page("CLOSED", "renamed or removed", within="25h")


def test_history_teaches_but_never_pages(world):
    sold_out = tool_run(reply='{"success": false, "error": "Dieser Service ist nicht buchbar"}')
    usual = [call(WORKED), call(sold_out), call(WORKED), call(WORKED)] * 30
    with_history(world, [*usual, *[call(BROKEN, **DROPPED)] * 6, call(WORKED)]).expect_no_page("1m")
    assert world.report("errors")["total"] > 6
    post(world, *[call(sold_out)] * 3)
    world.expect_no_page()
    post(world, call(WORKED), *[call(BROKEN)] * 3)
    world.expect_page("DOWN", "HTTP 404")


def test_transfers_that_keep_failing_are_an_incident_until_one_is_answered(world):
    world.on("retell", webhooks=True).poll_every("5m").start().net.add_phone(STAFF, "accepts")
    for minute in range(3):
        world.ring(f"{2 * minute}m", caller=next(numbers), transfer_to=STAFF, faults=["transfer-lost"])
    world.expect_page("DEGRADED", "The last 3 transfers reached nobody", within="15m")
    world.ring(caller=next(numbers), transfer_to=STAFF)
    world.expect_page("RECOVERED", "A transfer was answered", within="15m")
    assert incidents(world, "layer") == [("fallback",)]


def thinking(ms, **fields):
    return call(latency={"llm": {"p50": ms}, "tts": {"p50": 300}}, **fields)


def test_one_slow_call_is_no_incident_but_five_of_ten_are_and_longer_calls_add_nothing(world):
    with_history(world, [thinking(500 + 7 * n) for n in range(60)])
    post(world, thinking(4000), *[thinking(700)] * 10)
    world.expect_no_page()
    post(world, *[thinking(4000, duration_ms=90_000)] * 9)
    world.expect_page("keeping callers waiting", "language model took about 4 s; usually 0.7 s")
    post(world, *[thinking(700)] * 8)
    world.expect_page("RECOVERED")
    assert incidents(world, "layer") == [("models",)]


def test_a_lasting_change_in_the_length_of_calls_is_told_once_and_then_becomes_usual(world):
    world.line["closed"] = ["2027-03-02", "2027-03-03", "2027-03-04", "2027-03-05"]  # so no silence is news
    with_history(world, [call(duration_ms=80_000 + 1000 * n) for n in range(60)])
    post(world, *[call(duration_ms=9000)] * 10)
    world.expect_page("length of calls has changed", "about 9 s; usually 1")
    world.stop()
    world.pass_unwatched("3d")
    world.start().expect_page("CLOSED", "taken as usual", within="1m")
    post(world, *[call(duration_ms=9000)] * 10)
    world.expect_no_page()


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_caller_who_gives_up_in_dead_air_joins_the_backlog_and_the_log(world, platform):
    world.on(platform, webhooks=True).start()
    world.ring(caller="+14155550100", manner="asks", questions=2)
    world.ring(caller="+14155550101", manner="silent")
    world.ring(caller="+14155550102", faults=["no-reply"])
    world.ring(caller="+14155550103", name="Pat Example", faults=["tool-slow"])
    world.wait("4m")
    assert sorted(world.backlog("number", "why")) == [
        ("+14155550102", "dead-air"),
        ("+14155550103", "tool-failed"),
    ]
    logged = {(each["step"], each["kind"]) for each in world.report("errors")["errors"]}
    assert logged == {("reply", "timeout"), ("book_appointment", "timeout")}
    assert all(each["model_ms"] and each["voice_ms"] for each in world.calls() if len(each["turns"]) > 4)


def test_timings_give_percentiles_for_each_tool(world):
    with_history(world, [*(call(timed(ms)) for ms in range(10, 1010, 10)), call(BROKEN)])
    book = world.report("calls", "--timings")[0]
    assert [book[key] for key in ("tool", "count", "failed", "p50_ms", "p95_ms", "p99_ms")] == [
        "book", 100, 1, 500, 950, 990
    ]  # fmt: skip
    assert "tool book  100    1       0.5 s  0.95 s  0.99 s" in world.cli("calls", "--timings").out


def test_thirty_healthy_days_page_nobody(world):
    now = world.clock.now().astimezone(ZONE)
    world.net.add_traffic(world.phone, now - timedelta(days=7), now + timedelta(days=30), per_day=5)
    world.poll_every("12h").start().expect_no_page("30d")
    assert len(world.calls()) > 100
    assert world.report("errors", "--since", "30d")["total"] > 0


def timed(ms):
    asked, answered = tool_run()
    return [asked | {"time_sec": 1}, answered | {"time_sec": 1 + ms / 1000}]


def test_a_hanging_tools_odd_late_answer_neither_hides_nor_ends_its_incident(world):
    hung, late = call(tool_run(reply=None)), call(timed(16_000))
    with_history(world, [call(timed(300))] * 12)
    post(world, hung, late, hung, hung)
    world.expect_page("DOWN", "the tool book is failing")
    post(world, late, late)
    world.expect_no_page()
    post(world, late)
    world.expect_page("RECOVERED")


def test_a_stall_around_one_tool_pages_though_most_calls_do_not_use_it(world):
    def waiting(seconds, *steps):
        turns = [("user", 1), ("agent", 2 + seconds)]
        speech = [
            {"role": role, "content": "Well.", "words": [{"start": at, "end": at + 1}]} for role, at in turns
        ]
        return call(scrubbed_transcript_with_tool_calls=[*speech, *[{}] * 3, *steps])

    with_history(world, [waiting(1, *timed(132)), waiting(1)] * 45)
    post(world, *[waiting(1), waiting(1), waiting(12, *timed(132))] * 5)
    world.expect_page("5 of the last 5 calls that used book", "about 12 s; usually 1 s")


def test_calls_stored_before_there_were_readings_teach_and_do_not_page(world):
    says_no = call(tool_run(reply='{"success": false, "error": "Nicht buchbar"}'))
    usual = [call(timed(300)), says_no, call(timed(300)), call(timed(300))] * 60
    with_history(world, [*usual, *[call(BROKEN)] * 3, call(WORKED)]).stop()
    for statement in ("DELETE FROM readings", "DELETE FROM errors"):
        world.sql(statement)
    world.sql("UPDATE calls SET lacks_vitals = TRUE, backfilled = FALSE")
    world.start().wait("1m")
    post(world, *[says_no] * 3)
    world.expect_no_page()
    assert world.report("errors", "--since", "30d")["total"] == 66
