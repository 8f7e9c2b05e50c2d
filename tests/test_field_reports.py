"""Failures that people who run phone lines and pagers have reported.

Each report has tests named after it, most of them beside their feature. These cross several features.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from tests.exports import n8n
from tests.world import START, ZONE, call_with, tool_run
from watchdog.store import history

BROKEN = tool_run(reply="Axios Error: status code 404", ok=False)


def import_busy_weekdays(world):
    """Three weeks of a call every two minutes from 08:00 to 17:00, up to now."""
    now = world.clock.now().astimezone(ZONE)
    openings = (now.replace(hour=8, minute=0) - timedelta(days=ago) for ago in range(22))
    times = (at + timedelta(minutes=n) for at in openings if at.weekday() < 5 for n in range(1, 540, 2))
    (log := world.folder / "calls.csv").write_text("\n".join(["at", *(str(at) for at in times if at < now)]))
    assert world.report("import", "clinic", log)["learning"] is False


@pytest.fixture
def host_in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("monday", [(3, 15), (11, 8)], ids=["spring", "autumn"])
def test_dst_shifts_window(host_in_tokyo, world, monday):
    opening = datetime(2027, *monday, 8, tzinfo=ZONE)
    world.clock.move_to(opening - timedelta(minutes=70))
    del world.line["agent"]
    import_busy_weekdays(world.without_probes().poll_every("10m"))
    calendar = world.start().daemon.context.settings.lines["clinic"].calendar

    assert calendar.next_opening(opening - timedelta(days=2)) == opening
    # A week learnt in UTC would page before 08:00 in autumn, and after 09:00 in spring.
    world.expect_no_page(during="70m")
    world.expect_page("calls have stopped", within="55m")


@pytest.mark.parametrize("log_answers", [True, False])
def test_own_downtime_storm(world, log_answers):
    del world.line["agent"]
    world.phone.platform, world.line["probe"] = None, {"expect": "eight", "every": "30m"}
    import_busy_weekdays(world)
    world.with_every_page().taking_turns().poll_every("30m").start().wait("3m")
    for minutes in range(2, 185, 4):
        world.ring(f"{minutes}m")
    probes = len(world.net.placed)
    world.stop()
    world.pass_unwatched("3h")
    if not log_answers:
        world.net.set_fault("twilio-api-down")
    world.start()

    world.expect_page("blind for 3 h")
    world.expect_no_page(during="4m")
    status = world.status()
    if log_answers:
        assert (status["state"], len(world.net.placed) - probes) == ("ok", 1)
        assert len(world.calls()) >= 45
    else:
        assert (status["state"], status["incidents"]) == ("unknown", [])


def test_active_but_404_though_its_export_says_active(world):
    (export := world.folder / "booking.json").write_text(json.dumps(n8n(active=True)))
    world.line["agent"]["exports"] = [str(export)]
    world.on("retell", webhooks=True).poll_every("1h").start().net.set_fault("tool-404")
    for minute in range(3):
        world.ring(f"{minute}m", caller=f"+1415555010{minute}", name="Pat Example")

    world.expect_page("DOWN", "book_appointment is failing", within="5m")
    assert [call["answered_by"] for call in world.calls()] == ["agent"] * 3
    assert (world.status()["last_probe"]["outcome"], len(world.backlog())) == ("pass", 3)


def test_duplicate_end_events_count_once_everywhere(world):
    world.without_probes().with_front_desk().start()
    copies = [call_with(START, BROKEN, event="call_ended") | {"event_timestamp": n} for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert [reply.status_code for reply in pool.map(world.post_event, copies)] == [200] * 3

    world.expect_page("1 caller to ring back", to="desk", within="5s")
    world.expect_no_page("6m")
    with world.daemon.context.db.read() as tx:
        volume = history.count_calls(tx, "clinic", "platform", START - timedelta(1), START + timedelta(1))
    assert (len(world.calls()), volume, len(world.backlog())) == (1, 1, 1)


def test_report_never_subscribed_is_found_by_the_audit_and_five_minutes_after_a_probe(world, audit):
    assistant = {"model": {"provider": "openai"}, "server": {"url": "https://example.com"}}
    findings = audit(assistant | {"serverMessages": ["tool-calls"]})["findings"]
    assert "report-never-subscribed" in [each["rule"] for each in findings]

    world.line["agent"]["webhooks"] = True
    world.on("vapi").poll_every("2m").start()
    world.ring(caller="+14155550100")
    world.ring("1m", caller="+14155550101")
    world.expect_no_page("5m")

    world.expect_page("DEGRADED", "post-call events have stopped", within="2m")
    assert (world.status()["last_probe"]["outcome"], len(world.calls())) == ("pass", 2)


def test_withheld_callers_merged_when_neither_gave_a_number(world):
    world.without_probes().start()
    for n, shown in enumerate([None, None, "anonymous", "anonymous"]):
        world.post_event(call_with(START, BROKEN, call_id=f"call_{n}", from_number=shown))
    world.pages_during("5s")

    assert world.backlog("number") == [(None,)] * 4


def test_alert_text_rejected_all_the_same_is_shown_as_failed(world, monkeypatch):
    body = b'{"ok": false, "description": "Bad Request: message is too long"}'
    refused = SimpleNamespace(status_code=400, content=body, text=body.decode(), headers={})
    monkeypatch.setattr("requests.post", lambda *_, **__: refused)
    world.config["people"]["engineer"]["notify"] = "tgram://123456789:abcdefg_hijklmnop/100"
    world.without_probes().start().break_account()

    status = world.cli("status").out
    assert "1 page not delivered" in status
    assert "address of engineer did not take the page" in status
