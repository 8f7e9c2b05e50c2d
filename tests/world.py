"""The real watchdog and the sandbox on one stepped clock, driven as a timeline."""

import hmac
import json
import random
import re
import socket
import sqlite3
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import httpx
import psycopg
import pytest
import yaml

from tests.postgres import run_sql
from tests.support import cli
from watchdog.core.clock import SystemClock
from watchdog.core.durations import parse_duration
from watchdog.core.observation import Observation, Outcome
from watchdog.daemon.config_file import ConfigFile
from watchdog.daemon.handlers import HANDLERS
from watchdog.demo.simulation import Simulation
from watchdog.incidents.observe import observe
from watchdog.jobs.kinds import Kind
from watchdog.jobs.runner import Runner
from watchdog.routing.watch import LOOK_EVERY as PROOF_EVERY
from watchdog.sandbox.api import Refusal
from watchdog.store import jobs
from watchdog.store.postgres import WRITERS_LOCK

ZONE = ZoneInfo("America/New_York")
START = datetime(2027, 3, 2, 9, tzinfo=ZONE)  # a Tuesday
PUBLIC, AGENT = "+12025550100", "+12025550101"
PLATFORMS = ["retell", "vapi", "elevenlabs"]


class World(Simulation):
    """Change `config` or `line` (the config's clinic) or `phone` (the sandbox's), then `start`."""

    def __init__(self, folder, monkeypatch):
        super().__init__(folder, START)
        self.folder, self.net, self._claimed = folder, self.network, []
        net = self.net
        self.phone = net.add_line(PUBLIC, AGENT)
        self.line = {
            "name": "Example Dental",
            "timezone": str(ZONE),
            "country": "US",
            "hours": "Mo-Fr 08:00-17:00",
            "public_number": PUBLIC,
            "agent_number": AGENT,
            "telephony": "twilio",
            "agent": {"account": "platform", "id": self.phone.agent_id},
            "probe": {"expect": ["eight", "monday"], "every": "30m"},
        }
        reach = {"base_url": net.url, "poll_every": "5m"}
        twilio = {"account_sid": net.account_sid, "auth_token": net.auth_token, "probe_from": net.probe_from}
        self.config = {
            "accounts": {
                "twilio": {"provider": "twilio", **twilio, **reach},
                "platform": {"provider": "retell", "api_key": net.api_key, **reach},
            },
            "people": {"engineer": {"notify": [net.inbox_url("engineer")]}},
            "lines": {"clinic": self.line},
        }
        self._put_commands_on_the_clock(monkeypatch)
        self._refuse_connections_while_stopped(monkeypatch)
        # Most timelines run for hours, and have no use for a dozen proofs in each.
        self._monkeypatch = monkeypatch
        monkeypatch.setattr("watchdog.routing.watch.LOOK_EVERY", timedelta(hours=6))
        # Nor for the pages that come with the mere passing of time.
        self._routine = pytest.MonkeyPatch()
        for name in (
            "incidents.paging.FIRST_REPEAT",
            "incidents.paging.FIRST_REMINDER",
            "daemon.downtime.WORTH_TELLING",
        ):
            self._routine.setattr(f"watchdog.{name}", timedelta(days=999))
        self._routine.setitem(HANDLERS, Kind.DIGEST, lambda *_: None)

    def __exit__(self, *error):
        super().__exit__(*error)
        self._routine.undo()

    def with_every_page(self):
        """Repeats, reminders, the digest and notices of our own downtime."""
        self._routine.undo()
        return self

    def with_people(self, *steps, **people):
        """A default policy of these steps. Whoever they name gets an inbox, and these further keys."""
        self.config["on_call"] = {"default": list(steps)}
        for name in {*people, *(name for step in steps for name in step.get("notify", []))}:
            self.config["people"][name] = {"notify": [self.net.inbox_url(name)]} | people.get(name, {})
        return self

    def proving_routes(self):
        self._monkeypatch.setattr("watchdog.routing.watch.LOOK_EVERY", PROOF_EVERY)
        return self

    def on(self, platform, *, webhooks=False):
        self.phone.platform = self.config["accounts"]["platform"]["provider"] = platform
        if platform != "retell":
            self.config["accounts"]["platform"]["webhook_secret"] = self.net.webhook_secret
        self.phone.webhook_url = f"{self.url}/hooks/platform" if webhooks else None
        return self

    def taking_turns(self, turns=True):
        if turns:
            self.config["public_url"] = self.url
        return self

    def with_front_desk(self):
        self.config["people"]["desk"] = {"notify": [self.net.inbox_url("desk")]}
        self.config["on_call"] = {"default": [{"notify": "engineer"}]}
        self.line["backlog_owner"] = "desk"
        return self

    def without_probes(self):
        del self.config["accounts"]["twilio"]["probe_from"]
        return self

    def add_line(self, key, number, **keys):
        self.config["lines"][key] = (
            self.line | {"name": key, "public_number": number, "agent_number": number} | keys
        )
        return self.net.add_line(number, None, self.phone.platform, self.phone.agent_id)

    def add_weeks_of_calls(self, weeks=3, per_day=30):
        chance, today = random.Random(7), self.clock.now().astimezone(ZONE).date()
        days = [day for ago in range(1, 7 * weeks + 1) if (day := today - timedelta(ago)).weekday() < 5]
        opening = (datetime.combine(day, time(8), ZONE) for day in days for _ in range(per_day))
        self.net.add_history(
            self.phone, [at + timedelta(seconds=chance.randrange(9 * 3600)) for at in opening]
        )

    def poll_every(self, length):
        for account in self.config["accounts"].values():
            account["poll_every"] = length
        return self

    def refuse(self, path, status):
        """Have the vendors' APIs refuse requests for one kind of path, until `status` is None."""

        def admit(request):
            if status and path in request.path:
                raise Refusal(status, "Refused.")

        for vendor in self.net._vendors:
            vendor.admit = admit

    def alter_events(self, alter):
        platform = self.net._platforms[self.phone.platform]
        genuine = platform.webhook_body
        platform.webhook_body = lambda *about: (event := genuine(*about)) and alter(event)

    def save(self):
        self.config_file.write_text(yaml.safe_dump(self.config, sort_keys=False))
        return self

    def start(self):
        self.save()
        self._is_up = True
        super().start()
        return self

    def reconfigure(self):
        """Save the config, and let the running watchdog notice."""
        self.config_file.unlink()
        file = ConfigFile(self.config_file)
        self.save()
        for _ in range(2):
            file.follow(self.daemon)
        self.daemon.runner.settle()

    def stop(self):
        super().stop()
        self._is_up = False

    def restart(self, after="0s"):
        self.stop()
        self.pass_unwatched(after)
        self.start()

    def wait(self, length):
        self.run(parse_duration(length, zero_allowed=True))

    def pass_unwatched(self, length):
        end = self.clock.now() + parse_duration(length, zero_allowed=True)
        while self.clock.now() < end:
            self.clock.move_to(min(self.net.next_event_at() or end, end))
            self.net.run_due()

    def ring(self, after="0s", **call):
        self.net.ring(self.phone, self.clock.now() + parse_duration(after, zero_allowed=True), **call)

    @property
    def unclaimed(self):
        return [page for page in self.net.pages if not any(page is claimed for claimed in self._claimed)]

    def expect_page(self, *sayings, within="0s", to="engineer"):
        """Claim the next page to that person, which must come in time and say all these things."""

        def waiting():
            return [page for page in self.unclaimed if page.to == to]

        if not waiting():
            self.run(parse_duration(within, zero_allowed=True), until=waiting)
        assert waiting(), f"{to} was not paged."
        self._claimed.append(page := waiting()[0])
        for saying in sayings:
            assert saying in (text := f"{page.title}\n{page.message}"), f"{saying!r} is not in: {text!r}"
        return page

    def pages_during(self, length):
        """Claim every page of that time, as (minutes since the start, to whom, title)."""
        self.wait(length)
        self._claimed += (pages := self.unclaimed)
        pages.sort(key=lambda page: (page.at, page.to))
        return [((page.at - START) / timedelta(minutes=1), page.to, page.title) for page in pages]

    def break_account(self, **fields):
        """The quickest way to an outage: one call that the platform refuses for want of payment."""
        now = self.clock.now()
        self.post_event(unpaid_event(now, call_id=f"refused{now:%d%H%M%S}{fields}", **fields))
        return self

    def see(self, line, check, cause=None, layer=None):
        """Skip the call that would show it. Without a cause, the check passes."""
        context, outcome = self.daemon.context, Outcome.FAIL if cause else Outcome.PASS
        with context.db.write() as tx:
            observe(
                tx,
                context,
                context.settings.lines[line],
                Observation(check, outcome, self.clock.now(), "Seen.", cause, layer),
            )
        self.wait("1s")

    def mend_account(self, **fields):
        self.wait("1s")
        now = self.clock.now()
        self.post_event(retell_event(now, call_id=f"served{now:%d%H%M%S}{fields}", **fields))
        self.wait("3s")
        return self

    def expect_no_page(self, during="0s"):
        self.wait(during)
        assert self.unclaimed == []

    def cli(self, *arguments):
        return cli(*arguments, "--config", self.save().config_file)

    def report(self, *arguments):
        return self.cli(*arguments, "--json").json()

    def status(self):
        return self.report("status", "clinic")["lines"][0]

    def calls(self, origin="customer"):
        return [call for call in self.report("calls", "--limit", 5000) if call["origin"] == origin]

    def backlog(self, *fields, closed=False):
        entries = self.report("backlog", *["--all"] * closed)
        return [tuple(entry[field] for field in fields) for entry in entries] if fields else entries

    @property
    def postgres_url(self):
        return url if (url := self.config.get("database", "")).startswith("postgres") else None

    @contextmanager
    def database_locked(self):
        """Another writer has its turn, and keeps it."""
        if self.postgres_url:
            with psycopg.connect(self.postgres_url) as other:
                other.execute(f"SELECT pg_advisory_xact_lock({WRITERS_LOCK})")
                yield
        else:
            with closing(sqlite3.connect(self.folder / "watchdog.db")) as other:
                other.execute("BEGIN IMMEDIATE")
                yield

    def sql(self, statement):
        if self.postgres_url:
            return run_sql(self.postgres_url, statement)
        with closing(sqlite3.connect(self.folder / "watchdog.db")) as db, db:
            return db.execute(statement).fetchall()

    def post_event(self, event, *, at=None, path=""):
        """Send a webhook signed as the platform would, and let the watchdog read it."""
        body = event if isinstance(event, bytes) else json.dumps(event).encode()
        headers = signed(self.phone.platform, body, self.net, at or self.clock.now())
        reply = post(f"{self.url}/hooks/platform{path}", content=body, headers=headers)
        self.daemon.runner.settle()
        return reply

    def _refuse_connections_while_stopped(self, monkeypatch):
        """The port stays reserved between runs, where a request would wait out its timeout."""
        connect, self._is_up = socket.create_connection, False

        def unless_stopped(address, *arguments, **options):
            if self.url.endswith(f":{address[1]}") and not self._is_up:
                raise ConnectionRefusedError
            return connect(address, *arguments, **options)

        monkeypatch.setattr(socket, "create_connection", unless_stopped)

    def _put_commands_on_the_clock(self, monkeypatch):
        """Where a command would sleep, finish its due work and jump instead."""
        runners, start = [], Runner.start
        monkeypatch.setattr(Runner, "start", lambda runner: (runners.append(runner), start(runner)))
        monkeypatch.setattr(SystemClock, "now", lambda _: self.clock.now())
        monkeypatch.setattr(SystemClock, "uptime", lambda _: self.clock.now().timestamp(), raising=False)

        def wait(_):
            runners[-1].settle()
            with runners[-1]._context.db.read() as tx:
                due_at = jobs.next_due_at(tx, self.clock.now())
            soon = self.clock.now() + timedelta(seconds=2)
            self.clock.move_to(min(filter(None, (due_at, self.net.next_event_at(), soon))))
            self.net.run_due()
            runners[-1].settle()
            return self.interrupted()

        self.interrupted = lambda: False
        monkeypatch.setattr(
            "watchdog.cli.setup.stop_on_signal", lambda: SimpleNamespace(wait=wait, is_set=self.interrupted)
        )


