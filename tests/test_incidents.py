"""Incidents and their pages, as timelines."""

import json
import re
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.pages import visit
from tests.stubs import stub_server
from tests.world import PLATFORMS, START, link_in, retell_event, unpaid_event


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("webhooks", [False, True], ids=["polled", "announced"])
def test_an_unpaid_account_pages_on_the_first_call(world, platform, webhooks):
    world.on(platform, webhooks=webhooks).without_probes().start()
    world.net.set_fault("unpaid")
    world.ring(after="1m", caller="+12025550188")

    page = world.expect_page("DOWN", "refusing calls", "billing", within="70s" if webhooks else "5m")
    assert "5550188" not in page.message
    assert [(each["cause"], each["layer"]) for each in world.report("incidents")] == [
        ("account-blocked", "platform")
    ]

    world.ring(after="1m")
    world.expect_no_page(during="10m")
    world.net.clear_fault("unpaid")
    world.expect_no_page(during="10m")  # the absence of errors proves nothing
    world.ring()
    world.expect_page("RECOVERED", "A caller spoke with the agent", within="6m")


def test_an_unpaid_account_needs_no_second_probe_and_a_probe_closes_it(world):
    world.net.set_fault("unpaid")
    world.start().expect_page("refusing calls", within="1m")
    assert len(world.net.placed) == 1

    world.net.clear_fault("unpaid")
    world.expect_page("RECOVERED", within="5m")


def test_a_refusal_on_a_number_that_is_not_watched_still_concerns_the_account(world):
    world.without_probes().start().post_event(unpaid_event(START, to_number="+12025550120"))

    world.expect_page("Example Dental", "refusing calls")


@pytest.mark.parametrize("reason", ["concurrency_limit_reached", "error_retell", "never_seen_before"])
def test_one_failed_call_of_another_kind_pages_nobody(world, reason):
    world.without_probes().start().post_event(unpaid_event(START, disconnection_reason=reason))

    world.expect_no_page(during="5m")
    assert world.calls()[0]["ending"] != "normal"


def test_a_refusal_that_history_or_a_later_call_has_outdated_pages_nobody(world):
    world.net.set_fault("unpaid")
    world.ring()
    world.pass_unwatched("2h")
    world.without_probes().start().expect_no_page(during="5m")

    now = world.clock.now()
    world.post_event(retell_event(now, call_id="later"))
    world.post_event(unpaid_event(now - timedelta(minutes=1)))
    world.expect_no_page(during="5m")


@pytest.mark.parametrize("platform", PLATFORMS)
def test_report_never_subscribed(world, platform):
    world.on(platform, webhooks=True).start().wait("10m")
    world.net.set_fault("no-webhook")
    world.ring()

    world.expect_page("DEGRADED", "post-call events have stopped", within="27m")
    assert (world.status()["last_probe"]["outcome"], len(world.calls())) == ("pass", 1)
    world.net.clear_fault("no-webhook")
    world.ring()
    world.expect_page("RECOVERED", "post-call events again", within="2m")


def test_events_are_not_missed_where_none_are_expected(world):
    world.start().expect_no_page(during="45m")

    world.line["agent"]["webhooks"] = True
    world.restart()
    world.expect_page("post-call events have stopped", within="25m")
    world.line["agent"]["webhooks"] = False
    world.restart(after="1m")
    world.expect_page("CLOSED", "no longer in the config", "cannot prove")


def test_platform_and_api_down(world):
    world.net.set_fault("trunk-refused")
    world.net.set_fault("platform-api-down")

    page = world.taking_turns().start().expect_page("DOWN", "nobody is answering", within="3m")
    runbook = visit(link_in(page)).follow("Runbook")
    assert (runbook.status, "(202) 555-0100" in runbook.text) == (200, True)
    assert re.search(r'href="[^"]*/(bypass|by-hand)/clinic"', runbook.html)


def test_an_outage_climbs_the_on_call_steps_and_all_who_were_told_hear_of_its_end(world):
    for person in ("desk", "owner"):
        world.config["people"][person] = {"notify": world.net.inbox_url(person)}
    steps = [
        {"notify": "engineer"},
        {"after": "10m", "notify": ["desk", "engineer"]},
        {"after": "1h", "notify": "owner"},
    ]
    world.config["on_call"] = {"default": steps}
    world.without_probes().start().post_event(unpaid_event(START))
    world.expect_page("DOWN")

    world.expect_no_page(during="9m")
    world.expect_page("DOWN", to="desk", within="1m")
    world.expect_page("STILL DOWN")
    world.post_event(retell_event(world.clock.now(), call_id="fine"))
    world.expect_page("RECOVERED", "It lasted 10 min", within="3s")
    world.expect_page("RECOVERED", to="desk")
    world.expect_no_page(during="1h")


def test_a_degraded_line_that_goes_down_is_one_incident_with_a_second_page(world):
    world.net.set_fault("wrong-reply")
    world.start().expect_page("DEGRADED", within="3m")
    world.net.set_fault("mute-agent")
    world.expect_page("DOWN", "Incident 1", within="10m")

    timeline = [
        event["text"].split(": ")[0].split(" at ")[0] for event in world.report("incidents", 1)[0]["timeline"]
    ]
    assert timeline == ["Degraded", "Paged engineer (degraded)", "Down", "Paged engineer (down)"]
    assert "Callers hear: Dead air." in world.cli("incidents", 1).out


def test_restart_repages(world):
    world.net.set_fault("mute-agent")
    world.start().expect_page("DOWN", within="3m")
    world.restart()
    world.expect_no_page(during="10m")

    world.net.clear_fault("mute-agent")
    world.restart(after="20m")
    world.expect_page("RECOVERED", within="1m")


