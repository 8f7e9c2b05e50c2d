"""The sandbox's routing: the settings through Twilio's own SDK, and the calls that follow them."""

from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pytest
from twilio.base.exceptions import TwilioRestException
from twilio.request_validator import RequestValidator

from tests import test_sandbox, twilio_spec
from tests.support import needs_shared
from watchdog.sandbox import Refusal

rig, receiver = test_sandbox.rig, test_sandbox.receiver

ELSEWHERE = "https://elsewhere.example.net/voice"
SPARE, DESK, MOBILE, CALLER = "+12025550150", "+12025550160", "+12025550161", "+14155550123"
SORRY = "Sorry, our assistant is away."
APOLOGY = "We are sorry, an application error has occurred. Goodbye."


@pytest.fixture
def net(rig):
    yield rig.net
    twilio_spec.check_all(request for request in rig.net.requests if request.status != 400)


def refusal(action, *arguments, **options):
    with pytest.raises(TwilioRestException) as refused:
        action(*arguments, **options)
    return refused.value.status, refused.value.code


@pytest.mark.parametrize(
    ("platform", "webhook", "sip"),
    [
        (None, "https://agent.example.com/voice", "sip:sip.example.com"),
        ("retell", "https://agent.example.com/voice", "sip:sip.retellai.com"),
        ("vapi", "https://api.vapi.ai/twilio/inbound_call", "sip:sip.vapi.ai"),
        ("elevenlabs", "https://api.us.elevenlabs.io/twilio/inbound_call", "sip:sip.rtc.elevenlabs.io"),
    ],
)
def test_a_lines_number_points_at_its_platform_and_has_no_fallback(rig, net, platform, webhook, sip):
    rig.line.platform = platform
    net.add_line(SPARE, None, platform).trunk = True
    plain, trunked = rig.twilio.incoming_phone_numbers.list()
    assert (plain.voice_url, plain.voice_fallback_url, plain.trunk_sid) == (webhook, None, None)
    trunk = rig.twilio.trunking.v1.trunks(trunked.trunk_sid)
    assert [uri.sip_url for uri in trunk.origination_urls.list()] == [sip]
    assert (trunked.voice_url, trunk.fetch().disaster_recovery_url) == (None, None)


def test_numbers_are_listed_in_pages_and_by_part_of_the_number(rig, net):
    trunk = net.add_trunk("sip:a.example.net")
    added = [net.add_number(f"{SPARE[:-1]}{n}", trunk_sid=trunk.sid).sid for n in range(5)]
    matching = rig.twilio.incoming_phone_numbers.list(phone_number="555015", page_size=2)
    attached = rig.twilio.trunking.v1.trunks(trunk.sid).phone_numbers.list(page_size=2)
    assert [number.sid for number in matching] == [number.sid for number in attached] == added
    assert len(net.requests) == 6


def test_an_update_leaves_what_it_omits_and_clears_what_is_empty(rig, net):
    number = net.add_number(SPARE, voice_url=ELSEWHERE, voice_fallback_url=ELSEWHERE)
    before, remote = replace(number), rig.twilio.incoming_phone_numbers(number.sid)
    assert refusal(remote.update, voice_method="GET", voice_url="nonsense") == (400, 21402)
    assert refusal(remote.update, voice_url="", trunk_sid="TK" + "0" * 32)[0] == 400
    assert number == before
    remote.update(voice_fallback_url="", voice_method="GET")
    assert number == replace(before, voice_fallback_url="", voice_method="GET")
    assert remote.fetch().voice_method == "GET"


def test_a_trunk_and_an_application_clear_each_other(rig, net):
    number, app, trunk = net.number(rig.line), net.add_app(), net.add_trunk()
    remote = rig.twilio.incoming_phone_numbers(number.sid)
    attached = rig.twilio.trunking.v1.trunks(trunk.sid).phone_numbers
    for write, expected in [
        (lambda: remote.update(voice_application_sid=app.sid), (app.sid, None)),
        (lambda: attached.create(number.sid), ("", trunk.sid)),
        (lambda: remote.update(voice_application_sid=""), ("", trunk.sid)),
        (lambda: remote.update(voice_application_sid=app.sid), (app.sid, None)),
        (lambda: remote.update(trunk_sid=trunk.sid), ("", trunk.sid)),
        (lambda: remote.update(trunk_sid=""), ("", None)),
    ]:
        write()
        assert (number.voice_application_sid, number.trunk_sid) == expected


