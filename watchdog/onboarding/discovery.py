"""Read each account's numbers and agents, and pair them. Nothing is changed at any vendor."""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime

from watchdog.config.settings import PlatformAccount, Provider, Settings, TwilioAccount
from watchdog.core.errors import OutsideError, UserError
from watchdog.core.phones import parse_number
from watchdog.core.route import host_of
from watchdog.core.words import printable
from watchdog.onboarding.keys import read_account, secrets_of, variable
from watchdog.routing.lookout import Lookout
from watchdog.vendors.accounts import Vendors
from watchdog.vendors.hosts import platform_at
from watchdog.vendors.platform import ListedNumber, Platform
from watchdog.vendors.twilio.api import Twilio
from watchdog.vendors.twilio.numbers import Owned

TWILIO = Provider.TWILIO.value  # each account is named after its provider
LONGEST_NAME = 60


@dataclass(frozen=True)
class Agent:
    account: str
    id: str | None  # None where a server picks one for each call
    name: str = ""

    def __str__(self) -> str:
        return f"{self.name or printable(self.id or 'an agent that a server picks')} at {self.account}"


@dataclass(frozen=True)
class Candidate:
    """A number that could be a line."""

    number: str
    name: str
    at_twilio: bool
    agent: Agent | None
    reaches_an_agent: bool  # any other may ring people, so it is never probed unasked
    answered_by: str


@dataclass
class Found:
    accounts: dict[str, TwilioAccount | PlatformAccount] = field(default_factory=dict)  # those that were read
    unread: dict[str, str] = field(default_factory=dict)  # why, by account
    at_twilio: dict[str, Owned] = field(default_factory=dict)
    at_platforms: dict[str, dict[str, ListedNumber]] = field(default_factory=dict)
    agents: dict[tuple[str, str], Agent] = field(default_factory=dict)
    verified: list[str] = field(default_factory=list)
    is_trial: bool = False
    candidates: dict[str, Candidate] = field(default_factory=dict)  # those that reach an agent first

    @property
    def spare(self) -> list[str]:
        """Twilio numbers that do nothing else."""
        idle = (each for each in self.at_twilio.values() if not (each.takes_calls or each.takes_texts))
        numbers = (each.routing.number for each in idle if each.has_voice)
        return sorted(number for number in numbers if number not in self.candidates and _is_whole(number))


def discover(variables: Mapping[str, str], now: datetime) -> Found:
    """An account that cannot be read is left out. With none left, or no number, raises UserError."""
    found = Found()
    for provider in Provider:
        try:
            if account := read_account(provider, variables):
                found.accounts[provider.value] = account
        except UserError as error:
            found.unread[provider.value] = " ".join(filter(None, (error.message, error.cause, error.fix)))
    settings = Settings.model_construct(accounts=dict(found.accounts))
    with closing(Vendors(settings)) as vendors:
        for name in settings.accounts:
            try:
                if name == TWILIO:
                    _read_twilio(found, vendors.twilios[name])
                else:
                    _read_platform(found, name, vendors.platforms[name])
            except OutsideError as error:
                keys = " and ".join(variable(name, key) for key in secrets_of(name))
                found.unread[name] = f"{error} {'Try again later.' if error.temporary else f'Check {keys}.'}"
                del found.accounts[name]
        _pair(found, Lookout(settings, vendors, now))
    if not found.candidates:
        raise _nothing_to_watch(found)
    return found


def _read_twilio(found: Found, twilio: Twilio) -> None:
    found.at_twilio = twilio.numbers.owned()
    with suppress(OutsideError):
        found.is_trial = twilio.is_trial()
    with suppress(OutsideError):
        found.verified = list(filter(_is_whole, twilio.numbers.verified()))


def _read_platform(found: Found, account: str, platform: Platform) -> None:
    found.at_platforms[account] = platform.numbers()
    with suppress(OutsideError):  # the numbers name their agents by id, which is enough
        for agent_id, name in platform.agent_names().items():
            found.agents[account, agent_id] = Agent(account, agent_id, printable(name, LONGEST_NAME))


def _pair(found: Found, lookout: Lookout) -> None:
    routed = (number for number, each in found.at_twilio.items() if each.takes_calls and each.has_voice)
    numbers = set(routed).union(*found.at_platforms.values())
    agents = {number: _agents_on(found, number) for number in sorted(filter(_is_whole, numbers))}
    shared = Counter(agent for each in agents.values() for agent in each)

    def candidate(number: str) -> Candidate:
        owned, bound = found.at_twilio.get(number), agents[number]
        # A trunk costs two requests, so Twilio is asked only where the platforms leave a doubt.
        is_plain = len(bound) == 1 and owned and (owned.routing.trunk or owned.routing.app)
        sent_to = _platform_behind(lookout, owned) if owned and not is_plain else None
        # A number that has moved to another platform stays listed at the old one.
        bound = [each for each in bound if sent_to in (each.account, None)]
        agent = bound[0] if len(bound) == 1 else None
        if agent:
            answered_by = str(agent)
        elif bound:
            answered_by = f"an agent at {' or '.join(each.account for each in bound)}"
        elif sent_to and sent_to not in found.at_platforms:
            answered_by = f"an agent at {sent_to}, seen only through Twilio"
        else:
            answered_by = f"no agent at {sent_to}" if sent_to else "no agent that could be found"
        names = [listed[number].label for listed in found.at_platforms.values() if number in listed]
        names += [owned.label] if owned else []
        if agent:
            names.insert(0 if shared[agent] == 1 else len(names), agent.name)
        name = next((each for each in names if each and any(map(str.isalpha, each))), "")
        reaches = bool(bound or (sent_to and sent_to not in found.at_platforms))
        return Candidate(number, printable(name, LONGEST_NAME), bool(owned), agent, reaches, answered_by)

    with ThreadPoolExecutor(max_workers=8) as pool:
        paired = sorted(pool.map(candidate, agents), key=lambda each: not each.reaches_an_agent)
    found.candidates = {each.number: each for each in paired}


def _agents_on(found: Found, number: str) -> list[Agent]:
    """One for each platform that would answer it: the agent that gets most of the calls."""
    agents = []
    for account, listed in found.at_platforms.items():
        if number in listed and ((binding := listed[number].binding).agents or binding.asks_a_server):
            agent_id = next(iter(binding.agents), "")
            agents.append(found.agents.get((account, agent_id)) or Agent(account, agent_id or None))
    return agents


def _platform_behind(lookout: Lookout, owned: Owned) -> str | None:
    with suppress(OutsideError):
        entry = lookout.entry(TWILIO, owned.routing)
        return platform_at(host_of(entry.origins[0] if entry.origins else entry.voice.url))
    return None


def _is_whole(number: str) -> bool:
    """Short codes and SIP user names are listed among numbers."""
    with suppress(UserError):
        return parse_number(number, None) == number
    return False


def _nothing_to_watch(found: Found) -> UserError:
    unread = " ".join(found.unread.values())
    if found.accounts:
        return UserError(
            f"No number at {' or '.join(found.accounts)} takes calls.",
            cause=unread,
            fix="Give the agent a number, or set the key of the account that holds its number.",
        )
    if unread:
        return UserError("No account could be read.", cause=unread)
    return UserError(
        "No API key is set.",
        fix="Set TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN, and RETELL_API_KEY, VAPI_API_KEY or "
        "ELEVENLABS_API_KEY: in the environment, or in a .env file in the config's folder.",
    )
