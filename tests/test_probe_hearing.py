"""A probe's recording, its pace and its tool."""

import json
import wave

import pytest

from tests.world import AGENT, PUBLIC
from watchdog.probe.audio import listen, transcriber

both_ways = pytest.mark.parametrize("turns", [False, True], ids=["scripted", "taking-turns"])
TOOL = "check_availability"


def deletions(world):
    return sum((request.method, request.status) == ("DELETE", 204) for request in world.net.requests)


def open_incidents(world):
    return [(each["cause"], each["layer"]) for each in world.report("incidents") if each["state"] == "open"]


def with_speech_model(monkeypatch, transcribe):
    monkeypatch.setattr(transcriber, "transcriber", lambda: transcribe)


@both_ways
def test_agent_audio_never_heard(world, turns):
    world.net.set_fault("one-way-audio")
    world.taking_turns(turns).start()
    world.expect_page("says nothing", "transcript shows the agent speaking", "Layer: models", within="3m")

    world.ring(number=AGENT)  # its transcript looks like a conversation, and proves nothing
    world.expect_no_page(during="5m")


def test_greeting_then_silence(world):
    world.net.set_fault("no-reply")
    world.start()

    world.expect_page("DOWN", "greeted, but its question got no reply", within="2m")
    assert open_incidents(world) == [("no-reply", "models")]
    assert world.status()["last_probe"]["longest_silence_ms"] >= 8000


@pytest.mark.parametrize("ours_first", [False, True])
def test_timings_come_from_the_recording_which_is_then_kept_nowhere(world, ours_first):
    world.net.ours_first, world.phone.pace.model = ours_first, 2.55
    report = world.report("probe", "clinic")

    assert (report["outcome"], report["timed_by_ear"]) == ("pass", True)
    assert [report["greeting_ms"], report["reply_ms"]] == pytest.approx([1000, 3000], abs=250)
    assert (deletions(world), world.net.recordings, world.sql("SELECT * FROM probe_audio")) == (
        1,
        [],
        [],
    )


