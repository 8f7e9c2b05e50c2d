"""The pretend agency: its config, the sandbox's side of each line, and what people do to them."""

import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from watchdog import sandbox
from watchdog.config.load import load_settings
from watchdog.config.settings import Line
from watchdog.demo.simulation import Simulation
from watchdog.jobs.context import Context
from watchdog.routing.targets import PATH as FALLBACK_PATH
from watchdog.sandbox.traffic import FAILED_POLLS, NAMES

FILES = Path(__file__).parent / "files"
LONGEST_CALL = timedelta(minutes=10)


@dataclass(frozen=True)
class Trade:
    """What the config does not say about a line."""

    calls_a_day: int
    tool_seconds: float
    errands: tuple[str, ...]
    trunk: bool = False


TRADES = {
    "dental": Trade(26, 1.1, ("a filling", "a chipped tooth", "a check-up"), trunk=True),
    "plumbing": Trade(9, 0.6, ("a leaking boiler", "a blocked drain", "no hot water"), trunk=True),
    "vets": Trade(7, 3.6, ("a limping dog", "a kitten's vaccinations", "a repeat prescription")),
    "law": Trade(5, 0.8, ("a will", "a house sale", "a lease")),
    "salon": Trade(2, 0.4, ("a haircut", "highlights", "a wedding trial"), trunk=True),
}


class Agency:
    def __init__(self, world: Simulation) -> None:
        self.world, self.net = world, world.network
        self.faults: dict[str, set[str]] = {key: set() for key in TRADES}
        self._chance = Random(1)
        self._write_config()
        self.lines = load_settings(world.config_file).lines
        self.phones = {key: self._connect(line) for key, line in self.lines.items()}

    @property
    def context(self) -> Context:
        return self.world.daemon.context

    def add_traffic(self, since: datetime, until: datetime) -> None:
        for key, line in self.lines.items():
            local, per_day = since.astimezone(line.timezone), TRADES[key].calls_a_day
            self.net.add_traffic(self.phones[key], local, until, per_day=per_day, seed=int(since.timestamp()))
        for fault in FAILED_POLLS:  # nothing breaks here unless somebody breaks it
            self.net.clear_fault(fault)

    def break_(self, key: str, fault: str) -> None:
        self.net.set_fault(fault, self.phones[key])
        self.faults[key].add(fault)

    def mend(self, key: str) -> None:
        while self.faults[key]:
            self.net.clear_fault(self.faults[key].pop(), self.phones[key])

    def ring(self, key: str) -> sandbox.Call:
        """A customer rings to book, and time passes until they have hung up."""
        name, wants = self._chance.choice(NAMES), self._chance.choice(TRADES[key].errands)
        call = self.net.ring(self.phones[key], name=f"{name} Example", wants=wants)
        self.world.run(LONGEST_CALL, until=lambda: not call.is_live())
        return call

    def _write_config(self) -> None:
        net, folder = self.net, self.world.config_file.parent
        shutil.copytree(FILES, folder, dirs_exist_ok=True)
        folder.chmod(0o700)  # the copy has brought its source's mode
        values = {
            "URL": self.world.url,
            "SANDBOX": net.url,
            "CALENDAR": net.calendar_url,
            "CALENDAR_TOKEN": net.calendar_token,
            "INBOX": net.inbox_url(""),
            "ACCOUNT_SID": net.account_sid,
            "AUTH_TOKEN": net.auth_token,
            "API_KEY": net.api_key,
            "WEBHOOK_SECRET": net.webhook_secret,
        }
        (folder / ".env").write_text("".join(f"DEMO_{name}={value}\n" for name, value in values.items()))

    def _connect(self, line: Line) -> sandbox.Line:
        trade = TRADES[line.id]
        forwarded_to = line.agent_number if line.is_forwarded else None
        phone = self.net.add_line(
            line.public_number, forwarded_to, line.agent.account, line.agent.id or "", trunk=trade.trunk
        )
        phone.webhook_url = f"{self.world.url}/hooks/{line.agent.account}"
        phone.pace.tool, phone.at_twilio = trade.tool_seconds, line.telephony is not None
        if trunk_sid := self.net.number(phone).trunk_sid:  # the others are left to show as a finding
            self.net.trunk(trunk_sid).disaster_recovery_url = self.world.url + FALLBACK_PATH
        for number in line.fallback.ring:
            self.net.add_phone(number, "accepts")
        return phone
