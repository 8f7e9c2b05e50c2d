"""Judge a recording."""

from collections.abc import Callable

from watchdog.core.errors import UserError
from watchdog.core.hearing import Hearing
from watchdog.probe.audio.decode import decode
from watchdog.probe.audio.sides import Script, find_ours
from watchdog.probe.audio.source import name_source
from watchdog.probe.audio.spans import FRAME_MS, Floats, Span
from watchdog.probe.audio.timing import Exchange
from watchdog.probe.audio.track import read_tracks
from watchdog.probe.audio.words import Words


def hear(
    recording: bytes,
    *,
    question: str | None = None,
    greeting_only: bool = False,
    our_channel: int | None = None,
    language: str = "en-US",
    transcribe: Callable[[Floats], str] | None = None,
) -> Hearing:
    """What the far end did. Say what is known of our own side: the question, or that we said nothing.

    Raises RecordingError for bytes that cannot be judged, and whatever `transcribe` raises.
    `transcribe` knows only English, so it is not used for another language, nor when nobody speaks.
    """
    tracks = read_tracks(decode(recording))
    words = Words(transcribe if language.lower().replace("_", "-").partition("-")[0] == "en" else None)
    if len(tracks) == 1:
        if our_channel is not None:
            raise UserError("No channel is ours alone: the recording is mono, or its channels are the same.")
        far, ours = tracks[0], None
    else:
        if our_channel is None:
            our_channel = find_ours(tracks, Script(question, greeting_only), words)
        far, ours = tracks[1 - our_channel], tracks[our_channel]
    exchange = Exchange(far, ours, words.of(far))
    source = name_source(exchange)
    greeting, asked = exchange.greeting, exchange.question
    longest, sure = exchange.silences()
    return Hearing(
        far_end=source.far_end,
        evidence=source.evidence,
        is_agent=source.is_agent,
        duration_ms=len(far.spectrum) * FRAME_MS,
        our_channel=our_channel,
        greeting_ms=Span(exchange.began, greeting.start).ms if greeting else None,
        greeting_ended_ms=Span(exchange.began, greeting.end).ms if greeting else None,
        question_ended_ms=asked.end * FRAME_MS if asked else None,
        reply_ms=exchange.reply_ms,
        longest_silence_ms=longest,
        sure_silence_ms=sure,
        final_silence_ms=exchange.final_silence_ms,
        talked_over=exchange.talked_over,
        hung_up_early=exchange.hung_up_early(meant_to_ask=bool(question) and not greeting_only),
        words=exchange.words,
    )
