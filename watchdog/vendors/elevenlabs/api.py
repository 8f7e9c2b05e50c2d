"""ElevenLabs' webhooks and API."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import quote

from watchdog.core.call import Call
from watchdog.core.errors import OutsideError
from watchdog.core.route import Binding
from watchdog.vendors import payloads
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.elevenlabs.calls import read_call, read_summary
from watchdog.vendors.elevenlabs.contents import tool_ids
from watchdog.vendors.loose import Json, at, mapping, text
from watchdog.vendors.platform import ListedNumber, Platform, call_if_named, names_by_id
from watchdog.vendors.source import Delivery, Listing, same_secret, signature_of, signs

PAGE_SIZE = 100
SIGNATURE_WINDOW_SECONDS = 30 * 60
_SIGNATURE = re.compile(r"t=([0-9]{1,12}),\s*v0=(\w+)")
_CONVERSATIONS = "/v1/convai/conversations"


class ElevenLabs(Platform):
    name, host = "ElevenLabs", "https://api.elevenlabs.io"
    closing_events = ("post_call_transcription",)
    largest_event_bytes = 100_000_000  # one kind holds the whole call's audio

    def credentials(self) -> dict[str, str]:
        return {"xi-api-key": self.api_key}

    def is_authentic(self, delivery: Delivery, now: datetime) -> bool:
        signature = _SIGNATURE.fullmatch(delivery.headers.get("elevenlabs-signature", ""))
        if not (signature and self.webhook_secret):
            return False
        fresh = abs(now.timestamp() - int(signature[1])) <= SIGNATURE_WINDOW_SECONDS
        return fresh and signs(signature[2], self.webhook_secret, f"{signature[1]}.".encode() + delivery.body)

    def is_its_tool(self, delivery: Delivery, now: datetime) -> bool:
        offered = delivery.headers.get("authorization", "").removeprefix("Bearer ")
        return bool(self.webhook_secret and same_secret(offered, self.webhook_secret)) or self.is_authentic(
            delivery, now
        )

    def read_event(self, body: bytes) -> Call | None:
        event = payloads.envelope(body)
        if payloads.required(event, "type") != "post_call_transcription":
            return None
        return read_call(mapping(event, "data"), fetched=False)

    def sign(self, body: bytes, now: datetime, signing: str | None) -> dict[str, str]:
        if not self.webhook_secret:
            return {}
        stamp = int(now.timestamp())
        digest = signature_of(self.webhook_secret, f"{stamp}.".encode() + body)
        return {"ElevenLabs-Signature": f"t={stamp},v0={digest}"}

    def name_and_call(self, event: Json) -> tuple[str, Call]:
        return text(event, "type") or "", call_if_named(lambda: read_call(mapping(event, "data")))

    def as_event(self, name: str, record: Json, now: datetime) -> Json:
        return {"type": name, "event_timestamp": int(now.timestamp()), "data": record}

    def fetch_record(self, vendor_id: str) -> object:
        return self.http.json("GET", f"{_CONVERSATIONS}/{quote(vendor_id, safe='')}")

    def list_calls(self, since: datetime, cursor: str | None, now: datetime) -> Listing:
        query = {"page_size": PAGE_SIZE, "call_start_after_unix": int(since.timestamp())}
        page = self.http.json("GET", _CONVERSATIONS, params=query | ({"cursor": cursor} if cursor else {}))
        calls = self.read_calls(at(page, "conversations"), read_summary)
        return Listing(calls, self.next_cursor(page, "next_cursor"))

    def fetch_call(self, vendor_id: str, now: datetime) -> Call:
        return self.read_calls([self.fetch_record(vendor_id)], read_call)[0]

    def fetch_agent(self, agent_id: str, answering: str) -> dict[str, str]:
        agent = self.as_bound(agent_id, answering, self._agent)
        exports = {agent_id: agent}
        for tool_id in tool_ids(Cursor(agent, agent_id)):
            try:
                exports[tool_id] = self.fetch_object(f"/v1/convai/tools/{quote(tool_id, safe='')}")
            except OutsideError as error:
                if error.status != 404:  # a deleted tool must not stop the audit of the rest
                    raise
        return {name: json.dumps(export, indent=2) for name, export in exports.items()}

    def _agent(self, agent_id: str, branch: str) -> Json:
        pinned = {"branch_id": branch} if branch else {}
        return self.fetch_object(f"/v1/convai/agents/{quote(agent_id, safe='')}", **pinned)

    def agent_names(self) -> dict[str, str]:
        def read(cursor: str | None) -> object:
            query = {"page_size": PAGE_SIZE} | ({"cursor": cursor} if cursor else {})
            return self.http.json("GET", "/v1/convai/agents", params=query)

        return names_by_id(self.paged(read, "agents", "next_cursor"), "agent_id", "name")

    def listed_numbers(self) -> Iterator[ListedNumber]:
        for row in self.listed(self.http.json("GET", "/v1/convai/phone-numbers")):
            agent, branch = (text(row, "assigned_agent", key) for key in ("agent_id", "branch_id"))
            binding = Binding({agent: branch or ""} if agent else {})
            yield ListedNumber(text(row, "phone_number"), text(row, "label"), binding)
