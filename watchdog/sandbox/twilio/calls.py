"""Placing calls, and the call log."""

from collections.abc import Callable
from datetime import timedelta
from operator import attrgetter

from watchdog.sandbox.api import Refusal
from watchdog.sandbox.calls import E164, Call, Leg
from watchdog.sandbox.exchange import Exchange, Limits
from watchdog.sandbox.server import Json, Request, Response
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.twilio.base import ANY_ACCOUNT, Paging, TwilioApi, parse_moment, rfc_2822
from watchdog.sandbox.twiml.documents import Address
from watchdog.sandbox.twiml.sides import KEYS, CallingSide
from watchdog.sandbox.world import World

LONGEST_TWIML = 4000
LONGEST_RING_SECONDS = 600
MOST_DIGITS = 32
CHOICES = {
    "Record": ("true", "false"),
    "RecordingChannels": ("mono", "dual"),
    "RecordingTrack": ("both", "inbound", "outbound"),
    "Trim": ("trim-silence", "do-not-trim"),
}
FILTERS = {
    "To": attrgetter("to"),
    "From": attrgetter("from_"),
    "Status": attrgetter("progress.status"),
    "ParentCallSid": attrgetter("parent_sid"),
}


class Calls(TwilioApi):
    def __init__(self, world: World, exchange: Exchange) -> None:
        super().__init__(world)
        self._exchange = exchange
        self.placed: list[Leg] = []
        self._free_at = self._opened_at  # when the next call may start

    def routes(self) -> dict[str, Callable[..., object]]:
        return {
            rf"GET {ANY_ACCOUNT}/Calls\.json": self._list,
            rf"POST {ANY_ACCOUNT}/Calls\.json": self._create,
            rf"GET {ANY_ACCOUNT}/Calls/(\w+)\.json": self._fetch,
            rf"POST {ANY_ACCOUNT}/Calls/(\w+)\.json": self._hang_up,
        }

    def _create(self, request: Request) -> Response:
        params = request.params
        self._check_new_call(params)
        limits = Limits(
            min(int(params.get("Timeout", Limits.ring_seconds)), LONGEST_RING_SECONDS),
            int(params.get("TimeLimit", Limits.call_seconds)),
        )
        if limits.ring_seconds < 0 or not 0 < limits.call_seconds <= Limits.call_seconds:
            raise Refusal(400, "Timeout or TimeLimit is out of range.")
        call = Call(params["From"], params["To"])
        leg = Leg(self._world.new_id("CA"), request.at, call, call, "outbound-api", call.caller, call.dialled)
        leg.twiml = params.get("Twiml", "")
        self._world.legs.add(leg)
        self.placed.append(leg)
        starts_at = max(request.at, self._free_at)
        if rate := self._world.controls.calls_per_second:
            self._free_at = starts_at + timedelta(seconds=1 / rate)
        leg.queued_for = starts_at - request.at
        self._exchange.dial(call, self._script(leg, params), limits, starts_at)
        if self._faults.on("twilio-create-lost", self._world.lines.get(leg.to)):
            raise Refusal(500, "Internal server error")
        return Response(self._describe(leg), 201)

    def _script(self, leg: Leg, params: dict[str, str]) -> Process:
        """From the answer: start recording, send the digits, and only then run the TwiML."""
        side = CallingSide(self._exchange, leg)
        if params.get("Record", "").lower() == "true":
            track = params.get("RecordingTrack", "both")
            channels = 2 if params.get("RecordingChannels") == "dual" and track == "both" else 1
            side.record(channels, track, trim=params.get("Trim") != "do-not-trim")
        yield from side.press(params.get("SendDigits", ""))
        start = Address(params.get("Url", ""), params.get("Method", "POST"))
        yield from side.run(
            start, Address(params.get("FallbackUrl", ""), params.get("FallbackMethod", "POST"))
        )

    def _check_new_call(self, params: dict[str, str]) -> None:
        for name, choices in CHOICES.items():
            if params.get(name, choices[0]).lower() not in choices:
                raise Refusal(400, f"{name} must be one of: {', '.join(choices)}.")
        digits = params.get("SendDigits", "")
        to, caller, twiml = (params.get(name, "") for name in ("To", "From", "Twiml"))
        blocked = self._faults.on("twilio-outbound-blocked", self._world.lines.get(to))
        for refused, code, message in [
            (self._faults.anywhere("twilio-suspended"), 20005, "The account is not active."),
            (not to, 21201, "No 'To' number is specified."),
            (not caller, 21213, "No 'From' number is specified."),
            (not twiml and not params.get("Url"), 21205, "Either Url or Twiml is required."),
            (not E164.fullmatch(to), 21211, f"The 'To' number {to} is not valid."),
            (not self._world.may_call_from(caller), 21210, f"The 'From' number {caller} is not verified."),
            (len(twiml) > LONGEST_TWIML, 32018, f"Twiml is longer than {LONGEST_TWIML} characters."),
            (self._faults.anywhere("twilio-trial"), 21219, "Trial accounts may only call verified numbers."),
            (len(digits) > MOST_DIGITS or not KEYS.fullmatch(digits), 21206, "Invalid SendDigits."),
            (blocked, 21216, f"This account is not allowed to call {to}."),
        ]:
            if refused:
                raise Refusal(400, message, code=code)

    def _fetch(self, request: Request, sid: str) -> Json:
        return self._describe(self._world.legs.get(sid))

    def _hang_up(self, request: Request, sid: str) -> Json:
        leg, status = self._world.legs.get(sid), request.params.get("Status")
        if status not in ("completed", "canceled"):
            raise Refusal(400, "Status must be completed or canceled.")
        if leg.call.answered_at is None:
            self._exchange.end(leg.call, "canceled")
        elif status == "completed":
            self._exchange.end(leg.call)
        return self._describe(leg)

    def _list(self, request: Request) -> Json:
        params, paging = request.params, Paging(request)
        filters = [(read, params[name]) for name, read in FILTERS.items() if name in params]
        whole_days = 10 if self._world.controls.filters_by_day else None
        since, before = (parse_moment(params.get(f"StartTime{side}", "")[:whole_days]) for side in "><")
        legs, cursor = self._world.legs.page(
            paging.size,
            since=since,
            before=before,
            cursor=params.get("PageToken", "").removeprefix("PA"),
            where=lambda leg: all(read(leg) == wanted for read, wanted in filters),
        )
        return paging.with_uris("calls", [self._describe(leg) for leg in legs], cursor)

    def _describe(self, leg: Leg) -> Json:
        call = leg.progress
        unknown = ["answered_by", "caller_name", "forwarded_from", "group_sid", "price"]
        return {
            **dict.fromkeys(unknown),
            "sid": leg.sid,
            "account_sid": self._world.account_sid,
            "api_version": "2010-04-01",
            "direction": leg.direction,
            "from": leg.from_,
            "from_formatted": leg.from_,
            "to": leg.to,
            "to_formatted": leg.to,
            "parent_call_sid": leg.parent_sid,
            "phone_number_sid": None,
            "trunk_sid": leg.trunk_sid,
            "status": call.status,
            "date_created": rfc_2822(leg.at),
            "date_updated": rfc_2822(call.ended_at or call.answered_at or leg.at),
            "start_time": None if call.status == "queued" else rfc_2822(leg.at + leg.queued_for),
            "end_time": call.ended_at and rfc_2822(call.ended_at),
            "duration": str(round(call.seconds)) if call.status in ("completed", "failed") else None,
            "price_unit": "USD",
            "queue_time": str(round(leg.queued_for.total_seconds() * 1000)),
            "subresource_uris": {},
            "uri": f"{self._root}/Calls/{leg.sid}.json",
        }
