"""Retell's webhooks and API."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from urllib.parse import quote

from watchdog.core.call import Call
from watchdog.core.route import Binding
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json, at, flag, mapping, mappings, number, text
from watchdog.vendors.platform import ListedNumber, Platform, call_if_named, names_by_id
from watchdog.vendors.retell.calls import read_call
from watchdog.vendors.source import Delivery, Listing, signature_of, signs

PAGE_SIZE = 200
TRANSCRIPT_DELAY = timedelta(seconds=30)
SIGNATURE_WINDOW_MS = 5 * 60 * 1000
_SIGNATURE = re.compile(r"v=([0-9]{1,15}),d=(\w+)")
_ENGINES = {"llm_id": "/get-retell-llm/", "conversation_flow_id": "/get-conversation-flow/"}


class Retell(Platform):
    name, host = "Retell", "https://api.retellai.com"
    closing_events = ("call_ended", "call_analyzed")

    def is_authentic(self, delivery: Delivery, now: datetime) -> bool:
        signature = _SIGNATURE.fullmatch(delivery.headers.get("x-retell-signature", ""))
        if not signature or abs(now.timestamp() * 1000 - int(signature[1])) > SIGNATURE_WINDOW_MS:
            return False
        # Retell signs with the one API key that is flagged for webhooks, which need not be ours.
        return signs(signature[2], self.webhook_secret or self.api_key, delivery.body + signature[1].encode())

    def read_event(self, body: bytes) -> Call | None:
        event = payloads.envelope(body)
        name = payloads.required(event, "event")
        if name not in ("call_started", "call_ended", "call_analyzed"):
            return None
        return read_call(mapping(event, "call"), whole=name == "call_analyzed")

    def sign(self, body: bytes, now: datetime, signing: str | None) -> dict[str, str]:
        stamp = str(int(now.timestamp() * 1000))
        digest = signature_of(self.webhook_secret or self.api_key, body + stamp.encode())
        return {"X-Retell-Signature": f"v={stamp},d={digest}"}

    def name_and_call(self, event: Json) -> tuple[str, Call]:
        return text(event, "event") or "", call_if_named(
            lambda: read_call(mapping(event, "call"), whole=False)
        )

    def as_event(self, name: str, record: Json, now: datetime) -> Json:
        return {"event": name, "call": record, "event_timestamp": int(now.timestamp() * 1000)}

    def fetch_record(self, vendor_id: str) -> object:
        return self.http.json("GET", f"/v2/get-call/{quote(vendor_id, safe='')}")

    def list_calls(self, since: datetime, cursor: str | None, now: datetime) -> Listing:
        begun = {"type": "number", "op": "ge", "value": int(since.timestamp() * 1000)}
        query = {
            "filter_criteria": {"start_timestamp": begun},
            "sort_order": "descending",
            "limit": PAGE_SIZE,
        }
        page = self.http.json(
            "POST", "/v3/list-calls", json=query | ({"pagination_key": cursor} if cursor else {})
        )
        calls = self.read_calls(at(page, "items"), partial(read_call, whole=False))
        return Listing(calls, self.next_cursor(page, "pagination_key"))

    def fetch_call(self, vendor_id: str, now: datetime) -> Call:
        call = self.read_calls([self.fetch_record(vendor_id)], partial(read_call, whole=True))[0]
        # For a moment after the end, a missing transcript may be late rather than withheld.
        just_ended = call.began_at and now - (call.began_at + call.duration) < TRANSCRIPT_DELAY
        return replace(call, detailed=False) if just_ended and call.duration and call.turns is None else call

    def fetch_agent(self, agent_id: str, answering: str) -> dict[str, str]:
        agent = self.as_bound(agent_id, answering, self._agent)
        exports, engine = {agent_id: agent}, mapping(agent, "response_engine")
        version = number(engine, "version")
        for key, path in _ENGINES.items():
            if engine_id := text(engine, key):
                pinned = {} if version is None else {"version": int(version)}
                exports[engine_id] = self.fetch_object(path + quote(engine_id, safe=""), **pinned)
        return {name: json.dumps(export, indent=2) for name, export in exports.items()}

    def agent_names(self) -> dict[str, str]:
        speaking = (row for row in self._all("POST", "/v2/list-agents", {}) if row.get("channel") != "chat")
        return names_by_id(speaking, "agent_id", "agent_name")

    def listed_numbers(self) -> Iterator[ListedNumber]:
        for row in self._all("GET", "/v2/list-phone-numbers"):
            taking = [each for each in mappings(row, "inbound_agents") if number(each, "weight") != 0]
            taking.sort(key=lambda each: -(number(each, "weight") or 0))
            agents = {text(each, "agent_id") or "": _version(each.get("agent_version")) for each in taking}
            binding = Binding(agents, bool(text(row, "inbound_webhook_url")))
            yield ListedNumber(text(row, "phone_number"), text(row, "nickname"), binding)

    def _all(self, method: str, path: str, body: Json | None = None) -> Iterator[Json]:
        def read(cursor: str | None) -> object:
            query = {"limit": PAGE_SIZE} | ({"pagination_key": cursor} if cursor else {})
            return self.http.json(method, path, params=query, json=body)

        return self.paged(read, "items", "pagination_key")

    def runs_a_draft(self, agent_id: str, version: str) -> bool:
        if version and not version.isdecimal():
            return False  # a tag, or "latest_published"
        return flag(self._agent(agent_id, version), "is_published") is False

    def _agent(self, agent_id: str, version: str) -> Json:
        pinned = {"version": version} if version else {}
        return self.fetch_object(f"/get-agent/{quote(agent_id, safe='')}", **pinned)


def _version(bound: object) -> str:
    return "" if bound in (None, "latest") else str(bound).removesuffix(".0")
