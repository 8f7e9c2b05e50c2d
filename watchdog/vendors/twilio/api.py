"""A Twilio account: its call log, and the calls that we place."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx
from twilio.base.exceptions import TwilioException
from twilio.request_validator import HMAC_SHA1, HMAC_SHA256, RequestValidator, get_signature_algorithm
from twilio.rest import Client

from watchdog.config.settings import TwilioAccount
from watchdog.core.call import Call, Direction
from watchdog.core.probe import Alert
from watchdog.core.route import Handler, Script
from watchdog.vendors.http import Http
from watchdog.vendors.source import Delivery, Listing
from watchdog.vendors.twilio.alerts import read_alerts
from watchdog.vendors.twilio.calls import PlacedCall, read_callback, read_log_entry, read_placed_call
from watchdog.vendors.twilio.forms import read_form
from watchdog.vendors.twilio.numbers import Numbers, is_bin
from watchdog.vendors.twilio.onward import trace
from watchdog.vendors.twilio.recordings import Recordings
from watchdog.vendors.twilio.scripts import NotTwiml, read_twiml
from watchdog.vendors.twilio.transport import Transport

PAGE_SIZE = 200
NO_CALL, NOBODY = "CA" + "0" * 32, "+266696687"  # the latter spells "anonymous"
# Twilio would otherwise trim the very silence that a probe measures.
_BOTH_SIDES_WHOLE = {"record": True, "recording_channels": "dual", "trim": "do-not-trim"}


class Twilio:
    def __init__(self, account: TwilioAccount) -> None:
        token = account.auth_token.get_secret_value()
        self.http = Http("Twilio", "", secret=token)
        self._sdk = Client(account.account_sid, token, http_client=Transport(self.http, account.base_url))
        self._validator = RequestValidator(token)
        shared_key = account.webhook_secret and account.webhook_secret.get_secret_value()
        self._shared_key_validator = RequestValidator(shared_key or token)
        self._anywhere = Http("It", "", secret=token)
        self.id, self.numbers = account.account_sid, Numbers(self._sdk, self._reading)
        self.recordings = Recordings(self._sdk, self.http, account.base_url, self._reading)

    def is_authentic(self, delivery: Delivery, now: datetime) -> bool:
        signature = delivery.headers.get("x-twilio-signature")
        shared_key = delivery.headers.get("x-twilio-webhooks-signature-settings")
        validator = self._shared_key_validator if shared_key else self._validator
        try:
            form, algorithm = read_form(delivery.body), get_signature_algorithm(shared_key)
            if algorithm.upper() not in (HMAC_SHA1, HMAC_SHA256):  # the SDK would log a stranger's text
                return False
            return bool(signature and validator.validate(delivery.url, form, signature, algorithm))
        except (TypeError, ValueError):  # the SDK, on a URL or a signature that it cannot read
            return False

    def read_event(self, body: bytes) -> Call | None:
        call = read_callback(read_form(body))
        return call if call.direction is Direction.INBOUND else None

    def list_calls(self, since: datetime, cursor: str | None, now: datetime) -> Listing:
        """Inbound calls. Listed by time alone, because a filter on `To` misses calls over a trunk."""
        with self._reading():
            if cursor:
                page = self._sdk.calls.get_page(cursor)
            else:
                page = self._sdk.calls.page(start_time_after=since.astimezone(UTC), page_size=PAGE_SIZE)
            calls = [read_log_entry(entry) for entry in page if isinstance(entry.sid, str) and entry.sid]
            # Twilio may apply the filter by whole days, so stop by ourselves.
            past_the_end = calls and calls[-1].started_at and calls[-1].started_at < since
            inbound = [call for call in calls if call.direction is Direction.INBOUND]
            return Listing(inbound, None if past_the_end else page.next_page_url)

    def fetch_call(self, vendor_id: str, now: datetime) -> Call:
        with self._reading():
            return read_log_entry(self._sdk.calls(vendor_id).fetch())

    def dial(
        self,
        to: str,
        from_: str,
        twiml: str,
        ring_for: timedelta,
        at_most: timedelta,
        *,
        digits: str | None = None,
        record: bool = False,
    ) -> str:
        """Place a call and return its id. Twilio has no idempotency key, so never repeat this blindly."""
        with self._reading():
            call = self._sdk.calls.create(
                to=to,
                from_=from_,
                twiml=twiml,
                timeout=int(ring_for.total_seconds()),
                time_limit=int(at_most.total_seconds()),
                send_digits=digits,
                **(_BOTH_SIDES_WHOLE if record else {}),
            )
            return read_placed_call(call).sid

    def play(self, handler: Handler, *, to: str, from_: str, at_most: timedelta) -> None:
        """Ring somebody, and treat them as a caller who has reached that handler."""
        with self._reading():
            limit = int(at_most.total_seconds())
            self._sdk.calls.create(
                to=to, from_=from_, url=handler.url, method=handler.method, time_limit=limit
            )

    def script_at(self, handler: Handler, dialled: str) -> Script:
        """Ask a handler what it would do with a call, signed as Twilio would. Raises NotTwiml too."""
        call = {"AccountSid": self.id, "CallSid": NO_CALL, "From": NOBODY, "To": dialled, "Called": dialled}
        try:
            address = httpx.URL(handler.url).copy_with(fragment=None)
        except httpx.InvalidURL:
            raise NotTwiml from None
        # A Bin fills its templates from the query.
        in_query = is_bin(handler.url) or handler.method == "GET"
        address, form = (address.copy_merge_params(call), {}) if in_query else (address, call)
        signature = self._validator.compute_signature(str(address.copy_with(userinfo=b"")), form)
        headers = {"X-Twilio-Signature": signature}
        if is_bin(handler.url):
            document = self._sdk.http_client.request("GET", str(address), headers=headers).text.encode()
        else:
            _, document = self._anywhere.send(
                handler.method, str(address), data=form or None, headers=headers
            )
        return read_twiml(document, handler.url)

    def placed_call(self, sid: str) -> PlacedCall:
        with self._reading():
            return read_placed_call(self._sdk.calls(sid).fetch())

    def placed_since(self, since: datetime, *, to: str, from_: str) -> list[str]:
        """The ids of our own calls to a number. No time filter, since a queued call has no start time."""
        since = since.replace(microsecond=0)  # as Twilio's own times are
        with self._reading():
            entries = self._sdk.calls.page(to=to, from_=from_, page_size=20)
            ours = [read_log_entry(entry) for entry in entries if entry.direction == "outbound-api"]
            return [call.vendor_id for call in ours if (call.created_at or call.started_at or since) >= since]

    def rang_a_phone(self, sid: str) -> bool:
        """Whether this call went on to dial a number."""
        with self._reading():
            legs = self._sdk.calls.page(parent_call_sid=sid, page_size=20)
            return any(leg.parent_call_sid == sid and str(leg.to).startswith("+") for leg in legs)

    def trace(self, call: Call, destinations: Collection[str | None]) -> Call:
        """A finished call, with what became of it: the phones that it was passed on to, and any voicemail."""
        with self._reading():
            return trace(self._sdk, call, destinations)

    def voicemail(self, recording_id: str) -> bytes:
        return self.recordings.wav(recording_id)

    def alert_on(self, sid: str, since: datetime) -> Alert | None:
        """The most telling error logged for a call. There is no filter by call, so one page is read."""
        with self._reading():
            alerts = self._sdk.monitor.v1.alerts.page(start_date=since.astimezone(UTC), page_size=PAGE_SIZE)
            return read_alerts(alert for alert in alerts if alert.resource_sid == sid)

    def hang_up(self, sid: str) -> None:
        with self._reading():
            self._sdk.calls(sid).update(status="completed")

    def is_trial(self) -> bool:
        with self._reading():
            return bool(self._sdk.api.v2010.account.fetch().type == "Trial")

    def close(self) -> None:
        self.http.close()
        self._anywhere.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """The SDK takes any 200 for Twilio's, and trips over a proxy's page in all these ways."""
        try:
            yield
        except (
            TwilioException,
            ValueError,
            TypeError,
            KeyError,
            AttributeError,
            RecursionError,
            OverflowError,
        ):
            raise self.http.garbled() from None
