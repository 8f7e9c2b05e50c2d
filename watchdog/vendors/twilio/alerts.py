"""What the errors in Twilio's Monitor say of a call that did not reach its agent."""

from collections.abc import Iterable
from typing import Any

from watchdog.core.layer import Layer
from watchdog.core.observation import Cause
from watchdog.core.probe import Alert
from watchdog.core.route import host_of
from watchdog.vendors.hosts import platform_at

# The most telling first. An alert's own text is never quoted: it may hold a URL's secrets.
_MEANINGS = {
    "the account is not active": ("10001", "10003", "20005"),
    "the audio stream failed": ("31920", "31921"),
    "the voice URL failed": ("11200", "11205", "11210", "11220", "11235", "11236", "11237"),
    "the voice URL did not answer with TwiML": ("12100", "12300"),
    "the trunk's SIP host refused the call or did not answer": ("32011",),
}
_SUSPENDED, _STREAM, *_ = _MEANINGS


def read_alerts(alerts: Iterable[Any]) -> Alert | None:
    urls = {str(alert.error_code): str(alert.request_url or "") for alert in alerts}
    known = ((meaning, code) for meaning, codes in _MEANINGS.items() for code in codes if code in urls)
    if (found := next(known, None)) is None:
        return None
    meaning, code = found
    words = f"error {code}: {meaning}"
    if meaning == _SUSPENDED:
        return Alert(words, Layer.TELEPHONY, Cause.ACCOUNT_SUSPENDED)
    # A trunk's alert cannot tell a wrong setting from a platform that is down.
    is_the_platforms = meaning == _STREAM or (
        urls[code].startswith("http") and platform_at(host_of(urls[code]))
    )
    return Alert(words, Layer.PLATFORM if is_the_platforms else Layer.TELEPHONY)
