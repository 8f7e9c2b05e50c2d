"""Where a vendor's documents leave two readings, both work. And the corners that they do describe."""

import json
from contextlib import closing, contextmanager
from datetime import timedelta
from urllib.parse import urlencode
from xml.etree.ElementTree import fromstring

import pytest
from twilio.request_validator import RequestValidator

from tests.routes import RECORD, STAFF, VAPI, dial, twiml, with_hosted_fallback
from tests.stubs import stub_server
from tests.world import AGENT, PLATFORMS, START, post, retell_event
from watchdog.config.load import load_settings
from watchdog.core.call import Call, Ending, Onward, ToolOutcome
from watchdog.core.errors import OutsideError
from watchdog.sandbox import Refusal
from watchdog.vendors.accounts import Vendors
from watchdog.vendors.elevenlabs import calls as elevenlabs
from watchdog.vendors.retell import calls as retell
from watchdog.vendors.twilio import paging


@contextmanager
def client(world, account="platform", replying=None):
    """The account's real client, against the sandbox or against these replies."""
    with stub_server(world.clock, lambda request: replying(request)) as url:
        if replying:
            world.config["accounts"][account]["base_url"] = url
        with closing(Vendors(load_settings(world.save().config_file))) as vendors:
            yield vendors.sources[account]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_page_of_numbers_and_agents_is_read(world, platform, monkeypatch):
    monkeypatch.setattr(f"watchdog.vendors.{platform}.api.PAGE_SIZE", 3)
    monkeypatch.setattr("watchdog.vendors.vapi.api.MOST_NUMBERS", 3)
    lines = [world.net.add_line(f"+1312555010{each}", None, platform, f"agent_{each}") for each in range(8)]
    with client(world.on(platform)) as api:
        assert set(api.bindings()) == {AGENT, *(line.public_number for line in lines)}
        assert {line.agent_id for line in lines} < set(api.agent_names())


def test_vapis_lists_may_run_oldest_first(world):
    rows = [{"id": f"a{each}", "createdAt": f"2026-01-01T00:00:00.{each:03}Z"} for each in range(250)]

    def oldest_first(request):
        since, until = request.params.get("createdAtGe", ""), request.params.get("createdAtLe", "9")
        return ([row for row in rows if since <= row["createdAt"] <= until][: int(request.params["limit"])],)

    with client(world.on("vapi"), replying=oldest_first) as api:
        assert len(api.agent_names()) == 250


@pytest.mark.parametrize("key", [None, "again"])
def test_a_list_that_breaks_off_or_goes_round_is_not_taken_for_the_whole(world, key):
    page = {"items": [{"phone_number": STAFF}], "has_more": True, "pagination_key": key}
    with client(world, replying=lambda _: (page,)) as api, pytest.raises(OutsideError):
        api.bindings()


def test_one_odd_record_does_not_end_vapis_call_log(world):
    page = [{"id": f"c{each}", "createdAt": START.isoformat()} for each in range(99)] + [{}]
    with client(world.on("vapi"), replying=lambda _: (page,)) as api:
        assert api.list_calls(START - timedelta(hours=1), None, START).cursor


@pytest.mark.parametrize(("bound", "read"), [(1, 1), ("latest_published", 1), (None, 2), (7, 2)])
def test_the_agent_is_read_in_the_version_that_answers_the_number(world, bound, read):
    world.phone.has_draft, world.phone.bound_version = True, bound
    with client(world) as api:
        exports = api.fetch_agent(world.phone.agent_id, AGENT)
    assert [json.loads(text)["version"] for text in exports.values()] == [read, read]


def test_an_elevenlabs_agent_is_read_on_the_numbers_branch(world):
    def reply(request):
        numbers = [{"phone_number": AGENT, "assigned_agent": {"agent_id": "a", "branch_id": "live"}}]
        return (numbers if "phone" in request.path else {"branch_id": request.params.get("branch_id")},)

    with client(world.on("elevenlabs"), replying=reply) as api:
        assert json.loads(api.fetch_agent("a", AGENT)["a"]) == {"branch_id": "live"}


@pytest.mark.parametrize(("seconds", "outcome"), [(0, ToolOutcome.NOT_RUN), (2.5, ToolOutcome.FAILED)])
def test_a_lite_payload_does_not_turn_an_interrupted_tool_into_a_failure(seconds, outcome):
    asked = {"tool_calls": [{"request_id": "1", "tool_name": "book"}]}
    answered = {"tool_results": [{"request_id": "1", "is_error": True, "tool_latency_secs": seconds}]}
    call = elevenlabs.read_call({"conversation_id": "c", "status": "done", "transcript": [asked, answered]})
    assert [run.outcome for run in call.tools] == [outcome]


def test_a_retell_error_without_a_reason_is_still_a_failure():
    record = retell_event(START, call_status="error", disconnection_reason=None)["call"]
    assert retell.read_call(record, whole=True).end.kind is Ending.PLATFORM_FAILED


