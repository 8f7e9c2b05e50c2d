"""`watchdog bypass` and `watchdog restore`."""

import copy
import io
import itertools
import random
from contextlib import closing, suppress

import pytest

from tests.exports import SECRET
from tests.routes import RECORD, RETELL, STAFF, VAPI, dial, twiml, with_hosted_fallback, writes
from tests.stubs import stub_server
from tests.world import AGENT, PUBLIC
from watchdog.config.load import load_settings
from watchdog.daemon.daemon import Daemon
from watchdog.routing import switch
from watchdog.sandbox import QUIRKS, Refusal


@pytest.fixture
def world(world):
    world.on("vapi").line |= {
        "staff_numbers": [STAFF],
        "fallback": {"url": world.net.add_bin(twiml(dial(STAFF), RECORD))},
    }
    return world


@pytest.fixture
def number(world):
    return world.net.number(world.phone)


def flip(world, command, *options):
    return world.cli(command, "clinic", "--yes", "--by", "Front desk", *options)


def test_callers_reach_staff_while_bypassed_and_the_agent_afterwards(world, number):
    number.trunk_sid = world.net.add_trunk("sip:sip.vapi.ai").sid
    original = copy.copy(number)
    world.net.add_phone(STAFF, "accepts")

    assert flip(world, "bypass").code == 0
    call = world.net.ring(world.phone)
    world.pass_unwatched("3m")
    assert (call.bridged_to, call.line) == (STAFF, None)
    assert (world.status()["state"], world.report("route", "clinic")["if_down"]["models"]) == (
        "bypassed",
        "staff",
    )
    assert "Front desk bypassed it" in world.cli("status").out
    assert "Front desk bypassed it" in world.cli("route", "clinic").out

    restored = flip(world, "restore", "--wait", "--json")
    assert (number, restored.code, restored.json()["probe"]["outcome"]) == (original, 0, "pass")
    assert world.sql("SELECT began_by, ended_by FROM bypasses") == [("Front desk", "Front desk")]


def test_a_script_gets_its_prompt_back_once_the_probe_is_placed(world):
    flip(world, "bypass")
    result = flip(world, "restore")
    assert (result.code, "under way" in result.out, [each.to for each in world.net.placed]) == (
        0,
        True,
        [PUBLIC],
    )


def test_a_failed_probe_after_restore_is_told(world):
    flip(world, "bypass")
    world.net.set_fault("mute-agent")
    assert flip(world, "restore", "--wait").code == 1


@pytest.mark.parametrize("command", ["bypass", "restore"])
def test_it_shows_the_change_without_secrets_and_asks(world, number, monkeypatch, command):
    number.voice_url = f"{VAPI}?key={SECRET}"
    if command == "restore":
        flip(world, "bypass")
    before = len(writes(world))
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))

    result = world.cli(command, "clinic")

    assert (result.code, len(writes(world)), VAPI in result.out, SECRET in result.out) == (
        2,
        before,
        True,
        False,
    )


def test_a_second_flip_keeps_the_snapshot(world, number):
    original = copy.copy(number)
    assert [flip(world, "bypass").code for _ in range(2)] == [0, 0]
    assert len(writes(world)) == 1

    number.voice_url = "https://api.vapi.ai/twilio/new"
    assert flip(world, "bypass").code == 2
    assert flip(world, "bypass", "--overwrite").code == 0

    assert (flip(world, "restore").code, number) == (0, original)
    assert "is not bypassed" in flip(world, "restore").err


@pytest.mark.parametrize("choice", ["--overwrite", "--keep"])
def test_restore_stops_on_drift_until_a_person_chooses(world, number, choice):
    original = copy.copy(number)
    flip(world, "bypass")
    number.voice_url = "https://api.vapi.ai/twilio/new"
    drifted = copy.copy(number)

    stopped = flip(world, "restore")
    assert (stopped.code, "twilio/new" in stopped.err, number) == (2, True, drifted)

    assert flip(world, "restore", choice).code == 0
    assert number == (original if choice == "--overwrite" else drifted)


