"""Who or what answered, from its words and from the order of its sounds."""

from dataclasses import dataclass

from watchdog.core.hearing import FarEnd
from watchdog.probe.audio import phrases
from watchdog.probe.audio.spans import Span
from watchdog.probe.audio.timing import Exchange
from watchdog.probe.audio.tones import Signal
from watchdog.probe.audio.track import Track

SOON_MS = 3000

_WORDED = {
    FarEnd.SPEECH: "The far end spoke as an agent does.",
    FarEnd.ANNOUNCEMENT: "The far end's words are those of a recorded announcement or a menu.",
    FarEnd.VOICEMAIL: "The far end's words are those of voicemail.",
    FarEnd.QUEUE: "The far end's words are those of a call queue.",
}


@dataclass(frozen=True)
class Source:
    far_end: FarEnd
    evidence: str
    is_agent: bool = False


def name_source(exchange: Exchange) -> Source:
    if not exchange.far_speech:
        return _without_speech(exchange.far)
    worded = phrases.speaker(*exchange.words) if exchange.words else None
    if worded and worded is not FarEnd.SPEECH:
        return Source(worded, _WORDED[worded])
    if source := _by_sequence(exchange, is_agent=worded is not None):
        return source
    if worded:
        return Source(worded, _WORDED[worded], is_agent=True)
    if exchange.words:
        return Source(FarEnd.SPEECH, "The far end spoke. Its words show neither an agent nor a recording.")
    return Source(FarEnd.SPEECH, "The far end spoke. Sound alone cannot tell an agent from a recording.")


def _without_speech(far: Track) -> Source:
    """What came last says most: ringing that turns into a busy tone is a failed call."""
    signals = [tone for tone in far.tones if tone.signal is not Signal.BEEP]
    if far.music and not (signals and signals[-1].span.start >= far.music[-1].end):
        return Source(FarEnd.MUSIC, "The far end played music, and nobody spoke.")
    if tones := signals or far.tones:
        far_end = FarEnd.RINGING if tones[-1].signal is Signal.RINGING else FarEnd.TONE
        return Source(far_end, f"The far end played {tones[-1].signal}, and nobody spoke.")
    if far.keys:
        return Source(FarEnd.TONE, f"The far end played {Signal.KEY}, and nobody spoke.")
    return Source(FarEnd.SILENCE, "The far end made no sound beyond noise.")


def _by_sequence(exchange: Exchange, *, is_agent: bool) -> Source | None:
    far, speech = exchange.far, exchange.far_speech
    if any(tone.signal is Signal.FAILURE for tone in far.tones):
        return Source(FarEnd.ANNOUNCEMENT, f"The far end played {Signal.FAILURE}, and spoke.")
    if is_agent and (exchange.reply or not exchange.question):
        return None
    answered = exchange.reply_ms is not None and exchange.reply_ms < SOON_MS and not exchange.talked_over
    for tone in far.tones:
        before = [span for span in speech if span.start < tone.span.start]
        after = speech[len(before) :]
        prompted = before and Span(before[-1].end, tone.span.start).ms < SOON_MS
        if not prompted or (exchange.reply and exchange.reply.start < tone.span.start):
            continue
        goes_on = after and Span(tone.span.end, after[0].start).ms < SOON_MS
        # Some lines beep to say that the call is being recorded.
        if tone.signal is Signal.BEEP and not (goes_on or answered):
            return Source(FarEnd.VOICEMAIL, "The far end spoke, beeped and then waited.")
        if tone.signal is Signal.RINGING and not after:
            return Source(FarEnd.QUEUE, "The far end spoke, and then rang with no answer.")
        if tone.signal is not Signal.BEEP and not (after or is_agent):
            return Source(FarEnd.ANNOUNCEMENT, f"The far end spoke, and then played {tone.signal}.")
    if _is_on_hold(exchange) and not answered:
        return Source(FarEnd.QUEUE, "The far end spoke, and left the call on hold with music.")
    return None


def _is_on_hold(exchange: Exchange) -> bool:
    """Music that no conversation came before, and that did not give way to one."""
    music = exchange.far.music
    if not music or (exchange.reply and exchange.reply.start < music[0].start):
        return False
    first, last = exchange.far_speech[0], exchange.far_speech[-1]
    ends_in_a_notice = first.start < music[0].start and Span(last.end, exchange.length).ms < 1000
    return music[-1].end > last.end or (ends_in_a_notice and Span(music[-1].end, last.start).ms < SOON_MS)
