"""`watchdog route`: where a number goes, and what a caller gets when each layer fails."""

import io
import json
from pathlib import Path

import pytest

from tests.exports import SECRET, TRANSFER, flow, llm, step, tool
from tests.routes import MOBILE, RECORD, RETELL, STAFF, VAPI, dial, faults, message, twiml, writes
from tests.stubs import stub_server
from tests.support import ROOT, cli
from tests.world import AGENT, PUBLIC

OTHER, OTHERS_AGENT = "+12025550110", "+12025550111"
SOUND = twiml(dial(STAFF), RECORD)
STREAM = '<Connect><Stream url="wss://bridge.example.com/audio"/></Connect>'


@pytest.fixture
def world(world):
    world.line["staff_numbers"] = [STAFF]
    return world.on("vapi")


@pytest.fixture
def number(world):
    return world.net.number(world.phone)


def route(world):
    return world.report("route", "clinic")


def test_a_sound_route_claims_only_what_it_proves(world, number):
    number.voice_fallback_url = world.net.add_bin(SOUND)

    result = world.cli("route", "clinic", "--json")

    assert (result.code, result.json()["findings"], writes(world)) == (0, [], [])
    assert result.json()["if_down"] == {
        "carrier": "unknown",
        "telephony": "dead-air",
        "platform": "staff",
        "models": "dead-air",
        "tools": "unknown",
        "fallback": "voicemail",
    }


def test_the_manual_shows_the_real_output(world, number):
    number.voice_fallback_url = world.net.add_bin(twiml(dial(PUBLIC), RECORD))

    result = world.cli("route", "clinic")

    shown = result.out.replace(number.voice_fallback_url.rpartition("/")[2], "EH...")
    manual = (ROOT / "docs/routing.md").read_text().split("```text\n")[1].split("```")[0]
    assert (result.code, shown.split()) == (1, manual.split())


@pytest.mark.parametrize(
    ("script", "gets", "if_unanswered", "found"),
    [
        (twiml(RECORD), "voicemail", "voicemail", []),
        (
            twiml("<Gather><Say>Hold on.</Say></Gather>", dial(f"<Number>{STAFF}</Number>"), RECORD),
            "staff",
            "voicemail",
            [],
        ),
        (twiml(dial("(202) 555-0102"), RECORD), "staff", "voicemail", []),
        (twiml(dial(STAFF)), "staff", "dead-air", ["fallback-dead-end"]),
        (twiml(dial(STAFF), "<Hangup/>", RECORD), "staff", "dead-air", ["fallback-dead-end"]),
        (twiml("<Say>Goodbye.</Say>"), "dead-air", "dead-air", ["fallback-dead-end"]),
        (twiml('<Say loop="0">Hold on.</Say>', RECORD), "dead-air", "dead-air", ["fallback-dead-end"]),
        (twiml('<Gather><Play loop="0"/></Gather>', RECORD), "dead-air", "dead-air", ["fallback-dead-end"]),
        (twiml(dial(STAFF), "<Record/>"), "staff", "voicemail", ["fallback-repeats"]),
        (twiml("<Record/>"), "voicemail", "voicemail", []),
        (twiml(dial("<Sip>sip:pbx.example.com</Sip>"), RECORD), "unknown", "voicemail", []),
        (twiml("<Reject/>"), "dead-air", "dead-air", ["fallback-dead-end"]),
        ("<html>", "dead-air", "dead-air", ["fallback-dead-end"]),
        (twiml(dial(STAFF, action="https://example.com/next"), RECORD), "staff", "unknown", []),
        (twiml(dial(MOBILE), RECORD), "unknown", "voicemail", []),
        (twiml("<Enqueue>desk</Enqueue>"), "unknown", "unknown", []),
        (twiml(dial(PUBLIC), RECORD), "loop", "loop", ["fallback-loop"]),
        (twiml(dial(STAFF), dial(AGENT)), "loop", "loop", ["fallback-loop"]),
        (twiml(dial("{{To}}")), "loop", "loop", ["fallback-loop"]),
        (twiml(dial("<Sip>sip:a@sip.vapi.ai</Sip>")), "loop", "loop", ["fallback-loop"]),
        (twiml(f"<Redirect>{VAPI}</Redirect>"), "loop", "loop", ["fallback-loop"]),
        (twiml(dial(f"<Sip>{RETELL}</Sip>"), RECORD), "unknown", "voicemail", []),
    ],
)
def test_what_a_fallback_does(world, number, script, gets, if_unanswered, found):
    number.voice_fallback_url = world.net.add_bin(script)
    report = route(world)
    assert (report["if_down"]["platform"], report["if_down"]["fallback"], faults(report)) == (
        gets,
        if_unanswered,
        found,
    )


