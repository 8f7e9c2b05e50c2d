"""The keys of the config, with their defaults."""

from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field, PrivateAttr, SecretStr

from watchdog.config import values
from watchdog.config.keys import Choice, Keys, Language, Words
from watchdog.config.probing import Prices, Probing
from watchdog.config.values import Credential, Duration, Phone, SecretUrl, Several
from watchdog.core.calendar import Calendar
from watchdog.core.call import Call
from watchdog.core.place import pointer_token

PAGES_NOBODY = "Nobody will be paged: add a person with a notify address to the config."
PROBES_AT_ONCE = 2


class Provider(Choice):
    TWILIO = "twilio"
    RETELL = "retell"
    VAPI = "vapi"
    ELEVENLABS = "elevenlabs"


class Forwarding(Choice):
    NONE = "none"
    ALL_CALLS = "all-calls"
    OVERFLOW = "overflow"
    AFTER_HOURS = "after-hours"


class Notices(Choice):
    """How much a backlog notice tells."""

    COUNT = "count"
    CONTACT = "contact"
    EVERYTHING = "everything"


class Wake(Choice):
    ALWAYS = "always"
    OPEN_HOURS = "open-hours"


class OnTimeout(Choice):
    PARK = "park"
    RETRY = "retry"


class Account(Keys):
    provider: Provider
    base_url: values.BaseUrl | None = None
    poll_every: Duration = timedelta(minutes=1)


class TwilioAccount(Account):
    account_sid: Annotated[str, Field(pattern=r"^AC\w+$")]
    auth_token: Credential
    webhook_secret: Credential | None = (
        None  # a shared key, where the account signs with one and not its token
    )
    probe_from: Phone | None = None


class PlatformAccount(Account):
    api_key: Credential
    webhook_secret: Credential | None = None
    probes_at_once: Annotated[int, Field(ge=1)] = PROBES_AT_ONCE
    relay_to: SecretUrl | None = None
    relay_timeouts: OnTimeout = OnTimeout.PARK


class Person(Keys):
    name: str | None = None
    notify: Several[values.Destination] = ()
    phone: Phone | None = None
    awake: values.Hours | None = None  # outside them, only an outage is worth a page
    timezone: values.Zone | None = None  # of `awake`, if it is not the line's


class Step(Keys):
    after: values.Delay = timedelta(0)  # counted from the start of the outage
    notify: Several[values.ReachablePersonName] = ()
    call: Several[values.PersonName] = ()

    @property
    def people(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.notify, *self.call)))


class Agent(Keys):
    account: values.PlatformName | None = None
    id: str | None = None
    exports: Several[values.File] = ()
    webhooks: bool | None = None  # whether they are expected; by default, from the first one on


class Fallback(Keys):
    ring: Several[Phone] = ()
    url: SecretUrl | None = None
    fetch: bool = False
    language: Language = "en-US"
    apology: Words = "Sorry, our phone assistant is not available right now."
    screening: Words = "A caller is waiting. Press 1 to take the call."
    voicemail: Words = "Please leave your name, your number and what you need after the tone."


class Agency(Keys):
    """Who runs the lines, as clients know them."""

    name: Words | None = None
    logo: values.File | None = None
    phone: Phone | None = None


