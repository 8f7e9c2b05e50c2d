"""The sandbox against outside judges: Twilio's own SDK, Apprise, and the vendors' signing recipes."""

import hmac
import json
import re
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer
from urllib.parse import parse_qsl

import apprise
import httpx
import pytest
import yaml
from twilio.base.exceptions import TwilioRestException
from twilio.http.http_client import TwilioHttpClient
from twilio.request_validator import RequestValidator
from twilio.rest import Client

from tests.support import ROOT, cli
from watchdog.core.clock import SteppedClock
from watchdog.sandbox import FAULTS, QUIRKS, Sandbox, loopback_address

START = datetime(2027, 1, 4, 14, tzinfo=UTC)
QUESTION = "What are your opening hours?"
INLINE = f'<Response><Pause length="7"/><Say>{QUESTION}</Say><Pause length="10"/><Hangup/></Response>'


class ToSandbox(TwilioHttpClient):
    """Sends the requests for every Twilio host, later pages included, to the sandbox."""

    def __init__(self, net):
        super().__init__(timeout=5)
        self.session.trust_env, self.net = False, net

    def request(self, method, url, *arguments, **options):
        path = re.fullmatch(r"https://\w+\.twilio\.com(/.*)", url)[1]
        return super().request(method, self.net.url + path, *arguments, **options)


class Rig:
    """A sandbox with one line, and clients for it."""

    def __init__(self, clock, net, http):
        self.clock, self.net, self.http = clock, net, http
        self.line = net.add_line()
        self.twilio = Client(net.account_sid, net.auth_token, http_client=ToSandbox(net))

    def dial(self, **options):
        usual = {"to": self.line.public_number, "from_": self.net.probe_from, "twiml": INLINE}
        return self.twilio.calls.create(**usual | options)

    def run(self, seconds=3600):
        until = self.clock.now() + timedelta(seconds=seconds)
        while (due := self.net.next_event_at()) and due <= until:
            self.clock.move_to(due)
            self.net.run_due()

    def get(self, path, **params):
        return self.http.get(path, params=params).raise_for_status().json()

    def retell_calls(self):
        listed = self.http.post("/v3/list-calls", json={}).json()["items"]
        return [self.get(f"/v2/get-call/{call['call_id']}") for call in listed]


@pytest.fixture
def rig():
    clock = SteppedClock(START)
    with Sandbox(clock) as net:
        keys = {"Authorization": f"Bearer {net.api_key}", "xi-api-key": net.api_key}
        with httpx.Client(base_url=net.url, headers=keys, trust_env=False, verify=False) as http:
            yield Rig(clock, net, http)