@pytest.mark.parametrize("winner", ["number", "trunk", "app"])
def test_a_fallback_counts_only_where_twilio_looks(world, number, winner):
    sound = world.net.add_bin(SOUND)
    if winner == "trunk":
        owner, field = world.net.add_trunk("sip:sip.vapi.ai"), "disaster_recovery_url"
        number.trunk_sid, number.voice_fallback_url = owner.sid, sound
    elif winner == "app":
        owner, field = world.net.add_app(VAPI), "voice_fallback_url"
        number.voice_application_sid, number.voice_fallback_url = owner.sid, sound
    else:
        owner, field = number, "voice_fallback_url"

    report = route(world)
    assert (faults(report), report["if_down"]["platform"]) == (["no-fallback"], "dead-air")
    assert report["because"]["fallback"] == "There is none."
    assert ("is ignored" in message(report, "no-fallback")) == (winner != "number")

    setattr(owner, field, sound)
    assert (faults(route(world)), route(world)["if_down"]["platform"]) == ([], "staff")


@pytest.mark.parametrize(
    ("primary", "gets", "found"),
    [
        (twiml(STREAM), "dead-air", ["no-fallback"]),
        (twiml(dial("<Sip>sip:a@sip.vapi.ai</Sip>")), "dead-air", ["no-fallback"]),
        (twiml(STREAM, RECORD), "voicemail", []),
        (twiml(STREAM, STREAM), "loop", ["fallback-loop"]),
        (twiml(f"<Redirect>{VAPI}</Redirect>"), "staff", []),
        (twiml(RECORD), "voicemail", ["not-the-agent"]),
    ],
)
def test_a_fallback_url_covers_a_failed_webhook_and_not_a_failed_stream(world, number, primary, gets, found):
    number.voice_url, number.voice_fallback_url = world.net.add_bin(primary), world.net.add_bin(SOUND)
    report = route(world)
    assert (report["if_down"]["platform"], faults(report)) == (gets, found)


def test_a_server_of_the_users_own_is_neither_asked_nor_vouched_for(world, number):
    number.voice_url = f"https://user:{SECRET};x@agent.example.com/voice?key={SECRET}"
    number.voice_fallback_url = world.net.add_bin(SOUND)
    report = route(world)
    assert (report["if_down"]["platform"], faults(report)) == ("unknown", [])
    assert SECRET not in json.dumps(report)

    number.voice_fallback_url = "https://agent.example.com/sorry"
    assert faults(route(world)) == ["fallback-loop"]


def studio(**widgets):
    states = [
        {
            "name": name,
            "type": kind,
            "properties": settings,
            "transitions": [{"event": event, "next": to} for event, to in wires.items()],
        }
        for name, (kind, settings, wires) in widgets.items()
    ]
    trigger = {
        "name": "Trigger",
        "type": "trigger",
        "transitions": [{"event": "incomingCall", "next": states[0]["name"]}],
    }
    return {"initial_state": "Trigger", "states": [trigger, *states]}


def test_a_studio_flow_is_read_as_published(world, number):
    def flow_with(**wires):
        return studio(
            agent=("add-twiml-redirect", {"url": VAPI}, wires),
            desk=("connect-call-to", {"noun": "number", "to": STAFF}, {"callCompleted": "mailbox"}),
            mailbox=("record-voicemail", {}, {}),
        )

    number.voice_url = world.net.add_studio_flow(flow_with(fail="desk"), draft=flow_with())
    assert (route(world)["if_down"]["platform"], faults(route(world))) == ("staff", [])

    number.voice_url = world.net.add_studio_flow(flow_with(), draft=flow_with(fail="desk"))
    assert faults(route(world)) == ["no-fallback"]


