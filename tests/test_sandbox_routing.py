"""The sandbox's routing: the settings through Twilio's own SDK, and the calls that follow them."""

from dataclasses import replace

import pytest
from twilio.base.exceptions import TwilioRestException
from twilio.request_validator import RequestValidator

from tests import test_sandbox, twilio_spec
from tests.support import needs_shared
from watchdog.sandbox import Refusal

rig, receiver = test_sandbox.rig, test_sandbox.receiver

ELSEWHERE = "https://elsewhere.example.net/voice"
SPARE = "+12025550150"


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
