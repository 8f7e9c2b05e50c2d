"""Settings that a test assigns directly on the sandbox."""

from collections.abc import Callable

from watchdog.sandbox.server import Request

QUIRKS = {
    "url-detaches-trunk": "Posting a non-empty `VoiceUrl` detaches the trunk, so a later DELETE gives 404.",
    "attach-blanks-urls": "Attaching a trunk clears the number's voice and fallback URLs.",
    "detach-blanks-urls": "Detaching a trunk clears the number's voice and fallback URLs.",
}


class Controls:
    def __init__(self) -> None:
        self.balance: float = 100
        self.agent_names: dict[str, str] = {}  # by id, where it is not the stock one
        self.quirks: set[str] = set()
        self.filters_by_day = False  # Twilio describes its call log's time filters as dates
        self.ours_first = False  # in a two-channel recording
        self.calls_per_second: float | None = None  # Twilio's own default is 1
        self.slow_calendar_seconds: float = 3  # of real time
        # Around each write to a number, app or trunk. Either may raise a Refusal.
        self.before_write: Callable[[Request], None] | None = None
        self.on_write: Callable[[Request], None] | None = None