def test_a_change_made_while_it_asks_is_not_overwritten(world, number, monkeypatch):
    monkeypatch.setattr(
        "watchdog.cli.changes.confirmed", lambda _: not setattr(number, "voice_url", f"{VAPI}2")
    )

    result = world.cli("bypass", "clinic")

    assert (result.code, "Somebody else" in result.err, writes(world)) == (2, True, [])
    assert world.status()["bypass"] is None


@pytest.mark.parametrize(
    ("fallback", "words"),
    [
        (lambda world: {"url": world.net.add_bin(twiml(dial(PUBLIC)))}, "leads back to the agent"),
        (lambda world: {"url": VAPI + "/other"}, "leads back to the agent"),
        (lambda world: {"url": "https://handler.twilio.com/twiml/EH" + "0" * 32}, "does not answer"),
        (lambda world: {"url": world.net.url + "/nothing-here"}, "does not answer"),
        (lambda world: {"url": world.net.add_bin(twiml("<Hangup/>"))}, "neither staff nor voicemail"),
        (lambda world: {}, "has no fallback"),
        (lambda world: world.config.update(public_url=world.net.url) or {"ring": [STAFF]}, "does not answer"),
    ],
)
def test_a_fallback_that_loops_or_does_not_answer_is_refused(world, fallback, words):
    world.line["fallback"] = fallback(world)

    result = flip(world, "bypass")

    assert (result.code, words in result.err, world.status()["bypass"]) == (2, True, None)
    assert [each for each in writes(world) if each.status != 404] == []
    assert result.err.count("turn off forwarding") == 1


@pytest.mark.parametrize(
    ("page", "code"), [(twiml(dial(STAFF), RECORD), 0), (twiml(dial(PUBLIC)), 2), ("<html/>", 2)]
)
def test_the_url_in_the_config_is_asked_once_without_fetch(world, page, code):
    asked = []
    with stub_server(world.clock, lambda request: asked.append(request) or (page.encode(),)) as url:
        world.line["fallback"] = {"url": url}
        assert (flip(world, "bypass").code, len(asked)) == (code, 1)
    assert "does not answer" in flip(world, "bypass").err


@pytest.mark.parametrize("worse", ["<Hangup/>", dial(STAFF), RECORD])
def test_the_best_fallback_takes_the_calls(world, number, worse):
    good, bad = world.line["fallback"]["url"], world.net.add_bin(twiml(worse))
    world.line["fallback"]["url"] = bad
    number.trunk_sid = world.net.add_trunk("sip:sip.vapi.ai", disaster_recovery_url=good).sid

    assert (bad in flip(world, "bypass").out, number.voice_url) == (True, good)


def test_restore_stops_before_a_dead_route(world, number):
    trunk = world.net.add_trunk("sip:sip.vapi.ai")
    number.trunk_sid = trunk.sid
    flip(world, "bypass")
    trunk.origination.clear()

    stopped = flip(world, "restore")
    assert (stopped.code, "origination URI" in stopped.err, number.trunk_sid) == (2, True, None)

    forced = flip(world, "restore", "--overwrite")
    assert (forced.code, "is restored" in forced.out, number.trunk_sid) == (1, False, trunk.sid)


@pytest.mark.parametrize(("path", "words"), [("/Trunks/", "has been deleted"), ("Numbers/PN", "has left")])
def test_restore_names_what_has_been_deleted(world, number, path, words):
    number.trunk_sid = world.net.add_trunk("sip:sip.vapi.ai").sid
    flip(world.without_probes(), "bypass")
    world.refuse(path, 404)

    stopped = flip(world, "restore", "--overwrite")

    assert (stopped.code, words in stopped.err, "--keep" in stopped.err) == (2, True, True)
    assert flip(world, "restore", "--keep").code == 0