@pytest.fixture
def receiver():
    """Keeps each POST in `seen`, and answers with the TwiML that `reply` gives for its path."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.seen.append((server.url + self.path, self.headers, body))
            reply = server.reply(self.path)
            self.send_response(200 if reply else 500)
            self.send_header("Content-Type", "text/xml")
            self.end_headers()
            self.wfile.write((reply or "").encode())

        def log_message(self, *arguments):
            pass

    with TCPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.seen = f"http://127.0.0.1:{server.server_address[1]}", []
        server.reply = lambda path: "<Response/>"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


def gather(action):
    waits = 'timeout="10" speechTimeout="2" actionOnEmptyResult="true"'
    return f'<Gather input="speech" action="{action}" {waits}/>'


def roles(call):
    return [turn["role"] for turn in call.get("transcript_object", [])]


def test_a_call_is_logged_by_twilio_twice_and_by_the_platform_once(rig):
    rig.line.tool_on_question = "book_appointment"
    placed = rig.dial()
    assert (placed.status, placed.start_time) == ("queued", None)

    rig.run(seconds=5)
    assert [call["call_status"] for call in rig.retell_calls()] == ["ongoing"]

    rig.run()
    legs = {leg.direction: leg for leg in rig.twilio.calls.list()}
    assert (legs["outbound-api"].status, legs["outbound-api"].duration) == ("completed", "19")
    assert legs["inbound"].to == rig.line.agent_number
    [call] = rig.retell_calls()
    assert call["telephony_identifier"]["twilio_call_sid"] == legs["inbound"].sid
    assert [turn["content"] for turn in call["transcript_object"]] == [
        rig.line.greeting,
        QUESTION,
        rig.line.reply,
    ]
    assert [tool["name"] for tool in call["tool_calls"]] == ["book_appointment"]


@pytest.mark.parametrize("fault", [None, "one-way-audio"])
def test_gather_takes_turns_over_signed_requests(rig, receiver, fault):
    def reply(path):
        rig.twilio.calls.list()  # would hang if the sandbox held its lock while waiting for us
        ask = f"<Say>{QUESTION}</Say>{gather('/reply')}"
        return f"<Response>{ask if 'greeting' in path else '<Hangup/>'}</Response>"

    receiver.reply = reply
    if fault:
        rig.net.set_fault(fault)
    rig.dial(twiml=f"<Response>{gather(receiver.url + '/greeting?n=1#rt=4000')}</Response>")
    rig.run()

    heard = []
    for url, headers, body in receiver.seen:
        form = dict(parse_qsl(body.decode(), keep_blank_values=True))
        assert RequestValidator(rig.net.auth_token).validate(url, form, headers["X-Twilio-Signature"])
        heard.append(form.get("SpeechResult"))
    assert heard == ([None, None] if fault else [rig.line.greeting, rig.line.reply])
    assert roles(rig.retell_calls()[0]) == ["agent", "user", "agent"]


def test_calls_end_at_a_failed_fetch_a_time_limit_or_on_request(rig, receiver):
    receiver.reply = lambda path: None
    listening = f'<Response>{gather(receiver.url)}<Pause length="30"/></Response>'
    calls = [rig.dial(twiml=listening), rig.dial(twiml=listening, time_limit=3), rig.dial()]
    rig.run(seconds=2)
    calls[2].update(status="completed")
    rig.run()
    assert [call.fetch().duration for call in calls] == ["7", "3", "0"]
    assert len(receiver.seen) == 1


def test_only_plain_http_on_loopback_counts_as_reachable():
    assert loopback_address("http://localhost:8080/hooks") == ("127.0.0.1", 8080)
    for url in [
        "http://example.com",
        "http://127.0.0.1@example.com",
        "https://127.0.0.1",
        "/next",
        "http://[",
    ]:
        assert loopback_address(url) is None


@pytest.mark.parametrize(
    ("fault", "outbound", "inbound", "transcripts"),
    [
        ("broken-forwarding", "no-answer", [], []),
        ("forwarding-to-voicemail", "completed", [], []),
        ("trunk-refused", "failed", ["failed"], []),
        ("mute-agent", "completed", ["completed"], [["user"]]),
        ("no-reply", "completed", ["completed"], [["agent", "user"]]),
        ("long-greeting", "completed", ["completed"], [["agent"]]),
        ("unpaid", "completed", ["completed"], [[]]),
    ],
)
def test_each_fault_leaves_its_own_trace(rig, fault, outbound, inbound, transcripts):
    rig.net.set_fault(fault, rig.line)
    placed = rig.dial()
    rig.run()
    assert placed.fetch().status == outbound
    assert [leg.status for leg in rig.twilio.calls.list(to=rig.line.agent_number)] == inbound
    assert [roles(call) for call in rig.retell_calls()] == transcripts


def test_forwarding_faults_spare_the_agents_number_and_other_lines(rig):
    other = rig.net.add_line("+12025550110", "+12025550111", trunk=True)
    rig.net.set_fault("rewritten-caller-id")
    rig.net.set_fault("broken-forwarding")
    rig.net.clear_fault("broken-forwarding", other)
    rig.net.ring(rig.line)
    rig.net.ring(rig.line, number=rig.line.agent_number, caller="+14155550123")
    rig.net.ring(other, at=START + timedelta(minutes=5))
    rig.run()
    assert [call["from_number"] for call in rig.retell_calls()] == [other.public_number, "+14155550123"]
    assert rig.twilio.calls.list()[0].to.startswith("sip:+12025550111@")


@pytest.mark.parametrize(
    ("fault", "options", "status", "code"),
    [
        (None, {"from_": "+12025550198"}, 400, 21210),
        (None, {"twiml": " " * 4001}, 400, 32018),
        ("twilio-bad-credentials", {}, 401, 20003),
        ("twilio-trial", {}, 400, 21219),
        ("twilio-outbound-blocked", {}, 400, 21216),
        ("twilio-api-down", {}, 503, 20503),
        ("twilio-create-lost", {}, 500, 20500),
    ],
)
def test_twilio_refuses_with_its_own_codes(rig, fault, options, status, code):
    if fault:
        rig.net.set_fault(fault)
    with pytest.raises(TwilioRestException) as refused:
        rig.dial(**options)
    assert (refused.value.status, refused.value.code, rig.net.requests[-1].status) == (status, code, status)
    assert len(rig.net.placed) == (fault == "twilio-create-lost")


def test_every_log_pages_through_a_window_of_history(rig):
    times = [START - timedelta(hours=hours) for hours in range(1, 9)]
    rig.net.add_history(rig.line, times)
    rig.net.add_history(rig.net.add_line("+12025550110", None, "vapi"), times)
    rig.net.add_history(rig.net.add_line("+12025550120", None, "elevenlabs"), times)
    since = times[4]

    legs = rig.twilio.calls.list(to=rig.line.agent_number, start_time_after=since, page_size=2)
    assert [leg.start_time for leg in legs] == times[:5]

    condition = {"type": "number", "op": "ge", "value": int(since.timestamp() * 1000)}
    asked = {"filter_criteria": {"start_timestamp": condition}, "sort_order": "ascending", "limit": 3}
    first = rig.http.post("/v3/list-calls", json=asked).json()
    second = rig.http.post("/v3/list-calls", json=asked | {"pagination_key": first["pagination_key"]}).json()
    starts = [call["start_timestamp"] for call in first["items"] + second["items"]]
    assert (len(starts), starts, second["has_more"]) == (5, sorted(set(starts)), False)
    assert "transcript" not in first["items"][0]

    newest = rig.get("/call", createdAtGe=since.isoformat(), limit=3)
    edge = newest[-1]["createdAt"]
    assert len(rig.get("/call", createdAtGe=since.isoformat(), createdAtLe=edge)) == 3
    assert len(rig.get("/call", createdAtGe=since.isoformat(), createdAtLt=edge)) == 2
    assert newest[0]["phoneNumberId"] == rig.get("/phone-number")[0]["id"]

    asked = {"call_start_after_unix": int(since.timestamp()), "page_size": 3}
    first = rig.get("/v1/convai/conversations", **asked)
    second = rig.get("/v1/convai/conversations", **asked, cursor=first["next_cursor"])
    assert (len(second["conversations"]), second["has_more"]) == (2, False)


@pytest.mark.parametrize(
    ("platform", "events"),
    [
        ("retell", ["call_started", "call_ended", "call_analyzed"]),
        ("vapi", ["status-update", "status-update", "end-of-call-report"]),
        ("elevenlabs", ["post_call_transcription"]),
    ],
)
def test_webhooks_are_signed_each_vendors_way(rig, receiver, platform, events):
    def digest(key, text):
        return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()

    line = rig.net.add_line("+12025550110", None, platform, webhook_url=receiver.url)
    rig.net.ring(line)
    rig.run()

    sent = [json.loads(body) for _, _, body in receiver.seen]
    assert [each.get("event") or each.get("message", each)["type"] for each in sent] == events
    _, headers, raw = receiver.seen[-1]
    body, secret = raw.decode(), rig.net.webhook_secret
    ms, seconds = round(rig.clock.now().timestamp() * 1000), int(rig.clock.now().timestamp())
    name, expected = {
        "retell": ("X-Retell-Signature", f"v={ms},d={digest(rig.net.api_key, f'{body}{ms}')}"),
        "vapi": ("x-signature", digest(secret, f"{ms}.{body}")),
        "elevenlabs": ("ElevenLabs-Signature", f"t={seconds},v0={digest(secret, f'{seconds}.{body}')}"),
    }[platform]
    assert headers[name] == expected
    assert "book_appointment" in body

    receiver.seen.clear()
    rig.net.set_fault("no-webhook")
    rig.net.ring(line)
    rig.run()
    assert len(receiver.seen) == (platform != "elevenlabs")  # only the start of the call


def test_platform_apis_check_keys_and_take_faults_over_http(rig):
    assert rig.http.get("/call", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert rig.http.post("/v3/list-calls", content="[").status_code == 400
    rig.http.put("/sandbox/faults/platform-throttled")
    assert rig.http.get("/call").headers["Retry-After"] == "30"
    rig.http.delete("/sandbox/faults/platform-throttled")
    assert rig.get("/call") == []
    assert "mute-agent" in rig.http.put("/sandbox/faults/mute").json()["message"]


def test_the_inbox_receives_apprise_messages_unless_it_is_down(rig):
    sender = apprise.Apprise(rig.net.inbox_url("engineer"))
    assert sender.notify(title="Down", body="Nobody answers.", notify_type="failure")
    rig.net.set_fault("inbox-down")
    assert not sender.notify(title="Down", body="Again.")
    assert [(page.to, page.message, page.type) for page in rig.net.pages] == [
        ("engineer", "Nobody answers.", "failure")
    ]


def test_the_command_prints_a_config_shows_pages_and_stops_on_sigterm():
    command = [sys.executable, "-c", "from watchdog.cli.main import main; main()", "sandbox", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--platform", "vapi"], cwd=ROOT, **pipes) as process:
        try:
            url = process.stderr.readline().partition(" at ")[2].partition(". ")[0]
            page = {"title": "Down", "message": "Nobody answers.", "type": "failure"}
            httpx.post(f"{url}/inbox/engineer", json=page, trust_env=False)
            assert any("page to engineer: Down" in text for text in process.stderr)
        finally:
            process.send_signal(signal.SIGTERM)
        printed = process.stdout.read()
    assert process.returncode == 0
    assert "pretend" in printed
    assert yaml.safe_load(printed)["accounts"]["vapi"]["base_url"] == url


def test_the_command_suggests_a_fault():
    result = cli("sandbox", "--fault", "mute-agnet")
    assert (result.code, "Did you mean mute-agent?" in result.err) == (2, True)


def test_the_manual_lists_every_fault_and_quirk():
    manual = (ROOT / "docs/sandbox.md").read_text()
    named = FAULTS | QUIRKS
    assert [name for name, meaning in named.items() if f"| `{name}` | {meaning} |" not in manual] == []