def test_apps_and_trunks_take_a_fallback(rig, net):
    app, trunk = net.add_app(ELSEWHERE), net.add_trunk()
    rig.twilio.applications(app.sid).update(voice_fallback_url=f"{ELSEWHERE}/2")
    rig.twilio.trunking.v1.trunks(trunk.sid).update(disaster_recovery_url=ELSEWHERE)
    fetched = rig.twilio.applications(app.sid).fetch()
    assert (fetched.voice_url, fetched.voice_fallback_url) == (ELSEWHERE, f"{ELSEWHERE}/2")
    assert net.trunk(trunk.sid).disaster_recovery_url == ELSEWHERE


@pytest.mark.parametrize("quirk", [None, "url-detaches-trunk", "attach-blanks-urls", "detach-blanks-urls"])
def test_each_quirk_changes_one_step_of_moving_off_a_trunk_and_back(rig, net, quirk):
    rig.line.trunk, net.quirks = True, {quirk}
    number = net.number(rig.line)
    attached = rig.twilio.trunking.v1.trunks(number.trunk_sid).phone_numbers
    rig.twilio.incoming_phone_numbers(number.sid).update(voice_url=ELSEWHERE)
    if quirk == "url-detaches-trunk":
        assert refusal(attached(number.sid).delete) == (404, 20404)
    else:
        assert attached(number.sid).delete()
    assert (number.trunk_sid, number.voice_url == "") == (None, quirk == "detach-blanks-urls")
    number.voice_url = ELSEWHERE
    attached.create(number.sid)
    assert (number.voice_url == "") == (quirk == "attach-blanks-urls")


@pytest.mark.parametrize(("hook", "applied"), [("before_write", False), ("on_write", True)])
def test_a_hook_loses_a_write_or_only_its_reply(rig, net, hook, applied):
    def lose(request):
        raise Refusal(500, "Lost.")

    setattr(net, hook, lose)
    remote = rig.twilio.incoming_phone_numbers(net.number(rig.line).sid)
    assert refusal(remote.update, voice_url=ELSEWHERE) == (500, 20500)
    assert (remote.fetch().voice_url == ELSEWHERE) == applied


def test_the_account_reports_its_balance_and_suspension(rig, net):
    account = rig.twilio.api.v2010.accounts(net.account_sid)
    assert (account.fetch().status, account.balance.fetch().balance) == ("active", "100.00")
    assert rig.dial(from_=rig.line.agent_number).status == "queued"
    net.balance = 1.5
    net.set_fault("twilio-suspended")
    assert (account.fetch().status, account.balance.fetch().balance) == ("suspended", "1.50")
    assert refusal(rig.dial) == (400, 20005)


def test_a_studio_flow_shows_its_draft_and_keeps_the_published_revision(rig, net):
    url = net.add_studio_flow({"states": ["live"]}, draft={"states": ["next"]})
    flow = rig.twilio.studio.v2.flows(url.rpartition("/")[2])
    newest = flow.fetch()
    assert (newest.status, newest.definition, newest.webhook_url) == ("draft", {"states": ["next"]}, url)
    listed = flow.revisions.list(page_size=1)
    assert [(each.revision, each.status) for each in listed] == [(2, "draft"), (1, "published")]
    assert flow.revisions("1").fetch().definition == {"states": ["live"]}


def test_a_bin_wants_the_signature_of_its_real_url_and_fills_its_template(rig, net):
    url = net.add_bin("<Say>{{From}}|{{Absent}}|{{#e164}}{{To}}{{/e164}}|{{^From}}withheld{{/From}}</Say>")
    url += f"?AccountSid={net.account_sid}&From=A%26B&To=sip:%2B1555@host"
    local = url.replace("https://handler.twilio.com", net.url)

    def read(signed_url):
        signature = RequestValidator(net.auth_token).compute_signature(signed_url, {})
        return rig.http.get(local, headers={"X-Twilio-Signature": signature})

    assert (read(url).text, read(url).headers["Content-Type"]) == ("<Say>A&amp;B||+1555|</Say>", "text/xml")
    assert read(local).status_code == 401


