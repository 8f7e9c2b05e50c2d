"""The state that the pretend vendors share."""

from random import Random

from watchdog.core.clock import Clock
from watchdog.sandbox.account import Account
from watchdog.sandbox.calls import Alert, Leg, Line, Recording
from watchdog.sandbox.controls import Controls
from watchdog.sandbox.faults import Faults
from watchdog.sandbox.log import Log
from watchdog.sandbox.phones import Phone
from watchdog.sandbox.timeline import Timeline


class World:
    def __init__(self, clock: Clock, seed: int, controls: Controls) -> None:
        self.controls = controls
        self.timeline = Timeline(clock)
        self.faults = Faults(seed)
        self.lines: dict[str, Line] = {}  # by each of their numbers
        self.phones: dict[str, Phone | None] = {}  # None rings out
        self.rung: list[str] = []
        self.legs: Log[Leg] = Log()
        self.recordings: Log[Recording] = Log()
        self.alerts: Log[Alert] = Log()

        self.random = Random(seed)
        self.account_sid = self.new_id("AC")
        self.account = Account(self.account_sid, self.lines, self.new_id)
        self.auth_token = self.new_id("")
        self.api_key, self.webhook_secret = self.new_id("key_"), self.new_id("wsec_")
        self.calendar_token = self.new_id("cal_")
        self.probe_from = "+12025550199"  # a verified caller ID, not one of the account's numbers
        # A restarted sandbox keeps its credentials, but must not reuse the ids of earlier calls.
        self.random.seed(f"{seed} {clock.now()}")

    def may_call_from(self, number: str) -> bool:
        return number == self.probe_from or self.account.owned(number) is not None

    def alert(self, leg: Leg, code: str, url: str = "") -> None:
        self.alerts.add(Alert(self.new_id("NO"), self.timeline.now(), code, leg.sid, url))

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{self.random.getrandbits(128):032x}"
