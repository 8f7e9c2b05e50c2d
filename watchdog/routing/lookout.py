"""Read routing from the vendors, each thing once."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar, cast

from watchdog.config.settings import Line, Settings
from watchdog.core.errors import OutsideError
from watchdog.core.route import Binding, Entry, Handler, Number, Script
from watchdog.vendors.accounts import Vendors
from watchdog.vendors.twilio.numbers import Balance, is_bin, studio_flow_of
from watchdog.vendors.twilio.scripts import NotTwiml

Value = TypeVar("Value")
Key = tuple[object, ...]
Readings = dict[Key, tuple[datetime, object]]


@dataclass
class Lookout:
    """Each method raises OutsideError where it cannot read, and remembers that too. Threads may share one."""

    settings: Settings
    vendors: Vendors
    now: datetime
    readings: Readings = field(default_factory=dict)  # may be shared among lines
    fresh_since: datetime | None = None  # of the readings, only later ones are used
    asks_platforms: bool = True  # not in an emergency: the platform is what has failed
    is_serving: bool = False  # this process is itself the hosted fallback
    _mine: set[Key] = field(default_factory=set, init=False)
    _turns: dict[Key, threading.Lock] = field(default_factory=dict, init=False)

    def numbers(self, account: str) -> dict[str, Number]:
        return self.once(("numbers", account), self.vendors.twilios[account].numbers.all)

    def number_of(self, line: Line) -> Number | None:
        return self.numbers(line.telephony).get(line.agent_number) if line.telephony else None

    def entry(self, account: str, number: Number) -> Entry:
        """As Twilio resolves it: the trunk, else the app, else the number's own URLs."""
        api = self.vendors.twilios[account].numbers
        if number.trunk:
            return self.once(("trunk", account, number.trunk), lambda: api.trunk(number.trunk))
        if number.app:
            return self.once(("app", account, number.app), lambda: api.app(number.app))
        return Entry("number", number.id, number.voice, number.fallback)

    def sharers(self, account: str, number: Number) -> list[Number]:
        """The other numbers whose calls its trunk or app takes."""
        shared, others = number.trunk or number.app, self.numbers(account).values()
        return [
            each for each in others if shared and each.id != number.id and (each.trunk or each.app) == shared
        ]

    def script(self, account: str, handler: Handler, dialled: str) -> Script:
        """Raises NotTwiml too."""
        twilio = self.vendors.twilios[account]
        if is_bin(handler.url):
            first, script = self.once(
                ("bin", account, handler), lambda: (dialled, twilio.script_at(handler, dialled))
            )
            # A Bin cannot branch, so it serves every number alike unless a template repeats the number.
            if first == dialled or not script.mentions(first[-7:]):
                return script
        if not (flow := studio_flow_of(handler.url)):
            return self.once(
                ("script", account, handler, dialled), lambda: twilio.script_at(handler, dialled)
            )
        if (
            published := self.once(("flow", account, flow), lambda: twilio.numbers.studio_flow(flow))
        ) is None:
            raise NotTwiml
        return published

    def is_suspended(self, account: str) -> bool:
        return self.once(("status", account), self.vendors.twilios[account].numbers.is_suspended)

    def balance(self, account: str) -> Balance:
        return self.once(("balance", account), self.vendors.twilios[account].numbers.balance)

    def bindings(self, account: str) -> dict[str, Binding]:
        platform = self.vendors.platforms[account]
        return self.once(("bindings", account), platform.bindings) if self.asks_platforms else {}

    def runs_a_draft(self, account: str, agent_id: str, version: str) -> bool:
        platform = self.vendors.platforms[account]
        return self.once(
            ("draft", account, agent_id, version), lambda: platform.runs_a_draft(agent_id, version)
        )

    def once(self, key: Key, read: Callable[[], Value]) -> Value:
        with self._turns.setdefault(key, threading.Lock()):
            read_at, value = self.readings.get(key, (None, None))
            if read_at is None or (
                self.fresh_since and read_at <= self.fresh_since and key not in self._mine
            ):
                try:
                    value = read()
                except (OutsideError, NotTwiml) as error:
                    value = error
                self.readings[key] = self.now, value
                self._mine.add(key)
        if isinstance(value, Exception):
            raise value.with_traceback(None)
        return cast(Value, value)