def test_a_loop_is_found_through_bins_numbers_and_other_lines(world, number):
    net = world.net
    net.add_number(STAFF, voice_url=net.add_bin(twiml(dial(OTHER))))
    annex = world.add_line("annex", OTHERS_AGENT, public_number=OTHER, forwarding="after-hours", agent={})
    annex.agent_id, net.number(annex).voice_url = "agent_annex", net.add_bin(twiml(dial(PUBLIC)))
    first = net.add_bin(twiml(dial(STAFF), RECORD))
    number.voice_fallback_url = net.add_bin(twiml(f"<Redirect>{first}</Redirect>"))

    told = message(route(world), "fallback-loop")

    assert "after closing" in told
    assert sorted((STAFF, OTHER, OTHERS_AGENT, PUBLIC), key=told.index) == [
        STAFF,
        OTHER,
        OTHERS_AGENT,
        PUBLIC,
    ]


@pytest.mark.parametrize(("hops", "gets"), [(50, "loop"), (70, "unknown")])
def test_a_long_chain_is_followed_or_unknown(world, number, hops, gets):
    chain = [f"+1303555{100 + each:04}" for each in range(hops)]
    for each, following in zip(chain, [*chain[1:], PUBLIC], strict=True):
        world.net.add_number(each, voice_url=world.net.add_bin(twiml(dial(following))))
    number.voice_fallback_url = world.net.add_bin(twiml(dial(STAFF), dial(chain[0]), RECORD))

    assert [route(world)["if_down"][layer] for layer in ("platform", "fallback")] == [gets, gets]
    assert world.without_probes().start().status()["if_platform_down"] == gets


def test_a_studio_variable_may_hold_the_public_number(world, number):
    number.voice_fallback_url = world.net.add_studio_flow(
        studio(
            setup=("set-variables", {"variables": [{"key": "desk", "value": PUBLIC}]}, {"next": "ring"}),
            ring=("connect-call-to", {"to": "{{flow.variables.desk}}"}, {}),
        )
    )
    assert faults(route(world)) == ["fallback-loop"]


def test_a_hosted_fallback_that_does_not_answer_is_not_vouched_for(world, number):
    world.without_probes().config["public_url"] = world.net.url
    world.line["fallback"], number.voice_fallback_url = {"ring": [STAFF]}, f"{world.net.url}/fallback"

    report = route(world)
    assert (report["if_down"]["platform"], faults(report)) == ("unknown", ["fallback-down"])
    assert world.report("run", "--once")["lines"][0]["if_platform_down"] == "unknown"


def test_a_branch_that_hangs_up_is_a_dead_end_too(world, number):
    number.voice_fallback_url = world.net.add_studio_flow(
        studio(
            hours=("split-based-on", {}, {"match": "mailbox", "noMatch": "closed"}),
            mailbox=("record-voicemail", {}, {}),
            closed=("say-play", {"say": "We are closed."}, {}),
        )
    )
    assert "a branch that hangs up" in message(route(world), "fallback-dead-end")


def test_what_follows_a_stream_is_not_the_agents_host(world, number):
    number.voice_fallback_url = "https://other.example.org/sorry"
    number.voice_url = world.net.add_bin(twiml(STREAM, f"<Redirect>{number.voice_fallback_url}</Redirect>"))
    assert (route(world)["if_down"]["platform"], faults(route(world))) == ("unknown", [])


def test_a_trunks_second_address_may_take_the_call(world, number):
    number.trunk_sid = world.net.add_trunk("sip:sip.vapi.ai", "sip:pbx.example.com").sid
    assert (route(world)["if_down"]["platform"], faults(route(world))) == ("unknown", [])


def test_a_number_that_is_sent_to_another_platform(world, number):
    number.trunk_sid = world.net.add_trunk(RETELL).sid
    assert "is sent to retell" in message(route(world), "not-the-agent")


@pytest.mark.parametrize(("ending", "method"), [("/", "POST"), ("", "GET")])
def test_an_address_that_the_watchdog_does_not_answer_is_no_fallback(world, number, ending, method):
    number.voice_fallback_url, number.voice_fallback_method = f"{world.url}/fallback{ending}", method
    assert faults(route(world.taking_turns())) == ["fallback-dead-end"]


def test_a_dialled_numbers_own_fallback_is_followed(world, number):
    net = world.net
    net.add_number(
        OTHER, voice_url=net.add_bin("broken"), voice_fallback_url=net.add_bin(twiml(dial(PUBLIC)))
    )
    number.voice_fallback_url = net.add_bin(twiml(dial(OTHER), RECORD))
    assert faults(route(world)) == ["fallback-loop"]


