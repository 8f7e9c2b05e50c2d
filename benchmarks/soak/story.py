"""What happens in a soak, drawn from its seed. A rig supplies the watchdog, and the means of harm."""

import json
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from functools import partial
from itertools import count
from random import Random
from typing import Any, Protocol

import httpx
from twilio.request_validator import RequestValidator

from benchmarks.soak.ledger import A_MOMENT, Ledger, Outage
from benchmarks.soak.vendors import BadVendors
from watchdog.core.clock import Clock
from watchdog.sandbox import Sandbox

PUBLIC, AGENT, UNWATCHED = "+12025550100", "+12025550101", "+12025550199"
ANNEXES = {f"annex{number}": f"+1202555012{number}" for number in range(4)}
JUMPS = [timedelta(minutes=40), timedelta(days=1), timedelta(days=365)]
TOKEN = "a-token-for-the-soak"
OUTAGE_SECONDS, EPISODE_SECONDS, CALM_SECONDS = 80, 30, 240


class Rig(Protocol):
    net: Sandbox
    clock: Clock  # the true time
    url: str
    outages: Mapping[str, Callable[[], AbstractContextManager[object]]]  # of the database
    manners: tuple[str, ...]  # of the vendors

    def start(self, config: dict[str, Any]) -> None: ...
    def wait(self, seconds: float) -> None: ...
    def kill(self) -> None: ...
    def revive(self) -> None: ...
    def set_clock_wrong_by(self, error: timedelta) -> None: ...
    def report(self, *command: str) -> Any: ...


