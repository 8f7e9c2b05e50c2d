"""Vapi's webhooks and API."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from http import HTTPStatus
from urllib.parse import quote

from watchdog.config.settings import PlatformAccount
from watchdog.core.call import Call
from watchdog.core.errors import OutsideError
from watchdog.core.phones import reported_number
from watchdog.core.route import Binding
from watchdog.vendors import payloads
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.loose import Json, mapping, text
from watchdog.vendors.platform import MOST_PAGES, ListedNumber, Platform, call_if_named, names_by_id
from watchdog.vendors.source import Delivery, Listing
from watchdog.vendors.vapi import signatures
from watchdog.vendors.vapi.assistant import Assistant, overrides_of
from watchdog.vendors.vapi.calls import read_call, read_message
from watchdog.vendors.vapi.catalog import target_of

PAGE_SIZE = 100  # an answered call is 50 to 150 KB
MOST_NUMBERS = 1000  # on one page
SHORTEST_RETENTION = timedelta(days=13)  # the cheapest plan keeps 14 days, and may refuse a longer query
NUMBERS_KEPT_FOR = timedelta(minutes=10)
_IN_A_REPORT = (
    "endedReason startedAt endedAt cost costs artifact analysis customer phoneNumber assistant".split()
)
_ALSO_ON_TOP = ("transcript", "messages", "recordingUrl", "stereoRecordingUrl")
_CREDENTIAL = re.compile(rb'("twilio(?:AuthToken|ApiSecret)"\s*:\s*)"[^"\\]*"')


class Vapi(Platform):
    name, host = "Vapi", "https://api.vapi.ai"
    closing_events = ("end-of-call-report",)
    live_events = (
        "assistant-request",
        "tool-calls",
        "function-call",
        "transfer-destination-request",
        "handoff-destination-request",
        "knowledge-base-request",
        "voice-request",
        "call.endpointing.request",
    )

    def __init__(self, account: PlatformAccount) -> None:
        super().__init__(account)
        self._numbers: dict[str | None, str | None] = {}
        self._numbers_read_at: datetime | None = None

    def is_authentic(self, delivery: Delivery, now: datetime) -> bool:
        return bool(self.webhook_secret) and signatures.is_authentic(delivery, self.webhook_secret or "", now)

    def signing_of(self, delivery: Delivery) -> str | None:
        return signatures.signing_of(delivery, self.webhook_secret or "")

    def sign(self, body: bytes, now: datetime, signing: str | None) -> dict[str, str]:
        return signatures.sign(body, self.webhook_secret, now, signing) if self.webhook_secret else {}

    def without_credentials(self, body: bytes) -> bytes:
        """A message's `phoneNumber` may bring along the login of the Twilio account that it came from."""
        return _CREDENTIAL.sub(rb'\1""', body)

    def name_and_call(self, event: Json) -> tuple[str, Call]:
        message = mapping(event, "message")
        # A request for an assistant must find its line even when it names no call.
        dialled = Call("", business_number=reported_number(text(message, "phoneNumber", "number")))
        call = call_if_named(lambda: read_message(message))
        return text(message, "type") or "", call if call.vendor_id else dialled

    def as_event(self, name: str, record: Json, now: datetime) -> Json:
        lifted = {key: record[key] for key in _IN_A_REPORT if key in record}
        said = {key: value for key, value in mapping(record, "artifact").items() if key in _ALSO_ON_TOP}
        call, number_id = read_call(record, whole=True), text(record, "phoneNumberId")
        if number := self._number(number_id, now):
            lifted.setdefault("phoneNumber", {"id": number_id, "number": number})
        summary = {
            "summary": text(record, "analysis", "summary"),
            "durationSeconds": call.duration.total_seconds(),
        }
        stamp = {"type": name, "timestamp": int(now.timestamp() * 1000), "call": record}
        return {"message": {"artifact": {}, "analysis": {}} | said | summary | lifted | stamp}

    def fetch_record(self, vendor_id: str) -> object:
        return self.http.json("GET", f"/call/{quote(vendor_id, safe='')}")

    def read_event(self, body: bytes) -> Call | None:
        event = payloads.envelope(body)
        about_the_call = payloads.required(event, "message", "type") in (
            "status-update",
            "end-of-call-report",
        )
        return read_message(mapping(event, "message")) if about_the_call else None

    def list_calls(self, since: datetime, cursor: str | None, now: datetime) -> Listing:
        """There is no cursor, so step `createdAtLe` back through the calls; the merge absorbs repeats."""
        query = {"limit": str(PAGE_SIZE)} | ({"createdAtLe": cursor} if cursor else {})
        if bounded := now - since < SHORTEST_RETENTION:
            query["createdAtGe"] = _stamp(since)
        records = self.http.json("GET", "/call", params=query)
        calls = self._read(records, now)
        oldest = min((call.created_at for call in calls if call.created_at), default=since)
        full = isinstance(records, list) and len(records) >= PAGE_SIZE  # counting any that was skipped
        if oldest <= since or (not full and (bounded or _stamp(oldest) == cursor)):
            return Listing(calls, None)
        stuck = _stamp(oldest) == cursor  # a whole page made in one millisecond
        return Listing(calls, _stamp(oldest - timedelta(milliseconds=1) if stuck else oldest))

    def fetch_call(self, vendor_id: str, now: datetime) -> Call:
        return self._read([self.fetch_record(vendor_id)], now)[0]

    def fetch_agent(self, agent_id: str, answering: str) -> dict[str, str]:
        """The id is an assistant's or a squad's. A member or a tool that is gone is left out."""
        exports = self._fetch_saved("assistant", [agent_id])
        assistants = [Assistant(each) for each in exports.values()]
        if not exports:
            squad = self._fetch("squad", agent_id)
            members = squad.each("members")
            ids = [member.whole("assistantId") for member in members if not member.holds(dict, "assistant")]
            exports = {agent_id: squad} | self._fetch_saved("assistant", ids)
            assistants = [
                Assistant(
                    exports.get(each.whole("assistantId"), each["assistant"]), overrides_of(each, squad)
                )
                for each in members
            ]
        tools = [tool for each in assistants for tool in each.tools() + each.hook_tools()]
        exports |= self._fetch_saved("tool", map(target_of, tools))
        return {name: json.dumps(export.value, indent=2) for name, export in exports.items()}

    def agent_names(self) -> dict[str, str]:
        return names_by_id(self._all("/assistant", PAGE_SIZE) + self._all("/squad", PAGE_SIZE), "id", "name")

    def listed_numbers(self) -> Iterator[ListedNumber]:
        for row in self._all("/phone-number", MOST_NUMBERS):
            binding = Binding(
                {bound: "" for key in ("squadId", "assistantId", "workflowId") if (bound := text(row, key))},
                asks_a_server=bool(text(row, "server", "url") or text(row, "serverUrl")),
                is_blocked=text(row, "status") == "blocked",
                may_ask_the_account=True,
            )
            yield ListedNumber(text(row, "number"), text(row, "name"), binding)

    def _all(self, path: str, size: int) -> list[Json]:
        """Every row of a list. One that breaks off must not pass for the whole."""
        rows: dict[str | None, Json] = {}
        onward: dict[str, str] = {}
        for _ in range(MOST_PAGES):
            page = self.listed(self.http.json("GET", path, params={"limit": size, **onward}))
            fresh = {text(row, "id"): row for row in page if text(row, "id") not in rows}
            rows |= fresh
            if len(page) < size:
                return list(rows.values())
            made = list(filter(None, (text(row, "createdAt") for row in page)))
            if not (fresh and made):
                break
            # No order is promised, so go on in the direction that this page runs.
            onward = {"createdAtGe" if made[0] < made[-1] else "createdAtLe": made[-1]}
        raise self.http.garbled()

    def _fetch_saved(self, kind: str, ids: Iterable[str]) -> dict[str, Cursor]:
        """Those that exist, by id."""
        found = {}
        for saved_id in dict.fromkeys(filter(None, ids)):
            try:
                found[saved_id] = self._fetch(kind, saved_id)
            except OutsideError as error:
                if error.status != HTTPStatus.NOT_FOUND:
                    raise
        return found

    def _fetch(self, kind: str, saved_id: str) -> Cursor:
        return Cursor(self.fetch_object(f"/{kind}/{quote(saved_id, safe='')}"), saved_id)

    def _read(self, records: object, now: datetime) -> list[Call]:
        def read(record: Json) -> Call:
            return read_call(
                record, whole=True, business_number=self._number(text(record, "phoneNumberId"), now)
            )

        return self.read_calls(records, read)

    def _number(self, number_id: str | None, now: datetime) -> str | None:
        """Polled calls name the business's number only by its id."""
        stale = self._numbers_read_at is None or now - self._numbers_read_at > NUMBERS_KEPT_FOR
        if number_id and number_id not in self._numbers and stale:
            listed = self._all("/phone-number", MOST_NUMBERS)
            self._numbers = {text(each, "id"): reported_number(text(each, "number")) for each in listed}
            self._numbers_read_at = now
        return self._numbers.get(number_id) if number_id else None


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