def test_leave_to_fetch_covers_neither_the_agents_webhook_nor_another_host(world, number):
    asked = []
    with stub_server(world.clock, lambda request: asked.append(request.path) or (b"",)) as other:
        trick = twiml(f"<Redirect>{other.replace('//', '//NAMED;@')}/elsewhere</Redirect>")
        with stub_server(world.clock, lambda request: (trick.replace("NAMED", url[7:]).encode(),)) as url:
            world.line["fallback"] = {"url": url, "fetch": True}
            number.voice_fallback_url = url
            assert route(world)["if_down"]["platform"] == "unknown"

        world.line["fallback"]["url"] = number.voice_fallback_url = f"{other}/sorry"
        number.voice_url = f"{other}/agent"
        assert (faults(route(world)), asked) == (["fallback-loop"], [])


def test_numbers_that_ring_each_other_are_a_loop_too(world, number):
    net = world.net
    net.add_number(OTHER, voice_url=net.add_bin(twiml(dial(MOBILE))))
    net.add_number(MOBILE, voice_url=net.add_bin(twiml(dial(OTHER))))
    number.voice_fallback_url = net.add_bin(twiml(dial(OTHER)))
    assert faults(route(world)) == ["fallback-loop"]


def test_a_fallback_hosted_elsewhere_is_asked_only_with_leave(world, number):
    asked = []
    with stub_server(world.clock, lambda request: asked.append(request) or (SOUND.encode(),)) as url:
        number.voice_fallback_url = f"{url}/twiml"
        world.line["fallback"] = {"url": number.voice_fallback_url}
        assert (route(world)["if_down"]["platform"], asked) == ("unknown", [])
        assert "fetch: true" in message(route(world), "route-unknown")

        world.line["fallback"]["fetch"] = True
        assert route(world)["if_down"]["platform"] == "staff"
    assert "does not answer" in message(route(world), "fallback-dead-end")


@pytest.mark.parametrize("platform", ["retell", "vapi", "elevenlabs"])
def test_the_binding_to_the_agent(world, platform):
    world.on(platform).phone.trunk = True
    assert faults(route(world)) == ["no-fallback"]

    world.phone.bound_agent_id = "agent_other"
    assert "wrong-agent" in faults(route(world))

    world.net.set_fault("unbound-number")
    assert "unbound-number" in faults(route(world))


@pytest.mark.parametrize(
    ("version", "is_draft"), [(1, False), ("latest_published", False), (None, True), (2, True)]
)
def test_a_number_can_run_a_draft(world, version, is_draft):
    world.on("retell").phone.has_draft, world.phone.bound_version = True, version
    assert ("draft-agent" in faults(route(world))) == is_draft


def test_the_account_must_be_active_and_in_funds(world):
    world.net.balance = 3.5
    assert "3.50 USD left" in message(route(world), "low-balance")

    world.net.set_fault("twilio-suspended")
    assert "account-suspended" in faults(route(world))


def test_nothing_runs_in_a_suspended_account(world, number, monkeypatch):
    number.voice_fallback_url = world.net.add_bin(SOUND)
    monkeypatch.setattr("watchdog.vendors.twilio.numbers.Numbers.is_suspended", lambda _: True)
    assert set(route(world)["if_down"].values()) == {"unknown", "dead-air"}


def test_what_cannot_be_read_is_unknown(world):
    world.net.set_fault("twilio-api-down")

    result = world.cli("route", "clinic", "--json")

    assert (result.code, result.json()["if_down"]["platform"], faults(result.json())) == (2, "unknown", [])


# The prompt's loops, with no credentials


@pytest.fixture
def prompt_loops(write):
    def found(export, **line):
        keys = {
            "timezone": "America/New_York",
            "country": "US",
            "hours": "Mo-Fr 08:00-17:00",
            "staff_numbers": [STAFF],
        }
        keys |= {"public_number": PUBLIC, "agent_number": AGENT, "agent": {"exports": [write(export)]}}
        write({"lines": {"clinic": keys | line}}, "watchdog.yaml")
        report = cli("route", "clinic", "--json").json()
        return [each for each in report["findings"] if each["rule"].endswith("-loop")]

    return found


@pytest.mark.parametrize(
    ("words", "loops"),
    [
        ("call us at (202) 555-0100", True),
        ("call 555-0100", True),
        ("ring two oh two, five five five, zero one zero one", True),
        ("call {{office}}", True),
        ("call {{agent_number}}", True),
        ("call us back in a few minutes", True),
        ("call the front desk at 202-555-0102", False),
        ("call the poison helpline at 800-555-0122", False),
        ("leave their name. We will call them back", False),
    ],
)
def test_callback_loop(prompt_loops, words, loops):
    prompt = f"Our number is {PUBLIC}.\nIf a tool fails, tell the caller to {words}."
    found = prompt_loops(llm(tool(), general_prompt=prompt, default_dynamic_variables={"office": PUBLIC}))

    assert [(each["rule"], each["pointer"]) for each in found] == [
        ("callback-loop", "/general_prompt")
    ] * loops
    assert all(Path(each["file"]).name == "agent.json" for each in found)


