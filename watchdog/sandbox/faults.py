"""The named faults, and which of them are in force."""

from collections.abc import Callable, Hashable, Iterable
from random import Random

from watchdog.sandbox.api import Api, Refusal
from watchdog.sandbox.server import Request

FAULTS_BY_LAYER = {
    "carrier": {
        "broken-forwarding": "The public number rings out; the agent's own number still works.",
        "forwarding-to-voicemail": "A carrier's voicemail answers the public number.",
        "forwarding-to-queue": "A queue answers the public number, asks the caller to hold, and plays music.",
        "number-disconnected": "Three rising tones, then an announcement that the number is not in service.",
        "number-unreachable": "A call to the public number fails without being answered.",
        "number-busy": "The public number is busy.",
        "ringing-after-answer": "The public number is answered, and the caller hears it go on ringing.",
        "carrier-silence": "The public number is answered, and nothing is heard.",
        "rewritten-caller-id": "Forwarding shows the public number as the caller.",
    },
    "telephony": {
        "trunk-refused": "Twilio logs a failed inbound call, and the platform never sees it.",
        "sip-503": "The platform's SIP host answers 503 at once: alert 32011, then disaster recovery.",
        "webhook-fails": "Twilio cannot fetch the agent's voice URL: alert 11200, then the fallback.",
        "stream-fails": "The platform takes the call and the audio then fails, so no fallback runs.",
        "one-way-audio": "The transcript is normal, but the caller hears nothing.",
        "twilio-suspended": "The Twilio account is suspended: it can be read, but takes and places no calls.",
    },
    "platform": {
        "unpaid": "Calls end at once, with the platform's billing reason.",
        "at-capacity": "The platform is at its concurrency limit. Retell leaves the call ringing.",
        "unbound-number": "The platform has no agent for the number and refuses the call; no fallback runs.",
        "platform-down": "The platform's webhook, SIP host and API all fail, so fallbacks run.",
        "call-dropped": "The platform fails 9 seconds into the call, and says so.",
        "agent-hangs-up": "The agent ends the call after its greeting, with a normal end reason.",
        "no-webhook": "The platform sends no post-call events.",
    },
    "models": {
        "mute-agent": "The agent answers and says nothing.",
        "no-reply": "The agent greets the caller, then says nothing more.",
        "wrong-reply": "The agent's reply does not answer the question.",
        "long-greeting": "The greeting lasts about 14 seconds, and speech over it is lost.",
        "llm-error": "The model fails at the caller's first words, and the call ends.",
        "transcriber-error": "Speech-to-text fails at the caller's first words, and the call ends.",
        "voice-error": "The voice fails and the call ends. Retell carries on, unheard, and reports no error.",
        "slow-model": "Each reply takes about 6 seconds to begin.",
        "stall-after-tool": "A tool answers quickly, yet 12 seconds of silence follow the agent's filler.",
    },
    "tools": {
        "tool-down": "The booking tool fails for callers who give a name.",
        "tool-404": "Every tool answers 404, as n8n does when a webhook is not registered.",
        "tool-503": "Every tool answers 503.",
        "tool-timeout": "Every tool runs into the line's `agent_timeout_ms`.",
        "tool-slow": "Every tool takes 25 seconds, whatever its timeout. Customers give up in the silence.",
        "tool-soft-failure": "Every tool answers 200, with a body that says it failed.",
        "tool-retried": "Every tool answers 503, then works when the agent tries again.",
        "tool-skipped": "The agent answers, and confirms a booking, without calling its tool.",
        "tool-twice": "Every tool runs twice with the same arguments, and works both times.",
        "calendar-down": "The calendar answers 503.",
        "calendar-404": "The calendar answers 404, as n8n does when a webhook is not registered.",
        "calendar-token-expired": "The calendar answers 401 to the right token.",
        "calendar-slow": "The calendar answers after `slow_calendar_seconds` (3) of real time.",
        "calendar-wrong-content": "The calendar answers 200 with a sign-in page.",
        "crm-down": "The CRM answers 503.",
        "crm-inactive": "The CRM answers 404, as n8n does when a webhook is not registered.",
        "crm-swallows": "The CRM answers 200 and records nothing.",
    },
    "fallback": {
        "transfer-lost": "The platform reports a transfer, but Twilio has no onward leg.",
        "transfer-unanswered": "The platform reports a transfer, and its onward leg rings out.",
        "warm-transfer-fails": "A transfer rings out while the agent waits, and the platform says so.",
        "staff-away": "Every phone that a `Dial` rings for the line's callers rings out.",
        "fallback-url-fails": "Twilio cannot fetch the fallback or disaster recovery URL: alert 11200.",
    },
    "watchdog": {
        "platform-api-down": "The platform's API answers 503.",
        "platform-throttled": "The platform's API answers 429, with Retry-After.",
        "twilio-api-down": "Twilio's API answers 503.",
        "twilio-alerts-down": "Twilio's list of alerts answers 503.",
        "twilio-bad-credentials": "Twilio's API answers 401, code 20003.",
        "twilio-trial": "The Twilio account is a trial, and refuses to place calls.",
        "twilio-create-lost": "Twilio places the call, but answers 500.",
        "twilio-outbound-blocked": "Twilio refuses to place calls, code 21216.",
        "recording-late": "A call's recording stays `processing` for five minutes.",
        "recording-absent": "A call's recording ends as `absent`, with no audio.",
        "recording-unfetchable": "A request for a recording's audio answers 503.",
        "recording-undeletable": "A request to delete a recording answers 503.",
        "status-page-down": "The status pages answer 503.",
        "inbox-down": "The inbox for pages answers 503.",
    },
}
FAULTS = {name: meaning for faults in FAULTS_BY_LAYER.values() for name, meaning in faults.items()}


