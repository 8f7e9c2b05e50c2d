"""The sandbox as its users see it: one server, and the controls behind it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Any, Literal, Self, get_args
from urllib.parse import quote

from watchdog.core.clock import Clock
from watchdog.sandbox import calendar, crm, status, traffic
from watchdog.sandbox.account import App, Number, Trunk
from watchdog.sandbox.calls import Call, Errand, Line, Manner, Playback, Recording
from watchdog.sandbox.controls import Controls
from watchdog.sandbox.elevenlabs import ElevenLabs
from watchdog.sandbox.exchange import CUSTOMERS_PATIENCE, Exchange
from watchdog.sandbox.faults import FaultsApi, check_names
from watchdog.sandbox.inbox import Inbox
from watchdog.sandbox.phones import PHONES
from watchdog.sandbox.retell import Retell
from watchdog.sandbox.server import HOST, Json, Request, Response, Server
from watchdog.sandbox.twilio.calls import Calls
from watchdog.sandbox.twilio.health import Health
from watchdog.sandbox.twilio.hosted import Bins, Studio
from watchdog.sandbox.twilio.monitor import Monitor
from watchdog.sandbox.twilio.recordings import Recordings
from watchdog.sandbox.twilio.routing import Routing
from watchdog.sandbox.vapi import Vapi
from watchdog.sandbox.world import World

PLATFORMS = {kind.name: kind for kind in (Retell, Vapi, ElevenLabs)}


class Sandbox(Controls):
    """Serves its APIs on threads while entered. Calls move on only inside `run_due`."""

    def __init__(self, clock: Clock, port: int = 0, seed: int = 0) -> None:
        super().__init__()
        self._world = world = World(clock, seed, self)
        self._lock, self._account = world.timeline.lock, world.account
        self._platforms = {name: kind(world) for name, kind in PLATFORMS.items()}
        self._exchange = Exchange(world, self._platforms)
        calls, inbox = Calls(world, self._exchange), Inbox(world.faults)
        rest_of_twilio = [api(world) for api in (Health, Monitor, Recordings, Routing, Studio, Bins)]
        self._vendors = [calls, *self._platforms.values(), *rest_of_twilio]
        automation = crm.Crm(world.faults, self._platforms)
        diary, self._status = calendar.Calendar(world), status.StatusPages(world)
        self._own_services = [inbox, automation, diary, self._status, FaultsApi(world.faults)]
        self._server = Server(port, clock, self._respond)

        self.url = f"http://{HOST}:{self._server.port}"
        self.account_sid, self.auth_token = world.account_sid, world.auth_token
        self.api_key, self.webhook_secret = world.api_key, world.webhook_secret
        self.probe_from = world.probe_from
        self.requests: list[Request] = []
        self.callbacks = world.timeline.callbacks
        self.placed = calls.placed
        self.rung = world.rung
        self.pages = inbox.pages
        self.crm_url, self.crm = self.url + crm.PATH, automation.events
        self.calendar_url, self.calendar_token = self.url + calendar.PATH, world.calendar_token
        self.calendar_requests = diary.requests

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._server.stop()

    def add_line(
        self,
        public_number: str = "+12025550100",
        agent_number: str | None = "+12025550101",
        platform: str | None = "retell",
        agent_id: str = "agent_clinic",
        webhook_url: str | None = None,
        trunk: bool = False,
    ) -> Line:
        if platform is not None and platform not in PLATFORMS:
            raise ValueError(f"There is no platform named {platform!r}. Use one of: {', '.join(PLATFORMS)}.")
        line = Line(public_number, agent_number, platform, agent_id, webhook_url, trunk)
        with self._lock:
            self._world.lines[public_number] = line
            self._world.lines.setdefault(line.twilio_number, line)
        return line

    def number(self, line: Line) -> Number:
        """The line's number in Twilio. Changes to it route the next call."""
        with self._lock:
            return self._account.number_of(line)

    def add_number(self, phone_number: str, **fields: Any) -> Number:
        with self._lock:
            return self._account.add_number(phone_number, **fields)

    def add_app(self, voice_url: str = "", voice_fallback_url: str = "") -> App:
        with self._lock:
            return self._account.add_app(voice_url, voice_fallback_url)

    def add_trunk(self, *origination_uris: str, disaster_recovery_url: str = "") -> Trunk:
        """The URIs are tried in the order given."""
        with self._lock:
            return self._account.add_trunk(*origination_uris, disaster_recovery_url=disaster_recovery_url)

    def trunk(self, sid: str) -> Trunk:
        return self._account.trunks[sid]

    def add_bin(self, twiml: str) -> str:
        """The URL of a new TwiML Bin."""
        with self._lock:
            return self._account.add_bin(twiml)

    def add_studio_flow(self, definition: Json, draft: Json | None = None) -> str:
        """The webhook URL of a new, published flow. `draft` is a later revision, not yet published."""
        with self._lock:
            return self._account.add_flow(definition, draft)

    def add_phone(self, number: str, does: str, *, presses: str | None = None) -> None:
        """`presses` gives the keys for each Gather, in place of the 1 of a phone that accepts."""
        if does not in PHONES:
            raise ValueError(f"A phone cannot do {does!r}. Use one of: {', '.join(PHONES)}.")
        phone = PHONES[does]
        with self._lock:
            self._world.phones[number] = phone._replace(presses=presses) if phone and presses else phone

    def calls_to(self, number: str) -> list[Call]:
        """The calls placed to that number through Twilio's API, oldest first."""
        return [leg.call for leg in self.placed if leg.to == number]

    def play(
        self,
        line: Line,
        file: Path,
        *,
        by: Literal["carrier", "agent"] = "carrier",
        channel: int = 0,
        words: str = "",
    ) -> None:
        """Have callers hear one channel of a WAV file, from the answer, until `line.playback` is None."""
        from watchdog.sandbox import sounds

        sounds.read(file, channel)  # a bad file fails here, not in a later request for a recording
        line.playback = Playback(file, channel, by, words)

    @property
    def recordings(self) -> list[Recording]:
        """Those that nobody has deleted."""
        with self._lock:
            return [recording for recording in self._world.recordings if not recording.deleted]

    def status_url(self, vendor: str) -> str:
        """What stands for `https://status.VENDOR.com`."""
        return f"{self.url}{status.PATH}/{vendor}"

    def post_incident(self, vendor: str, name: str, impact: str = "major", component: str = "Voice") -> None:
        with self._lock:
            self._status.post(vendor, name, impact, component)

    def resolve_incidents(self, vendor: str) -> None:
        with self._lock:
            self._status.incidents.pop(vendor, None)

    def ring(
        self,
        line: Line,
        at: datetime | None = None,
        caller: str | None = None,
        number: str | None = None,
        says: str | None = None,
        *,
        name: str | None = None,
        wants: str | None = None,
        transfer_to: str | None = None,
        manner: Manner = "books",
        questions: int = 0,
        faults: Iterable[str] = (),
    ) -> Call:
        """A customer rings the line's public number, or `number`, and opens with `says`.

        `name` and `wants` become the booking tool's arguments. The agent hands the call on to `transfer_to`.
        """
        if wants and not name:
            raise ValueError("A caller who `wants` something needs a `name` too.")
        if manner not in get_args(Manner):
            raise ValueError(
                f"There is no manner named {manner!r}. Use one of: {', '.join(get_args(Manner))}."
            )
        errand = Errand(name, wants, transfer_to, manner, questions, frozenset(faults))
        check_names(errand.faults)
        with self._lock:
            return self._exchange.ring(number or line.public_number, at, caller, says, errand)

    def add_history(self, line: Line, times: Iterable[datetime]) -> None:
        """Log healthy, finished calls that began at these times. They send no webhooks."""
        with self._lock:
            for at in sorted(times):
                self._exchange.add_past_call(line, at, Errand())

    def add_traffic(
        self, line: Line, since: datetime, until: datetime, *, per_day: float = 30, seed: int = 0
    ) -> None:
        """Give a healthy line ordinary calls, and the vendors' APIs a rare failure.

        Calls that must be over go straight into the logs. The rest ring, and meet the faults then in force.
        """
        timeline, faults = self._world.timeline, self._world.faults
        chance = Random(f"{seed} {line.public_number}")
        with timeline.unhurried(not line.webhook_url):  # polling alone cannot tell when they ran
            for at, errand in traffic.ordinary_calls(since, until, per_day, chance):
                if (timeline.now() - at).total_seconds() > CUSTOMERS_PATIENCE.call_seconds:
                    self._exchange.add_past_call(line, at.astimezone(UTC), errand)
                else:
                    self._exchange.ring(line.public_number, at.astimezone(UTC), None, None, errand)
            for name, share in traffic.FAILED_POLLS.items():
                if not faults.share(name, line):
                    faults.switch(name, line, share=share)

    def set_fault(self, name: str, line: Line | None = None, *, share: float = 1) -> None:
        """With a `share` below 1, it strikes that part of calls or requests, drawn from the seed."""
        with self._lock:
            self._world.faults.switch(name, line, share=share)

    def clear_fault(self, name: str, line: Line | None = None) -> None:
        self.set_fault(name, line, share=0)

    def run_due(self) -> None:
        """Run every event due by now in this thread, callbacks and webhooks included."""
        self._world.timeline.run_due()

    def next_event_at(self) -> datetime | None:
        return self._world.timeline.next_event_at()

    def forget_requests(self) -> None:
        """Only tests read these lists, which would otherwise grow for as long as the sandbox runs."""
        for seen in (self.requests, self.callbacks, self.rung, self.calendar_requests):
            seen.clear()

    def inbox_url(self, name: str) -> str:
        """An Apprise URL whose messages arrive in `pages`."""
        return f"json://{HOST}:{self._server.port}/inbox/{quote(name, safe='')}"

    def _respond(self, request: Request) -> Response:
        with self._lock:
            for service in self._own_services:
                if response := service.respond(request):
                    return response
            answers = filter(None, (vendor.respond(request) for vendor in self._vendors))
            response = next(answers, Response({"message": "The sandbox does not serve this path."}, 404))
            request.status = response.status
            self.requests.append(request)
            return response