@pytest.mark.parametrize(
    ("forwarding", "when", "says"),
    [
        ("all-calls", " during office hours", "back to the agent:"),
        ("after-hours", "", "after closing"),
        ("overflow", "", "whenever staff do not pick up"),
        ("after-hours", " during office hours", None),
        ("overflow", " during office hours", None),
    ],
)
def test_some_loops_exist_only_after_closing(prompt_loops, forwarding, when, says):
    export = llm(general_prompt=f"If the booking fails, ask the caller to call us back{when}.")
    assert [says in each["message"] for each in prompt_loops(export, forwarding=forwarding)] == [True] * bool(
        says
    )


def test_a_business_that_never_closes_has_no_loop_after_closing(prompt_loops):
    export = llm(general_prompt="If the booking fails, ask the caller to call us back.")
    assert prompt_loops(export, forwarding="after-hours", hours="24/7") == []


def test_a_step_behind_a_failure_edge_is_a_failure_path(prompt_loops):
    failed = {"destination_node_id": "b", "transition_condition": {"prompt": "It failed"}}
    sorry = {"id": "b", "type": "conversation", "instruction": {"text": "Sorry. Please call us back later."}}
    assert len(prompt_loops(flow(step(edges=[failed]), sorry, tools=[tool()]))) == 1


@pytest.mark.parametrize(
    ("target", "forwarding", "expected"),
    [
        (PUBLIC, "all-calls", ["error"]),
        (AGENT, "overflow", ["error"]),
        (PUBLIC, "overflow", ["warning"]),
        (STAFF, "all-calls", []),
    ],
)
def test_transfer_loop(prompt_loops, target, forwarding, expected):
    found = prompt_loops(llm(TRANSFER | {"transfer_destination": {"number": target}}), forwarding=forwarding)
    assert [(each["rule"], each["level"]) for each in found] == [
        ("transfer-loop", level) for level in expected
    ]


# Installing


@pytest.mark.parametrize("winner", ["number", "trunk", "app"])
def test_install_sets_the_field_that_twilio_uses_after_asking(world, number, winner, monkeypatch):
    number.trunk_sid = world.net.add_trunk("sip:sip.vapi.ai").sid if winner == "trunk" else None
    number.voice_application_sid = world.net.add_app(VAPI).sid if winner == "app" else ""
    world.taking_turns().line["fallback"] = {"ring": [STAFF]}
    world.without_probes().start()
    monkeypatch.setattr("sys.stdin", io.StringIO())

    unasked = world.cli("route", "clinic", "--install")
    assert (unasked.code, f"nothing -> {world.url}/fallback" in unasked.out, writes(world)) == (2, True, [])

    for _ in range(2):
        report = world.report("route", "clinic", "--install", "--yes")
        assert (report["if_down"]["platform"], len(writes(world))) == ("staff", 1)


def test_one_clients_fallback_is_never_put_on_a_shared_trunk(world, number):
    number.trunk_sid = world.net.add_trunk("sip:sip.vapi.ai").sid
    annex = world.net.number(world.add_line("annex", OTHER))
    annex.trunk_sid = number.trunk_sid
    world.taking_turns().line["fallback"] = {"url": world.net.add_bin(SOUND)}

    refused = world.cli("route", "clinic", "--install", "--yes")
    assert (refused.code, "1 other number" in refused.err, writes(world)) == (2, True, [])

    del world.line["fallback"]
    world.without_probes().start()
    assert "This also covers annex" in world.cli("route", "clinic", "--install", "--yes").out


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (twiml(dial(PUBLIC)), "leads back to the agent"),
        (twiml("<Hangup/>"), "neither staff nor voicemail"),
        ("<html/>", "does not answer"),
        (twiml(dial(STAFF)), "is better"),
        (twiml(RECORD), "is better"),
        (None, "`watchdog run` is not up"),
    ],
)
def test_a_working_fallback_is_not_replaced_by_a_worse(world, number, script, words):
    number.voice_fallback_url = world.net.add_bin(SOUND)
    with stub_server(world.clock, lambda _: ((script or "").encode(),)) as url:
        world.config["public_url"] = url
        world.line["fallback"] = {"url": f"{url}/own"} if script else {"ring": [STAFF]}
        refused = world.cli("route", "clinic", "--install", "--yes")
    assert (refused.code, words in refused.err, writes(world)) == (2, True, [])


