"""What each fault is called, and how soon it pages: python benchmarks/faults.py [FAULT ...]

The real daemon watches one clinic in the sandbox, on the stepped clock, so all times are simulated.
"""

import argparse
import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import yaml

from watchdog.core.durations import parse_duration
from watchdog.core.observation import Check
from watchdog.core.words import span
from watchdog.demo.simulation import Simulation
from watchdog.probe.cost import dollars_each
from watchdog.routing import watch
from watchdog.sandbox.faults import FAULTS_BY_LAYER
from watchdog.sandbox.inbox import Page
from watchdog.store import incidents, probes
from watchdog.store.incidents import Incident

ZONE = ZoneInfo("America/New_York")
START = datetime(2027, 3, 2, 9, tzinfo=ZONE)  # a Tuesday
HISTORY, BACKFILL_TAKES, HEALTHY_FOR = timedelta(weeks=4), timedelta(minutes=20), timedelta(hours=1)
LASTS_AFTER_PAGE, LONGEST_WAIT = timedelta(hours=1), timedelta(hours=30)
CALLS_A_DAY, TRANSFER_EVERY = 30, timedelta(hours=1)
STAFF = "+12025550102"
TABLE = (
    *("broken-forwarding", "forwarding-to-voicemail"),
    *("trunk-refused", "sip-503", "twilio-suspended"),
    *("platform-down", "agent-hangs-up"),
    *("mute-agent", "no-reply"),
    *("tool-404", "calendar-token-expired"),
    *("transfer-lost", "transfer-unanswered"),
    *("twilio-outbound-blocked", "twilio-bad-credentials", "platform-api-down"),
)
LAYER_OF = {name: layer for layer, faults in FAULTS_BY_LAYER.items() for name in faults}
FINDERS = {
    Check.PROBE: "probe",
    Check.PROBE_PACE: "probe",
    Check.WEBHOOKS: "probe",
    Check.REQUEST: "request",
    Check.ROUTE: "route proof",
    Check.PLATFORM_LOG: "poll",
    Check.TWILIO_LOG: "poll",
    Check.SILENCE: "silence",
    Check.VOLUME: "silence",
}


@dataclass(frozen=True)
class SetUp:
    platform: str = "retell"
    public_url: bool = False
    poll_every: str = "1m"
    seed: int = 0
    trunk: bool = True


