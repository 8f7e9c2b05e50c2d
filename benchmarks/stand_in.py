"""Just enough of Retell and Twilio for a healthy fleet, at almost no cost: the sandbox would take a core."""

import random
import re
import time
from collections import defaultdict
from datetime import UTC, datetime
from email.utils import format_datetime
from itertools import count
from typing import Any

from fleet import LINES_PER_ACCOUNT, PROBE_FROM, number, retell_record

from watchdog.sandbox.server import Request, Response

BIN = "https://handler.twilio.com/twiml/EH" + "0" * 32
FALLBACK = b"<Response><Say>Please leave a message.</Say><Record action='/done'/></Response>"
PROMPT = "You answer for a dental clinic. If booking fails, apologise and take a message."


class StandIn:
    def __init__(self, lines: int) -> None:
        self.lines, self.requests, self.probes = lines, 0, 0
        self._chance, self._ids = random.Random(2), count()
        self._records: dict[str, dict[str, Any]] = {}
        self._logs: dict[tuple[str, int], list[tuple[float, dict[str, Any]]]] = defaultdict(list)

    def ring(self, line: int, caller: str, *, began: float) -> None:
        """A call that has just ended, as both vendors log it."""
        key, group = next(self._ids), line // LINES_PER_ACCOUNT
        leg = _twilio_call(f"CA{time.time_ns():024}{key:08}", "inbound", caller, number(line), began)
        record = retell_record(self._chance) | {
            "call_id": f"call_{leg['sid']}",
            "agent_id": f"agent_{line}",
            "from_number": caller,
            "to_number": number(line),
            "start_timestamp": int(began * 1000),
            "telephony_identifier": {"twilio_call_sid": leg["sid"]},
        }
        if caller == PROBE_FROM:
            del record["transcript_with_tool_calls"][3:]  # it books nothing
        self._records[record["call_id"]] = record
        listed = {name: value for name, value in record.items() if not name.startswith("transcript")}
        self._logs["retell", group].append((began, listed))
        self._logs["twilio", group].append((began, leg))

    def respond(self, request: Request) -> Response:
        self.requests += 1
        if account := re.fullmatch(r"/2010-04-01/Accounts/AC(\d+)(.*)\.json", request.path):
            return Response(self._twilio(int(account[1]), account[2], request))
        if key := re.fullmatch(r"Bearer key(\d+)", request.headers.get("Authorization", "")):
            return Response(self._retell(int(key[1]), request))
        return Response(FALLBACK)  # the Bin, and the inboxes

    def _retell(self, group: int, request: Request) -> object:
        what, _, name = request.path.rpartition("/")
        if name == "list-calls":
            return {"items": self._recent("retell", group), "has_more": False}
        if name == "list-phone-numbers":
            rows = [
                {"phone_number": number(n), "inbound_agents": [{"agent_id": f"agent_{n}", "weight": 1}]}
                for n in self._lines_of(group)
            ]
            return {"items": rows, "has_more": False}
        if what == "/get-agent":
            engine = {"type": "retell-llm", "llm_id": f"llm_{name}"}
            return {"agent_id": name, "is_published": True, "voice_id": "voice", "response_engine": engine}
        if what == "/get-retell-llm":
            tool = {"type": "custom", "name": "book", "url": "https://tools.example.com/book"}
            return {"llm_id": name, "general_prompt": PROMPT, "general_tools": [tool]}
        return self._records[name]

    def _twilio(self, group: int, path: str, request: Request) -> object:
        if path == "/IncomingPhoneNumbers":
            routed = {"voice_url": "https://api.retellai.com/inbound", "voice_fallback_url": BIN}
            rows = [{"sid": f"PN{n:032}", "phone_number": number(n), **routed} for n in self._lines_of(group)]
            return {"incoming_phone_numbers": rows, "next_page_uri": None}
        if path == "/Calls" and request.method == "POST":
            self.probes += 1
            to, source, now = request.params["To"], request.params["From"], time.time()
            self.ring(int(to) - int(number(0)), source, began=now)
            sid = f"CA{time.time_ns():032}"
            return self._records.setdefault(sid, _twilio_call(sid, "outbound-api", source, to, now))
        if path == "/Calls":
            return {"calls": self._recent("twilio", group), "next_page_uri": None}
        if path.startswith("/Calls/"):
            return self._records[path.removeprefix("/Calls/")]
        return {"status": "active", "type": "Full", "balance": "100.00", "currency": "USD"}

    def _recent(self, vendor: str, group: int) -> list[dict[str, Any]]:
        """As far back as a poll asks, newest first."""
        return [call for began, call in self._logs[vendor, group][::-1] if began > time.time() - 660]

    def _lines_of(self, group: int) -> range:
        return range(self.lines)[group * LINES_PER_ACCOUNT :][:LINES_PER_ACCOUNT]


def _twilio_call(sid: str, direction: str, source: str, to: str, began: float) -> dict[str, Any]:
    at = format_datetime(datetime.fromtimestamp(began, UTC))
    parties = {"sid": sid, "direction": direction, "from": source, "to": to}
    return parties | {"status": "completed", "duration": "40", "date_created": at, "start_time": at}
