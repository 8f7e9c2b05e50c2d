"""Pages through Apprise, to real servers on loopback."""

import json
import socket
import threading
from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from apprise.plugins import opsgenie

from tests.stubs import stub_server

PHONE = "+12025550150"


@pytest.fixture
def world(world):
    world.line["probe"] = {"per_day": 0}
    del world.line["agent"]["id"]
    return world.poll_every("1d").taking_turns()


@pytest.fixture
def smtp():
    """An Apprise address, and the e-mails that arrive at it."""
    mails = []

    async def keep(server, session, envelope):
        mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(
        SimpleNamespace(handle_DATA=keep), hostname="127.0.0.1", port=port, server_hostname="localhost"
    )
    server.start()
    yield f"mailto://127.0.0.1:{port}?from=watchdog@example.com&to=engineer@example.com", mails
    server.stop()


@pytest.fixture
def hosted(monkeypatch):
    """What Apprise would have posted to a hosted service."""
    posts = []
    body = b'{"ok": true, "sid": "SM1", "requestId": "r1"}'
    accepted = SimpleNamespace(status_code=200, content=body, text=body.decode(), headers={})
    monkeypatch.setattr("requests.post", lambda url, data, **_: posts.append(data) or accepted)
    return posts


def test_a_page_and_its_recovery_arrive_as_e_mail(world, smtp):
    world.config["people"]["engineer"]["notify"], mails = smtp
    world.line["name"] = "Zahnärzte <b>Müller</b>\nBcc: all@example.com"
    world.start().break_account().mend_account()

    assert [(mail["Subject"][:9], mail["Bcc"]) for mail in mails] == [
        ("DOWN: Zah", None),
        ("RECOVERED", None),
    ]
    assert "Zahnärzte <b>Müller</b>" in mails[0]["Subject"]
    assert f"\nRunbook and acknowledge: {world.url}/page/" in mails[0].get_body(("plain",)).get_content()


def test_an_sms_keeps_what_matters_and_its_link(world, hosted):
    world.config["people"]["engineer"]["notify"] = (
        f"twilio://{world.net.account_sid}:abc123@12025550199/{PHONE[1:]}"
    )
    world.start().break_account()

    [text] = [post["Body"] for post in hosted]
    assert len(text) <= 3 * 153
    assert all(
        part in text for part in ("Example Dental", "Callers hear", "platform", "09:00", "1 caller", "Next:")
    )
    assert text.split()[-1].startswith(f"{world.url}/page/")


def test_alert_text_rejected(world, hosted):
    world.config["people"]["engineer"]["notify"] = "tgram://123456789:abcdefg_hijklmnop/100"
    world.phone.reply = "<b>a & b_c " * 1000
    world.line["probe"] = {"expect": "eight", "every": "1d"}
    world.start().wait("10m")

    [text] = [json.loads(post)["text"] for post in hosted]
    assert len(text) < 4096
    assert all(part in text for part in ("Example Dental", "/page/", "&lt;b&gt;a &amp; b_c"))


def test_opsgenie_gets_one_alias_and_is_closed_by_it(world, monkeypatch):
    requests = []
    with stub_server(
        world.clock, lambda request: requests.append(request) or ({"requestId": "r1"}, 202)
    ) as url:
        monkeypatch.setitem(opsgenie.OPSGENIE_API_LOOKUP, "us", f"{url}/v2/alerts")
        world.config["people"]["engineer"]["notify"] = "opsgenie://secret-key"
        world.start().break_account().cli("ack", 1)
        world.restart()
        world.mend_account()

    opened, closed = requests
    assert closed.path == f"/v2/alerts/{json.loads(opened.body)['alias']}/close"
    assert closed.headers["authorization"] == "GenieKey secret-key"


def test_a_destination_that_hangs_delays_no_other(world):
    people, others_done, order = [f"person{n}" for n in range(20)], threading.Event(), []

    def receive(request):
        if request.path == "/hangs":
            others_done.wait(3)
        order.append(request.path)
        if order.count("/works") == len(people):
            others_done.set()
        return ({},)

    with stub_server(world.clock, receive) as url:
        addresses = [f"{url.replace('http', 'json')}/{path}" for path in ("hangs", "works")]
        world.with_people({"notify": people}, **{name: {"notify": addresses} for name in people})
        world.start().break_account()

    assert order == ["/works"] * 20 + ["/hangs"] * 20


@pytest.mark.parametrize("is_running", [False, True])
def test_test_page_shows_each_result(world, smtp, is_running, monkeypatch):
    addresses = [
        world.net.inbox_url("engineer"),
        smtp[0],
        world.net.url.replace("http", "json") + "/secret-path",
    ]
    world.with_people({"call": ["engineer"]}, engineer={"notify": addresses, "phone": PHONE})
    world.net.add_phone(PHONE, "listens")
    if is_running:
        daemon = world.start().daemon
        world.interrupted = daemon.runner.settle
    result = world.cli("test-page", "--json")

    assert [(each["destination"], each["delivered"]) for each in result.json()] == [
        ("json://", True),
        ("mailto://", True),
        ("json://", False),
        ("phone", True),
    ]
    assert (result.code, "secret-path" in result.out, "has never run" in result.err) == (
        1,
        False,
        not is_running,
    )
    assert (len(smtp[1]), world.report("status")["pages_owed"]) == (1, 0)
    world.expect_page("TEST", "Nothing is wrong")


def test_test_page_fails_when_the_sender_is_dead(world):
    world.start().daemon.runner.stop()
    assert "The running watchdog did not send it" in world.cli("test-page").out

    world.pass_unwatched("1h")
    result = world.cli("test-page")
    assert (result.code, "has not run for 1 h 2 min" in result.err) == (1, True)
    assert "Did you mean engineer?" in world.cli("test-page", "enginer").err
    world.expect_page("TEST")