class Clinic(Simulation):
    def __init__(self, folder: Path, set_up: SetUp) -> None:
        super().__init__(folder, START - BACKFILL_TAKES)
        self.set_up, self.database = set_up, folder / "watchdog.db"
        self.phone = self.network.add_line(platform=set_up.platform, trunk=set_up.trunk)
        self._add_traffic(START - HISTORY, START - 2 * BACKFILL_TAKES)

    def learn(self) -> None:
        config = self._config()
        del config["accounts"]["twilio"]["probe_from"]
        self._start_on(config)
        self.run(BACKFILL_TAKES)

    def open(self, length: timedelta, fault: str) -> None:
        """With only those further settings without which that fault could not happen."""
        net, config = self.network, self._config()
        if self.set_up.public_url or fault == "no-webhook":
            config["public_url"], self.phone.webhook_url = self.url, f"{self.url}/hooks/platform"
        if fault.startswith("calendar"):
            asked = {"url": net.calendar_url, "headers": {"Authorization": f"Bearer {net.calendar_token}"}}
            config["lines"]["clinic"]["probe"]["requests"] = {"calendar": asked | {"expect": "slots"}}
        if "transfer" in fault:
            net.add_phone(STAFF, "accepts")
            for n in range(length // TRANSFER_EVERY):
                net.ring(self.phone, START + (n + 0.5) * TRANSFER_EVERY, transfer_to=STAFF)
        self.clock.move_to(START)
        self._add_traffic(START, START + length)
        self._start_on(config)

    def _add_traffic(self, since: datetime, until: datetime) -> None:
        self.network.add_traffic(self.phone, since, until, per_day=CALLS_A_DAY, seed=self.set_up.seed)

    def _start_on(self, config: dict[str, Any]) -> None:
        self.config_file.write_text(yaml.safe_dump(config))
        self.start()

    def _config(
        self,
    ) -> dict[str, Any]:
        net, phone, set_up = self.network, self.phone, self.set_up
        reach = {"base_url": net.url, "poll_every": set_up.poll_every}
        twilio = {"account_sid": net.account_sid, "auth_token": net.auth_token, "probe_from": net.probe_from}
        signing = {} if set_up.platform == "retell" else {"webhook_secret": net.webhook_secret}
        line = {
            "name": "Example Dental",
            "timezone": str(ZONE),
            "country": "US",
            "hours": "Mo-Fr 08:00-17:00",
            "public_number": phone.public_number,
            "agent_number": phone.agent_number,
            "telephony": "twilio",
            "agent": {"account": "platform", "id": phone.agent_id},
            "probe": {"expect": ["eight", "monday"], "transcribe": False},
        }
        return {
            "accounts": {
                "twilio": {"provider": "twilio", **twilio, **reach},
                "platform": {"provider": set_up.platform, "api_key": net.api_key, **signing, **reach},
            },
            "people": {"engineer": {"notify": net.inbox_url("engineer")}},
            "lines": {"clinic": line},
        }

    def pages(self, *beginnings: str) -> list[Page]:
        return [page for page in self.network.pages if page.title.startswith(beginnings)]

    def alerts(self) -> list[Page]:
        return self.pages("DOWN", "DEGRADED")

    def incidents(self) -> list[Incident]:
        with self.daemon.context.db.read() as tx:
            found = (*incidents.all_open(tx), *incidents.closed_since(tx, START))
        return sorted(found, key=lambda incident: incident.id)

    def probes_since(self, moment: datetime) -> list[probes.Probe]:
        with self.daemon.context.db.read() as tx:
            return list(probes.dialled_between(tx, "clinic", moment, self.clock.now()))


@cache
def learnt_history(set_up: SetUp) -> bytes:
    """The database after its back-fill, which would otherwise be most of each trial's cost."""
    with tempfile.TemporaryDirectory() as folder:
        with Clinic(Path(folder), set_up) as clinic:
            clinic.learn()
        return clinic.database.read_bytes()


@contextmanager
def a_clinic(set_up: SetUp, length: timedelta, fault: str = "") -> Iterator[Clinic]:
    set_up = replace(set_up, trunk=fault not in ("webhook-fails", "stream-fails"))
    with tempfile.TemporaryDirectory() as folder, Clinic(Path(folder), set_up) as clinic:
        clinic.database.write_bytes(learnt_history(set_up))
        clinic.open(length, fault)
        yield clinic


def break_and_mend(clinic: Clinic, fault: str) -> list[str]:
    """The cells of that fault's row, from the cause on."""
    clinic.run(HEALTHY_FOR)
    assert not clinic.alerts(), "the line paged before it was broken"
    broken_at = clinic.clock.now()
    clinic.network.set_fault(fault)
    if not clinic.run(LONGEST_WAIT, until=clinic.alerts):
        return ["no page", *"-" * 5, "0", str(len(clinic.probes_since(broken_at)))]
    first = clinic.incidents()[0]
    clinic.run(LASTS_AFTER_PAGE)
    named, mended_at = clinic.incidents()[0].diagnosis, clinic.clock.now()
    clinic.network.clear_fault(fault)
    clinic.run(LONGEST_WAIT, until=lambda: len(clinic.pages("RECOVERED")) >= len(clinic.incidents()))
    recoveries = [page for page in clinic.pages("RECOVERED") if page.at >= mended_at]
    return [
        f"`{named.cause}`",
        named.layer or "-",
        named.severity,
        FINDERS.get(first.symptoms[0].check, "real calls"),
        span(clinic.alerts()[0].at - broken_at),
        span(recoveries[-1].at - mended_at) if recoveries else "never",
        str(len(clinic.alerts())),
        str(len(clinic.probes_since(broken_at))),
    ]


def print_faults(set_up: SetUp, faults: list[str]) -> None:
    print("| Fault | In | Cause | Layer | Severity | Found by | To page | To recovery | Pages | Probes |")
    print("|---|---|---|---|---|---|--:|--:|--:|--:|")
    for fault in faults:
        with a_clinic(set_up, 3 * LONGEST_WAIT, fault) as clinic:
            cells = [f"`{fault}`", LAYER_OF[fault], *break_and_mend(clinic, fault)]
        print(f"| {' | '.join(cells)} |", flush=True)


def print_healthy_days(set_up: SetUp, days: int) -> None:
    with a_clinic(set_up, timedelta(days)) as clinic:
        clinic.run(timedelta(days))
        placed, prices = clinic.probes_since(START), clinic.daemon.context.settings.prices
        dollars = sum(
            dollars_each(prices, greeting_only=each.greeting_only, taking_turns=not each.scripted)
            for each in placed
        )
        print(f"{days} healthy days: {len(clinic.alerts())} pages, {len(clinic.incidents())} incidents.")
        print(
            f"{len(placed)} probes, of which {sum(each.purpose == 'routine' for each in placed)} routine,"
            f" {sum(not each.greeting_only for each in placed)} full and"
            f" {sum(not each.passed for each in placed)} not passed, for ${dollars:.2f}."
            f" {len(clinic.network.recordings)} recordings are left at Twilio."
        )
        for page in clinic.alerts():
            print(f"{page.at.astimezone(ZONE):%a %d %H:%M} {page.title}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", default=TABLE, help="by default, those in docs/diagnosis.md")
    parser.add_argument("--healthy", type=int, metavar="DAYS", help="break nothing, and count the pages")
    parser.add_argument("--platform", default=SetUp.platform, choices=["retell", "vapi", "elevenlabs"])
    parser.add_argument("--public-url", action="store_true", help="with webhooks, and probes that take turns")
    parser.add_argument("--poll-every", default=SetUp.poll_every, help="route proofs slow down with it")
    parser.add_argument("--seed", type=int, default=SetUp.seed)
    asked = parser.parse_args()
    if unknown := set(asked.faults) - set(LAYER_OF):
        parser.error(f"docs/sandbox.md has no fault named {min(unknown)}")
    set_up = SetUp(asked.platform, asked.public_url, asked.poll_every, asked.seed)
    watch.LOOK_EVERY = max(watch.LOOK_EVERY, parse_duration(set_up.poll_every))
    logging.disable(logging.WARNING)
    if asked.healthy:
        print_healthy_days(set_up, asked.healthy)
    else:
        print_faults(set_up, asked.faults)


if __name__ == "__main__":
    main()