class Line(Keys):
    id: str  # its key under `lines`
    name: str
    timezone: values.Zone
    country: values.Country
    subdivision: values.Subdivision | None = None
    hours: values.Hours | None = None
    closed: Several[values.Closure] = ()
    public_number: Phone
    agent_number: Phone
    forwarding: Forwarding = Forwarding.ALL_CALLS
    forwarding_off: Several[Words] = ()  # the phone company's own steps, which are never guessed
    forwarding_on: Several[Words] = ()
    telephony: values.TwilioName | None = None
    agent: Agent = Field(default_factory=Agent)
    staff_numbers: Several[Phone] = ()
    fallback: Fallback = Field(default_factory=Fallback)
    backlog_owner: values.PersonName | None = None
    backlog_notices: Notices = Notices.CONTACT
    ignore_callers: Several[Phone] = ()
    relay_to: SecretUrl | None = None
    relay_timeouts: OnTimeout = OnTimeout.PARK
    no_transfer_reason: str | None = None
    caller_patience: Duration = timedelta(seconds=8)
    on_call: values.PolicyName | None = None
    wake: Wake = Wake.ALWAYS
    maintenance: Several[values.Window] = ()
    probe: Probing = Field(default_factory=Probing)

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.timezone, self.country, self.subdivision, self.hours, self.closed)

    @property
    def is_forwarded(self) -> bool:
        return self.agent_number != self.public_number

    @property
    def staff_ring_first(self) -> bool:
        return self.forwarding in (Forwarding.OVERFLOW, Forwarding.AFTER_HOURS)

    @property
    def own_numbers(self) -> set[str]:
        """Forwarding can show any of these as the caller."""
        return {self.public_number, self.agent_number, *self.staff_numbers, *self.fallback.ring}

    @property
    def accounts(self) -> list[str]:
        """Those whose logs show this line's calls, the platform's first."""
        return [name for name in (self.agent.account, self.telephony) if name]

    @property
    def call_log(self) -> str | None:
        """The account whose records say whether callers get through."""
        return next(iter(self.accounts), None)


@dataclass(frozen=True)
class Relay:
    line: str | None  # None for an account's
    url: str = field(repr=False)
    timeouts: OnTimeout