def test_a_bypass_that_is_saved_as_the_original_is_told(world):
    flip(world, "bypass")
    world.sql("DELETE FROM bypasses")

    assert "do not reach the agent" in flip(world, "bypass").out
    result = flip(world, "restore")
    assert (result.code, "no call reaches the agent" in result.out, world.net.placed) == (1, True, [])


def test_the_switch_takes_over_a_manual_bypass(world, number):
    def refuse(_):
        raise Refusal(403, "Forbidden")

    original = copy.copy(number)
    flip(world, "bypass", "--manual")
    world.net.before_write = refuse
    assert (flip(world, "bypass").code, world.sql("SELECT saved, applied FROM bypasses")) == (
        2,
        [(None, None)],
    )

    world.net.before_write = None
    assert (flip(world, "bypass").code, number.voice_url) == (0, world.line["fallback"]["url"])
    assert (flip(world, "restore").code, number) == (0, original)


def test_a_locked_database_still_gives_the_manual_steps(world, monkeypatch):
    world.status()
    monkeypatch.setattr("watchdog.store.database.BUSY_SECONDS", 0)
    with world.database_locked():
        result = flip(world, "bypass")
    assert (result.code, "Could not use the database" in result.err, "turn off forwarding" in result.err) == (
        2,
        True,
        True,
    )


@pytest.mark.parametrize("has_another", [True, False])
def test_behind_the_watchdog_stands_an_independent_url_or_a_warning(world, number, has_another):
    other = world.line["fallback"]["url"]
    with_hosted_fallback(world).without_probes().start()
    number.voice_fallback_url = other if has_another else number.voice_fallback_url

    result = flip(world, "bypass")

    assert (number.voice_url, number.voice_fallback_url) == (f"{world.url}/fallback", other * has_another)
    assert ("no independent fallback" in result.out) != has_another


def test_it_needs_nothing_from_the_platform(world):
    assert flip(world, "bypass").code == 0
    assert [
        each.path for each in world.net.requests if "Accounts" not in each.path and "twiml" not in each.path
    ] == []


def test_a_write_that_twilio_refuses_leaves_no_bypass_behind(world):
    def refuse(_):
        raise Refusal(403, "Forbidden")

    world.net.before_write = refuse
    result = flip(world, "bypass")
    assert (result.code, len(writes(world)), world.status()["bypass"]) == (2, 1, None)


def test_while_bypassed_only_a_daily_reminder_is_sent(world):
    with_hosted_fallback(world).add_weeks_of_calls()
    world.poll_every("1h").line["probe"]["every"] = "8h"
    world.start().wait("2m")

    flip(world, "bypass")
    world.net.set_fault("unbound-number")
    world.ring(after="1h")
    world.expect_no_page(during="23h")
    shown = world.status()
    assert (shown["next_probe_at"], shown["silence_page_at"]) == (None, None)
    world.expect_page("still bypassing", "Front desk bypassed", within="61m")
    world.restart(after="1m")
    world.expect_no_page(during="23h")
    world.expect_page("still bypassing", within="61m")
    assert (len(world.net.placed), "It is bypassed" in world.cli("probe", "clinic").err) == (1, True)

    world.net.clear_fault("unbound-number")
    world.wait("1m")
    world.stop()
    flip(world, "restore", "--wait")
    world.start().expect_page("RECOVERED", "Front desk sent its calls back")
    world.expect_no_page(during="10m")


def test_a_line_that_cannot_be_switched_gets_steps_and_a_manual_record(world):
    del world.line["telephony"]
    refused = flip(world, "bypass")
    assert (refused.code, f"turn off forwarding to {AGENT}" in refused.err) == (2, True)

    assert flip(world, "bypass", "--manual").code == 0
    world.net.set_fault("mute-agent")
    world.start().expect_no_page(during="1h")
    assert {each.to for each in world.net.placed} == {AGENT}

    world.net.clear_fault("mute-agent")
    world.wait("5m")
    world.stop()
    assert (flip(world, "restore").code, world.net.placed[-1].to, writes(world)) == (0, PUBLIC, [])


