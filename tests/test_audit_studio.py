"""Reading Twilio Studio flows."""

import json

import pytest

from tests.readers import assert_survives_junk, exits, has_failure_path, read, read_one, samples
from tests.support import cli, needs_shared
from watchdog.core.agent import Role
from watchdog.core.flow import Kind, On, Unhandled
from watchdog.core.tool import Heard


def widget(name, kind, properties=None, **events):
    transitions = [{"event": event} | ({"next": to} if to else {}) for event, to in events.items()]
    return {"name": name, "type": kind, "properties": properties or {}, "transitions": transitions}


def flow(*widgets, on="incomingCall"):
    trigger = widget("Trigger", "trigger", **{"incomingMessage": None, on: widgets[0]["name"]})
    return {"description": "A New Flow", "states": [trigger, *widgets], "initial_state": "Trigger"}


def say(name="say", then=None):
    return widget(name, "say-play", {"say": "One moment."}, audioComplete=then)


def gather(then):
    return widget("gather", "gather-input-on-call", {"say": "Which day?"}, speech=then, timeout=None)


def http(name="save", method="POST", **events):
    request = {"method": method, "url": "https://example.com/save", "body": '{"phone": "{{contact}}"}'}
    return widget(name, "make-http-request", request, **events)


def dial(properties=None, **events):
    return widget("dial", "connect-call-to", properties or {"noun": "number", "to": "+12025550102"}, **events)


def split(match, otherwise):
    test = {"type": "less_than", "arguments": ["{{flow.variables.tries}}"], "value": "3"}
    router = widget("split", "split-based-on", match=match, noMatch=otherwise)
    router["transitions"][0]["conditions"] = [test]
    return router


def heard(export):
    return {tool.name: [wait.heard for wait in tool.waits] for tool in read_one(export).tools}


RECEPTION = flow(
    gather("say"),
    say(then="save"),
    http(success="bye", failed="split"),
    split("say", "dial"),
    dial(callCompleted="voicemail", hangup="text"),
    widget("voicemail", "record-voicemail", recordingComplete="bye", noAudio="deleted"),
    widget("text", "send-message", sent=None),
    widget("bye", "hang-up"),
)
FIRST_FORMAT = {
    "states": [
        widget("Trigger", "InitialState", incomingCall="FF1") | {"sid": "FF0"},
        widget("save", "Webhook", failed="FF2") | {"sid": "FF1"},
        widget("dial", "ConnectCaller", {"to": "+12025550102"}) | {"sid": "FF2"},
    ]
}
FROM_API = {"sid": "FW1", "friendly_name": "Reception", "definition": RECEPTION}


@pytest.mark.parametrize(
    ("export", "name"),
    [
        (RECEPTION, "ivr"),
        (FIRST_FORMAT, "ivr"),
        (FROM_API, "Reception"),
        ({"flows": [FROM_API]}, "Reception"),
    ],
)
def test_every_shape_gives_its_tools_and_transfers(tmp_path, export, name):
    (file := tmp_path / "ivr.json").write_text(json.dumps(export))

    [entry] = cli("audit", file, "--json").json()["agents"]

    assert (entry["platform"], entry["name"]) == ("twilio-studio", name)
    assert entry["tools"] == [{"name": "save", "timeout_ms": 10_000, "timeout_is_default": True}]
    assert entry["transfers"] == [{"name": "dial", "destinations": ["+12025550102"]}]


@pytest.mark.parametrize(
    "other",
    [
        {"StartAt": "A", "States": {"A": {"Type": "Task", "End": True}}},
        {"initial_state": "idle", "states": [widget("idle", "trigger", start="idle"), "busy"]},
        {"properties": {"states": {"type": "array"}, "initial_state": {"type": "string"}}},
    ],
)
def test_other_state_machines_are_not_exports(other):
    assert read({"other.json": other}) == []


def test_steps_and_exits():
    agent = read_one(RECEPTION)
    steps = agent.flows[0].steps

    assert exits(agent) == {
        "gather": [(On.NEXT, "say")],
        "say": [(On.NEXT, "save")],
        "save": [(On.SUCCESS, "bye"), (On.FAILURE, "split")],
        "split": [(On.CASE, "say"), (On.DEFAULT, "dial")],
        "dial": [(On.ANY, "voicemail")],
        "voicemail": [(On.NEXT, "bye")],
        "text": [],
        "bye": [],
    }
    kinds = " ".join(step.kind.name for step in steps.values())
    assert kinds == "LISTEN SAY CALL ROUTER TRANSFER VOICEMAIL OTHER HANG_UP"
    assert steps["split"].exits[0].condition == "{{flow.variables.tries}} < 3"
    assert (steps["save"].unhandled, steps["text"].unhandled) == (Unhandled.HANGS_UP, Unhandled.UNKNOWN)
    assert [text.words for text in agent.prompts] == ["Which day?", "One moment."]
    assert (agent.tools[0].parameters, agent.tools[0].timeout.is_fixed) == (("phone",), True)


def test_the_first_format_is_wired_by_sid():
    assert exits(read_one(FIRST_FORMAT)) == {"save": [(On.FAILURE, "dial")], "dial": []}


OUTGOING = widget("ring", "make-outgoing-call-v2", answered="say", busy="save", failed="save")


