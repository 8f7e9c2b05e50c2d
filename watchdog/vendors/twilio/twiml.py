"""What our end of a probe says and waits for, as TwiML. The SDK's builder escapes all text."""

from datetime import timedelta
from math import ceil

from twilio.twiml.voice_response import VoiceResponse

from watchdog.vendors.twilio.forms import read_form

END_OF_SPEECH_SECONDS = 2


def scripted(question: str, language: str, *, before: timedelta, after: timedelta) -> str:
    """Wait, ask, wait: needs no URL of ours, and hears nothing."""
    script = VoiceResponse()
    script.pause(length=ceil(before.total_seconds()))
    script.say(question, language=language)
    script.pause(length=ceil(after.total_seconds()))
    script.hangup()
    return str(script)


def stay_silent(length: timedelta) -> str:
    script = VoiceResponse()
    script.pause(length=ceil(length.total_seconds()))
    script.hangup()
    return str(script)


def listen(action: str, language: str, *, patience: timedelta, say_first: str | None = None) -> str:
    """Post the next thing that is said, or the lack of it, to `action`."""
    script = VoiceResponse()
    if say_first:  # before the Gather, where the other side's speech cannot cut it off
        script.say(say_first, language=language)
    script.gather(
        input="speech",
        action=action,
        language=language,
        timeout=ceil(patience.total_seconds()),
        speech_timeout=str(END_OF_SPEECH_SECONDS),
        action_on_empty_result=True,
    )
    return str(script)


def hang_up() -> str:
    script = VoiceResponse()
    script.hangup()
    return str(script)


def read_heard(body: bytes) -> tuple[str | None, str]:
    """The call's id and what was said, from the post to a Gather's action."""
    form = read_form(body)
    return form.get("CallSid"), form.get("SpeechResult", "").strip()
