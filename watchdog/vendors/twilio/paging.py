"""What a person on call hears when we ring them, as TwiML. The SDK's builder escapes all text."""

from twilio.twiml.voice_response import VoiceResponse

from watchdog.vendors.twilio.forms import read_form

KEY = "1"
LONGEST_TWIML = 4000  # Twilio refuses to place a call with more


def read_out(page: str, action: str | None) -> str:
    """Twice, for somebody who has just woken up. With an `action`, a key press goes there."""
    while len((script := _read_out(page, action)).encode()) > LONGEST_TWIML and page:
        page = page[: len(page) * 9 // 10]
    return script


def _read_out(page: str, action: str | None) -> str:
    script = VoiceResponse()
    for _ in range(2):
        words = f"This is the voice watchdog. {page}"
        if action:
            asking = script.gather(input="dtmf", num_digits=1, timeout=6, action=action)
            asking.say(f"{words} Press {KEY} to acknowledge.")
        else:
            script.say(words)
    script.hangup()
    return str(script)


def was_acknowledged(body: bytes) -> bool:
    return read_form(body).get("Digits") == KEY


def answer(*, acknowledged: bool, action: str) -> str:
    script = VoiceResponse()
    if acknowledged:
        script.say("Thank you. You have it, and the others will be told.")
    else:
        script.gather(input="dtmf", num_digits=1, timeout=6, action=action).say(
            f"Press {KEY} to acknowledge."
        )
    script.hangup()
    return str(script)
