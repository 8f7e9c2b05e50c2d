"""`watchdog listen`."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from watchdog.cli.output import Exit, JsonFlag, print_json
from watchdog.core.errors import UserError
from watchdog.core.hearing import FarEnd, Hearing

DEAD_AIR_MS = 8000


def listen(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.wav", help="A call, best with a channel for each side.")
    ],
    our_channel: Annotated[
        int | None,
        typer.Option(
            min=0, max=1, help="The caller's channel: 0 is left, 1 is right. Worked out if omitted."
        ),
    ] = None,
    language: Annotated[
        str, typer.Option(help="What the line speaks. Only English is transcribed.")
    ] = "en-US",
    words: Annotated[
        bool, typer.Option(help="Transcribe, if the speech extra is installed. First use downloads 251 MB.")
    ] = True,
    model: Annotated[Path | None, typer.Option(help="A folder that holds the speech model.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say who or what answered in a recording, and how long the caller waited."""
    from watchdog.probe.audio.listen import hear
    from watchdog.probe.audio.transcriber import SpeechModelError, transcriber

    if not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", language):
        raise UserError(f"{language!r} is not a language code.", fix="Write it like en-US, es-MX or fr.")
    transcribe = transcriber(model) if words else None
    if model and words and not transcribe:
        raise UserError(
            "--model needs the speech extra.", fix="In the project's folder: pip install '.[speech]'"
        )
    judge = partial(hear, _read(file), our_channel=our_channel, language=language)
    try:
        hearing = judge(transcribe=transcribe)
    except SpeechModelError as error:
        if model:
            raise
        print(f"{error}\nJudging by sound alone.", file=sys.stderr)
        hearing = judge()
    problems = _problems(hearing)
    if as_json:
        print_json(hearing)
    else:
        _show(hearing, problems)
    raise typer.Exit(Exit.PROBLEM if problems or hearing.far_end is not FarEnd.SPEECH else Exit.FINE)


def _read(file: Path) -> bytes:
    from watchdog.probe.audio.decode import LARGEST_MB

    try:
        with file.open("rb") as stream:
            return stream.read(LARGEST_MB * 2**20 + 1)
    except OSError as error:
        raise UserError(f"Could not read {file}.", cause=f"{error.strerror}.") from error


def _problems(hearing: Hearing) -> list[str]:
    if hearing.far_end is not FarEnd.SPEECH:
        return []
    problems = []
    if hearing.hung_up_early:
        problems.append("The call ended before the far end replied.")
    elif hearing.question_ended_ms is not None and hearing.reply_ms is None:
        problems.append("The far end never replied.")
    if hearing.longest_silence_ms >= DEAD_AIR_MS:
        unsure = hearing.sure_silence_ms < DEAD_AIR_MS
        doubt = ", unless the far end was waiting for the caller" if unsure else ""
        problems.append(f"There was {hearing.longest_silence_ms / 1000:.1f} s of dead air{doubt}.")
    return problems


def _show(hearing: Hearing, problems: list[str]) -> None:
    print(f"{hearing.far_end}: {hearing.evidence}")
    waits = {
        "greeting": hearing.greeting_ms,
        "reply": hearing.reply_ms,
        "longest silence": hearing.longest_silence_ms,
    }
    rows = {name: f"{ms / 1000:.1f} s" for name, ms in waits.items() if ms is not None}
    rows["our channel"] = {None: "none: both sides share one", 0: "0 (left)", 1: "1 (right)"}[
        hearing.our_channel
    ]
    rows |= {
        name: text
        for name, text in zip(("first said", "then said"), hearing.words or (), strict=False)
        if text
    }
    for name, value in rows.items():
        print(f"  {name:<16} {value}")
    if hearing.talked_over:
        print("The caller talked over the greeting, so the reply may not be typical.")
    for problem in problems:
        print(problem)