class Settings(Keys):
    database: values.DatabaseUrl = Field(default="sqlite:///watchdog.db", validate_default=True)
    listen: values.Address = ("127.0.0.1", 8080)
    public_url: values.BaseUrl | None = None
    api_token: Credential | None = None
    heartbeat: SecretUrl | None = None
    keep_details: Duration = timedelta(days=30)
    agency: Agency = Field(default_factory=Agency)
    prices: Prices = Field(default_factory=Prices)
    people: dict[str, Person] = Field(default_factory=dict)
    on_call: dict[str, tuple[Step, ...]] = Field(default_factory=dict)
    # The loader reads these two entry by entry, and fills them in.
    accounts: dict[str, TwilioAccount | PlatformAccount] = Field(default_factory=dict)
    lines: dict[str, Line] = Field(default_factory=dict)
    _file: Path = PrivateAttr(default=Path("watchdog.yaml"))
    _linenos: dict[str, int] = PrivateAttr(default={})

    @property
    def folder(self) -> Path:
        """Where the config file is."""
        return self._file.parent.resolve()

    def place_of(self, line: Line) -> tuple[str, int, str]:
        """The file, line number and pointer of a line's section."""
        return str(self._file), self._linenos.get(line.id, 1), f"/lines/{pointer_token(line.id)}"

    def steps_for(self, line: Line) -> tuple[Step, ...]:
        """Whom to page. With no policy, the loader allows one reachable person at most."""
        if policy := self.on_call.get(line.on_call or "default"):
            return tuple(sorted(policy, key=lambda step: step.after))
        # The others may be several clients' staff, who are named only as owners of a backlog.
        people = [key for key, person in self.people.items() if person.notify or len(self.people) == 1]
        return (Step.model_construct(notify=tuple(people)),)

    def on_call_for(self, line: Line) -> set[str]:
        return {name for step in self.steps_for(line) for name in step.people}

    @property
    def operators(self) -> list[str]:
        """Who hears about the watchdog itself: the default policy's first step, or else every line's."""
        default = self.on_call.get("default")
        policies = [default] if default else map(self.steps_for, self.lines.values())
        firsts = (min(steps, key=lambda step: step.after) for steps in policies)
        return list(dict.fromkeys(name for step in firsts for name in step.people))

    def can_ring(self, name: str) -> bool:
        return bool(self.probers and self.people[name].phone)

    def people_called(self, name: str) -> list[str]:
        """By key, or else by name: each client may have a "Front desk"."""
        if name in self.people:
            return [name]
        return [
            key for key in self.people if name.casefold() in (key.casefold(), self.name_of(key).casefold())
        ]

    def person_called(self, name: str) -> str:
        """The key of the one person with that key or name, else the name itself."""
        return keys[0] if len(keys := self.people_called(name)) == 1 else name

    def name_of(self, person: str) -> str:
        """Also for somebody who is not in the config, such as whoever ran a command."""
        return (self.people[person].name if person in self.people else None) or person

    def why_not_probed(self, line: Line) -> str | None:
        closes = line.hours and (line.forwarding is Forwarding.AFTER_HOURS or line.probe.when_closed)
        if not self.probers:
            return "No Twilio account has a probe_from."
        if line.staff_ring_first and not line.is_forwarded and not closes:
            return "Its only number rings staff first."
        return None if line.probe.daily_budget else "Its probe.per_day is 0."

    def prober_for(self, line: Line) -> str | None:
        """The Twilio account that places this line's probes: its own if that can, else the first."""
        if self.why_not_probed(line):
            return None
        return line.telephony if line.telephony in self.probers else next(iter(self.probers))

    @property
    def pages_nobody(self) -> bool:
        rung = (name for steps in self.on_call.values() for step in steps for name in step.call)
        return not (any(person.notify for person in self.people.values()) or any(map(self.can_ring, rung)))

    def zone_of(self, line_id: str | None) -> ZoneInfo:
        """The first line's, for what belongs to no line or to one that has left the config."""
        return (self.lines.get(line_id or "") or next(iter(self.lines.values()))).timezone

    def line_of(self, account: str, call: Call) -> Line | None:
        """By the dialled number, since one agent may serve many lines; by the agent only for want of one."""
        if call.business_number:
            return self.line_by_number.get(call.business_number)
        served = self.lines_by_agent.get((account, call.agent_id), []) if call.agent_id else []
        return served[0] if len(served) == 1 else self.lines.get(call.line_hint or "")

    def owners_addresses(self, line: Line) -> tuple[SecretStr, ...]:
        return self.people[line.backlog_owner].notify if line.backlog_owner else ()

    def relay_for(self, account: str, line_id: str | None) -> Relay | None:
        """The line's own, else the account's."""
        if (line := self.lines.get(line_id or "")) and line.relay_to:
            return Relay(line.id, line.relay_to.get_secret_value(), line.relay_timeouts)
        keys = self.accounts.get(account)
        if isinstance(keys, PlatformAccount) and keys.relay_to:
            return Relay(None, keys.relay_to.get_secret_value(), keys.relay_timeouts)
        return None

    def own_relay(self, account: str, line_id: str | None) -> Relay | None:
        """What was owed to a line's address must never go to the account's."""
        relay = self.relay_for(account, line_id)
        return relay if relay and relay.line == line_id else None

    @cached_property
    def relaying_accounts(self) -> set[str]:
        by_line = {line.agent.account for line in self.lines.values() if line.relay_to}
        return {name for name in self.accounts if name in by_line or self.relay_for(name, None)}

    def lines_on(self, account: str) -> list[Line]:
        return self.lines_by_account.get(account, [])

    @cached_property
    def lines_by_account(self) -> dict[str, list[Line]]:
        found: dict[str, list[Line]] = {}
        for line in self.lines.values():
            for account in line.accounts:
                found.setdefault(account, []).append(line)
        return found

    @cached_property
    def polled_accounts(self) -> set[str]:
        return set(self.lines_by_account)

    @cached_property
    def probers(self) -> dict[str, str]:
        """Each account that places probes, with the number it calls from."""
        twilios = {name: keys for name, keys in self.accounts.items() if isinstance(keys, TwilioAccount)}
        return {name: keys.probe_from for name, keys in twilios.items() if keys.probe_from}

    def staff_of(self, line: Line) -> set[str]:
        """The numbers that the config vouches for as reaching this line's own people."""
        names = {line.backlog_owner, *self.on_call_for(line)}
        phones = (person.phone for name in names if (person := self.people.get(name or "")))
        return {*line.staff_numbers, *line.fallback.ring, *filter(None, phones)}

    @cached_property
    def line_by_number(self) -> dict[str, Line]:
        public = {line.public_number: line for line in self.lines.values()}
        return public | {line.agent_number: line for line in self.lines.values()}

    @cached_property
    def lines_by_agent(self) -> dict[tuple[str | None, str | None], list[Line]]:
        found: dict[tuple[str | None, str | None], list[Line]] = {}
        for line in self.lines.values():
            found.setdefault((line.agent.account, line.agent.id), []).append(line)
        return found