def test_an_outage_that_outlasts_a_bypass_pages_again(world):
    world.start().net.set_fault("mute-agent")
    world.expect_page("DOWN", within="35m")
    world.wait("1m")
    flip(world, "bypass")
    world.expect_page("ACKNOWLEDGED", within="1m")
    world.expect_no_page(during="20m")

    world.stop()
    flip(world, "restore")
    world.start().expect_page("DOWN", "says nothing", "sent its calls back", within="10m")
    world.expect_no_page(during="30m")


def test_a_bypass_that_is_undone_behind_our_back_pages(world, number):
    world.without_probes().proving_routes().start()
    flip(world, "bypass")
    world.wait("1m")

    number.voice_url = VAPI + "?rewritten"
    world.expect_page("DOWN", "the bypass has stopped working", within="6m")
    world.wait("1m")
    flip(world, "bypass", "--overwrite")
    world.expect_page("RECOVERED", within="10s")


def test_a_rebinding_during_a_bypass_is_told_after_it(world):
    world.without_probes().proving_routes().start()
    flip(world, "bypass")
    world.phone.bound_agent_id = "agent_other"
    world.expect_no_page(during="11m")

    flip(world, "restore")
    world.expect_page("another agent", within="1m")


def test_a_second_flip_takes_up_a_new_fallback(world, number):
    original = copy.copy(number)
    flip(world, "bypass")
    world.line["fallback"]["url"] = newer = world.net.add_bin(twiml(RECORD))

    assert (flip(world, "bypass").code, number.voice_url) == (0, newer)
    assert (flip(world, "restore").code, number) == (0, original)


def test_the_fallback_of_a_shared_trunk_may_be_another_clients(world, number):
    theirs = world.net.add_bin(twiml(dial("+12025550177"), RECORD))
    number.trunk_sid = world.net.add_trunk("sip:sip.vapi.ai", disaster_recovery_url=theirs).sid
    annex = world.add_line("annex", "+12025550110", staff_numbers=["+12025550177"])
    world.net.number(annex).trunk_sid = number.trunk_sid
    del world.line["fallback"]

    assert world.report("route", "clinic")["if_down"]["platform"] == "unknown"
    assert (flip(world, "bypass").code, writes(world)) == (2, [])


def test_a_line_that_is_renamed_keeps_its_snapshot(world, number):
    original = copy.copy(number)
    flip(world, "bypass")
    world.config["lines"] = {"dental": world.line}

    assert [world.cli(command, "dental", "--yes").code for command in ("bypass", "restore")] == [0, 0]
    assert number == original


@pytest.mark.parametrize(
    ("command", "status", "then"), [("restore", 403, "bypassed"), ("bypass", 503, "by hand")]
)
def test_after_twilio_has_refused_a_flip(world, number, command, status, then):
    def refuse(_):
        raise Refusal(status, f"Not now: https://example.com/a?key={SECRET}")

    original = copy.copy(number)
    world.without_probes().start()
    flip(world, "bypass") if command == "restore" else None
    world.net.before_write = refuse
    refused = flip(world, command)
    flip(world, "bypass", "--manual")

    world.expect_no_page(during="10m")
    assert (refused.code, SECRET in refused.err, then in world.status()["bypass"]) == (2, False, True)
    world.net.before_write = None
    assert (flip(world, "restore").code, number) == (0, original)


def test_a_number_rerouted_by_hand_at_twilio_is_not_probed(world, number):
    number.voice_url = world.line["fallback"]["url"]
    flip(world, "bypass", "--manual")
    world.start().expect_no_page(during="1h")
    assert (world.net.placed, world.status()["route_findings"]) == ([], [])


class Crash(BaseException):
    pass


def crash_at(monkeypatch, twilio, writes_left, *, after):
    """The process dies just before or just after a write."""
    genuine, left = type(twilio.numbers).step_towards, iter(range(writes_left, -99, -1))

    def step(*states):
        is_last = next(left) == 0
        if after or not is_last:
            genuine(twilio.numbers, *states)
        if is_last:
            raise Crash

    monkeypatch.setattr(twilio.numbers, "step_towards", step)


