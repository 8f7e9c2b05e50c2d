"""The sandbox's recordings, CRM, failing tools and transfers."""

import io
import json
import wave
from datetime import timedelta

import pytest

from tests import twilio_spec
from tests.test_sandbox import START, rig  # noqa: F401
from watchdog.sandbox import PLATFORMS

STAFF = "+12025550160"


@pytest.fixture
def clinic(rig):  # noqa: F811
    rig.line.webhook_url = rig.net.crm_url
    yield rig
    twilio_spec.check_all(request for request in rig.net.requests if request.status != 401)


def last_event(clinic, platform, **options):
    clinic.line.platform = platform
    clinic.net.ring(clinic.line, **options)
    clinic.run()
    return clinic.net.crm[-1]


def resend(clinic, received, body=None):
    headers = {name: value for name, value in received.headers.items() if name != "content-length"}
    return clinic.http.post(clinic.net.crm_url, content=body or received.body, headers=headers)


def test_a_voicemail_can_be_fetched_once_it_is_processed(clinic):
    net = clinic.net
    done = net.add_bin("<Response><Hangup/></Response>")
    net.number(clinic.line).voice_url = net.add_bin(f'<Response><Record action="{done}"/></Response>')
    net.ring(clinic.line)
    clinic.run(11)
    [call] = clinic.twilio.calls.list()
    [recording] = clinic.twilio.recordings.list(call_sid=call.sid)
    media, login = recording.uri.replace(".json", ".wav"), (net.account_sid, net.auth_token)
    assert (recording.status, clinic.http.get(media, auth=login).status_code) == ("processing", 404)

    clinic.clock.move_to(clinic.clock.now() + timedelta(seconds=2))
    [recording] = clinic.twilio.recordings.list(call_sid=call.sid)
    assert (recording.status, recording.source, recording.duration) == ("completed", "RecordVerb", "8")
    with wave.open(io.BytesIO(clinic.http.get(media, auth=login).content)) as audio:
        assert audio.getparams()[:4] == (1, 2, 8000, 64000)
    assert clinic.http.get(media).status_code == 401
    assert clinic.http.get(media, auth=login, params={"RequestedChannels": 2}).status_code == 400
    assert clinic.twilio.recordings.list(call_sid="CA" + "0" * 32) == []


@pytest.mark.parametrize(("platform", "minutes"), [("retell", 5), ("vapi", 5), ("elevenlabs", 30)])
def test_the_crm_takes_only_fresh_signed_events(clinic, platform, minutes):
    received = last_event(clinic, platform)
    assert received.call_id.encode() in received.body
    assert received.event == json.loads(received.body)
    clinic.net.crm.clear()
    assert resend(clinic, received, received.body + b" ").status_code == 401
    assert clinic.http.post(clinic.net.crm_url, content=received.body).status_code == 401

    clinic.clock.move_to(received.at + timedelta(minutes=minutes, seconds=-1))
    assert resend(clinic, received).status_code == 200
    clinic.clock.move_to(received.at + timedelta(minutes=minutes, seconds=1))
    assert resend(clinic, received).status_code == 401
    assert len(clinic.net.crm) == 1


@pytest.mark.parametrize(
    ("fault", "status"), [("crm-down", 503), ("crm-inactive", 404), ("crm-swallows", 200)]
)
def test_a_broken_crm_records_nothing(clinic, fault, status):
    received = last_event(clinic, "retell")
    clinic.net.crm.clear()
    clinic.net.set_fault(fault)
    assert (resend(clinic, received).status_code, clinic.net.crm) == (status, [])


@pytest.mark.parametrize(
    ("platform", "failure"),
    [
        ("retell", b'"successful": false'),
        ("vapi", b"No result returned"),
        ("elevenlabs", b'"is_error": true'),
    ],
)
def test_a_named_callers_booking_fails_while_the_tool_is_down(clinic, platform, failure):
    arguments = json.dumps(json.dumps({"name": "Ada Park", "reason": "a toothache"})).encode()
    body = last_event(clinic, platform, name="Ada Park", wants="a toothache").body
    assert (arguments in body, failure in body) == (True, False)

    clinic.net.set_fault("tool-down")
    body = last_event(clinic, platform, name="Ada Park", wants="a toothache").body
    assert (arguments in body, failure in body) == (True, True)
    assert failure not in last_event(clinic, platform).body


@pytest.mark.parametrize("trunk", [False, True])
@pytest.mark.parametrize(
    ("does", "statuses"), [("accepts", ["completed"]), ("rings-out", ["no-answer"]), ("lost", [])]
)
@pytest.mark.parametrize(
    ("platform", "reason"),
    [
        ("retell", b'"call_transfer"'),
        ("vapi", b'"assistant-forwarded-call"'),
        ("elevenlabs", b'"Call was transferred to number"'),
    ],
)
def test_only_twilio_knows_how_a_transfer_went(clinic, platform, reason, does, statuses, trunk):
    clinic.line.trunk = trunk
    if does == "lost":
        clinic.net.set_fault("transfer-lost")
    else:
        clinic.net.add_phone(STAFF, does)
    body = last_event(clinic, platform, caller="+14155550123", transfer_to=STAFF).body
    assert (reason in body, STAFF.encode() in body) == (True, True)

    [inbound] = [call for call in clinic.twilio.calls.list() if call.parent_call_sid is None]
    asked = {"to": STAFF, "from_": "+14155550123", "parent_call_sid": inbound.sid}
    assert [leg.status for leg in clinic.twilio.calls.list(**asked, start_time_after=START)] == statuses
    assert clinic.twilio.calls.list(**asked, start_time_before=START) == []


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_mute_agent_transfers_nobody(clinic, platform):
    clinic.net.set_fault("mute-agent")
    assert STAFF.encode() not in last_event(clinic, platform, transfer_to=STAFF).body
    assert clinic.net.rung == []