def test_a_failed_probes_audio_is_private_and_expires(world):
    world.config["keep_details"] = "1d"
    world.net.set_fault("no-reply")
    world.start().expect_page("--save-audio", within="2m")
    world.stop()
    file = world.folder / "failed.wav"

    assert world.cli("probe", "clinic", "--save-audio", file, "--incident", 1).code == 0
    with wave.open(str(file)) as saved:
        assert (saved.getnchannels(), saved.getnframes() // saved.getframerate()) == (2, 32)
    assert (file.stat().st_mode & 0o777, world.net.recordings, len(world.net.placed)) == (0o600, [], 2)
    assert "File exists" in world.cli("probe", "clinic", "--save-audio", file).err
    assert "no incident 2" in world.cli("probe", "clinic", "--save-audio", file, "--incident", 2).err

    world.restart(after="25h")
    assert "No recording is kept" in world.cli("probe", "clinic", "--save-audio", file).err


@pytest.mark.parametrize("fault", ["recording-late", "recording-absent", "recording-unfetchable"])
def test_a_recording_that_cannot_be_had_blames_nobody_and_is_deleted_all_the_same(world, fault):
    world.net.set_fault(fault)
    world.start().wait("105s")
    last = world.status()["last_probe"]
    assert (last["outcome"], last["timed_by_ear"], last["reply_ms"]) == ("pass", False, 1000)

    world.wait("8m")
    assert world.net.recordings == []


@pytest.mark.parametrize("trouble", ["undeletable", "line-removed", "never-confirmed"])
def test_a_recording_is_deleted_whatever_becomes_of_its_probe(world, trouble):
    world.net.set_fault("recording-undeletable")
    if trouble == "never-confirmed":
        world.net.set_fault("twilio-create-lost")
        world.start().net.set_fault("twilio-api-down")
        world.wait("2m")
        world.net.clear_fault("twilio-api-down")
    else:
        world.start().wait("5s" if trouble == "line-removed" else "1m")
    world.add_line("other", "+12025550120", probe={"per_day": 0})
    del world.config["lines"]["clinic"]
    world.net.clear_fault("recording-undeletable")
    world.restart()
    world.wait("3m")

    assert (deletions(world), world.net.recordings) == (1, [])


def test_recording_can_be_turned_off(world):
    world.line["probe"]["record"] = False
    world.start().wait("32m")

    assert (world.status()["last_probe"]["outcome"], len(world.net.placed), world.net.recordings) == (
        "pass",
        2,
        [],
    )


def test_a_speech_model_that_will_not_load_leaves_the_sound_to_decide(world, monkeypatch):
    tries = []

    def broken(audio):
        tries.append(audio)
        raise transcriber.SpeechModelError("Could not load it.")

    with_speech_model(monkeypatch, broken)
    reports = [world.report("probe", "clinic") for _ in range(2)]

    assert ([(each["outcome"], each["timed_by_ear"]) for each in reports], len(tries)) == (
        [("pass", True)] * 2,
        1,
    )


def test_a_recording_that_breaks_the_listener_is_tried_once(world, monkeypatch, caplog):
    monkeypatch.setattr(listen, "hear", lambda *_, **__: 1 / 0)
    report = world.report("probe", "clinic")

    assert (report["outcome"], report["timed_by_ear"]) == ("pass", False)
    assert sum("hear-probe" in record.getMessage() for record in caplog.records) == 1
    caplog.clear()


@pytest.mark.parametrize(
    ("words", "outcome", "saying"),
    [
        (None, "unknown", "no transcript to say by what"),
        ("How can I help you? We open at eight.", "pass", "as expected"),
        ("We open at eight. Leave a message after the tone.", "fail", "picked up by a voicemail"),
        ("Your call will be answered in turn.", "fail", "picked up by a queue"),
        ("An application error has occurred.", "fail", "picked up by an announcement"),
    ],
)
def test_with_no_platform_to_agree_only_the_words_can_pass_speech(world, monkeypatch, words, outcome, saying):
    del world.line["agent"], world.line["telephony"]
    with_speech_model(monkeypatch, words and (lambda audio: words))
    report = world.report("probe", "clinic")

    assert (report["outcome"], report["layer"], saying in report["reason"]) == (outcome, None, True)
    [(hearing,)] = world.sql("SELECT hearing FROM probes WHERE hearing IS NOT NULL")
    assert json.loads(hearing)["words"] is None


def test_talking_over_the_greeting_is_our_fault(world):
    world.net.set_fault("long-greeting")
    report = world.report("probe", "clinic")

    assert (report["outcome"], "before the greeting had ended" in report["reason"]) == ("unknown", True)
    assert world.report("probe", "clinic")["outcome"] == "pass"


@pytest.mark.parametrize(
    ("turns", "model", "tool", "fault", "layer"),
    [
        (True, 11, 0.3, None, "models"),
        (False, 0.55, 0.3, "stall-after-tool", "models"),
        (True, 0.55, 13, None, "tools"),
    ],
    ids=["slow-reply", "stall", "slow-tool"],
)
def test_long_dead_air_is_a_slow_agent_and_not_a_dead_one(world, turns, model, tool, fault, layer):
    world.phone.tool_on_question, world.phone.pace.model, world.phone.pace.tool = TOOL, model, tool
    if fault:
        world.net.set_fault(fault)
    world.taking_turns(turns).start()

    world.expect_page("DEGRADED", "keeping callers waiting", within="3m")
    assert (open_incidents(world), len(world.net.placed)) == ([("slow-agent", layer)], 2)


@pytest.mark.parametrize("record", [True, False])
def test_let_me_check_and_then_nothing_is_dead_air_even_with_the_expected_word_in_it(world, record):
    world.line["probe"].update(expect="check", record=record)
    world.phone.tool_on_question = TOOL
    world.net.set_fault("tool-slow")
    report = world.report("probe", "clinic")

    assert (report["cause"], report["longest_silence_ms"] > 15_000) == ("slow-agent", True)


def test_a_request_to_wait_is_no_pass_unless_the_platform_has_the_call(world, monkeypatch):
    del world.line["agent"], world.line["probe"]["expect"]
    world.phone.tool_on_question = TOOL
    world.net.set_fault("tool-slow")
    with_speech_model(monkeypatch, lambda audio: "One moment.")

    assert world.report("probe", "clinic")["outcome"] == "unknown"


def test_what_twilio_heard_is_forgotten_with_the_verdict(world):
    world.taking_turns().start().wait("1m")

    [(heard, verdict)] = world.sql("SELECT heard, verdict FROM probes")
    assert (heard, json.loads(verdict)["observation"]["outcome"]) == ('["",""]', "pass")


def test_a_patient_line_puts_up_with_a_stall(world):
    world.line["caller_patience"], world.phone.tool_on_question = "15s", TOOL
    world.net.set_fault("stall-after-tool")

    assert world.report("probe", "clinic")["outcome"] == "pass"


@pytest.mark.parametrize(
    ("platform", "fault", "cause"),
    [
        ("vapi", "tool-soft-failure", "tool-failing"),
        ("elevenlabs", "tool-skipped", "tool-not-called"),
    ],
)
def test_the_named_tool_must_be_called_and_work(world, platform, fault, cause):
    world.line["probe"]["tool"] = world.phone.tool_on_question = TOOL
    world.net.set_fault(fault)
    world.on(platform).start().expect_page(TOOL, "The one before it failed too", within="3m")
    assert open_incidents(world) == [(cause, "tools")]

    world.net.clear_fault(fault)
    world.expect_page("RECOVERED", within="32m")


def test_a_tool_that_fails_once_or_works_on_a_retry_pages_nobody(world):
    world.line["probe"]["tool"] = world.phone.tool_on_question = TOOL
    world.net.set_fault("tool-503")
    world.start().wait("20s")
    world.net.clear_fault("tool-503")
    world.net.set_fault("tool-retried")

    world.expect_no_page(during="3m")
    assert (len(world.net.placed), world.status()["state"]) == (2, "ok")


def test_digits_pass_a_menu(world):
    world.phone.menu_digits, world.line["probe"]["digits"] = "1", "WWWW1"
    world.poll_every("1h").start().expect_no_page(during="32m")

    assert ([call.to for call in world.net.placed], world.status()["state"]) == ([PUBLIC] * 2, "ok")


def test_digits_that_no_phone_has_are_refused(world):
    world.line["probe"]["digits"] = "1,2"

    assert "not keys that a phone can press" in world.cli("status").err