def titles(pages, to):
    return [title for _, person, title in pages if person == to]


def link_in(page):
    return re.search(r"http://\S+/page/\S+", page.message)[0]


_client = httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))
post, get = _client.post, _client.get


def signed(platform, body, net, at):
    def digest(secret, message):
        return hmac.new(secret.encode(), message, "sha256").hexdigest()

    seconds, ms = int(at.timestamp()), int(at.timestamp() * 1000)
    if platform == "retell":
        return {"X-Retell-Signature": f"v={ms},d={digest(net.api_key, body + str(ms).encode())}"}
    signature = digest(net.webhook_secret, f"{seconds}.".encode() + body)
    if platform == "vapi":
        return {"x-timestamp": str(seconds), "x-signature": signature}
    return {"ElevenLabs-Signature": f"t={seconds},v0={signature}"}


def retell_event(at, event="call_analyzed", call_id="call_1", **fields):
    """A finished inbound call in which both sides spoke, unless `fields` say otherwise."""
    call = {
        "call_id": call_id,
        "call_type": "phone_call",
        "agent_id": "agent_clinic",
        "direction": "inbound",
        "from_number": "+12025550177",
        "to_number": AGENT,
        "call_status": "ended",
        "disconnection_reason": "user_hangup",
        "start_timestamp": int(at.timestamp() * 1000),
        "duration_ms": 30_000,
        "transcript_with_tool_calls": [
            {"role": "agent", "content": "Hello."},
            {"role": "user", "content": "My tooth hurts."},
            {"role": "agent", "content": "Let me find you a time."},
        ],
    }
    return {"event": event, "call": call | fields}


def unpaid_event(at, **fields):
    refused = {"call_status": "error", "disconnection_reason": "no_valid_payment", "duration_ms": 0}
    return retell_event(at, **refused | {"transcript_with_tool_calls": []} | fields)


def tool_run(name="book", /, reply='{"success": true}', ok=True, **arguments):
    """As it stands in Retell's transcript. With no `reply`, it never answered."""
    run_id = f"{name}{reply}{ok}{arguments}"
    asked = {"role": "tool_call_invocation", "tool_call_id": run_id, "name": name}
    answered = {"role": "tool_call_result", "tool_call_id": run_id, "content": reply, "successful": ok}
    return [asked | {"arguments": json.dumps(arguments)}, *[answered] * (reply is not None)]


def said(words, role="agent"):
    return [{"role": role, "content": words}]


def call_with(at, *steps, **fields):
    """A Retell event for a call that goes on to these runs of tools and utterances."""
    event = retell_event(at, **fields)
    event["call"]["transcript_with_tool_calls"] += [entry for step in steps for entry in step]
    return event