def test_a_flip_that_was_cut_short_pages(world, number, monkeypatch):
    number.trunk_sid = world.net.add_trunk("sip:sip.vapi.ai").sid
    world.without_probes().start()
    context = world.daemon.context
    crash_at(monkeypatch, context.vendors.twilios["twilio"], 0, after=True)
    with pytest.raises(Crash):
        switch.bypass(
            context, switch.plan_bypass(context, context.settings.lines["clinic"], overwrite=False), "A"
        )

    world.expect_page("DOWN", "half flipped", within="5m")
    world.wait("1m")
    flip(world, "bypass")
    world.expect_page("RECOVERED", within="10s")


def test_any_set_up_is_restored_exactly_after_a_crash_at_any_write(world, number, monkeypatch):
    chance, net = random.Random(4), world.net
    trunk, app = net.add_trunk(RETELL).sid, net.add_app(VAPI).sid
    has_route = []
    net.on_write = lambda _: has_route.append(
        bool(number.trunk_sid or number.voice_application_sid or number.voice_url)
    )

    with closing(Daemon(load_settings(world.save().config_file), world.clock, serving=False)) as daemon:
        context, line = daemon.context, daemon.context.settings.lines["clinic"]
        twilio, crashes = context.vendors.twilios["twilio"], 0
        flips = {
            "bypass": lambda: switch.bypass(context, switch.plan_bypass(context, line, overwrite=False), "A"),
            "restore": lambda: switch.restore(
                context, line, switch.plan_restore(context, line, overwrite=False, keep=False), "A"
            ),
        }

        def run(command, at=99, after=False):
            crash_at(monkeypatch, twilio, at, after=after)
            with suppress(Crash):
                flips[command]()
                return True
            return False

        for _ in range(14):
            winner = chance.choice(["trunk", "trunk", "app", "number"])
            net.quirks.clear()
            net.quirks.update(chance.sample(sorted(QUIRKS), chance.randint(0, 1)))
            number.trunk_sid, number.voice_application_sid = (
                trunk if winner == "trunk" else None,
                app * (winner == "app"),
            )
            number.voice_url = chance.choice([f"{VAPI}?a=1#rt=4000", *[""] * (winner != "number")])
            number.voice_fallback_url = chance.choice(["", "https://example.com/sorry"])
            number.status_callback = chance.choice(["", "https://api.vapi.ai/twilio/status"])
            number.voice_method, number.voice_fallback_method = chance.choices(["GET", "POST"], k=2)
            original = copy.copy(number)

            for victim, after in itertools.product(flips, [False, True]):
                for at in itertools.count():
                    has_route.clear()
                    finished = (
                        run("bypass", at, after)
                        if victim == "bypass"
                        else run("bypass") and run("restore", at, after)
                    )
                    crashes += not finished
                    if not finished and chance.random() < 0.5:
                        assert run("bypass")
                        assert (number.voice_url, number.trunk_sid) == (world.line["fallback"]["url"], None)
                    if victim == "bypass" or not finished:
                        assert run("restore")
                    assert number == original, (net.quirks, victim, at, after)
                    # No order of writes can help where leaving a trunk itself blanks the URL.
                    assert all(has_route) or "detach-blanks-urls" in net.quirks
                    if finished:
                        break
    assert crashes > 70


def test_lost_replies_and_both_trunk_quirks_still_end_on_the_trunk(world, number):
    def lose(_):
        raise Refusal(500, "Lost")

    number.trunk_sid = trunk = world.net.add_trunk("sip:sip.vapi.ai").sid
    world.net.on_write = lose
    assert (flip(world, "bypass").code, number.trunk_sid) == (0, None)

    world.net.on_write = None
    world.net.quirks.update(QUIRKS)
    result = flip(world, "restore")
    assert (result.code, number.trunk_sid, "would not keep" in result.out) == (0, trunk, True)