@needs_shared
@pytest.mark.parametrize("form", [{"DisasterRecoveryURL": ELSEWHERE}, {"DisasterRecoveryMethod": "PUT"}])
def test_the_spec_check_catches_a_bad_trunking_request(rig, form):
    login = (rig.net.account_sid, rig.net.auth_token)
    rig.http.post(f"/v1/Trunks/{rig.net.add_trunk().sid}", data=form, auth=login)
    with pytest.raises(Exception, match=r"no parameter|body validation"):
        twilio_spec.check_all(rig.net.requests)


def test_retell_pages_its_numbers_and_versions_its_agents(rig, net):
    other = net.add_line(SPARE, None, agent_id="agent_other")
    other.has_draft, other.bound_version = True, None
    first = rig.get("/v2/list-phone-numbers", limit=1)
    second = rig.get("/v2/list-phone-numbers", limit=1, pagination_key=first["pagination_key"])
    assert [number["inbound_agents"] for number in first["items"] + second["items"]] == [
        [{"agent_id": "agent_other", "weight": 1}],
        [{"agent_id": "agent_clinic", "agent_version": 1, "weight": 1}],
    ]
    assert (first["has_more"], second["has_more"]) == (True, False)
    asked = [{}, {"version": "latest"}, {"version": 1}, {"version": "latest_published"}]
    agents = [rig.get("/get-agent/agent_other", **version) for version in asked]
    assert [(each["version"], each["is_published"]) for each in agents] == [(2, False)] * 2 + [(1, True)] * 2
    assert rig.http.get("/get-agent/agent_clinic?version=2").status_code == 404


@pytest.mark.parametrize(
    ("platform", "numbers", "agent"),
    [
        ("retell", "/get-phone-number/%2B12025550101", "/get-retell-llm/llm_agent_other"),
        ("vapi", "/phone-number", "/assistant/agent_other"),
        ("elevenlabs", "/v1/convai/phone-numbers", "/v1/convai/agents/agent_other"),
    ],
)
def test_each_platform_shows_the_binding_and_the_prompt(rig, net, platform, numbers, agent):
    rig.line.platform, rig.line.prompt = platform, "Tell them to call back."
    assert "agent_clinic" in str(rig.get(numbers))
    rig.line.bound_agent_id = "agent_other"
    assert "agent_other" in str(rig.get(numbers))
    assert rig.line.prompt in str(rig.get(agent))
    net.set_fault("unbound-number", rig.line)
    assert "agent_other" not in str(rig.get(numbers))
    net.set_fault("platform-down", rig.line)
    assert rig.http.get(numbers).status_code == 503


def twiml(verbs):
    return f"<Response>{verbs}</Response>"


def saying(net, text):
    return net.add_bin(twiml(f"<Say>{text}</Say>"))


def ring(rig, **options):
    call = rig.net.ring(rig.line, caller=CALLER, **options)
    rig.run()
    assert not call.is_live()
    return call


@pytest.fixture
def serve(rig, receiver):
    """Serves verbs by path and points the number at /voice. Gives the signed fields that each path got."""

    def serve(**documents):
        receiver.reply = lambda path: path[1:] in documents and twiml(documents[path[1:]])
        rig.net.number(rig.line).voice_url = f"{receiver.url}/voice"
        return received

    def received():
        forms = {}
        for url, headers, body in receiver.seen:
            form = forms[urlsplit(url).path[1:]] = dict(parse_qsl(body.decode(), keep_blank_values=True))
            assert RequestValidator(rig.net.auth_token).validate(url, form, headers["X-Twilio-Signature"])
        return forms

    return serve


def test_a_trunk_wins_over_an_application_and_that_over_the_numbers_urls(rig, net):
    number = net.number(rig.line)
    number.voice_url, number.voice_fallback_url = saying(net, "Own."), saying(net, "Own fallback.")
    assert ring(rig).heard == ["Own."]
    number.voice_application_sid = net.add_app(ELSEWHERE, saying(net, "App fallback.")).sid
    assert ring(rig).heard == ["App fallback."]
    number.trunk_sid = net.add_trunk("sip:dead.example.net", "sip:sip.retellai.com").sid
    call = ring(rig)
    assert (call.heard, call.line, len(rig.retell_calls())) == ([], rig.line, 1)


