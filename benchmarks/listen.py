"""How well and how quickly `watchdog listen` judges recordings. docs/listen.md has the method.

python benchmarks/listen.py corpus ../shared/samples/audio
python benchmarks/listen.py speak FOLDER PIPER VOICE.onnx...
python benchmarks/listen.py calls FOLDER MUSIC...
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soundfile
import typer

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests import listen_sounds as sounds
from watchdog.probe.audio.decode import decode
from watchdog.probe.audio.listen import hear
from watchdog.probe.audio.spans import FRAME_MS
from watchdog.probe.audio.track import read_tracks
from watchdog.probe.audio.transcriber import transcriber

app = typer.Typer(help=__doc__, add_completion=False)
RECORDED = ("announcement", "voicemail", "queue")
SCRIPTS = Path(__file__).with_name("listen_scripts.txt")
CLOSE_MS = 250
# The far end's gain and the line's noise, in dB, and how much of each side leaks into the other.
LINES = {"clean": (0, None, 0), "noisy": (0, -35, 0), "faint": (-24, -65, 0), "echo": (0, -55, 0.2)}


@app.command()
def corpus(folder: Path) -> None:
    """Onsets, sides, kinds and speed on real recordings, listed in the folder's manifest.json."""
    errors, sides, kinds = [], [], Counter[bool]()
    manifest = json.loads((folder / "manifest.json").read_text())
    _time_a_minute(folder / manifest[0]["file"])  # first, since a child inherits our peak memory
    for entry in manifest:
        data = (folder / entry["file"]).read_bytes()
        hearing = hear(data, transcribe=transcriber())
        kinds[hearing.far_end == entry["kind"].replace("conversation", "speech")] += 1
        if entry["kind"] == "conversation":
            sides.append(hear(data).our_channel == entry["caller_channel"])
            tracks = read_tracks(decode(data))
            for turn in (turn for turn in entry["segments"] if turn["text"] != "[noise]"):
                found = tracks[entry[f"{turn['speaker']}_channel"]].speech
                errors.append(min(abs(span.start * FRAME_MS - turn["start"] * 1000) for span in found))
    close = sum(error <= CLOSE_MS for error in errors)
    print(f"onsets within {CLOSE_MS} ms: {close} of {len(errors)}")
    print(f"onset error: median {np.median(errors):.0f} ms, worst {max(errors):.0f} ms")
    print(f"our channel: {sum(sides)} of {len(sides)}; kind: {kinds[True]} of {kinds.total()}")


def _time_a_minute(file: Path) -> None:
    call = soundfile.read(file)[0]
    with tempfile.TemporaryDirectory() as scratch:
        minute = Path(scratch, "minute.wav")
        minute.write_bytes(sounds.wav(*np.resize(call, (60 * sounds.RATE, 2)).T))
        for option in ("--no-words", "--words"):
            command = [sys.executable, "-c", "from watchdog.cli.main import main; main()", "listen", minute]
            runs = [_timed([*command, option]) for _ in range(3)]
            wall, cpu, peak = np.median(runs, axis=0)
            print(f"a minute, {option}: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB")


def _timed(command: list[str | Path]) -> tuple[float, float, float]:
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode > 1:
        sys.exit("The command failed.")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - began, cpu, after.ru_maxrss / 1024


@app.command()
def speak(
    folder: Path,
    piper: Path,
    voices: list[Path],
    scripts: Path = SCRIPTS,
) -> None:
    """Have Piper say the scripts, the voices taking turns, into one subfolder for each kind."""
    for kind, text in re.findall(r"^\[(\w+)\]\n([^[]*)", scripts.read_text(), re.MULTILINE):
        for turn, voice in enumerate(voices):
            if lines := text.strip().splitlines()[turn :: len(voices)]:
                command = [
                    piper,
                    "--model",
                    voice,
                    "--output-dir",
                    folder / kind,
                    "--sentence-silence",
                    "0.3",
                ]
                subprocess.run(command, input="\n".join(lines), text=True, check=True, capture_output=True)


@dataclass
class Case:
    group: str
    name: str
    far: np.ndarray
    far_end: str
    question_at: float | None = None
    needs_words: bool = False
    expected: dict[str, float] = field(default_factory=dict)  # times in ms, or flags


@app.command()
def calls(folder: Path, music: list[Path], seed: int = 1, misses: bool = False, words: bool = True) -> None:
    """Build probes from the spoken clips and the music, and judge each over four kinds of line."""
    random = np.random.default_rng(seed)
    clips = {kind.name: [sounds.clip(path) for path in sorted(kind.iterdir())] for kind in folder.iterdir()}
    question = clips["question"][0]
    right, total, taken = Counter[tuple[str, str]](), Counter[tuple[str, str]](), Counter[str]()
    by_sound = []
    for case in _cases(clips, music, random, len(question) / sounds.RATE):
        if case.needs_words and not words:
            continue
        for line in LINES:
            ours = int(random.integers(2))
            data = _record(case, question, line, ours, random)
            began = time.process_time()
            hearing = hear(data, transcribe=transcriber() if case.needs_words else None)
            if not case.needs_words:
                by_sound.append(time.process_time() - began)
            wrong = [
                key for key, value in case.expected.items() if not _is_close(getattr(hearing, key), value)
            ]
            wrong += ["far_end"] * (hearing.far_end != case.far_end)
            wrong += ["our_channel"] * (hearing.our_channel != ours and case.question_at is not None)
            total[case.group, line] += 1
            right[case.group, line] += not wrong
            if case.far_end != "speech":
                taken["in all"] += 1
                taken["called speech"] += hearing.far_end == "speech"
                taken["called the agent"] += hearing.is_agent
            if wrong and misses:
                print(
                    case.name,
                    line,
                    {key: (getattr(hearing, key), case.expected.get(key)) for key in wrong},
                    hearing.words,
                )
    print(f"| Case | {' | '.join(LINES)} |\n|---{'|---' * len(LINES)}|")
    for group in dict.fromkeys(group for group, _ in total):
        print(f"| {group} | {' | '.join(f'{right[group, line]}/{total[group, line]}' for line in LINES)} |")
    print(f"Not an agent: {dict(taken)}. Median CPU by sound alone: {np.median(by_sound) * 1000:.0f} ms.")


