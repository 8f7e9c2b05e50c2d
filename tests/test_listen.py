"""`watchdog listen`, on calls put together from the sandbox's speech and generated sounds."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from functools import cache

import numpy as np
import pytest

from tests import listen_sounds as sounds
from tests.listen_sounds import quiet, timeline, wav
from tests.support import ROOT, SHARED, cli, needs_shared
from watchdog.core.hearing import Hearing
from watchdog.probe.audio import phrases
from watchdog.probe.audio.decode import RecordingError
from watchdog.probe.audio.listen import hear
from watchdog.probe.audio.transcriber import FILES, REPOSITORY, REVISION, transcriber

SAMPLES = SHARED / "samples/audio"
QUESTION = "What are your opening hours?"
ASKED_AT = 10


@cache
def say(name):
    return sounds.clip(ROOT / f"watchdog/sandbox/clips/{name}.wav")


def lasts(name):
    return len(say(name)) / sounds.RATE


def about(seconds):
    return pytest.approx(seconds * 1000, abs=250)


def asking(seconds=30):
    return timeline(seconds, (ASKED_AT, say("question")))


def conversation(*later, seconds=30):
    return timeline(seconds, (1.5, say("greeting")), *later)


def over_a_line(samples, line):
    gain, hiss = {"clean": (0, -90), "noisy": (0, -36), "faint": (-22, -66)}[line]
    hiss = sounds.noise(len(samples) / sounds.RATE, hiss, np.random.default_rng(1), slope=1)
    return wav(samples * 10 ** (gain / 20) + hiss, subtype="ULAW")


def saying(*utterances):
    """Stands in for the model, with one text for each utterance."""
    texts = iter(utterances)
    return lambda audio: next(texts)


@pytest.fixture
def listen(tmp_path):
    def run(data, *options, words=False):
        file = tmp_path / "call.wav"
        file.write_bytes(data)
        return cli("listen", file, "--words" if words else "--no-words", *options)

    return run


@pytest.fixture
def model():
    hub = pytest.importorskip("huggingface_hub", reason="the speech extra is not installed")
    if not all(isinstance(hub.try_to_load_from_cache(REPOSITORY, f, revision=REVISION), str) for f in FILES):
        pytest.skip("the speech model is not downloaded: run `watchdog listen` on some speech once")
    return transcriber()


# Timing


@pytest.mark.parametrize("ours", [0, 1])
def test_a_healthy_call_is_timed_whichever_channel_is_ours(listen, ours):
    channels = [conversation((13, say("reply")))]
    channels.insert(ours, asking())
    result = listen(wav(*channels), "--json")
    heard = result.json()
    assert (result.code, heard["far_end"], heard["our_channel"]) == (0, "speech", ours)
    assert heard["greeting_ms"] == about(1.5)
    assert heard["greeting_ended_ms"] == about(1.5 + lasts("greeting"))
    assert heard["reply_ms"] == about(13 - ASKED_AT - lasts("question"))
    assert heard["longest_silence_ms"] == about(1.5)  # our own waiting is not dead air
    assert not (heard["talked_over"] or heard["hung_up_early"] or heard["is_agent"])


def test_the_gap_after_let_me_check_is_dead_air(listen):
    call = wav(conversation((13, say("filler")), (25, say("reply"))), asking())
    result = listen(call)
    assert result.code == 1
    assert "dead air, unless the far end was waiting" in result.out
    heard = hear(
        call, question=QUESTION, transcribe=saying("How can I help?", "Let me check.", "Eight to five.")
    )
    assert heard.longest_silence_ms == heard.sure_silence_ms == about(12 - lasts("filler"))
    assert heard.words == ("How can I help?", "Let me check. Eight to five.")


def test_words_tell_a_stall_from_our_own_silence():
    once = wav(conversation((13, say("filler"))), asking())
    stalled = hear(once, question=QUESTION, transcribe=saying("Hello.", "One moment."))
    assert stalled.sure_silence_ms == about(17 - lasts("filler"))
    answered = hear(once, question=QUESTION, transcribe=saying("Hello.", "Eight to five."))
    assert answered.longest_silence_ms == about(1.5)

    twice = wav(conversation((13, say("reply")), (27, say("filler"))), asking())
    nudged = hear(twice, question=QUESTION, transcribe=saying("Hello.", "At eight.", "Are you still there?"))
    assert nudged.longest_silence_ms == about(1.5)
    assert hear(twice).sure_silence_ms == about(1.5)


def test_a_greeting_with_no_reply_is_a_problem(listen):
    result = listen(wav(conversation(), asking()))
    assert result.code == 1
    assert "never replied" in result.out


def test_talking_over_a_long_greeting_does_not_make_its_end_a_reply():
    heard = hear(wav(timeline(30, (2, say("long-greeting"))), asking()))
    assert heard.talked_over
    assert heard.reply_ms is None
    assert heard.greeting_ended_ms == about(2 + lasts("long-greeting"))


@pytest.mark.parametrize(("seconds", "early"), [(7, True), (13, True), (30, False)])
def test_an_early_hang_up(seconds, early):
    heard = hear(wav(asking(seconds), conversation(seconds=seconds)), question=QUESTION)
    assert (heard.far_end, heard.our_channel, heard.hung_up_early) == ("speech", 0, early)


def test_a_menu_that_we_key_through_is_not_the_greeting():
    far = timeline(20, (0.5, say("menu")), (7, say("greeting")), (15, say("reply")))
    ours = timeline(20, (5, sounds.tone((697, 1209), 0.16)), (12, say("question")))
    heard = hear(wav(ours, far), transcribe=saying("Press one.", "Oak Dental.", "Eight to five."))
    assert (heard.far_end, heard.greeting_ms) == ("speech", about(7 - 5.16))


# Whose channel


@pytest.mark.parametrize("order", [1, -1])
def test_one_voice_beside_a_silent_channel(order):
    assert hear(wav(*[quiet(30), asking()][::order])).far_end == "silence"
    assert hear(wav(*[quiet(8), conversation(seconds=8)][::order])).greeting_ms == about(1.5)
    late = wav(*[quiet(14), timeline(14, (9, say("greeting")))][::order])
    assert hear(late, greeting_only=True).greeting_ms == about(9)


def test_an_agent_that_lets_the_caller_start():
    heard = hear(wav(asking(), timeline(30, (13, say("reply")))))
    assert (heard.our_channel, heard.greeting_ms) == (0, None)
    assert heard.sure_silence_ms == heard.reply_ms == about(3 - lasts("question"))


@pytest.mark.parametrize("delay", [0, 0.11, 0.6])
def test_our_own_echo_is_not_a_reply(delay):
    echo = timeline(30, (delay, asking() / 4))
    assert hear(wav(echo, asking())).far_end == "silence"
    far = conversation((14, say("reply")))
    heard = hear(wav(far + echo, asking() + far / 8))
    assert (heard.our_channel, heard.talked_over) == (1, False)
    assert heard.reply_ms == about(4 - lasts("question"))


def test_the_user_may_name_our_channel(listen):
    early_question = wav(quiet(20), timeline(20, (1, say("question"))))
    assert listen(early_question, "--json", "--our-channel", 1).json()["far_end"] == "silence"
    mono = listen(wav(conversation()), "--our-channel", 1)
    assert (mono.code, "mono" in mono.err) == (2, True)


# What answered, by sound


@pytest.mark.parametrize("line", ["clean", "noisy", "faint"])
def test_sounds_that_are_not_speech(line):
    random = np.random.default_rng(2)
    cases = {name: (ring(12), "ringing") for name, ring in sounds.RINGING.items()}
    cases |= {name: (signal(8), "tone") for name, signal in sounds.TONES.items()}
    cases |= {
        "ringing, then busy": (np.r_[sounds.RINGING["US"](6), sounds.TONES["US busy"](4)], "tone"),
        "music": (sounds.melody(10, random), "music"),
        "bare tune": (
            np.concatenate([sounds.tone((f,), 0.4) for f in [392, 523, 659, 440, 784] * 3]),
            "music",
        ),
        "nothing": (quiet(8), "silence"),
        "a rush of noise": (timeline(8, (2, sounds.noise(4, -25, random))), "silence"),
        "hum": (sounds.tone(range(60, 900, 60), 8, -40), "silence"),
    }
    heard = {name: hear(over_a_line(samples, line)).far_end for name, (samples, _) in cases.items()}
    assert heard == {name: far_end for name, (_, far_end) in cases.items()}


@pytest.mark.parametrize("line", ["clean", "noisy", "faint"])
def test_sounds_around_speech(line):
    music, voice, pause = sounds.melody(8, np.random.default_rng(3)), say("stand-in"), quiet(0.4)
    for parts, far_end, spoke_at in [
        ((sounds.RINGING["UK"](6), voice, pause), "speech", 6),
        ((music, pause, voice, quiet(3)), "speech", 8.4),
        ((sounds.FAILURE, pause, voice, pause), "announcement", 1.3),
        ((pause, voice, pause, sounds.BEEP, quiet(5)), "voicemail", 0.4),
        ((pause, voice, pause, sounds.BEEP, pause, voice), "speech", 0.4),
        ((pause, voice, pause, music), "queue", 0.4),
        ((pause, voice, pause, sounds.RINGING["US"](8)), "queue", 0.4),
    ]:
        heard = hear(over_a_line(np.concatenate(parts), line))
        assert (heard.far_end, heard.greeting_ms) == (far_end, about(spoke_at))


def test_an_agent_may_play_music_while_it_checks():
    music = sounds.melody(12, np.random.default_rng(4))
    assert hear(wav(conversation((13, say("filler")), (16, music)), asking())).far_end == "speech"


def test_a_long_greeting_is_neither_a_song_nor_a_beep():
    backing = sounds.melody(20, np.random.default_rng(6)) / 10
    for line in ("clean", "noisy"):
        assert hear(over_a_line(timeline(20, (1, say("long-greeting"))) + backing, line)).far_end == "speech"


def test_a_voice_in_the_background_does_not_fill_dead_air():
    room = np.resize(say("long-greeting"), 30 * sounds.RATE) / 30
    heard = hear(wav(conversation((20, say("reply"))) + room, asking()))
    assert heard.sure_silence_ms == about(10 - lasts("question"))


# What answered, by words


@pytest.mark.parametrize(
    ("opening", "replies", "expected"),
    [
        ("This call may be recorded. How can I help?", "Please hold while I check.", "speech"),
        ("Please hold while I check.", "", "speech"),
        ("Nobody is available to take your call, but I can take a message.", "", "speech"),
        ("Our office is closed. Where is the leak?", "", "speech"),
        ("You are number two in the queue.", "Oak Dental, how may I help you?", "speech"),
        ("This call may be recorded.", "", None),
        ("Oak Dental, calls answered day and night.", "That time is not available.", None),
        ("Good morning, Oak Dental.", "We're closed on Sunday, so please call again later.", None),
        ("How can I help?", "We are sorry, an application error has occurred.", "announcement"),
        ("The number you have dialled has not been recognised.", "", "announcement"),
        ("For sales, press 1.", "", "announcement"),
        ("This line has been withdrawn.", "", "announcement"),
        ("How can we help? Tell us after the beep.", "", "voicemail"),
        ("", "I can\u2019t get to the phone.", "voicemail"),
        ("Please stay on the line. Did you know that you can book online?", "", "queue"),
    ],
)
def test_what_the_words_say(opening, replies, expected):
    assert phrases.speaker(opening, replies) == expected


def test_a_filler_promises_more_until_the_answer_follows():
    assert phrases.promises_more("Good question. I'll take a look and see what we have.")
    assert not phrases.promises_more("Let me see, we open at eight.")
    assert not phrases.promises_more("One moment. Your slot is at ten.")


def test_only_english_speech_is_transcribed():
    voicemail = wav(say("unavailable"))
    assert hear(voicemail, language="en-GB", transcribe=saying("Leave a message.")).far_end == "voicemail"
    assert hear(voicemail, language="es-MX", transcribe=saying()).words is None
    assert hear(wav(sounds.RINGING["US"](8)), transcribe=saying()).far_end == "ringing"


def test_the_model_tells_recordings_from_the_agent(listen, model):
    kinds = {
        "greeting": "speech",
        "disconnected": "announcement",
        "unavailable": "voicemail",
        "please-hold": "queue",
    }
    for name, kind in kinds.items():
        result = listen(over_a_line(timeline(10, (2, say(name))), "clean"), "--json", words=True)
        heard = result.json()
        assert (heard["far_end"], heard["is_agent"], result.code) == (
            kind,
            kind == "speech",
            kind != "speech",
        )
    # Too early for a probe's question, so only its words show whose it is.
    assert hear(wav(quiet(15), timeline(15, (3, say("question")))), transcribe=model).far_end == "silence"


def test_a_model_that_cannot_be_had(listen, tmp_path):
    pytest.importorskip("onnxruntime", reason="the speech extra is not installed")
    named = listen(wav(say("greeting")), "--model", tmp_path, words=True)
    assert (named.code, "lacks onnx/encoder_model.onnx" in named.err) == (2, True)

    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = ["-c", "from watchdog.cli.main import main; main()", "listen", tmp_path / "call.wav", "--json"]
    run = subprocess.run([sys.executable, *command], env=offline, cwd=ROOT, capture_output=True, text=True)
    assert "Could not download the speech model" in run.stderr
    heard = json.loads(run.stdout)
    assert (heard["far_end"], heard["is_agent"], heard["words"]) == ("speech", False, None)


# Files


@pytest.mark.parametrize(
    ("rate", "subtype", "copies"),
    [(8000, "ALAW", 1), (6000, "PCM_16", 1), (11025, "PCM_U8", 1), (44100, "PCM_24", 2), (96000, "FLOAT", 6)],
)
def test_any_rate_and_encoding(rate, subtype, copies):
    heard = hear(wav(*[conversation(seconds=6)] * copies, rate=rate, subtype=subtype))
    assert (heard.far_end, heard.greeting_ms, heard.our_channel) == ("speech", about(1.5), None)


def with_rate(data, rate):
    return data[:24] + rate.to_bytes(4, "little") + data[28:]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"<Response>Not found</Response>" * 9, "not audio"),
        (lambda: wav(conversation())[:30], "not audio"),
        (lambda: wav(conversation())[:100_000], "cut short"),
        (lambda: wav(quiet(0.05)), "less than 100 ms"),
        (lambda: with_rate(wav(quiet(1)), 1), "sample rate is 1 Hz"),
        (lambda: with_rate(wav(quiet(901), subtype="PCM_U8"), 4000), "longer than 30 minutes"),
        (lambda: wav(*[quiet(1)] * 9), "9 channels"),
        (lambda: wav(quiet(30), conversation(), asking()), "A call has two sides"),
        (lambda: wav(quiet(1) + np.nan, subtype="FLOAT"), "not numbers"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(listen, make, cause):
    result = listen(make(), "--json")
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


def test_a_bad_path_or_language(listen, tmp_path):
    assert "No such file" in cli("listen", tmp_path / "absent.wav").err
    assert cli("listen", tmp_path).code == 2
    assert "not a language code" in listen(wav(quiet(1)), "--language", "English").err


def test_any_mix_of_sounds_and_damage_gives_a_sane_answer_or_a_clear_error():
    random = np.random.default_rng(5)
    stock = [say("filler"), say("greeting"), sounds.BEEP, sounds.FAILURE, sounds.melody(3, random)]
    stock += [sounds.tone((770, 1336), 0.2), sounds.tone((2100,), 2), sounds.TONES["US reorder"](2)]
    judged = 0
    for turn in range(60):
        seconds = random.choice([0.11, 0.5, 3, 9])
        events = [
            (random.uniform(0, seconds), stock[i] * random.uniform(0, 2)) for i in random.integers(8, size=6)
        ]
        data = bytearray(wav(timeline(seconds, *events[:4]), timeline(seconds, *events[4:])))
        if turn % 3 == 0:
            data[random.integers(44)] = random.integers(256)
        try:
            heard = hear(bytes(data), transcribe=(lambda audio: "Let me check.") if turn % 2 else None)
        except RecordingError:
            assert turn % 3 == 0
            continue
        judged += 1
        fields = json.loads(json.dumps(asdict(heard)))
        assert Hearing(**fields).far_end == heard.far_end
        times = [ms for name, ms in fields.items() if name.endswith("_ms") and ms is not None]
        assert all(0 <= ms <= heard.duration_ms for ms in times)
        assert heard.sure_silence_ms <= heard.longest_silence_ms
    assert judged >= 40


# Real recordings


def samples(*kinds):
    return [entry for entry in json.loads((SAMPLES / "manifest.json").read_text()) if entry["kind"] in kinds]


@needs_shared
def test_real_calls_and_music():
    for entry in samples("conversation"):
        heard = hear((SAMPLES / entry["file"]).read_bytes())
        turns = [turn for turn in entry["segments"] if turn["text"] != "[noise]"]
        asked = next(i for i, turn in enumerate(turns) if turn["speaker"] == "caller")
        replied = next(i for i, turn in enumerate(turns) if i > asked and turn["speaker"] == "agent")
        assert (heard.far_end, heard.our_channel, heard.talked_over) == (
            "speech",
            entry["caller_channel"],
            False,
        )
        assert heard.greeting_ms == about(turns[0]["start"])
        assert heard.reply_ms == about(turns[replied]["start"] - turns[replied - 1]["end"])
    assert {hear((SAMPLES / entry["file"]).read_bytes()).far_end for entry in samples("music")} == {"music"}


@needs_shared
def test_real_prompts(model):
    for entry in samples("announcement", "voicemail", "queue"):
        assert hear((SAMPLES / entry["file"]).read_bytes(), transcribe=model).far_end == entry["kind"]
