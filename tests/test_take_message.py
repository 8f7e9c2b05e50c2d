"""The take_message tool."""

import json

import pytest

from tests.world import AGENT, PLATFORMS, call_with, post, signed, tool_run

CALLER = "+14155550123"
ASKED = {"name": "Pat Example", "reason": "A filling fell out."}


@pytest.fixture
def world(world):
    return world.without_probes().taking_turns()


def request_of(platform, arguments=ASKED, dialled=AGENT):
    if platform == "retell":
        ends = {"from_number": CALLER, "to_number": dialled, "direction": "inbound", "call_status": "ongoing"}
        return {"name": "take_message", "args": arguments, "call": {"call_id": "call_1", **ends}}
    if platform == "vapi":
        use = {
            "id": "use_1",
            "type": "function",
            "function": {"name": "take_message", "arguments": arguments},
        }
        ends = {"customer": {"number": CALLER}, "phoneNumber": {"number": dialled}}
        call = {"id": "call_1", "type": "inboundPhoneCall"}
        return {"message": {"type": "tool-calls", "toolCallList": [use], "call": call, **ends}}
    return arguments | {"conversation_id": "call_1", "caller_id": CALLER, "called_number": dialled}


def take(world, body):
    """At the address, and with the headers, that the printed definition gives."""
    tool, body = world.report("backlog", "tool", "clinic")["tool"], json.dumps(body).encode()
    url, secret = (tool.get("server") or tool.get("api_schema") or tool)["url"], world.net.webhook_secret
    headers = {
        "retell": signed("retell", body, world.net, world.clock.now()),
        "vapi": dict.fromkeys(tool.get("server", {}).get("headers", ()), secret),
        "elevenlabs": dict.fromkeys(
            tool.get("api_schema", {}).get("request_headers", ()), f"Bearer {secret}"
        ),
    }
    return post(url, content=body, headers=headers[world.phone.platform])


def stored(world, *fields):
    world.restart()  # which waits for any write that the answer did not
    return world.backlog(*fields)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_message_is_listed_at_once_and_only_once(world, platform):
    world.on(platform).with_front_desk().start()
    replies = [take(world, request_of(platform)).json() for _ in range(2)]
    assert replies[0] == replies[1]
    if platform == "vapi":
        assert [sorted(each) for each in replies[0]["results"]] == [["result", "toolCallId"]]
    else:
        assert replies[0]["success"] is True
    assert stored(world, "number", "name", "reason", "why") == [(CALLER, *ASKED.values(), "message")]
    world.expect_page("Pat Example", "left a message", to="desk")

    unsigned = post(f"{world.url}/hooks/platform/take-message", json=request_of(platform))
    assert (unsigned.status_code, take(world, []).status_code) == (401, 400)
    assert world.net.webhook_secret not in world.cli("backlog", "tool", "clinic").out


@pytest.mark.parametrize(
    "use",
    [
        {"id": "use_1", "name": "take_message", "arguments": ASKED},
        {"id": "use_1", "name": "take_message", "parameters": ASKED},
        {"id": "use_1", "function": {"name": "take_message", "arguments": json.dumps(ASKED)}},
    ],
)
def test_each_of_vapis_shapes_is_read(world, use):
    body = request_of("vapi")
    body["message"]["toolCallList"] = [use]
    assert take(world.on("vapi").start(), body).json()["results"][0]["toolCallId"] == "use_1"
    assert stored(world, "name") == [("Pat Example",)]


def test_a_correction_and_the_end_of_the_call_join_the_same_entry(world):
    take(world.start(), request_of("retell"))
    world.wait("10s")
    take(world, request_of("retell", {"name": "Pat", "number": "415 555 0124"}))
    world.post_event(call_with(world.clock.now(), from_number=CALLER))
    assert stored(world, "name", "given_number", "reason") == [("Pat", "+14155550124", ASKED["reason"])]


def test_bare_arguments_find_their_line_by_the_address(world):
    world.add_line("second", "+12025550188")
    world.line["relay_to"] = world.net.crm_url
    world.start()
    for _ in range(2):
        take(world, ASKED | {"number": "(415) 555-0123"})
    assert stored(world, "line", "number") == [("clinic", CALLER)]
    world.wait("15m")
    assert (world.net.crm, world.report("backlog", "parked")) == ([], [])


def test_the_agent_is_told_when_nobody_will_get_the_message(world):
    reply = take(world.start(), request_of("retell", dialled="+12025550188")).json()
    assert (reply["success"], stored(world, "id")) == (False, [])


def test_a_locked_database_neither_delays_the_answer_nor_loses_the_message(world):
    world.start()
    with world.database_locked():
        assert take(world, request_of("retell")).json()["success"] is True
    assert stored(world, "name") == [("Pat Example",)]


def test_the_tool_needs_a_public_url(world):
    del world.config["public_url"]
    result = world.cli("backlog", "tool", "clinic")
    assert (result.code, "public_url" in result.err) == (2, True)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_what_is_printed_passes_our_own_audit(world, audit, platform):
    printed = world.on(platform).report("backlog", "tool", "clinic")
    tools, prompt = [printed["tool"]], printed["failure_rule"]
    export = {
        "retell": {"general_prompt": prompt, "general_tools": tools},
        "vapi": {
            "model": {
                "provider": "openai",
                "messages": [{"role": "system", "content": prompt}],
                "tools": tools,
            }
        },
        "elevenlabs": {"conversation_config": {"agent": {"prompt": {"prompt": prompt, "tools": tools}}}},
    }
    report = audit(export[platform])
    assert [tool["timeout_ms"] for tool in report["agents"][0]["tools"]] == [5000]
    assert {each["rule"] for each in report["findings"] if each["level"] != "note"} <= {
        "no-transfer",
        "no-fallback-voice",
    }


def test_bare_arguments_join_their_call_once_its_record_shows_them(world):
    began_at = world.clock.now()
    take(world.start(), ASKED)
    world.restart(after="30s")
    world.post_event(call_with(began_at, tool_run("take_message", **ASKED), from_number=CALLER))
    assert stored(world, "id", "number", "name") == [(1, CALLER, "Pat Example")]


def test_the_dialled_number_wins_over_the_line_in_the_address(world):
    world.add_line("second", "+12025550099")
    take(world.start(), request_of("retell", dialled=None))
    assert stored(world, "line") == [("clinic",)]
    world.post_event(call_with(world.clock.now(), to_number="+12025550099", from_number=CALLER))
    assert stored(world, "line") == [("second",)]


def test_a_further_message_is_listed_though_the_first_has_been_closed(world):
    take(world.start(), request_of("retell"))
    assert stored(world, "id") == [(1,)]
    world.cli("backlog", "close", 1)
    take(world, request_of("retell", {"reason": "It is bleeding now."}))
    assert "It is bleeding now." in stored(world, "reason")[0][0]