def _is_close(found: float | None, expected: float) -> bool:
    return found is not None and abs(found - expected) <= (0 if isinstance(expected, bool) else CLOSE_MS)


def _record(case: Case, question: np.ndarray, line: str, ours: int, random: np.random.Generator) -> bytes:
    gain, hiss, leak = LINES[line]
    seconds = len(case.far) / sounds.RATE
    near = sounds.timeline(seconds, *([(case.question_at, question)] if case.question_at else []))
    far = sounds.timeline(
        seconds, (0, case.far * 10 ** (gain / 20)), (random.uniform(0.05, 0.5), near * leak)
    )
    if hiss:
        far += sounds.noise(seconds, hiss, random, slope=random.integers(3))
    near += case.far * leak / 4
    return sounds.wav(*((far, near) if ours else (near, far)), subtype="ULAW")


def _cases(
    clips: dict[str, list[np.ndarray]], music: list[Path], random: np.random.Generator, asking: float
) -> Iterator[Case]:
    def pick(kind: str) -> np.ndarray:
        return clips[kind][random.integers(len(clips[kind]))]

    def in_turn(*parts: np.ndarray | float) -> np.ndarray:
        return np.concatenate(
            [part if isinstance(part, np.ndarray) else sounds.quiet(part) for part in parts]
        )

    def seconds(*parts: np.ndarray | float) -> float:
        return len(in_turn(*parts)) / sounds.RATE

    for number, greeting in enumerate(clips["agent"]):
        name = f"agent {number}"
        wait, delay, stall = random.uniform(0.3, 4), random.uniform(0.5, 3), random.uniform(5, 12)
        asked = max(10, seconds(wait, greeting, 1.0))
        opening = in_turn(wait, greeting, asked + asking - seconds(wait, greeting))
        times = {
            "greeting_ms": wait * 1000,
            "reply_ms": delay * 1000,
            "talked_over": False,
            "hung_up_early": False,
        }
        stalled = in_turn(opening, delay, pick("filler"), stall, pick("reply"), 4.0)
        dead_air = times | {"longest_silence_ms": stall * 1000}
        yield Case("Greeting, reply and dead air", name, stalled, "speech", asked, expected=dead_air)
        yield Case(
            "Greeting only",
            name,
            in_turn(wait, greeting, 2.0),
            "speech",
            expected={"greeting_ms": wait * 1000},
        )
        yield Case("Mute agent", name, sounds.quiet(30), "silence", asked)
        yield Case(
            "Early hang-up", name, in_turn(opening, 1.0), "speech", asked, expected={"hung_up_early": True}
        )
        late = in_turn(10.5 - seconds(greeting) / 2, greeting, 4.0, pick("reply"), 6.0)
        yield Case("Talked over", name, late, "speech", 10, expected={"talked_over": True})
        nudged = in_turn(opening, delay, pick("filler"), stall, pick("reply"), 14.0, pick("nudge"), 2.0)
        sure = dead_air | {"sure_silence_ms": stall * 1000}
        yield Case("Agent, by its words", name, nudged, "speech", asked, True, sure)
    for name, ring in sounds.RINGING.items():
        yield Case("Ringing", name, ring(20), "ringing", 10)
        answered = in_turn(ring(7), 0.5, pick("agent"), 2.0)
        yield Case("Ringing, then the agent", name, answered, "speech", expected={"greeting_ms": 7500})
    for name, signal in sounds.TONES.items():
        yield Case("Carrier tones", name, signal(15), "tone", 10)
    for path in music:
        tune = sounds.clip(path, -22)
        excerpt = np.resize(tune[len(tune) // 3 :], 20 * sounds.RATE)
        yield Case("Music", path.name, excerpt, "music", 10)
        yield Case("A prompt, then music", path.name, in_turn(1.0, pick("queue"), 0.5, excerpt), "queue", 14)
    for number, prompt in enumerate(clips["announcement"]):
        failed = in_turn(0.5, sounds.FAILURE, 0.1, prompt, 2.0)
        yield Case("Failure tones, then a prompt", f"announcement {number}", failed, "announcement")
    for number, prompt in enumerate(clips["voicemail"]):
        beeped = in_turn(1.0, prompt, 0.6, sounds.BEEP, 18.0)
        yield Case("A prompt, then a beep", f"voicemail {number}", beeped, "voicemail", 14)
    for kind in RECORDED:
        for number, prompt in enumerate(clips[kind]):
            yield Case(
                f"{kind.title()}, by words alone",
                f"{kind} {number}",
                in_turn(1.0, prompt, 2.0),
                kind,
                None,
                True,
            )


if __name__ == "__main__":
    app()
