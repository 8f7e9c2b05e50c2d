"""The named faults, and which of them are in force."""

from collections.abc import Callable, Hashable

from watchdog.sandbox.api import Api, Refusal
from watchdog.sandbox.server import Request

FAULTS = {
    "broken-forwarding": "The public number rings out; the agent's own number still works.",
    "forwarding-to-voicemail": "A carrier's voicemail answers the public number.",
    "rewritten-caller-id": "Forwarding shows the public number as the caller.",
    "trunk-refused": "Twilio logs a failed inbound call, and the platform never sees it.",
    "mute-agent": "The agent answers and says nothing.",
    "no-reply": "The agent greets the caller, then says nothing more.",
    "one-way-audio": "The transcript is normal, but the caller hears nothing.",
    "wrong-reply": "The agent's reply does not answer the question.",
    "long-greeting": "The greeting lasts about 14 seconds, and speech over it is lost.",
    "tool-down": "The booking tool fails for callers who give a name.",
    "transfer-lost": "The platform reports a transfer, but Twilio has no onward leg.",
    "no-webhook": "The platform sends no post-call events.",
    "unpaid": "Calls end at once, with the platform's billing reason.",
    "stream-fails": "The platform takes the call and the audio then fails, so no fallback runs.",
    "unbound-number": "The platform has no agent for the number and refuses the call, so no fallback runs.",
    "platform-down": "The platform's webhook, SIP host and API all fail, so fallbacks run.",
    "platform-api-down": "The platform's API answers 503.",
    "platform-throttled": "The platform's API answers 429, with Retry-After.",
    "twilio-api-down": "Twilio's API answers 503.",
    "twilio-bad-credentials": "Twilio's API answers 401, code 20003.",
    "twilio-trial": "The Twilio account is a trial, and refuses to place calls.",
    "twilio-suspended": "The Twilio account is suspended: it can be read, but takes and places no calls.",
    "twilio-create-lost": "Twilio places the call, but answers 500.",
    "twilio-outbound-blocked": "Twilio refuses to place calls, code 21216.",
    "inbox-down": "The inbox for pages answers 503.",
    "crm-down": "The CRM answers 503.",
    "crm-inactive": "The CRM answers 404, as n8n does when a webhook is not registered.",
    "crm-swallows": "The CRM answers 200 and records nothing.",
}


class Faults:
    """A fault is set for one line or, under None, for all. A line's own setting wins."""

    def __init__(self) -> None:
        self._settings: dict[str, dict[Hashable, bool]] = {name: {} for name in FAULTS}

    def switch(self, name: str, line: Hashable = None, *, on: bool) -> None:
        if name not in FAULTS:
            raise ValueError(f"There is no fault named {name!r}. Use one of: {', '.join(FAULTS)}.")
        if line is None:
            self._settings[name].clear()
        self._settings[name][line] = on

    def on(self, name: str, line: Hashable = None) -> bool:
        settings = self._settings[name]
        return settings.get(line, settings.get(None, False))

    def of(self, line: Hashable) -> frozenset[str]:
        return frozenset(name for name in FAULTS if self.on(name, line))

    def anywhere(self, name: str, among: Callable[[Hashable], bool] = lambda line: True) -> bool:
        """For faults of a whole account, which one line cannot have alone."""
        return any(on and (line is None or among(line)) for line, on in self._settings[name].items())


class FaultsApi(Api):
    def __init__(self, faults: Faults) -> None:
        self._faults = faults

    def routes(self) -> dict[str, Callable[..., object]]:
        return {"GET /sandbox/faults": self._list, "(?:PUT|DELETE) /sandbox/faults/([^/]+)": self._switch}

    def _list(self, request: Request) -> object:
        return {name: {"on": self._faults.anywhere(name), "means": text} for name, text in FAULTS.items()}

    def _switch(self, request: Request, name: str) -> object:
        try:
            self._faults.switch(name, on=request.method == "PUT")
        except ValueError as error:
            raise Refusal(404, str(error)) from error
        return {"on": [fault for fault in FAULTS if self._faults.anywhere(fault)]}