class Story:
    def __init__(self, rig: Rig, seed: int, say: Callable[[str], None] = lambda _: None) -> None:
        self._rig, self._net, self._chance, self._say = rig, rig.net, Random(seed), say
        self._vendors, self._serials = BadVendors(rig.net), count(1)
        self._retell = rig.net._platforms["retell"]
        self._line = rig.net.add_line(PUBLIC, AGENT, webhook_url=f"{rig.url}/hooks/platform")
        self._http = httpx.Client(
            trust_env=False, timeout=2, limits=httpx.Limits(max_keepalive_connections=0)
        )
        self._dead = threading.Event()
        self.ledger = Ledger(cap=0)

    def run(self, *, kills: int, jumps: int, manners: int) -> Ledger:
        rig, chance = self._rig, self._chance
        episodes = [
            *[self._kill] * kills,
            *(partial(self._outage, name) for name in rig.outages),
            *(partial(self._jump, chance.choice((1, 1, -1)) * chance.choice(JUMPS)) for _ in range(jumps)),
            *(partial(self._misbehave, manner) for manner in chance.sample(rig.manners, manners)),
        ]
        chance.shuffle(episodes)
        self.ledger.cap = max(len(episodes) // 3, 1)  # which a probe a minute reaches before the end
        with self._http:
            rig.start(self._config())
            self._live(10)
            for episode in episodes:
                episode()
            self._say("calm")
            rig.wait(CALM_SECONDS)
            self._close_the_books()
        return self.ledger

    def _config(self) -> dict[str, Any]:
        net, noon = self._net, f"Etc/GMT{self._rig.clock.now().hour - 12:+}"  # far from the cap's midnight
        reach = {"base_url": net.url, "poll_every": "30s"}
        twilio = {"account_sid": net.account_sid, "auth_token": net.auth_token, "probe_from": net.probe_from}
        place = {"timezone": noon, "country": "US", "hours": "24/7", "agent": {"account": "platform"}}
        probe = {
            "expect": ["eight", "monday"],
            "every": "1m",
            "max_per_day": self.ledger.cap,
            "record": False,
        }
        clinic = {"public_number": PUBLIC, "agent_number": AGENT, "telephony": "twilio", "probe": probe}
        lines = {"clinic": place | clinic | {"relay_to": net.crm_url}}
        for name, number in ANNEXES.items():
            net.add_line(number, None)
            lines[name] = place | {"public_number": number, "on_call": name, "probe": {"per_day": 0}}
        return {
            "public_url": self._rig.url,
            "api_token": TOKEN,
            "accounts": {
                "twilio": {"provider": "twilio", **twilio, **reach},
                "platform": {"provider": "retell", "api_key": net.api_key, **reach},
            },
            "people": {name: {"notify": [net.inbox_url(name)]} for name in ("default", *ANNEXES)},
            "on_call": {name: [{"notify": name}] for name in ("default", *ANNEXES)},
            "lines": lines,
        }

    # What goes wrong.

    def _kill(self) -> None:
        """Between a send and its record if one comes soon, and else wherever it happens to be."""
        self._vendors.ambush(self._chance.randrange(3), self._strike)
        self._live(self._chance.uniform(1, 15))
        self._vendors.call_off()
        if not self._dead.is_set():
            self._strike()
        self._revive()

    def _strike(self) -> None:
        self._rig.kill()
        ledger, now = self.ledger, self._rig.clock.now()
        ledger.kills.append(now)
        ledger.held_in_memory |= {caller for caller, at in ledger.messages.items() if at > now - A_MOMENT}
        self._dead.set()

    def _revive(self) -> None:
        self._say(f"kill -9 at {self.ledger.kills[-1]:%T}")
        self._rig.revive()
        self._dead.clear()

    def _outage(self, name: str) -> None:
        self._say(name)
        rig, messages, began_at = self._rig, self.ledger.messages, self._rig.clock.now()
        with rig.outages[name]():
            if self._chance.random() < 0.4:
                self._strike()
                self._revive()
            self._live(OUTAGE_SECONDS)
            answers = self._status("GET", "/healthz", timeout=5), self._falls_back()
        self.ledger.outages.append(Outage(name, began_at, now := rig.clock.now(), *answers))
        messages |= {caller: now + 3 * A_MOMENT for caller, at in messages.items() if at >= began_at}
        self._live(EPISODE_SECONDS)

    def _jump(self, error: timedelta) -> None:
        self._say(f"the clock is wrong by {error / timedelta(hours=1):+.1f} h")
        self._rig.set_clock_wrong_by(error)
        self._live(EPISODE_SECONDS / 2)
        if self._chance.random() < 0.5:
            self._kill()
        self._live(EPISODE_SECONDS / 2)
        self._rig.set_clock_wrong_by(timedelta(0))

    def _misbehave(self, manner: str) -> None:
        self._say(f"vendors: {manner}")
        self._vendors.manner = manner
        self._live(1.5 * EPISODE_SECONDS)
        self._vendors.manner = None

    # What goes on meanwhile.

    def _live(self, seconds: float) -> None:
        acts = (self._ring, self._send_an_event, self._leave_a_message, self._break_a_line, self._acknowledge)
        chance = Random(self._chance.random())  # so that how long things took does not change the plot
        end = self._rig.clock.now() + timedelta(seconds=seconds)
        while self._rig.clock.now() < end and not self._dead.is_set():
            chance.choices(acts, (1, 4, 2, 0.5, 2))[0]()
            self._rig.wait(chance.uniform(2, 8))

    def _ring(self) -> None:
        self._net.ring(self._line)

    def _send_an_event(self) -> None:
        talk = [("agent", "Hello."), ("user", "When do you open?"), ("agent", "At eight.")]
        said = [{"role": role, "content": words} for role, words in talk]
        call = self._call(AGENT, "ended", "user_hangup") | {
            "transcript_with_tool_calls": said,
            "duration_ms": 30_000,
        }
        if self._post("", {"event": "call_analyzed", "call": call}):
            self.ledger.events.append(call["call_id"])

    def _leave_a_message(self) -> None:
        call = self._call(AGENT, "ongoing", None)
        if self._post(
            "/take-message", {"name": "take_message", "args": {"reason": "A filling."}, "call": call}
        ):
            self.ledger.messages[call["from_number"]] = self._rig.clock.now()

    def _break_a_line(self) -> None:
        if name := next((each for each in ANNEXES if each not in self.ledger.broken), None):
            call = self._call(ANNEXES[name], "error", "no_valid_payment") | {"duration_ms": 0}
            if self._post("", {"event": "call_analyzed", "call": call}, timeout=30):
                self.ledger.broken.append(name)

    def _acknowledge(self) -> None:
        for page in list(self._net.pages):
            link = re.search(r"/page/\S+", page.message)
            if link and page.to in ANNEXES and page.to not in self.ledger.acknowledged:
                if self._status("POST", link[0], data={"take": "yes"}) in (200, 303):
                    self.ledger.acknowledged.append(page.to)
                return

    def _falls_back(self) -> bool:
        form = {
            "AccountSid": self._net.account_sid,
            "CallSid": "CA" + "1" * 32,
            "From": "+13125550100",
            "To": UNWATCHED,
        }
        signature = RequestValidator(self._net.auth_token).compute_signature(
            f"{self._rig.url}/fallback", form
        )
        return self._status("POST", "/fallback", data=form, headers={"X-Twilio-Signature": signature}) == 200

    def _call(self, to: str, status: str, reason: str | None) -> dict[str, Any]:
        serial = next(self._serials)
        return {
            "call_id": f"only_pushed_{serial}",
            "call_type": "phone_call",
            "direction": "inbound",
            "from_number": f"+1312556{serial:04}",
            "to_number": to,
            "call_status": status,
            "disconnection_reason": reason,
            "start_timestamp": int(self._rig.clock.now().timestamp() * 1000),
        }

    def _post(self, path: str, event: object, **how: Any) -> bool:
        body = json.dumps(event).encode()
        headers = self._retell.signature_headers(body, self._rig.clock.now())
        return self._status("POST", f"/hooks/platform{path}", content=body, headers=headers, **how) == 200

    def _status(self, method: str, path: str, **request: Any) -> int | None:
        with suppress(httpx.HTTPError):
            return self._http.request(method, self._rig.url + path, **request).status_code
        return None

    def _close_the_books(self) -> None:
        ledger, net, rig = self.ledger, self._net, self._rig
        ledger.healthz = self._status("GET", "/healthz", timeout=10)
        figures = self._http.get(
            f"{rig.url}/metrics", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=20
        )
        admitted = re.search(r"^watchdog_probes_total (\d+)", figures.text, re.MULTILINE)
        ledger.admits_to_placing = int(admitted[1]) if admitted else 0
        ledger.logged = [each.id for each in self._retell.log if each.leg.call.by_customer]
        ledger.placed, ledger.pages, ledger.relayed = len(net.placed), list(net.pages), list(net.crm)
        ledger.calls = rig.report("calls", "--limit", "5000")
        ledger.backlog, ledger.incidents = rig.report("backlog"), rig.report("incidents")