@pytest.mark.parametrize(("phone", "bridged"), [("accepts", STAFF), ("voicemail", None)])
def test_the_printed_bins_work_as_pasted(world, phone, bridged):
    world.line |= {"name": "A & B {{From}}", "fallback": {"ring": [PUBLIC, STAFF]}}
    urls = {}
    for name, script in world.report("route", "clinic", "--bins")["bins"].items():
        for placeholder, url in urls.items():
            script = script.replace(placeholder, url)
        urls[f"URL_OF_{name.upper()}"] = world.net.add_bin(script)
    world.line["fallback"] = {"url": urls["URL_OF_FALLBACK"]}
    assert faults(world.report("route", "clinic", "--install", "--yes")) == []

    world.net.add_phone(STAFF, phone)
    world.net.set_fault("platform-down")
    call = world.net.ring(world.phone)
    world.pass_unwatched("5m")

    assert (world.net.rung, call.bridged_to) == ([STAFF], bridged)
    assert call.voicemail or bridged


# In the daemon


def test_the_first_proof_does_not_blame_the_config_for_an_audit_to_come(world, number):
    number.voice_fallback_url = world.net.add_bin(SOUND)
    assert world.without_probes().report("run", "--once")["lines"][0]["route_findings"] == []


def test_a_change_is_probed_at_once_and_told_in_the_incident_that_follows(world, number):
    world.proving_routes().start().wait("2m")
    assert (len(world.net.placed), world.status()["if_platform_down"]) == (1, "dead-air")

    number.voice_url = f"https://typo.example.com/voice?key={SECRET}"

    page = world.expect_page("DOWN", f"went from {VAPI} to https://typo.example.com/voice", within="8m")
    assert SECRET not in page.message


def test_a_change_to_the_live_agent_is_probed_and_proved_again(world):
    world.proving_routes().start().wait("2m")

    world.phone.prompt = "If a tool fails, tell the caller to call us back."
    world.wait("5m")

    assert len(world.net.placed) == 2
    assert "callback-loop" in [each["rule"] for each in world.status()["route_findings"]]
    world.net.set_fault("mute-agent")
    world.expect_page("DOWN", "the agent had changed: model.messages.0.content changed", within="35m")


def test_a_vendor_that_cannot_be_read_for_a_while_is_no_change(world, number):
    number.voice_fallback_url = world.net.add_bin(SOUND)
    world.proving_routes().start().wait("2m")

    for path in ("/twiml/", "IncomingPhoneNumbers", "/phone-number"):
        world.refuse(path, 503)
        world.wait("5m")
    world.refuse("", None)
    world.wait("5m")

    assert (len(world.net.placed), world.sql("SELECT text FROM changes")) == (1, [])


@pytest.mark.parametrize(
    ("fault", "words"), [("unbound-number", "bound to no agent"), ("twilio-suspended", "suspended")]
)
def test_settings_that_mean_an_outage_page_without_a_probe(world, fault, words):
    world.without_probes().proving_routes().start()

    world.net.set_fault(fault)
    world.expect_page("DOWN", words, within="5m")
    world.net.clear_fault(fault)
    world.expect_page("RECOVERED", within="5m")


def test_a_number_that_is_moved_to_another_agent_is_told(world):
    world.without_probes().proving_routes().start()
    world.phone.bound_agent_id = "agent_other"
    world.expect_page("DEGRADED", "went from agent_clinic to agent_other", within="5m")


@pytest.mark.parametrize("turns", [False, True])
def test_one_probe_meets_a_fallback_that_rings_staff_and_no_more(world, number, turns):
    number.voice_fallback_url = world.net.add_bin(SOUND)
    world.taking_turns(turns).start().wait("2m")

    world.net.set_fault("platform-down")
    world.expect_page("DOWN", "was answered by the fallback", within="15m")
    world.wait("2h")
    assert world.net.rung == [STAFF]

    world.net.clear_fault("platform-down")
    world.ring()
    world.expect_page("RECOVERED", within="10m")
    world.wait("35m")
    assert len(world.net.placed) > 2