@pytest.mark.parametrize(
    ("export", "role", "starts"),
    [
        (flow(say()), Role.PHONE, ("say",)),
        ({"initial_state": "say", "states": [say()]}, Role.PHONE, ("say",)),
        (flow(say(), on="incomingParent"), Role.HELPER, ("say",)),
        (flow(http(success="ring"), OUTGOING, say(), on="incomingRequest"), Role.HELPER, ("ring",)),
        (flow(http(), on="incomingMessage"), Role.CHAT, ()),
        (flow(widget("ask", "send-and-wait-for-reply"), on="incomingParent"), Role.CHAT, ()),
    ],
)
def test_roles_and_starts(export, role, starts):
    agent = read_one(export)

    assert (agent.role, agent.flows[0].starts) == (role, starts)


@pytest.mark.parametrize(
    ("export", "expected"),
    [
        (flow(http(success="again"), http("again")), {"save": [Heard.SOUND], "again": [Heard.SOUND]}),
        (
            flow(say(then="save"), http(success="again"), http("again")),
            {"save": [Heard.SPEECH], "again": [Heard.SILENCE]},
        ),
        (flow(say(then="gather"), gather("save"), http()), {"save": [Heard.SILENCE]}),
        (flow(gather("split"), split("say", "save"), say(then="save"), http()), {"save": [Heard.SILENCE]}),
        (RECEPTION, {"save": [Heard.SPEECH]}),
        (flow(http(), on="incomingParent"), {"save": [Heard.UNKNOWN]}),
        (flow(OUTGOING, say(), http(), on="incomingRequest"), {"save": []}),
        (flow(dial(callCompleted="save"), http(success="say"), say()), {"save": [Heard.SILENCE]}),
    ],
)
def test_what_a_caller_hears(export, expected):
    assert heard(export) == expected


@pytest.mark.parametrize("event", ["hangup", "callCompleted"])
def test_nobody_waits_for_what_follows_the_call(audit, event):
    report = audit(flow(dial(**{event: "save"}), http()))
    assert [each for each in report["findings"] if each["rule"] in ("tool-timeout", "silent-tool")] == []


@pytest.mark.parametrize(("method", "keeps"), [("POST", True), ("GET", False)])
def test_a_request_after_the_caller_hangs_up_may_keep_their_details(method, keeps):
    assert read_one(flow(dial(hangup="save"), http(method=method))).keeps_details == keeps


@pytest.mark.parametrize(
    ("transfer", "destinations"),
    [
        (dial({"noun": "number-multi", "to": "+1202, +1203"}), [("+1202", True), ("+1203", True)]),
        (dial({"noun": "sip", "sip_endpoint": "sip:desk@example.com"}), [("sip:desk@example.com", True)]),
        (dial({"noun": "client", "to": "desk"}), [("desk", False)]),
        (dial({"noun": "number"}), [("", True)]),
        (widget("queue", "enqueue-call", {"queue_name": "support"}), [("support", False)]),
        (widget("flex", "send-to-flex", {"workflow": "WW1"}), [("WW1", False)]),
    ],
)
def test_destinations(transfer, destinations):
    [found] = read_one(flow(transfer)).transfers

    assert [(each.dials, each.is_number) for each in found.destinations] == destinations


@pytest.mark.parametrize("event", ["failedToEnqueue", "callFailure"])
def test_a_queue_can_fail(event):
    agent = read_one(flow(widget("queue", "enqueue-call", **{event: "say"}), say()))

    assert exits(agent)["queue"] == [(On.FAILURE, "say")]


@pytest.mark.parametrize(
    ("written", "kind", "hands_over"),
    [
        ("add-twiml-redirect", Kind.CALL, False),
        ("run-subflow", Kind.LISTEN, False),
        ("run-conversation-relay", Kind.CALL, True),
        ("connect-virtual-agent-v2", Kind.LISTEN, True),
    ],
)
def test_a_widget_that_leaves_the_file_is_unseen(written, kind, hands_over):
    agent = read_one(flow(widget("away", written)))

    assert ([each.subject for each in agent.unseen], agent.tools) == (["away"], ())
    assert (agent.flows[0].steps["away"].kind, agent.hands_over) == (kind, hands_over)


def test_a_very_long_flow():
    chain = [say(f"say{number}", f"say{number + 1}") for number in range(3000)]

    assert heard(flow(*chain, http("say3000"))) == {"say3000": [Heard.SPEECH]}


def test_junk_never_crashes_the_reader():
    assert_survives_junk(
        [RECEPTION, FIRST_FORMAT, FROM_API, flow(OUTGOING, say(), http(), on="incomingRequest")]
    )


@needs_shared
def test_the_samples_agree_with_their_facts():
    for agent, facts in samples("twilio-studio"):
        steps = agent.flows[0].steps
        # The timeouts of these two are for ringing and for the call's return, not for a request.
        requests = [
            each
            for each in facts["steps"]
            if each["kind"] not in ("make-outgoing-call-v2", "add-twiml-redirect", "send-message")
        ]
        assert [
            (tool.name, None if tool.timeout.is_default else tool.timeout.ms) for tool in agent.tools
        ] == [(each["name"], each["timeout_ms"]) for each in requests]
        for each in facts["steps"]:
            # The facts give smsSignup one, against their own notes: its failure leads where its success does.
            expected = each["has_failure_path"] and each["name"] != "smsSignup"
            assert has_failure_path(steps[each["name"]]) == expected, each
        assert [(each.name, target.dials) for each in agent.transfers for target in each.destinations] == [
            (each["name"], each["destination"]) for each in facts["transfers"]
        ]
        assert [step.name for step in steps.values() if step.kind is Kind.VOICEMAIL] == facts["voicemail"]