def test_alert_lost_in_blip(world):
    received, up_at = [], START + timedelta(minutes=2)

    def flaky(request):
        if world.clock.now() < up_at:
            return {}, 503
        received.append(request.body)
        return ({},)

    with stub_server(world.clock, flaky) as url:
        world.config["people"]["engineer"]["notify"].insert(0, url.replace("http", "json") + "/token")
        world.without_probes().start().post_event(unpaid_event(START))
        world.expect_page("DOWN")
        world.wait("30s")
        world.post_event(retell_event(world.clock.now(), call_id="fine"))
        world.expect_page("RECOVERED", within="3s")
        status = world.cli("status").out
        assert "2 pages not delivered" in status
        assert "The json:// address of engineer did not take the page (HTTP 503)" in status
        assert "token" not in status
        world.wait("3m")

    assert [b"RECOVERED" in body for body in received] == [False, True]
    assert b"This page is late" in received[0]


def test_back_off_is_bounded_and_a_page_is_parked_after_a_day_until_the_next_start(world):
    tries = []
    world.poll_every("1d")
    with stub_server(
        world.clock, lambda request: tries.append(request.at - START) or ({}, 302, {"Location": "/"})
    ) as url:
        world.config["people"]["engineer"]["notify"] = url.replace("http", "json")
        world.without_probes().start().post_event(unpaid_event(START))
        world.wait("4m")
        assert [at.total_seconds() for at in tries] == [0, 2, 6, 14, 30, 62, 122, 182]

        world.clock.move_to(START + timedelta(days=1))
        world.wait("10m")
        assert len(tries) == 9
        assert "Parked until" in world.cli("status").out

    world.config["people"]["engineer"]["notify"] = world.net.inbox_url("engineer")
    world.restart()
    world.expect_page("DOWN")


def test_outside_words_cannot_ping_a_channel(world):
    world.phone.reply = "@everyone <b>hello</b>"
    page = world.start().expect_page("<b>hello</b>", within="3m")

    assert "@everyone" not in page.message


def test_a_line_that_eases_and_goes_down_again_pages_again(world):
    world.net.set_fault("mute-agent")
    world.start().expect_page("DOWN", within="3m")
    world.net.clear_fault("mute-agent")
    world.net.set_fault("wrong-reply")
    world.expect_no_page(during="40m")
    assert world.status()["state"] == "degraded"

    world.net.set_fault("broken-forwarding")
    world.expect_page("DOWN", "not being forwarded", "Incident 1", within="35m")


def test_a_small_blind_spot_does_not_hide_a_large_one(world):
    world.line["agent"]["id"] = "agent_typo"
    world.start().expect_page("cannot audit", within="20m")

    world.net.set_fault("twilio-outbound-blocked")
    world.expect_page("cannot place test calls", within="45m")


def test_an_incident_is_closed_without_a_claim_when_its_check_is_switched_off(world):
    world.net.set_fault("twilio-trial")
    world.start().expect_page("cannot place", within="30m")

    world.without_probes().restart()
    world.expect_page("CLOSED", "no longer in the config")
    world.ring()
    world.wait("6m")
    assert world.status()["state"] == "ok"


def test_a_paid_account_recovers_where_no_transcripts_are_kept(world):
    world.without_probes().start().post_event(unpaid_event(START))
    world.expect_page("refusing calls")
    world.wait("1m")

    world.post_event(retell_event(world.clock.now(), call_id="fine", transcript_with_tool_calls=None))
    world.expect_page("RECOVERED", within="3s")


def test_a_call_dated_in_the_future_outdates_nothing(world):
    world.without_probes().start().post_event(retell_event(START + timedelta(days=365), call_id="odd"))
    world.wait("1m")

    world.post_event(unpaid_event(world.clock.now()))
    world.expect_page("refusing calls")


def test_a_recovery_does_not_overtake_a_parked_alert(world):
    world.net.set_fault("inbox-down")
    world.poll_every("1d").without_probes().start().post_event(unpaid_event(START))
    world.clock.move_to(START + timedelta(days=1))
    world.wait("1m")
    world.net.clear_fault("inbox-down")

    world.post_event(retell_event(world.clock.now(), call_id="fine"))
    world.expect_page("DOWN", "This page is late", within="3s")
    world.expect_page("RECOVERED")


def test_vapis_change_of_status_is_not_the_post_call_event(world):
    def without_the_report(event):
        if event["message"]["type"] == "end-of-call-report":
            event["message"] |= {"type": "status-update", "status": "ended"}
        return event

    world.line["agent"]["webhooks"] = True
    world.on("vapi", webhooks=True).alter_events(without_the_report)

    world.start().expect_page("post-call events have stopped", within="7m")


def test_pagerduty_gets_one_key_and_resolves_it(world, monkeypatch):
    sent = []
    accepted = SimpleNamespace(status_code=202, content=b"{}", text="{}", headers={})
    monkeypatch.setattr("requests.post", lambda url, data, **_: sent.append(json.loads(data)) or accepted)
    world.config["people"]["engineer"]["notify"] = "pagerduty://integration@key"
    world.without_probes().start().post_event(unpaid_event(START))
    world.wait("1m")
    world.post_event(retell_event(world.clock.now(), call_id="fine"))
    world.wait("3s")

    assert [event["event_action"] for event in sent] == ["trigger", "resolve"]
    assert sent[0]["dedup_key"] == sent[1]["dedup_key"]