@pytest.mark.parametrize("trunk", [False, True])
@pytest.mark.parametrize(
    ("fault", "heard", "status"),
    [
        ("platform-down", [SORRY], "completed"),
        ("stream-fails", [], "completed"),
        ("unbound-number", [], "failed"),
        ("trunk-refused", [], "failed"),
        ("twilio-suspended", [], "failed"),
    ],
)
def test_a_fallback_covers_only_a_platform_that_cannot_be_reached(rig, net, trunk, fault, heard, status):
    rig.line.trunk = trunk
    number = net.number(rig.line)
    if trunk:
        net.trunk(number.trunk_sid).disaster_recovery_url = saying(net, SORRY)
    else:
        number.voice_fallback_url = saying(net, SORRY)
    net.set_fault(fault)
    call = ring(rig)
    assert (call.heard, call.line, [leg.status for leg in rig.twilio.calls.list()]) == (heard, None, [status])


@pytest.mark.parametrize(("broken", "code"), [({}, "11200"), ({"voice": "<Say>"}, "12100")])
def test_the_fallback_learns_what_failed_and_without_one_twilio_apologises(
    rig, receiver, serve, broken, code
):
    received = serve(fallback=f"<Say>{SORRY}</Say>", **broken)
    assert ring(rig).heard == [APOLOGY]
    rig.net.number(rig.line).voice_fallback_url = f"{receiver.url}/fallback"
    assert ring(rig).heard == [SORRY]
    told = [received()["fallback"][name] for name in ("ErrorCode", "ErrorUrl", "CallStatus", "From", "To")]
    assert told == [code, f"{receiver.url}/voice", "ringing", CALLER, rig.line.agent_number]


def test_trunk_recovery_gets_the_sip_form_and_needs_an_owned_caller_id(rig, net, receiver, serve):
    rig.line.trunk = True
    dials = (
        f'<Dial callerId="{id}">{to}</Dial>' for id, to in [(CALLER, DESK), (rig.line.agent_number, MOBILE)]
    )
    received = serve(recover="".join(dials))
    net.trunk(net.number(rig.line).trunk_sid).disaster_recovery_url = f"{receiver.url}/recover"
    net.set_fault("platform-down")
    ring(rig)
    assert received()["recover"]["To"] == "sip:+12025550101@sip.retellai.com;region=us1"
    assert net.rung == [MOBILE]


@pytest.mark.parametrize(
    ("desk", "mobile", "status", "bridged_to", "legs"),
    [
        ("accepts", "rings-out", "completed", DESK, ["completed", "canceled"]),
        ("rings-out", "rings-out", "no-answer", None, ["no-answer", "no-answer"]),
        ("accepts", "voicemail", "completed", None, ["canceled", "completed"]),
    ],
)
def test_dial_screens_the_first_phone_to_answer(rig, net, serve, desk, mobile, status, bridged_to, legs):
    net.add_phone(DESK, desk)
    net.add_phone(MOBILE, mobile)
    numbers = "".join(f'<Number url="/screen">{number}</Number>' for number in (DESK, MOBILE))
    received = serve(
        voice=f'<Dial action="/after" timeout="15">{numbers}</Dial><Say>Unreachable.</Say>',
        screen='<Gather action="/accept" numDigits="1"><Say>Press one.</Say></Gather><Hangup/>',
        accept="",
        after="<Hangup/>",
    )
    call, forms = ring(rig), received()
    assert (call.bridged_to, call.heard, net.rung) == (bridged_to, [], [DESK, MOBILE])
    assert (forms["after"]["DialCallStatus"], forms["after"]["DialBridged"]) == (
        status,
        str(bool(bridged_to)).lower(),
    )
    assert forms.get("accept", {}).get("Digits") == ("1" if bridged_to else None)
    children = sorted(
        rig.twilio.calls.list(parent_call_sid=forms["voice"]["CallSid"]), key=lambda leg: leg.to
    )
    assert [(leg.direction, leg.status) for leg in children] == [("outbound-dial", each) for each in legs]


def test_without_screening_a_mobiles_voicemail_swallows_the_call(rig, net, serve):
    net.add_phone(MOBILE, "voicemail")
    serve(voice=f"<Dial>{MOBILE}</Dial>")
    assert ring(rig).bridged_to == MOBILE