class Faults:
    """A fault is set for one line or, under None, for all. A line's own setting wins.

    A setting is the share of calls or requests that the fault strikes, so each question draws afresh.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._shares: dict[str, dict[Hashable, float]] = {}
        self._chances: dict[str, Random] = {}  # one each, so that polling cannot change which calls fail

    def switch(self, name: str, line: Hashable = None, *, share: float) -> None:
        check_names([name])
        if not 0 <= share <= 1:
            raise ValueError(f"A fault's share is from 0 to 1, not {share}.")
        if line is None:
            self._shares[name] = {}
        self._shares.setdefault(name, {})[line] = share

    def on(self, name: str, line: Hashable = None) -> bool:
        return self._draw(f"{name} for a line", self.share(name, line))

    def of(self, line: Hashable) -> frozenset[str]:
        return frozenset(name for name in self._shares if self.on(name, line))

    def anywhere(self, name: str, among: Callable[[Hashable], bool] = lambda line: True) -> bool:
        """For faults of a whole account, which one line cannot have alone."""
        shares = self._shares.get(name, {}).items()
        return self._draw(
            name, max((share for line, share in shares if line is None or among(line)), default=0)
        )

    def share(self, name: str, line: Hashable = None) -> float:
        shares = self._shares.get(name, {})
        return shares.get(line, shares.get(None, 0))

    def in_force(self) -> list[str]:
        return [name for name in FAULTS if any(self._shares.get(name, {}).values())]

    def _draw(self, stream: str, share: float) -> bool:
        if share in (0, 1):
            return bool(share)
        if stream not in self._chances:
            self._chances[stream] = Random(f"{self._seed} {stream}")
        return self._chances[stream].random() < share


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in FAULTS:
            raise ValueError(f"There is no fault named {name!r}. Use one of: {', '.join(FAULTS)}.")


class FaultsApi(Api):
    def __init__(self, faults: Faults) -> None:
        self._faults = faults

    def routes(self) -> dict[str, Callable[..., object]]:
        return {"GET /sandbox/faults": self._list, "(?:PUT|DELETE) /sandbox/faults/([^/]+)": self._switch}

    def _list(self, request: Request) -> object:
        in_force = self._faults.in_force()
        return {name: {"on": name in in_force, "means": text} for name, text in FAULTS.items()}

    def _switch(self, request: Request, name: str) -> object:
        try:
            share = float(request.params.get("share", 1)) if request.method == "PUT" else 0
            self._faults.switch(name, share=share)
        except ValueError as error:
            raise Refusal(400 if name in FAULTS else 404, str(error)) from error
        return {"on": self._faults.in_force()}