def test_a_call_that_was_placed_despite_a_429_is_not_placed_again(world):
    calls = world.net._vendors[0]
    create = calls._create

    def placed_yet_throttled(request):
        create(request)
        raise Refusal(429, "Too many requests")

    calls._create = placed_yet_throttled
    world.start().wait("3m")

    assert (len(world.net.placed), world.status()["last_probe"]["outcome"]) == (1, "pass")


def test_a_call_is_found_though_twilio_keeps_whole_seconds(world):
    world.clock.move_to(now := START + timedelta(milliseconds=400))
    with client(world, "twilio") as api:
        sid = api.dial(STAFF, world.net.probe_from, twiml(), timedelta(seconds=5), timedelta(seconds=5))
        assert api.placed_since(now, to=STAFF, from_=world.net.probe_from) == [sid]


@pytest.mark.parametrize("by_day", [False, True])
def test_a_warm_transfer_is_found_whether_times_are_filtered_by_day_or_second(world, by_day):
    world.net.filters_by_day = by_day
    world.net.add_phone(STAFF, "accepts")
    with client(world, "twilio") as api:
        api.dial(STAFF, AGENT, twiml('<Pause length="40"/>'), timedelta(seconds=20), timedelta(minutes=1))
        world.pass_unwatched("2m")
        inbound = Call("CA" + "1" * 32, started_at=START, business_number=AGENT)
        assert api.trace(inbound, [STAFF]).onward is Onward.ANSWERED


@pytest.mark.parametrize("refuses", [False, True])
@pytest.mark.parametrize("route", ["trunk", "number"])
def test_the_switch_works_even_if_empty_text_clears_no_url(world, route, refuses):
    def keep_urls(request):
        for name in [name for name, value in request.params.items() if not value]:
            if refuses:
                raise Refusal(400, f"{name} is not a valid URL.")
            del request.form[name]

    world.on("vapi").line["fallback"] = {"url": (bypass := world.net.add_bin(twiml(dial(STAFF), RECORD)))}
    number, world.net.before_write = world.net.number(world.phone), keep_urls
    number.voice_fallback_url, trunk = VAPI, None
    if route == "trunk":
        number.voice_url, number.trunk_sid = "", (trunk := world.net.add_trunk("sip:sip.vapi.ai").sid)

    assert world.cli("bypass", "clinic", "--yes").code == 0
    assert (number.voice_url, number.trunk_sid) == (bypass, None)
    restored = world.cli("restore", "clinic", "--yes")
    assert (restored.code, number.trunk_sid) == (0, trunk)
    assert "would not keep" in restored.out if trunk else number.voice_url == VAPI


@pytest.mark.parametrize("code", [10001, 20005])
def test_either_code_means_a_suspended_account(world, code):
    with client(world, "twilio", lambda _: ({"code": code, "message": "Not active"}, 401)) as api:
        assert api.numbers.is_suspended()


def test_an_encrypted_recording_is_not_waited_for(world):
    row = {"sid": "RE1", "call_sid": "CA1", "status": "completed", "encryption_details": {"type": "rsa-aes"}}
    with client(world, "twilio", lambda _: ({"recordings": [row], "next_page_uri": None},)) as api:
        assert [(each.is_pending, each.has_audio) for each in api.recordings.of_call("CA1")] == [
            (False, False)
        ]


def test_a_long_page_is_cut_to_what_twilio_will_place():
    script = paging.read_out("歯科 & " * 900, "https://watch.example.com/ring/token")
    assert len(script.encode()) <= 4000
    assert fromstring(script).findtext("Gather/Say").endswith("Press 1 to acknowledge.")


@pytest.mark.parametrize(
    ("key", "algorithm", "status"),
    [("shared", "HMAC_SHA256", 200), ("shared", "HMAC_SHA1", 200), ("other", "HMAC_SHA256", 403)],
)
def test_the_fallback_takes_a_call_signed_with_a_shared_key(world, key, algorithm, status):
    world.config["accounts"]["twilio"]["webhook_secret"] = "shared"
    with_hosted_fallback(world).without_probes().start()
    url, form = f"{world.url}/fallback", {"AccountSid": world.net.account_sid, "From": "", "To": AGENT}
    headers = {
        "X-Twilio-Signature": RequestValidator(key).compute_signature(url, form, algorithm),
        "X-Twilio-Webhooks-Signature-Settings": f"key=webhooks_sharedkey_1,algorithm={algorithm}",
    }
    assert post(url, content=urlencode(form), headers=headers).status_code == status


def test_a_twilio_login_in_a_vapi_message_is_not_stored(world):
    world.on("vapi", webhooks=True).without_probes().start()
    number = {"number": AGENT, "twilioAuthToken": "hunter2", "twilioApiSecret": "hunter2"}
    message = {"type": "status-update", "call": {"id": "c1"}, "phoneNumber": number}

    assert world.post_event({"message": message}).status_code == 200
    [(body,)] = world.sql("SELECT body FROM raw_events")
    assert (AGENT.encode() in body, b"hunter2" in body) == (True, False)
