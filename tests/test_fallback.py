"""The hosted fallback."""

import threading
from xml.etree.ElementTree import fromstring

import pytest
from twilio.request_validator import RequestValidator

from tests.routes import MOBILE, STAFF, faults, with_hosted_fallback
from tests.world import AGENT, PUBLIC, post

CALLER = "+14155550123"
APOLOGY = "Sorry, our phone assistant is not available right now."


@pytest.fixture
def world(world):
    return with_hosted_fallback(world)


def request(world, token=None, path="/fallback", **fields):
    form = {"AccountSid": world.net.account_sid, "CallSid": "CA1", "From": CALLER, "To": AGENT} | fields
    signature = RequestValidator(token or world.net.auth_token).compute_signature(world.url + path, form)
    return post(world.url + path, data=form, headers={"X-Twilio-Signature": signature})


def verbs(reply):
    return [each.tag for each in fromstring(reply.text)]


def rung(reply):
    return [each.text for each in fromstring(reply.text).iter("Number")]


def ring_while_down(world, **call):
    world.without_probes().start().net.set_fault("platform-down")
    call = world.net.ring(world.phone, **call)
    world.expect_page("DEGRADED", "A caller reached the fallback", within="1m")
    world.wait("3m")
    return call


@pytest.mark.parametrize(
    ("phones", "bridged", "ended"),
    [
        ({STAFF: "accepts"}, STAFF, "staff"),
        ({STAFF: "rings-out"}, None, "voicemail"),
        ({STAFF: "voicemail"}, None, "voicemail"),
        ({STAFF: "voicemail", MOBILE: "accepts"}, MOBILE, "staff"),
    ],
    ids=["staff take it", "nobody is in", "a mobile's voicemail", "a mobile's voicemail answers first"],
)
@pytest.mark.parametrize("on_a_trunk", [False, True])
def test_a_dead_platform_falls_through_to_staff_or_voicemail(world, phones, bridged, ended, on_a_trunk):
    for number, does in phones.items():
        world.net.add_phone(number, does)
    world.line["fallback"]["ring"] = list(phones)
    if on_a_trunk:
        trunk = world.net.add_trunk("sip:sip.vapi.ai", disaster_recovery_url=f"{world.url}/fallback")
        world.net.number(world.phone).trunk_sid = trunk.sid

    call = ring_while_down(world, caller=CALLER)

    assert (call.heard[0], call.bridged_to, call.voicemail) == (APOLOGY, bridged, not bridged)
    [record] = world.calls()
    assert (record["fell_back"], bool(record["voicemail_id"])) == (ended, not bridged)
    assert world.sql("SELECT number FROM caller_details") == [(CALLER,)]


def test_a_withheld_caller_still_reaches_staff(world):
    world.net.add_phone(STAFF, "accepts")
    assert ring_while_down(world, caller="+266696687").bridged_to == STAFF


def test_three_callers_running_are_an_outage_and_a_conversation_ends_it(world):
    ring_while_down(world)
    world.ring()
    world.ring(after="2m")
    world.expect_page("DOWN", "The last 3 callers", within="3m")

    world.net.clear_fault("platform-down")
    world.ring(after="3m")
    world.expect_page("RECOVERED", within="15m")


@pytest.mark.parametrize("caller_id", ["kept", "rewritten"])
def test_a_probe_that_reaches_it_fails_and_rings_nobody(world, caller_id):
    world.line["probe"]["every"] = "5m"
    world.start().wait("2m")
    if caller_id == "rewritten":
        world.net.set_fault("rewritten-caller-id")

    world.net.set_fault("platform-down")

    world.expect_page("DOWN", "the fallback is answering", "was answered by the fallback", within="8m")
    assert (world.net.rung, world.calls()) == ([], [])


def test_it_never_dials_a_number_that_leads_to_the_agent(world):
    net = world.net
    net.add_number(MOBILE, voice_url=net.add_bin(f"<Response><Dial>{PUBLIC}</Dial></Response>"))
    world.line["fallback"]["ring"] = [PUBLIC, AGENT, MOBILE, STAFF]
    world.without_probes().start()

    assert rung(request(world, path="/fallback?rehearse=clinic")) == [STAFF]
    assert verbs(request(world, path="/fallback?rehearse=clinic", ForwardedFrom=STAFF)) == [
        "Say",
        "Say",
        "Record",
        "Hangup",
    ]
    assert faults(world.report("route", "clinic")) == ["fallback-loop"] * 3

    world.refuse("IncomingPhoneNumbers", 503)
    world.restart(after="2m")
    assert rung(request(world, path="/fallback?rehearse=clinic")) == [STAFF]


@pytest.mark.parametrize(
    "dialled",
    [AGENT, f"sip:{AGENT}@sip.vapi.ai;region=us1", "sip:2025550101@pbx.example.com", "sip:%2B12025550101@x"],
)
def test_the_line_is_found_from_any_form_of_its_number(world, dialled):
    world.without_probes().start()
    assert rung(request(world, To=dialled)) == [STAFF]
    world.expect_page("fallback", within="10s")


def test_a_number_that_is_not_watched_gets_voicemail_and_nobodys_staff(world):
    world.without_probes().start()
    assert verbs(request(world, To="+12025550188")) == ["Say", "Say", "Record", "Hangup"]
    world.wait("10s")
    assert world.report("status")["unmatched_calls"] == 1


def test_the_token_is_that_of_the_account_that_has_the_call(world):
    other = {"provider": "twilio", "account_sid": "AC2", "auth_token": "another-token"}
    world.config["accounts"] = {"other": other, **world.config["accounts"]}
    world.without_probes().start()

    assert request(world, "another-token").status_code == 403
    assert request(world, AccountSid="AC2").status_code == 403
    assert post(f"{world.url}/fallback", data={"To": AGENT}).status_code == 403
    assert rung(request(world, "another-token", "/fallback?rehearse=clinic", AccountSid="AC2")) == []
    assert world.sql("SELECT * FROM raw_events") == []


def test_it_answers_while_the_database_is_locked_and_stores_the_caller_afterwards(world):
    world.without_probes().start()
    stored = threading.Event()
    world.daemon.context.db.on_new_job = lambda due_at, wake=world.daemon.context.db.on_new_job: (
        wake(due_at),
        stored.set(),
    )

    with world.database_locked():
        assert rung(request(world)) == [STAFF]
        assert not stored.is_set()

    assert stored.wait(20)
    world.expect_page("A caller reached the fallback", within="10s")
    assert world.sql("SELECT number FROM caller_details") == [(CALLER,)]


def test_the_configs_words_stay_words(world):
    world.line["name"] = "<Hangup/> & Sons"
    world.line["fallback"] |= {"apology": "Désolé <3", "language": "fr-FR"}
    world.without_probes().start()

    say = fromstring(request(world, path="/fallback?rehearse=clinic").text)[0]
    screen = fromstring(request(world, path="/fallback/screen?line=clinic", To=STAFF).text)[0][0]

    assert (say.text, say.get("language")) == ("Désolé <3", "fr-FR")
    assert screen.text.startswith("<Hangup/> & Sons.")


def test_ring_plays_it_to_a_person_and_opens_no_incident(world):
    world.net.add_phone(MOBILE, "accepts")
    world.without_probes().start()

    assert world.cli("route", "clinic", "--ring", "202 555 0103").code == 0
    world.wait("3m")

    [placed] = world.net.placed
    assert (placed.to, placed.call.heard[0], world.net.rung) == (MOBILE, APOLOGY, [STAFF])
    assert "leads to an agent" in world.cli("route", "clinic", "--ring", PUBLIC).err