def test_a_customer_leaves_a_message_and_the_file_is_announced_without_the_caller(rig, serve):
    record = '<Record action="/left" recordingStatusCallback="/file"/>'
    received = serve(
        voice=f"<Say>{SORRY}</Say><Dial>{DESK}</Dial>{record}", left="<Say>Too late.</Say>", file=""
    )
    call, forms = ring(rig), received()
    assert (call.heard, call.voicemail, list(forms)) == ([SORRY], True, ["voice", "left", "file"])
    assert [forms["left"][name] for name in ("Digits", "RecordingDuration", "From")] == [
        "hangup",
        "8",
        CALLER,
    ]
    assert forms["file"]["RecordingUrl"] == forms["left"]["RecordingUrl"]
    assert forms["file"].keys() & {"CallSid", "From", "To"} == {"CallSid"}


def test_a_probe_hears_the_twiml_and_its_hanging_up_is_reported_to_the_dial(rig, receiver, serve):
    received = serve(
        voice=f'<Pause length="2"/><Say>{SORRY}</Say><Dial action="/after">{DESK}</Dial>', heard="", after=""
    )
    placed = rig.dial(twiml=twiml(test_sandbox.gather(f"{receiver.url}/heard")))
    rig.run()
    forms = received()
    assert (forms["heard"]["SpeechResult"], placed.fetch().duration) == (SORRY, "6")
    assert (forms["after"]["CallStatus"], forms["after"]["DialCallStatus"]) == ("completed", "canceled")


@pytest.mark.parametrize(
    "verb",
    [
        '<Connect><Stream url="wss://api.vapi.ai/stream"/></Connect>',
        "<Dial><Sip>sip:call_1@sip.retellai.com</Sip></Dial>",
        "<Redirect>https://agent.example.com/voice</Redirect>",
        "<Dial>+12025550150</Dial>",
    ],
)
def test_twiml_hands_a_call_to_an_agent_whose_record_starts_there(rig, net, serve, verb):
    net.add_line(SPARE, None).bound_agent_id = rig.line.bound_agent_id = "agent_other"
    serve(voice=f'<Say>One moment.</Say><Pause length="20"/>{verb}')
    call = ring(rig)
    [record] = rig.retell_calls()
    greeting = record["transcript_object"][0]
    assert (greeting["content"], greeting["words"][0]["start"]) == (rig.line.greeting, 1)
    assert (record["agent_id"], len(record["tool_calls"])) == ("agent_other", 1)
    assert record["duration_ms"] / 1000 == pytest.approx(call.seconds - 22, abs=2)


@pytest.mark.parametrize("fault", ["stream-fails", "platform-down", "unpaid"])
def test_the_verb_after_a_dropped_stream_runs(rig, net, serve, fault):
    serve(voice=f'<Connect><Stream url="wss://api.vapi.ai/stream"/></Connect><Say>{SORRY}</Say>')
    net.set_fault(fault)
    assert ring(rig).heard == [SORRY]


def test_loops_of_dials_and_redirects_end(rig, net):
    number = net.number(rig.line)
    number.voice_fallback_url = net.add_bin(twiml(f"<Say>{SORRY}</Say><Dial>{rig.line.public_number}</Dial>"))
    net.set_fault("platform-down")
    assert (ring(rig).heard, net.rung) == ([SORRY] * 5, [rig.line.public_number] * 5)
    number.voice_url, number.voice_fallback_url = net.add_bin(twiml("<Redirect/>")), ""
    assert ring(rig).heard == [APOLOGY]


@pytest.mark.parametrize(
    ("verbs", "status"),
    [
        ('<Reject reason="busy"/>', "busy"),
        ("<Reject/>", "no-answer"),
        ("<Hangup/>", "completed"),
        ("", "completed"),
    ],
)
def test_only_reject_leaves_a_call_unanswered(rig, net, verbs, status):
    net.add_number(SPARE, voice_url=net.add_bin(twiml(verbs)))
    assert ring(rig, number=SPARE).status == status


def test_a_person_rung_through_the_api_hears_the_url_and_is_put_through(rig, net):
    net.add_phone(MOBILE, "accepts")
    net.add_phone(DESK, "accepts")
    url = net.add_bin(twiml(f"<Say>Calling from {{{{From}}}}.</Say><Dial>{DESK}</Dial>"))
    rig.twilio.calls.create(to=MOBILE, from_=rig.line.agent_number, url=url)
    rig.run()
    call = net.placed[0].call
    assert (call.heard, call.bridged_to) == ([f"Calling from {rig.line.agent_number}."], DESK)
