"""`watchdog audit` on Vapi exports, and on a live Vapi agent."""

import dataclasses
import json
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest
import yaml

from tests.junk import mutants
from tests.support import SHARED, cli, needs_shared
from watchdog.core.agent import Role
from watchdog.core.flow import Kind, On, Unhandled
from watchdog.core.place import Edit, Place
from watchdog.core.tool import Effect, Heard, TimeoutSetting
from watchdog.exports.read import read_paths, read_texts

NUMBER = "+12025550102"
PROMPT = "Answer the phone for the clinic."
LONE_VOICE = {"provider": "11labs", "voiceId": "sarah"}
BACKED_VOICE = LONE_VOICE | {"fallbackPlan": {"voices": [{"provider": "openai", "voiceId": "alloy"}]}}
HANDOFF = {"type": "handoff", "destinations": [{"type": "assistant", "assistantName": "Billing"}]}


def tool(name="check_calendar", *, server=(), **settings):
    function = {"name": name, "description": "Look.", "parameters": {"properties": {"day": {}}}}
    server = {"url": "https://tools.example.com/hook", **dict(server)}
    return {"type": "function", "function": function, "server": server, **settings}


def request(**settings):
    return {"type": "apiRequest", "name": "look_up", "url": "https://tools.example.com/find", **settings}


def transfer(*destinations):
    return {"type": "transferCall", "destinations": list(destinations)}


def person(**settings):
    return {"type": "number", "number": NUMBER, **settings}


def start(**settings):
    return {"type": "request-start", **settings}


def system(prompt):
    return [{"role": "system", "content": prompt}]


def assistant(*tools, model=(), **settings):
    model = {"provider": "openai", "messages": system(PROMPT), "tools": list(tools), **dict(model)}
    return {"name": "Clinic", "firstMessage": "Hello.", "model": model, **settings}


def using(*ids, **settings):
    return assistant(model={"toolIds": list(ids)}, **settings)


def squad(*members, **settings):
    return {"name": "Front desk", "members": list(members), **settings}


def line(**settings):
    return {"provider": "twilio", "number": "+12025550101", "orgId": "org", **settings}


def markdown(front_matter, body=PROMPT):
    return f"---\n{yaml.safe_dump(front_matter)}---\n{body}\n"


WORKFLOW = {
    "name": "Intake",
    "globalPrompt": "Be brief.",
    "nodes": [
        {"name": "ask", "type": "conversation", "isStart": True, "prompt": "Ask why.", "tools": [tool()]},
        {
            "name": "find",
            "type": "tool",
            "tool": request(
                messages=[{"type": "request-failed", "content": "Sorry.", "endCallAfterSpokenEnabled": True}]
            ),
        },
        {
            "name": "staff",
            "type": "tool",
            "tool": transfer(person()),
            "globalNodePlan": {"enabled": True, "enterCondition": "wants a person"},
        },
        {"name": "saved", "type": "tool", "toolId": "gone"},
        {"name": "bye", "type": "hangup"},
    ],
    "edges": [
        {"from": "ask", "to": "find", "condition": {"type": "ai", "prompt": "gave a name"}},
        {"from": "find", "to": "bye"},
        {"from": "find", "to": "staff", "condition": {"type": "failed"}},
        {"from": "find", "to": "nowhere"},
    ],
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The agents in a folder of these files."""
    monkeypatch.chdir(tmp_path)

    def read(files):
        for name, export in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            dump = yaml.safe_dump if name.endswith(".yml") else json.dumps
            Path(name).write_text(export if isinstance(export, str) else dump(export))
        exports = read_paths([Path()])
        assert not exports.unreadable
        return exports.agents

    return read


def only(export):
    [agent] = read_texts({"agent.json": json.dumps(export)}).agents
    assert_places_exist(agent, {"agent.json": export})
    return agent


def only_tool(definition, **settings):
    [found] = only(assistant(definition, **settings)).tools
    return found


def words(texts):
    return [text.words.strip() for text in texts]


def names(things):
    return [each.name for each in things]


def places_in(thing):
    """Edits and settings say where a value will be, and every other place where one is."""
    if isinstance(thing, Place):
        yield thing
    elif dataclasses.is_dataclass(thing) and not isinstance(thing, Edit | TimeoutSetting):
        yield from places_in([getattr(thing, field.name) for field in dataclasses.fields(thing)])
    elif isinstance(thing, list | tuple | dict):
        for item in thing.values() if isinstance(thing, dict) else thing:
            yield from places_in(item)


def value_at(export, keys):
    return reduce(lambda value, key: value[int(key) if isinstance(value, list) else key], keys, export)


def assert_places_exist(agent, files):
    for place in places_in(agent):
        keys = [key.replace("~1", "/").replace("~0", "~") for key in place.pointer.split("/")[1:]]
        assert place.file in agent.files
        assert value_at(files[place.file], keys) is not None, place


# Shapes

LEGACY = {"name": "check_calendar", "parameters": {}}
SHAPES = {
    "/model/tools/0": assistant(tool()),
    "/model/functions/0": assistant(model={"functions": [LEGACY]}),
    "/functions/0": assistant(functions=[LEGACY]),
    "/tools/0": {"assistant": assistant(), "tools": [tool()]},
    "/assistant/tools/0": {"assistant": assistant(tools=[tool()])},
    "/_tool_definitions/a": assistant(_tool_definitions={"_comment": "Create these first.", "a": tool()}),
    "/members/0/model/tools/0": squad(assistant(tool(), assistantDestinations=[])),
    "/results/0/model/tools/0": {"results": [assistant(tool())]},
    "/members/0/assistant/model/tools/0": squad({"assistant": assistant(tool())}),
    "/membersOverrides/tools:append/0": squad(
        {"assistantId": "a"}, membersOverrides={"tools:append": [tool()]}
    ),
    "/hooks/0/do/0/tool": assistant(hooks=[{"on": "call.ending", "do": [{"type": "tool", "tool": tool()}]}]),
    "/0": [tool()],
    "": tool(),
}


@pytest.mark.parametrize(("pointer", "export"), SHAPES.items())
def test_a_tool_is_found_wherever_vapi_keeps_one(pointer, export):
    agent = only(export)

    assert agent.platform == "vapi"
    assert [(each.name, each.at.pointer) for each in agent.tools] == [("check_calendar", pointer)]


OPENAI_TOOL = {"type": "function", "function": {"name": "weather", "strict": True, "parameters": {}}}
LOOKALIKES = {
    "OpenAI tools": [OPENAI_TOOL, OPENAI_TOOL],
    "OpenAI request": {"model": "gpt-4o", "messages": system(PROMPT), "tools": [OPENAI_TOOL]},
    "chat bot": {"model": {"provider": "openai", "messages": system(PROMPT), "tools": [OPENAI_TOOL]}},
    "translations": {"firstMessage": "First message", "endCallMessage": "Goodbye", "model": {"a": "Model"}},
    "JSON Schema": {"$schema": "x", "properties": {"model": {"type": "object"}}, "examples": [assistant()]},
    "OpenAPI": {"openapi": "3.0.0", "x-examples": {"one": assistant(), "two": tool()}},
    "package.json": {"name": "bot", "type": "module", "dependencies": {"@vapi-ai/web": "2"}},
    "call": {"id": "c", "type": "inboundPhoneCall", "assistant": assistant(), "phoneNumber": line()},
    "calls": [{"endedReason": "customer-ended-call", "squad": squad({"assistantId": "a"})}],
    "server message": {"message": {"type": "status-update", "call": {}, "assistant": assistant()}},
    "tool call": {"message": {"toolWithToolCallList": [tool()]}},
    "overrides": {"assistantId": "a", "assistantOverrides": assistant()},
    "team": {"members": [{"name": "Ann", "assistant": "Bob"}]},
    "credential": {"provider": "twilio", "orgId": "org", "accountSid": "AC"},
    "other graph": {
        "nodes": [{"name": "a", "type": "conversation", "isStart": True}, {"type": "endCall"}],
        "edges": [{"source": "a", "target": "b"}],
    },
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_other_json_is_not_taken_for_vapi(name):
    assert not read_texts({"other.json": json.dumps(LOOKALIKES[name])}).agents


def test_pages_and_simulated_callers_are_not_assistants(read):
    page = markdown({"title": "Voices", "model": {"provider": "openai"}})

    assert not read({"docs/page.md": page, "simulations/personalities/calm.yml": {"assistant": assistant()}})


def test_a_list_is_vapis_if_any_tool_in_it_is():
    agent = only([OPENAI_TOOL, tool(), transfer(person())])

    assert (agent.role, names(agent.tools)) == (Role.HELPER, ["weather", "check_calendar"])
    assert all(each.waits for each in agent.tools)
    assert names(agent.transfers) == ["transferCall"]


def test_the_command_lists_tools_and_transfers_by_file(read):
    read({"a.json": using("slow", "staff"), "slow.json": tool(), "staff.yml": transfer(person())})

    entries = {each["file"]: each for each in cli("audit", ".", "--json").json()["agents"]}

    [slow] = entries["slow.json"]["tools"]
    assert (slow["name"], slow["timeout_ms"], slow["timeout_is_default"]) == ("check_calendar", 20_000, True)
    assert [each["destinations"] for each in entries["staff.yml"]["transfers"]] == [[NUMBER]]
    assert (entries["a.json"]["tools"], entries["a.json"]["transfers"]) == ([], [])


# Tools


@pytest.mark.parametrize(
    ("definition", "ms", "is_default", "setting"),
    [
        (tool(server={"timeoutSeconds": 4.5}), 4500, False, "/server/timeoutSeconds"),
        (tool(timeoutSeconds=3), 20_000, True, "/server/timeoutSeconds"),
        (OPENAI_TOOL, 20_000, True, None),
        (request(timeoutSeconds="7"), 7000, False, "/timeoutSeconds"),
        (request(), 20_000, True, "/timeoutSeconds"),
        ({"type": "code", "code": "await fetch(url)"}, 10_000, True, "/timeoutSeconds"),
    ],
)
def test_timeouts(definition, ms, is_default, setting):
    timeout = only_tool(definition, server={"url": "https://example.com", "timeoutSeconds": 2}).timeout

    assert (timeout.ms, timeout.is_default) == (ms, is_default)
    assert (timeout.setting and timeout.setting.at.pointer.removeprefix("/model/tools/0")) == setting


def test_a_tool_without_a_server_uses_its_assistants():
    address = only_tool(OPENAI_TOOL, serverUrl="https://own.example.com/vapi").address

    assert (address.host, address.path, address.at.pointer) == ("own.example.com", "/vapi", "/serverUrl")


def test_built_in_tools_state_their_effect_and_call_controls_are_not_tools():
    types = ["google.calendar.event.create", "query", "make", "endCall", "dtmf", "voicemail"]

    agent = only(assistant(*({"type": each} for each in types)))

    assert [(each.effect, each.timeout) for each in agent.tools] == [
        (Effect.CREATES, None),
        (Effect.READS, None),
        (None, None),
    ]


def test_an_api_request_is_described_by_its_own_keys():
    stand_in = {"name": "api_request_tool", "parameters": {"properties": {"unused": {}}}}

    found = only_tool(request(function=stand_in, method="GET", body={"properties": {"phone": {}}}))

    assert (found.name, found.parameters, found.address.method) == ("look_up", ("phone",), "GET")


@pytest.mark.parametrize(
    ("plan", "count", "pause_ms"),
    [
        ({"maxRetries": 2, "baseDelaySeconds": 1}, 2, 1000),
        ({"maxRetries": 2, "baseDelaySeconds": 1, "type": "exponential"}, 2, 1500),
        ({"maxRetries": 10**9}, 10, None),
    ],
)
def test_retries(plan, count, pause_ms):
    retries = only_tool(tool(server={"backoffPlan": plan})).retries

    assert (retries.count, retries.pause_ms) == (count, pause_ms)


def test_an_api_request_is_never_retried_and_always_waited_for():
    found = only_tool(request(backoffPlan={"maxRetries": 3}, **{"async": True}))

    assert (found.retries, found.drops_answer, len(found.waits)) == (None, None, 1)


def test_nobody_waits_for_an_async_tool_or_for_plain_arithmetic():
    found = only_tool(tool(**{"async": True}))

    assert (found.waits, found.drops_answer.pointer) == ((), "/model/tools/0/async")
    assert only_tool({"type": "code", "code": "return args.a + 1"}).waits == ()


@pytest.mark.parametrize(
    ("messages", "heard"),
    [
        ([], Heard.SPEECH),
        ([start(content="Let me look.")], Heard.SPEECH),
        ([start(content="", contents=[{"text": "Un momento.", "language": "es"}])], Heard.SPEECH),
        ([start(content=" ")], Heard.SILENCE),
        ([start(content="", contents=[])], Heard.SILENCE),
        ([start(blocking=False)], Heard.UNKNOWN),
        ([start(content="", conditions=[{"param": "day"}])], Heard.UNKNOWN),
        ([start(content=""), {"type": "request-response-delayed", "content": "Still here."}], Heard.UNKNOWN),
    ],
)
def test_what_a_caller_hears(messages, heard):
    assert [wait.heard for wait in only_tool(tool(messages=messages)).waits] == [heard]


@pytest.mark.parametrize(("language", "is_offered"), [(None, True), ("en-GB", True), ("de", False)])
def test_filler_is_offered_only_in_english(language, is_offered):
    [wait] = only_tool(tool(messages=[start(content="")]), transcriber={"language": language}).waits

    filler = Edit(Place("agent.json", "/model/tools/0/messages/0/content"), "One moment, please.")
    assert wait.filler == ((filler,) if is_offered else ())


@pytest.mark.parametrize("content", ["Sorry, that failed.", ""])
def test_a_failure_is_announced_only_with_words(content):
    found = only_tool(tool(messages=[{"type": "request-failed", "content": content}]))

    assert found.announces_failure is bool(content)


# Transfers


@pytest.mark.parametrize(
    ("export", "dials"),
    [
        (assistant(transfer(person(), {"type": "sip", "sipUri": "sip:a@b"})), [[NUMBER, "sip:a@b"]]),
        (assistant(transfer({"type": "number"})), [[""]]),
        (assistant(transfer()), [[]]),
        (assistant(forwardingPhoneNumber=NUMBER), [[NUMBER]]),
        (assistant(forwardingPhoneNumbers=[{"number": NUMBER}]), [[NUMBER]]),
        (assistant(hooks=[{"do": [{"type": "transfer", "destination": person()}]}]), [[NUMBER]]),
        (assistant(tool("transferToHuman"), forwardingPhoneNumber=""), []),
        (line(fallbackDestination=person()), []),
    ],
)
def test_transfers(export, dials):
    assert [[each.dials for each in found.destinations] for found in only(export).transfers] == dials


@pytest.mark.parametrize("definition", [HANDOFF, transfer(*HANDOFF["destinations"])])
def test_another_assistant_is_not_a_person(definition):
    agent = only(assistant(definition))

    assert (agent.hands_over, agent.transfers, agent.tools) == (True, (), ())


@pytest.mark.parametrize(("ends_call", "has_fallback"), [(False, True), (True, False), (None, False)])
def test_a_fallback_plan_ends_the_call_unless_it_says_not_to(ends_call, has_fallback):
    plan = {"fallbackPlan": {"message": "Nobody is free.", "endCallEnabled": ends_call}}

    [found] = only(assistant(transfer(person(transferPlan=plan)))).transfers

    assert found.has_fallback is has_fallback


def test_an_extension_is_not_checked_as_a_number():
    [found] = only(assistant(transfer(person(number="204", numberE164CheckEnabled=False)))).transfers

    assert [each.is_number for each in found.destinations] == [False]


# Assistants


def test_prompts_are_what_the_model_reads_and_a_live_caller_hears():
    hooks = [{"on": "customer.speech.timeout", "do": [{"type": "say", "exact": ["Still there?"]}]}]
    speaking = tool(messages=[start(content="Let me look.")])

    agent = only(assistant(speaking, endCallMessage="Bye.", voicemailMessage="Call us back.", hooks=hooks))

    assert words(agent.prompts) == [PROMPT, "Hello.", "Bye.", "Still there?", "Let me look."]
    assert (words(agent.tools[0].prompts), agent.unseen) == ([PROMPT], ())


@pytest.mark.parametrize(
    "pointer",
    ["${SYSTEM_PROMPT}", "__PROMPT__", "<your prompt here>", "See prompts/main.md", "Paste it here"],
)
def test_a_pointer_to_a_prompt_is_unseen(pointer):
    agent = only(assistant(model={"messages": system(pointer)}))

    assert [each.why for each in agent.unseen_prompts] == ["keeps its prompt in another file"]
    assert words(agent.prompts) == ["Hello."]


@pytest.mark.parametrize(
    ("export", "why"),
    [
        (assistant(model={"messages": None}), "has no prompt in this file"),
        (assistant(model={"messages": None, "provider": "custom-llm"}), "runs on a custom LLM server"),
        (assistant(model={"messages": system("Be kind.\n@include rules\n")}), "keeps part of its prompt"),
        (assistant(**{"$include": "shared"}, voice=LONE_VOICE), "takes settings from another file"),
        (assistant(model={"toolIds": "${TOOL_IDS}"}), "is not in the files"),
    ],
)
def test_what_the_file_does_not_show_is_unseen(export, why):
    agent = only(export)

    assert [each.why[: len(why)] for each in agent.unseen + agent.unseen_prompts] == [why]
    assert agent.lone_voices == ()


def test_an_unresolved_reference_is_named_only_if_that_is_safe():
    agent = only(using("abc-123", "abc-123", "https://example.com/?key=secret"))

    assert [each.subject for each in agent.unseen] == ["Tool abc-123", "One tool"]


@pytest.mark.parametrize(
    ("events", "left_out"), [(None, False), (["end-of-call-report"], False), (["hang"], True), ([], True)]
)
def test_a_list_of_server_messages_can_leave_out_the_report(events, left_out):
    [webhook] = only(assistant(server={"url": "https://example.com"}, serverMessages=events)).webhooks

    assert (webhook.is_set, webhook.unsubscribed is not None) == (True, left_out)


@pytest.mark.parametrize(
    ("voice", "speakers"),
    [
        (LONE_VOICE, ["Clinic"]),
        (BACKED_VOICE, []),
        ({"provider": "vapi", "voiceId": "Elliot"}, []),
        (None, []),
    ],
)
def test_lone_voices(voice, speakers):
    assert [each.speaker for each in only(assistant(voice=voice)).lone_voices] == speakers


@pytest.mark.parametrize(
    ("event", "definition", "keeps"),
    [
        ("call.ending", tool(), True),
        ("call.ending", transfer(), False),
        ("customer.speech.timeout", tool(), False),
    ],
)
def test_a_tool_run_as_the_call_ends_keeps_details(event, definition, keeps):
    agent = only(assistant(hooks=[{"on": event, "do": [{"type": "tool", "tool": definition}]}]))

    assert agent.keeps_details is keeps
    assert not any(each.waits or each.prompts for each in agent.tools)


# Joins


@pytest.mark.parametrize(
    "model",
    [
        {"toolIds": ["id-1"]},
        {"toolRefs": [{"toolId": "id-1", "version": "v2"}], "toolIds": ["id-1"]},
        {"toolIds": ["calendar"]},
        {"toolIds": ["calendar ## Finds a slot"]},
        {"toolIds": ["booking/calendar"]},
        {"toolIds": ["../tools/booking/calendar.yml"]},
        {"tools": ["check_calendar"]},
    ],
)
def test_a_tool_is_joined_by_id_file_or_name(read, model):
    [agent] = read(
        {"assistants/a.json": assistant(model=model), "tools/booking/calendar.yml": tool(id="id-1")}
    )

    assert (names(agent.tools), agent.unseen) == (["check_calendar"], ())
    assert agent.files == ["assistants/a.json", "tools/booking/calendar.yml"]


def test_the_nearest_copy_is_joined_and_never_another_organisations_namesake(read):
    files = {f"{org}/assistants/a.json": using("calendar", "id-1") for org in ("dev", "prod", "test")}
    for org in ("dev", "prod"):
        files |= {
            f"{org}/tools/calendar.yml": tool(org),
            f"{org}/tools/other.yml": tool(f"{org}_2", id="id-1"),
        }

    dev, prod, test = read(files)

    assert (names(dev.tools), names(prod.tools)) == (["dev", "dev_2"], ["prod", "prod_2"])
    assert (names(test.tools), [each.subject for each in test.unseen]) == (["dev_2"], ["Tool calendar"])


def test_a_squad_is_one_agent_made_of_its_members(read):
    front_matter = {"firstMessage": "Hello.", "model": {"provider": "openai", "toolIds": ["calendar"]}}
    members = [{"assistantId": "triage ## answers"}, {"assistantId": "billing"}, {"assistantId": "gone"}]

    [agent] = read(
        {
            "squads/desk.yml": squad(*members),
            "assistants/triage.md": markdown(front_matter | {"voice": LONE_VOICE}, "Sort the calls."),
            "assistants/billing.md": markdown(front_matter | {"voice": BACKED_VOICE}, "Take payments."),
            "tools/calendar.yml": tool(),
        }
    )

    assert (agent.name, agent.hands_over, len(agent.files), len(agent.webhooks)) == ("Front desk", True, 4, 2)
    assert [words(each.prompts) for each in agent.tools] == [["Sort the calls.", "Take payments."]]
    assert [each.speaker for each in agent.lone_voices] == ["triage"]
    assert [each.subject for each in agent.unseen] == ["Assistant gone"]


def test_the_squads_overrides_come_after_the_members():
    own = {"model": {"messages": system("The member's."), "tools": [tool("replaces")]}, "voice": LONE_VOICE}
    member = {"assistant": assistant(tool("replaced"), voice=LONE_VOICE), "assistantOverrides": own}
    shared = {
        "model": {"messages": system("The squad's own.")},
        "tools:append": [tool()],
        "voice": BACKED_VOICE,
    }

    agent = only(squad(member, membersOverrides=shared))

    assert (names(agent.tools), agent.lone_voices) == (["replaces", "check_calendar"], ())
    assert words(agent.prompts) == ["The squad's own.", "Hello."]


def test_a_tool_listed_by_id_and_in_full_is_not_missing():
    member = {"assistant": assistant(tool(id="id-1"), model={"toolIds": ["id-1"]})}

    agent = only(squad(member))

    assert (names(agent.tools), agent.unseen) == (["check_calendar"], ())


def test_a_number_supplies_its_assistants_server_and_keeps_a_member_an_agent(read):
    served = line(assistantId="id-1", server={"url": "https://line.example.com"})

    alone, *numbers, team = read(
        {
            "a.json": assistant(id="id-1"),
            "numbers.json": [served, line(assistantId="id-1")],
            "squad.json": squad({"assistantId": "id-1"}),
        }
    )

    assert [each.address.host for each in alone.webhooks] == ["line.example.com"]
    assert alone.files == ["a.json", "numbers.json"]
    assert [each.is_set for each in team.webhooks] == [False]
    assert [each.role for each in numbers] == [Role.HELPER, Role.HELPER]


def test_a_workflow_is_a_retired_flow():
    agent = only(WORKFLOW)

    [flow] = agent.flows
    ask, find, staff, *_ = steps = flow.steps.values()
    assert "18 August 2026" in agent.retired
    assert [step.kind for step in steps] == [Kind.LISTEN, Kind.CALL, Kind.TRANSFER, Kind.OTHER, Kind.HANG_UP]
    assert (flow.starts, [each.to for each in flow.anywhere]) == (("ask",), ["staff"])
    assert [(each.on, each.condition) for each in ask.exits] == [(On.CASE, "gave a name")]
    assert [(each.on, each.to) for each in find.exits] == [(On.NEXT, "bye"), (On.FAILURE, "staff")]
    assert (find.tools, find.unhandled) == (agent.tools[1:], Unhandled.OWN_APOLOGY)
    assert (staff.transfer,) == agent.transfers
    assert [words(each.prompts) for each in agent.tools] == [["Be brief.", "Ask why."], []]
    assert [each.subject for each in agent.unseen] == ["Tool gone"]


# Robustness


def test_junk_never_crashes_the_reader():
    plan = {"maxRetries": 2, "baseDelaySeconds": 1, "type": "exponential"}
    saved = tool(id="t", server={"timeoutSeconds": 5, "backoffPlan": plan}, messages=[start(content="")])
    staff = transfer(person(transferPlan={"fallbackPlan": {"message": "No.", "endCallEnabled": False}}))
    hooks = [{"on": "call.ending", "do": [{"type": "tool", "toolId": "t"}, {"type": "say", "exact": "Bye."}]}]
    settings = {"voice": LONE_VOICE, "serverMessages": ["hang"], "forwardingPhoneNumber": NUMBER}
    member = {"assistantId": "a", "assistantOverrides": {"tools:append": [HANDOFF]}}
    files = {
        "tool.json": saved,
        "assistant.json": assistant(
            staff, request(), id="a", hooks=hooks, model={"toolIds": ["t"]}, **settings
        ),
        "squad.json": squad(member, {"assistant": using("t")}, membersOverrides={"voice": BACKED_VOICE}),
        "number.json": line(assistantId="a", server={"url": "https://example.com"}),
        "workflow.json": WORKFLOW,
    }
    for broken in mutants([files], 300):
        agents = read_texts({name: json.dumps(export) for name, export in broken.items()}).agents
        assert agents
        for agent in agents:
            assert_places_exist(agent, broken)


def test_the_reader_imports_nothing_heavy():
    code = "import sys, watchdog.vendors.vapi.exports; print({'httpx', 'pydantic'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


# Live agents


def live_rules(world):
    return [finding["rule"] for finding in world.status()["findings"]]


@pytest.mark.parametrize("prefix", ["", "squad_"])
def test_a_live_assistant_or_squad_is_audited_with_its_tools(world, prefix):
    world.line["agent"]["id"] = prefix + world.phone.agent_id
    world.without_probes().on("vapi").start()
    assert live_rules(world) == []

    world.phone.agent_timeout_ms = 120_000
    world.wait("5m")
    assert live_rules(world) == ["tool-timeout"]


def test_a_live_tool_that_is_gone_is_unseen(world):
    world.phone.agent_timeout_ms = 120_000
    world.without_probes().on("vapi").refuse("/tool/", 404)
    world.start()

    [finding] = world.status()["findings"]
    assert "is not in the files" in finding["message"]


@pytest.mark.parametrize(("path", "status"), [("/tool/", 403), ("/assistant/", 404)])
def test_a_live_agent_that_cannot_be_read_is_not_passed(world, path, status):
    world.without_probes().on("vapi").refuse(path, status)

    world.start().expect_page("cannot audit", f"HTTP {status}", within="20m")


# Real exports


def json_path(place):
    keys = place.pointer.split("/")[1:]
    return "$" + "".join(f"[{key}]" if key.isdecimal() else f".{key}" for key in keys)


@needs_shared
def test_public_exports_agree_with_their_recorded_facts():
    folder = SHARED / "samples/exports"
    facts = json.loads((SHARED / "samples/exports-facts-retell-vapi.json").read_text())["files"]
    vapi = {str(folder / name): each for name, each in facts.items() if each["platform"] == "vapi"}

    agents = [agent for agent in read_paths([folder]).agents if agent.platform == "vapi"]

    assert {file for agent in agents for file in agent.files} == set(vapi)
    tools = {each.at: each for agent in agents for each in agent.tools}
    transfers = {each.at: each for agent in agents for each in agent.transfers}
    spoken = {Heard.SPEECH: True, Heard.SILENCE: False, Heard.UNKNOWN: None}
    for file, fact in vapi.items():
        assert {
            json_path(each.at): (
                each.name,
                None if each.timeout.is_default else each.timeout.ms,
                each.retries and each.retries.count,
                spoken[each.waits[0].heard] if each.waits else False,
                each.announces_failure,
            )
            for each in tools.values()
            if each.at.file == file
        } == {
            each["path"]: tuple(
                each[key]
                for key in ("name", "timeout_ms", "max_retry", "spoken_during_execution", "failed_message")
            )
            for each in fact["tools"]
        }, file
        own = [each for each in transfers.values() if each.at.file == file]
        assert len(own) == len(fact["transfers"]), file
        assert (
            list({way.dials: 0 for each in own for way in each.destinations}) == fact["transfer_destinations"]
        ), file


@needs_shared
def test_no_call_is_taken_for_an_export():
    assert not read_paths([SHARED / "samples/calls"]).agents
